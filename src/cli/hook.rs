//! `memroute hook`, the hidden verb that Claude Code runs for each hook.

use super::{Outcome, ui};
use crate::hooks;
use crate::route::hook_entry::Hook;

/// Answer one of Claude Code's hooks
#[derive(clap::Args)]
#[command(hide = true)]
pub struct Args {
    /// The hook's name. Later words are ignored, since a newer version may have written the entry.
    #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
    words: Vec<String>,
}

/// Always succeeds. Claude Code reads exit code 2 as a refusal, so errors go into the reply.
pub fn run(args: &Args) -> Outcome {
    if args.words == [hooks::background::NAME] {
        // The sync records its own failure for the next session. There is no terminal to print to.
        let _ = hooks::background::run();
    } else if let Some(hook) = args.words.first().and_then(|name| Hook::named(name)) {
        let reply = hooks::respond(hook, std::io::stdin());
        if let Some(json) = reply.to_json(hook) {
            ui::raw(format!("{json}\n").as_bytes());
        }
    }
    Outcome::Fine
}
