use super::{Outcome, ui};
use crate::hooks::{self, Input, Reply};
use crate::route::hook_entry::Hook;

/// Answer one of Claude Code's hooks
#[derive(clap::Args)]
#[command(hide = true)]
pub struct Args {
    /// Entries written by another version may say more than this one knows.
    #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
    words: Vec<String>,
}

/// Claude Code takes exit code 2 for a refusal, so no fault of memroute's own may end in one.
pub fn run(args: &Args) -> Outcome {
    if args.words == [hooks::background::NAME] {
        // It keeps its failure for the next start, and has nobody to tell if even that fails.
        let _ = hooks::background::run();
    } else if let Some(hook) = args.words.first().and_then(|name| Hook::named(name)) {
        let reply = Input::read(std::io::stdin()).and_then(|input| hooks::answer(hook, &input));
        let reply = reply.unwrap_or_else(|error| Reply::fault(hook, &error));
        if let Some(json) = reply.to_json(hook) {
            ui::raw(format!("{json}\n").as_bytes());
        }
    }
    Outcome::Fine
}
