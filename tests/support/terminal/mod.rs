//! Running a program on a pseudo-terminal.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::path::Path;
use std::time::Duration;

use super::{Machine, Output, Run};

const TIMEOUT: Duration = Duration::from_secs(60);

/// Runs memroute with [`on_terminal`].
pub fn converse(m: &Machine, dir: &Path, args: &[&str], dialogue: &[(&str, &str)]) -> Output {
    on_terminal(m.command(dir).args(args), dialogue)
}

/// Runs a program on a terminal of 80 columns, and types each answer once its question shows.
///
/// Returns the terminal's text as `stdout`, without escape sequences.
#[track_caller]
pub fn on_terminal(run: Run, dialogue: &[(&str, &str)]) -> Output {
    let command = run.env("TERM", "xterm").into_command();
    let (exit_code, stdout) = system::run(&command, dialogue);
    Output {
        line: format!("{command:?}"),
        exit_code,
        stdout,
        stderr: String::new(),
    }
}
