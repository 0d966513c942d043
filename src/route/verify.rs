//! Asking the installed Claude Code where it keeps memory, to compare that with a client's folder.

use std::path::Path;
use std::time::Duration;

use super::Account;
use crate::claude::probe::{Answer, Program};
use crate::error::{Error, Result};
use crate::fs::path::{real, show};

pub const DEFAULT_LIMIT: Duration = Duration::from_secs(30);

pub fn program() -> Result<Program> {
    Program::find().ok_or_else(|| {
        Error::new("there is no `claude` on PATH to ask")
            .hint("`memroute status` works without one")
    })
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
        .is_some_and(|folder| real(folder) == real(wanted))
}

/// Why the notes would not load in `folder`, although Claude Code named the right memory folder.
/// It was asked with `-p`, and only for that folder.
pub fn problem(answer: &Answer, account: &Account, folder: &Path) -> Result<Option<String>> {
    let Some(version) = answer.version else {
        return Ok(None);
    };
    Ok(
        match account.surroundings.at(folder).index_block(version)? {
            Some(block) => Some(block.to_string()),
            None => version.print_only_warning(),
        },
    )
}
