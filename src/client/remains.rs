//! What this laptop holds of a client, and where. Everything is looked up at the time of the call.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::purge::journal_traces;
use super::transcripts::CheckoutHistory;
use crate::claude::traces::{Origin, Traces};
use crate::client::late_notes;
use crate::error::Result;
use crate::fs::path::show;
use crate::store::{Client, PurgeRecord, Store, inventory};
use crate::sync::{self, purge::CopiesHere};

/// More places than this in one folder are shown as a number.
const MAX_PLACES_NAMED: usize = 4;

/// One kind of thing that holds something of the client, with its places.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Holding {
    pub what: String,
    pub places: Vec<String>,
}

/// All that remains of a removed client: here, and on the remotes as of the last sync.
pub fn remains(store: &Store, client: &Client, git: sync::Remains) -> Result<Vec<Holding>> {
    let history = CheckoutHistory::of(store, &client.id)?;
    let copies = CopiesHere::of(store, &client.id)?;
    let mut holdings = Holdings(in_memroute(store, client, &git, &copies)?);
    holdings.add(
        "notes that it once had, which another client or your personal notes kept",
        copies.kept.places.into_values().collect(),
    );
    holdings.add("its own remote", Vec::from_iter(git.own_remote));
    if let Some(entry) = store.manifest.clients.get(&client.id) {
        holdings.add("a remote that it had before", entry.remotes_left());
    }
    holdings.add(
        "the history of the store's remote",
        Vec::from_iter(git.store_remote),
    );
    holdings.add(
        "perhaps the history of a remote that the store had before",
        git.former_remotes,
    );
    holdings.0.extend(checkouts_on_disk(&history));
    let traces = history.traces()?;
    holdings.0.extend(in_claude_code(&traces));
    holdings.add(
        "Claude Code's files that may or may not be about it",
        traces.unclear.iter().map(|path| show(path)).collect(),
    );
    Ok(holdings.0)
}

/// What memroute itself stores of the client on this laptop.
pub fn in_memroute(
    store: &Store,
    client: &Client,
    git: &sync::Remains,
    copies: &CopiesHere,
) -> Result<Vec<Holding>> {
    let state = &store.state;
    let mut holdings = Holdings::default();
    let mut working_files = Vec::new();
    for (item, path) in store.items_of(&client.id)? {
        match item {
            inventory::NOTES => holdings.add_paths("its notes", [path]),
            inventory::SET_ASIDE | inventory::SET_ASIDE_AGAIN | inventory::OWN_REPO => {}
            _ => working_files.push(path),
        }
    }
    holdings.add_paths("its notes, set aside", store.set_aside(&client.id)?);
    let mut late = late_notes::find(store)?;
    late.retain(|late| late.client.id == client.id);
    holdings.add_paths(
        "notes at a former place of the store",
        late.into_iter().map(|late| late.folder),
    );
    holdings.add_paths("its own git history", git.own_history.clone());
    holdings.add_paths("the store's git history", git.store_history.clone());
    if copies.has_strays && git.store_history.is_none() {
        let what = "its notes in the history of folders that they were moved to";
        holdings.add_paths(what, [store.root.clone()]);
    }
    holdings.add_paths("memroute's working files for it", working_files);

    let journal = journal_traces(store, &client.id)?;
    if journal.entries > 0 {
        holdings.add_paths("the undo journal", [state.path(inventory::JOURNAL)]);
    }
    holdings.add_paths("journal entries that cannot be read", journal.unreadable);
    holdings.add_paths(
        "its name and repos, in the manifest",
        [store.manifest_file()],
    );
    let has_records = state
        .assignments()?
        .iter()
        .any(|record| [&record.client, &record.former_client].contains(&&Some(client.id.clone())));
    if has_records || PurgeRecord::load(state, &client.id).is_some() {
        let what = "its folder's name and the paths of its checkouts, in memroute's records";
        holdings.add_paths(what, [state.dir.clone()]);
    }
    Ok(holdings.0)
}

/// The checkouts that still exist. memroute never deletes those.
fn checkouts_on_disk(history: &CheckoutHistory) -> Vec<Holding> {
    let mut holdings = Holdings::default();
    for (what, checkouts) in [
        ("its checkouts", history.checkouts_from(Origin::Client)),
        (
            "folders that were never assigned, and may be its checkouts",
            history.suspected(),
        ),
    ] {
        let existing = checkouts.iter().filter(|checkout| checkout.is_dir());
        holdings.add(what, existing.map(|path| show(path)).collect());
    }
    holdings.0
}

pub fn in_claude_code(traces: &Traces) -> Vec<Holding> {
    let mut holdings = Holdings::default();
    for (kind, paths) in traces.by_kind().into_iter().rev() {
        let what = format!("Claude Code's {}", kind.description());
        holdings.add_paths(&what, paths.into_iter().map(Path::to_owned));
    }
    holdings.0
}

#[derive(Default)]
struct Holdings(Vec<Holding>);

impl Holdings {
    fn add(&mut self, what: &str, places: Vec<String>) {
        if !places.is_empty() {
            let what = what.to_owned();
            self.0.push(Holding { what, places });
        }
    }

    fn add_paths(&mut self, what: &str, paths: impl IntoIterator<Item = PathBuf>) {
        let mut by_folder: BTreeMap<PathBuf, Vec<String>> = BTreeMap::new();
        for path in paths {
            let folder = path.parent().unwrap_or(&path).to_owned();
            by_folder.entry(folder).or_default().push(show(&path));
        }
        let mut places = Vec::new();
        for (folder, shown) in by_folder {
            if shown.len() > MAX_PLACES_NAMED {
                places.push(format!("{} entries in {}", shown.len(), show(&folder)));
            } else {
                places.extend(shown);
            }
        }
        self.add(what, places);
    }
}
