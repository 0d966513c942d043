//! Deleting a removed client from this laptop for good.
//!
//! A purge follows a removal, which has set the notes aside. It is no plan, because a plan would
//! copy what it deletes into the journal. Every step can be repeated, so a purge that was killed is
//! completed by running it again.

mod journal;
mod unsynced;

use std::path::Path;

use jiff::Timestamp;

pub use journal::{JournalTraces, journal_traces};
pub use unsynced::Unsynced;

use super::transcripts::CheckoutHistory;
use crate::claude::traces::Origin;
use crate::error::{Error, Result};
use crate::fs;
use crate::store::inventory::{self, ItemScope};
use crate::store::{Client, ClientId, ClientName, Deletion, MemoryFolder, PurgeRecord, Store};
use crate::sync;
use crate::sync::purge::{CopiesHere, HistoryPlan, PurgeScope};
use crate::text::{count, shell_word};

/// Which files a purge may delete although no remote has them.
pub enum Expendable {
    All,
    /// Those that the user was told of.
    Only(Unsynced),
}

pub struct PurgeOptions {
    pub expendable: Expendable,
    /// Also delete what Claude Code keeps of the work for the client.
    pub transcripts: bool,
    pub scope: PurgeScope,
    /// As it was before the removal, which takes away the rules that claim unassigned clones.
    pub checkouts: CheckoutHistory,
    /// What the user has agreed to rewrite.
    pub history: HistoryPlan,
}

pub struct PurgeOutcome {
    pub deletions: Vec<Deletion>,
    /// Whether the history of the store's remote was rewritten.
    pub rewrote_remote: bool,
    /// Why the client is still in a history. The same command tries again.
    pub failures: Vec<Error>,
    /// What git held of the client when the purge checked its work.
    pub in_git: sync::Remains,
}

/// Deletes all that the inventory gives to the client, and takes the client out of the journal and
/// of git's history. The caller holds the sync lock.
pub fn purge(store: &Store, client: &Client, mut options: PurgeOptions) -> Result<PurgeOutcome> {
    let state = &store.state;
    let journal = state.journal();
    let no_plans = journal.lock()?;
    if let Expendable::Only(agreed) = &options.expendable {
        let unsynced = Unsynced::of(store, client)?;
        if !unsynced.is_among(agreed) {
            return Err(Error::new(unsynced.describe(client))
                .hint("nothing was deleted; `memroute undo` brings the client back")
                .hint("to delete those files too, pass --allow-delete"));
        }
    }
    // A purge that was killed may have left a temporary copy of the manifest.
    fs::sweep_staged([store.manifest_file().as_path()].into_iter());
    let history = &options.checkouts;
    let mut record = PurgeRecord::load(state, &client.id).unwrap_or(PurgeRecord::new(&client.id));
    let earlier_deletions = record.deletions.len();
    record.checkouts = history.checkouts_from(Origin::Client);
    record.shared_checkouts = history.checkouts_from(Origin::Unclear);
    record.save(state)?;

    journal.record_irreversible("client remove --purge")?;
    let strays = sync::purge::begin(store, &client.id, options.scope, &mut options.history)?;
    if journal::purge(store, &client.id, &strays)? {
        record.add(state, "its journal entries")?;
    }
    delete_items(store, &mut record)?;
    delete_key(store, &mut record)?;
    // The purge syncs the manifest, which takes this lock.
    drop(no_plans);
    let erased = sync::purge::erase_history(store, &client.id, options.scope, options.history)?;
    if let Some(remote) = &erased.rewritten_remote {
        record.add(state, format!("its notes from the history of {remote}"))?;
    }
    if erased.rewrote_here {
        record.add(state, "its notes from the store's history on this laptop")?;
    }
    if options.transcripts {
        for (kind, paths) in history.delete_traces(client)?.by_kind() {
            record.add(state, kind.describe(paths.len()))?;
        }
        record.with_transcripts = true;
    }
    let store = &Store::open(state)?;
    let in_git = sync::remains(store, &client.id)?;
    if !erased.failures.is_empty() || !is_gone_from_here(store, &client.id, &in_git)? {
        record.completed = None;
    } else if record.completed.is_none() || record.deletions.len() > earlier_deletions {
        record.completed = Some(Timestamp::now());
    }
    record.save(state)?;
    if record.completed.is_some() && options.scope == PurgeScope::Everywhere {
        sync::purge::confirm(store, &client.id);
    }
    Ok(PurgeOutcome {
        deletions: record.deletions.split_off(earlier_deletions),
        rewrote_remote: erased.rewritten_remote.is_some(),
        failures: erased.failures,
        in_git,
    })
}

