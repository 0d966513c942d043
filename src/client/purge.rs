//! Deleting a removed client from this laptop for good.
//!
//! A purge follows a removal, which has set the notes aside. It is no plan, because a plan would
//! copy what it deletes into the journal. Every step can be repeated, so a purge that was killed is
//! completed by running it again.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::transcripts::CheckoutHistory;
use crate::claude::traces::Origin;
use crate::error::{Error, ErrorKind, Result};
use crate::fs::{self, Digest, path::show, record};
use crate::plan::journal::{Author, Journal, JournalEntry};
use crate::plan::{Change, PathsByClient};
use crate::store::inventory::{self, ItemScope};
use crate::store::{
    Attribution, Client, ClientId, ClientName, Deletion, MANIFEST_FILE, Manifest, MemoryFolder,
    Preferences, PurgeRecord, Store,
};
use crate::sync::purge::{ForeignConsent, PurgeScope};
use crate::sync::{self, Exposure, Exposures};
use crate::text::{count, listed, shell_word};

const MAX_FILES_NAMED: usize = 20;

/// The versions of a client's files that only this laptop has, although the client has a remote.
#[derive(Debug, Default)]
pub struct Unsynced {
    /// The name and the digest of each, which stay the same when its folder is set aside.
    versions: BTreeSet<(String, String)>,
    paths: Vec<PathBuf>,
}

impl Unsynced {
    /// Looks in the client's folder, and in those that were set aside.
    pub fn of(store: &Store, client: &Client) -> Result<Self> {
        let mut unsynced = Self::default();
        if store.manifest.remote_of(&client.id).is_none() && sync::status(store)?.remote.is_none() {
            return Ok(unsynced);
        }
        let exposures = Exposures::of(store, &client.id)?;
        let mut folders = store.set_aside(&client.id)?;
        folders.push(client.folder.clone());
        for folder in folders {
            for file in MemoryFolder::list(&folder)?.files() {
                // A file that cannot be read has not synced either.
                let bytes = fs::read(&file.path).ok().flatten().unwrap_or_default();
                let exposure = exposures.of_version(&file.name, &bytes)?;
                if !matches!(exposure, Exposure::Pushed { .. }) {
                    let digest = Digest::of(&bytes).to_string();
                    unsynced.versions.insert((file.name, digest));
                    unsynced.paths.push(file.path);
                }
            }
        }
        Ok(unsynced)
    }

    pub fn is_empty(&self) -> bool {
        self.versions.is_empty()
    }

    /// The error that stops a purge from deleting these files.
    pub fn refusal(&self, client: &Client) -> Error {
        Error::new(self.describe(client))
            .hint("copy what you want to keep, then pass --allow-delete")
            .hint(
                "`memroute sync` can send a new note first, but not one that is held or set aside, \
                 nor one of the type user to a client's own remote",
            )
    }

    pub fn describe(&self, client: &Client) -> String {
        let files = count(self.paths.len(), "file");
        let named = self.paths.iter().take(MAX_FILES_NAMED);
        let mut paths: Vec<String> = named.map(|path| show(path)).collect();
        if self.paths.len() > paths.len() {
            paths.push(format!("{} more", self.paths.len() - paths.len()));
        }
        format!(
            "{} has {files} that never reached its remote: {}",
            client.name,
            listed(paths)
        )
    }
}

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
    pub foreign: ForeignConsent,
}

pub struct PurgeOutcome {
    pub deletions: Vec<Deletion>,
    /// Whether the history of the store's remote was rewritten.
    pub rewrote_remote: bool,
    /// Why the client is still in a history. The same command tries again.
    pub failures: Vec<Error>,
}

