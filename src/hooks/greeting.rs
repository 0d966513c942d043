//! The one line that the user sees when a session starts, such as "acme, 28 notes, synced".

use crate::error::Result;
use crate::store::{Client, MemoryFolder};
use crate::text::count;

/// How the client's notes stand after the pull at the start.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum PullOutcome {
    NoRemote,
    Failed,
    Done { unsent_files: usize },
}

pub(super) fn without_sync(client: &Client) -> Result<String> {
    let notes = MemoryFolder::list(&client.folder)?.notes.len();
    Ok(format!("{}, {}", client.name, count(notes, "note")))
}

pub(super) fn after_pull(client: &Client, outcome: PullOutcome) -> Result<String> {
    let state = match outcome {
        PullOutcome::NoRemote => "on this laptop only".to_owned(),
        PullOutcome::Failed => "not synced".to_owned(),
        PullOutcome::Done { unsent_files: 0 } => "synced".to_owned(),
        PullOutcome::Done { unsent_files } => {
            format!("{} not sent yet", count(unsent_files, "change"))
        }
    };
    Ok(format!("{}, {state}", without_sync(client)?))
}