/// The client that a purge of `name` means. A removed client always comes before a new one that has
/// taken its name, so that repeating a purge never deletes the new one.
pub fn find_client(store: &Store, name: &ClientName) -> Result<Client> {
    match store.find_removed(name)? {
        Some(removed) => Ok(removed),
        None => store.require(name),
    }
}

/// Another client that answers to the name which the user gave for a purge, and is not purged.
pub struct Namesake {
    name: ClientName,
    meant: ClientId,
    other: ClientId,
}

impl Namesake {
    pub fn of(store: &Store, name: &ClientName, meant: &Client) -> Option<Self> {
        let mut clients = store.manifest.clients.iter();
        let (other, _) = clients.find(|(id, entry)| {
            let answers = entry.name == *name || id.as_str() == name.as_str();
            answers && **id != meant.id && entry.purged.is_none()
        })?;
        Some(Self {
            name: name.clone(),
            meant: meant.id.clone(),
            other: other.clone(),
        })
    }

    /// Says which of the two the purge means.
    pub fn describe(&self) -> String {
        let Self { name, meant, other } = self;
        format!(
            "{name} means the removed client in the folder {meant}; the other {name}, in the folder \
             {other}, is left alone"
        )
    }

    /// The error for a purge that has nothing left to delete, so that the user may mean the other.
    pub fn refusal(&self) -> Error {
        let other = shell_word(self.other.as_str());
        Error::new(format!("nothing is left to purge: {}", self.describe())).hint(format!(
            "to purge the other too, run `memroute client remove {other}`, and then the same with --purge"
        ))
    }
}

/// Whether a purge has ended on this laptop, and nothing of the client has come back.
pub fn is_complete(store: &Store, client: &ClientId, in_git: &sync::Remains) -> Result<bool> {
    Ok(!sync::purge::waiting_purges(store).contains(client)
        && PurgeRecord::load(&store.state, client).is_none_or(|record| record.completed.is_some())
        && is_gone_from_here(store, client, in_git)?)
}

/// Whether memroute has no note and no history of the client on this laptop.
fn is_gone_from_here(store: &Store, client: &ClientId, in_git: &sync::Remains) -> Result<bool> {
    Ok(store.items_of(client)?.is_empty()
        && in_git.store_history.is_none()
        && !CopiesHere::of(store, client)?.has_strays
        && journal_traces(store, client)?.entries == 0)
}

fn delete_items(store: &Store, record: &mut PurgeRecord) -> Result<()> {
    // The notes go before the history, by which a repeated purge knows that they had synced.
    let mut files = 0;
    for folder in store.set_aside(&record.client)? {
        files += MemoryFolder::list(&folder)?.files().count();
        delete(&folder)?;
    }
    if files > 0 {
        record.add(&store.state, format!("{} of notes", count(files, "file")))?;
    }
    for (item, path) in store.items_of(&record.client)? {
        delete(&path)?;
        if item == inventory::OWN_REPO {
            record.add(&store.state, "its own git history on this laptop")?;
        }
    }
    for item in inventory::ALL {
        if item.scope == ItemScope::Disposable {
            delete(&item.path_in(&store.base(item.base)))?;
        }
    }
    Ok(())
}

/// The key that a purge deletes, in words, if the client's own remote is encrypted.
pub fn describe_key(store: &Store, client: &ClientId) -> Option<String> {
    let url = store.manifest.remote_of(client)?;
    let has_key = sync::encryption::keyring(&store.state).file(url).exists();
    has_key.then(|| "this laptop's key of its own remote, which cannot be read without it".into())
}

fn delete_key(store: &Store, record: &mut PurgeRecord) -> Result<()> {
    let description = describe_key(store, &record.client);
    if let Some(url) = store.manifest.remote_of(&record.client) {
        sync::encryption::keyring(&store.state).remove(url)?;
    }
    match description {
        Some(key) => record.add(&store.state, key),
        None => Ok(()),
    }
}

fn delete(path: &Path) -> Result<()> {
    if path.is_dir() {
        fs::tree::remove(path)
    } else {
        fs::remove(path)
    }
}
