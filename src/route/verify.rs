//! Holding the installed Claude Code's own answer against a client's folder.

use std::path::Path;
use std::time::Duration;

use super::Account;
use crate::claude::probe::{Answer, Program};
use crate::error::{Error, Result};
use crate::fs::path::{real, show};

pub const DEFAULT_LIMIT: Duration = Duration::from_secs(30);

pub fn program() -> Result<Program> {
    let missing = || {
        Error::new("there is no `claude` on PATH to ask")
            .hint("`memroute status` works without one")
    };
    Program::find().ok_or_else(missing)
}

/// Asks Claude Code in a folder, but only in one that the user has told it to trust.
pub fn ask(program: &Program, account: &Account, folder: &Path, limit: Duration) -> Result<Answer> {
    if !account.projects()?.trusts(folder) {
        return Err(Error::new(format!(
            "Claude Code does not trust {} yet, and was not started there",
            show(folder)
        ))
        .hint("start `claude` there once, and accept its trust dialog"));
    }
    program.ask(folder, account.config(), limit)
}

pub fn agrees(answer: &Answer, wanted: &Path) -> bool {
    answer
        .folder
        .as_deref()
        .is_some_and(|folder| real(folder) == wanted)
}