/// Deletes all that the inventory gives to the client, and takes the client out of the journal and
/// of git's history. The caller holds the sync lock.
pub fn purge(store: &Store, client: &Client, options: &PurgeOptions) -> Result<PurgeOutcome> {
    let state = &store.state;
    let journal = state.journal();
    let no_plans = journal.lock()?;
    if let Expendable::Only(agreed) = &options.expendable {
        let unsynced = Unsynced::of(store, client)?;
        if !unsynced.versions.is_subset(&agreed.versions) {
            return Err(Error::new(unsynced.describe(client))
                .hint("nothing was deleted; `memroute undo` brings the client back")
                .hint("to delete those files too, pass --allow-delete"));
        }
    }
    // A purge that was killed may have left a temporary copy of the manifest.
    fs::sweep_staged([store.manifest_file().as_path()].into_iter());
    let history = CheckoutHistory::of(store, &client.id)?;
    let mut record = PurgeRecord::load(state, &client.id).unwrap_or(PurgeRecord::new(&client.id));
    let earlier_deletions = record.deletions.len();
    record.checkouts = history.checkouts_from(Origin::Client);
    record.shared_checkouts = history.checkouts_from(Origin::Unclear);
    record.save(state)?;

    journal.record_irreversible("client remove --purge")?;
    sync::purge::begin(store, &client.id, options.scope)?;
    purge_journal(store, &mut record)?;
    delete_items(store, &mut record)?;
    // The purge syncs the manifest, which takes this lock.
    drop(no_plans);
    let erased = sync::purge::erase_history(store, &client.id, options.scope, &options.foreign)?;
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
    }
    if !erased.failures.is_empty() || !is_gone_from_here(store, &client.id)? {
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
pub fn is_complete(store: &Store, client: &ClientId) -> Result<bool> {
    Ok(!sync::purge::waiting_purges(store).contains(client)
        && PurgeRecord::load(&store.state, client).is_none_or(|record| record.completed.is_some())
        && is_gone_from_here(store, client)?)
}

/// Whether memroute has no note and no history of the client on this laptop.
pub fn is_gone_from_here(store: &Store, client: &ClientId) -> Result<bool> {
    Ok(store.items_of(client)?.is_empty()
        && sync::remains(store, client)?.store_history.is_none()
        && journal_traces(store, client)?.entries == 0)
}

fn purge_journal(store: &Store, record: &mut PurgeRecord) -> Result<()> {
    let mut has_entries = false;
    for_each_entry(store, |file, entry, clients| {
        has_entries |= clients.contains_key(record.client.as_str());
        take_out_of_entry(store, &record.client, file, entry, clients)
    })?;
    if has_entries {
        record.add(&store.state, "its journal entries")?;
    }
    Ok(())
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

fn delete(path: &Path) -> Result<()> {
    if path.is_dir() {
        fs::tree::remove(path)
    } else {
        fs::remove(path)
    }
}

/// What the journal holds of one client.
#[derive(Debug, Default)]
pub struct JournalTraces {
    pub entries: usize,
    /// Entries that cannot be read, and so may hold anything.
    pub unreadable: Vec<PathBuf>,
}

pub fn journal_traces(store: &Store, client: &ClientId) -> Result<JournalTraces> {
    let mut entries = 0;
    let unreadable = for_each_entry(store, |_, _, clients| {
        entries += usize::from(clients.contains_key(client.as_str()));
        Ok(())
    })?;
    Ok(JournalTraces {
        entries,
        unreadable,
    })
}

/// Visits each entry with the clients of its changes, and returns the entries that cannot be read.
fn for_each_entry(
    store: &Store,
    mut visit: impl FnMut(&Path, JournalEntry, PathsByClient) -> Result<()>,
) -> Result<Vec<PathBuf>> {
    let mut attribution = Attribution::new(store);
    let mut unreadable = Vec::new();
    for file in store.state.journal().files()? {
        let entry = match Journal::entry(&file) {
            Ok(entry) => entry,
            Err(error) if error.kind == ErrorKind::Damaged => {
                unreadable.push(file);
                continue;
            }
            Err(error) => return Err(error),
        };
        attribution.learn_roots(&entry.changes);
        let clients = match &entry.clients {
            Some(recorded) => recorded.clone(),
            None => attribution.of(&entry.changes),
        };
        visit(&file, entry, clients)?;
    }
    Ok(unreadable)
}

/// An entry about other clients loses only the client's part of the manifest and the preferences.
/// An entry about the client keeps only the other clients' files, and can no longer be undone.
/// It keeps nothing of a folder that a note moved to or from, whose index names the note.
fn take_out_of_entry(
    store: &Store,
    client: &ClientId,
    file: &Path,
    mut entry: JournalEntry,
    mut clients: PathsByClient,
) -> Result<()> {
    let mut is_changed = false;
    if let Some(own) = clients.remove(client.as_str()) {
        for (from, to) in moves(&entry.changes) {
            if own.contains(from) || own.contains(to) {
                clients.retain(|_, paths| !paths.contains(from) && !paths.contains(to));
            }
        }
        for paths in clients.values_mut() {
            paths.retain(|path| !own.contains(path));
        }
        entry.changes.retain(|change| {
            let mut others = clients.values();
            matches!(change, Change::File(_)) && others.any(|paths| paths.contains(change.path()))
        });
        if entry.changes.is_empty() {
            return fs::remove(file);
        }
        entry.author = Author::Purge;
        entry.steps.clear();
        is_changed = true;
    }
    for change in &mut entry.changes {
        let Change::File(change) = change else {
            continue;
        };
        for content in [&mut change.before, &mut change.after] {
            if let Some(content) = content
                && let Some(bytes) = without_client(store, client, &change.path, &content.bytes)?
            {
                content.bytes = bytes;
                is_changed = true;
            }
        }
    }
    if is_changed {
        entry.clients = Some(clients);
        record::save(file, &entry)?;
    }
    Ok(())
}

/// The old and the new path of each file whose text the changes removed here and wrote there.
fn moves(changes: &[Change]) -> Vec<(&Path, &Path)> {
    let files = changes.iter().filter_map(|change| match change {
        Change::File(file) => Some(file),
        _ => None,
    });
    let written: HashMap<&[u8], &Path> = files
        .clone()
        .filter_map(|file| Some((file.bytes_after()?, file.path.as_path())))
        .collect();
    files
        .filter(|file| file.after.is_none())
        .filter_map(|file| Some((file.path.as_path(), *written.get(file.bytes_before()?)?)))
        .collect()
}

/// A copy of the manifest or the preferences without the client. `None` if it has no such part.
fn without_client(
    store: &Store,
    client: &ClientId,
    path: &Path,
    bytes: &[u8],
) -> Result<Option<Vec<u8>>> {
    if path.ends_with(MANIFEST_FILE)
        && let Ok(mut manifest) = Manifest::parse(path, bytes)
        && manifest.clients.remove(client).is_some()
    {
        return Ok(Some(manifest.to_bytes()?));
    }
    if path == store.state.preferences_file()
        && let Ok(mut preferences) = record::parse::<Preferences>(path, bytes)
        && preferences.rules.remove(client).is_some()
    {
        return Ok(Some(record::to_bytes(path, &preferences)?));
    }
    Ok(None)
}
