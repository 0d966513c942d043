//! `memroute run`.

use std::ffi::OsString;

use super::{Outcome, place};
use crate::error::Result;
use crate::run;
use crate::store::State;

/// Start Claude Code with this checkout's route, guards and login
///
/// It needs no file in the checkout, and works from a subfolder and with every supported version.
/// In a folder without a client it just starts Claude Code, so `alias claude='memroute run --'` is
/// safe. Signals and the exit code are those of Claude Code.
#[derive(clap::Args)]
pub struct Args {
    /// The arguments for Claude Code
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<OsString>,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let folder = place::folders(&[])?.remove(0);
    let command = run::command(&State::locate()?, &folder, &args.arguments)?;
    match run::hand_over(command)? {}
}
