//! What is left of a removed client, and where.

use std::path::Path;

use super::purge::journal_traces;
use super::remove::transcripts_of;
use crate::error::Result;
use crate::fs::path::show;
use crate::store::{Client, Store, inventory};
use crate::sync;

/// One kind of thing that remains, with the places that hold it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Remnant {
    pub what: &'static str,
    pub places: Vec<String>,
}

pub fn remains(store: &Store, client: &Client) -> Result<Vec<Remnant>> {
    let git = sync::remains(store, &client.id)?;
    let journal = journal_traces(store, &client.id)?;
    let journal_folder = store.state.path(inventory::JOURNAL);
    let kinds = [
        ("its notes, set aside", shown(store.set_aside(&client.id)?)),
        ("its own git history", shown(git.own_history)),
        ("its own remote", Vec::from_iter(git.own_remote)),
        ("the store's git history", shown(git.store_history)),
        (
            "the history of the store's remote",
            Vec::from_iter(git.store_remote),
        ),
        (
            "its name and repos, in the manifest",
            shown([store.manifest_file()]),
        ),
        (
            "the undo journal",
            shown((journal.entries > 0).then_some(journal_folder)),
        ),
        (
            "journal entries that cannot be read",
            shown(journal.unreadable),
        ),
        (
            "Claude Code's transcripts",
            shown(transcripts_of(&store.state, client)?),
        ),
    ];
    let found = kinds.into_iter().filter(|(_, places)| !places.is_empty());
    Ok(found
        .map(|(what, places)| Remnant { what, places })
        .collect())
}

fn shown(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<String> {
    paths.into_iter().map(|path| show(path.as_ref())).collect()
}
