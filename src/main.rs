use std::process::ExitCode;

fn main() -> ExitCode {
    memroute::cli::main()
}
