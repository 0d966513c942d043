//! Finding the client's notes in other folders.
//!
//! A note that was shared or moved has left versions of itself in the history of the personal notes
//! or of another client. They are recognised by content, with the help of [`Moves`].
//!
//! - A *stray* is a version that the client has had, at a path whose folder gave the note up, and
//!   each version that led up to it there. A purge erases the strays.
//! - A *kept copy* is a note that the other folder still has, or edited and then deleted. A purge
//!   leaves it with its history, and lists it. So a note that was moved away for good stays, and so
//!   does another client's note that was misfiled and taken back.
//!
//! A purge deletes all that tells the client's versions from others. So it puts the ids of the
//! strays and of the kept copies into the manifest, where later searches on any laptop find them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::moves::{Moves, NotePath};
use super::strays::Strays;
use super::waiting::Progress;
use crate::error::{Error, Result};
use crate::fs::{self, path::show};
use crate::git::{BlobChange, Entry, ObjectId, Objects};
use crate::notes::layout::is_index;
use crate::store::{ClientId, MemoryFolder, Store};
use crate::sync::layout;
use crate::sync::listing::Listing;
use crate::sync::replica::Replica;

/// What has been read so far about one client's versions, and about each path outside its folder.
pub struct Search {
    client: ClientId,
    versions: HashSet<ObjectId>,
    destinations: HashSet<NotePath>,
    paths: HashMap<NotePath, PathHistory>,
    /// The commits that have been read, with all before them, for each kind of history.
    read_tips: HashMap<History, Vec<ObjectId>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum History {
    /// Each commit holds the whole store.
    Store,
    /// Each commit holds only this folder: its snapshots, or the history of its own remote.
    Folder(ClientId),
}

#[derive(Default)]
struct PathHistory {
    /// Each version, with the versions that it replaced.
    replaced: HashMap<ObjectId, Vec<ObjectId>>,
    /// The versions that the file had when it was deleted.
    deleted: Vec<ObjectId>,
}

impl PathHistory {
    /// `versions`, and all that led up to them.
    fn lineage(&self, mut versions: Vec<ObjectId>) -> HashSet<ObjectId> {
        let mut found = HashSet::new();
        while let Some(version) = versions.pop() {
            if found.insert(version) {
                versions.extend(self.replaced.get(&version).into_iter().flatten());
            }
        }
        found
    }
}

/// The client's notes that other folders have kept.
#[derive(Debug, Default)]
pub struct KeptCopies {
    /// Where each note is, in words.
    pub places: BTreeMap<NotePath, String>,
    /// Enough of their versions to recognise them again.
    pub(super) versions: BTreeSet<ObjectId>,
}

impl Search {
    pub fn new(client: &ClientId) -> Self {
        Self {
            client: client.clone(),
            versions: HashSet::new(),
            destinations: HashSet::new(),
            paths: HashMap::new(),
            read_tips: HashMap::new(),
        }
    }

    /// The ids of all versions that are known to have been the client's.
    pub fn versions(&self) -> &HashSet<ObjectId> {
        &self.versions
    }

    /// Reads what this laptop knows besides the store's history: the client's files, its moves, its
    /// own repo, all snapshots, and what earlier purges recorded. `objects` is the store's repo.
    pub fn read_laptop(&mut self, store: &Store, objects: &Objects) -> Result<()> {
        let client = self.client.clone();
        self.versions
            .extend(Progress::versions_of(&store.state, &client));
        if let Some(entry) = store.manifest.clients.get(&client) {
            self.versions.extend(&entry.strays);
        }
        let moves = Moves::of(store, &client, objects)?;
        self.versions.extend(moves.versions);
        self.destinations.extend(moves.destinations);
        let files = files_on_disk(store, &client, objects)?;
        self.versions.extend(files.iter().map(|file| file.version));

        for folder in other_folders(store, &client).chain([client.clone()]) {
            let tip = objects.reference(&layout::snapshots_ref(&folder));
            self.read(objects, tip.as_slice(), History::Folder(folder))?;
        }
        self.read_own_repo(store, objects)?;
        self.versions.remove(&objects.hash(b"")?);
        Ok(())
    }

    /// The client's own repo may use another kind of id than `objects`, which is the store's repo.
    fn read_own_repo(&mut self, store: &Store, objects: &Objects) -> Result<()> {
        let own = Replica::read_only(&store.root, Some(&self.client))?;
        let repo = &own.objects;
        let mut tips = Vec::from_iter(own.state.tip);
        tips.extend(repo.reference(&layout::snapshots_ref(&self.client)));
        for change in self.unread_changes(repo, &tips, History::Folder(self.client.clone()))? {
            let Some(mut blob) = change.after else {
                continue;
            };
            if repo.format() != objects.format() {
                blob = objects.hash(&repo.read(blob)?)?;
            }
            self.versions.insert(blob);
        }
        Ok(())
    }

    /// Reads the commits of the whole store that lead to `tips`, except those that were read before.
    pub fn read_history(&mut self, objects: &Objects, tips: &[ObjectId]) -> Result<()> {
        self.read(objects, tips, History::Store)?;
        self.versions.remove(&objects.hash(b"")?);
        Ok(())
    }

    /// Reads the history of every ref of the store's repo on this laptop.
    pub fn read_local_history(&mut self, replica: &Replica) -> Result<()> {
        let objects = &replica.objects;
        if !objects.git_dir.exists() {
            return Ok(());
        }
        let references = layout::history_references(objects)?;
        let targets = references.into_iter().map(|(_, target)| target);
        self.read_history(
            objects,
            &objects.commits_of(targets.chain(replica.state.tip)),
        )
    }

    fn read(&mut self, objects: &Objects, tips: &[ObjectId], history: History) -> Result<()> {
        for change in self.unread_changes(objects, tips, history.clone())? {
            let (folder, name) = match &history {
                History::Folder(folder) => (folder.clone(), change.path.as_str()),
                History::Store => {
                    let (folder, name) = change.path.split_once('/').unwrap_or_default();
                    let Ok(folder) = folder.parse() else {
                        continue;
                    };
                    (folder, name)
                }
            };
            // A path from a remote is untrusted, and the live file at each path is read later.
            if is_index(name) || name.split('/').any(|part| part == "..") {
                continue;
            }
            if folder == self.client {
                self.versions.extend(change.after);
                continue;
            }
            let name = name.to_owned();
            let path = self.paths.entry(NotePath { folder, name }).or_default();
            match change.after {
                Some(blob) => path.replaced.entry(blob).or_default().extend(change.before),
                None => path.deleted.extend(change.before),
            }
        }
        Ok(())
    }

    /// What the unread commits that lead to `tips` changed. Those commits then count as read.
    fn unread_changes(
        &mut self,
        objects: &Objects,
        tips: &[ObjectId],
        history: History,
    ) -> Result<Vec<BlobChange>> {
        let mut changes = Vec::new();
        if tips.is_empty() {
            return Ok(changes);
        }
        let read_tips = self.read_tips.entry(history).or_default();
        let mut known = read_tips.clone();
        known.retain(|commit| objects.has(*commit));
        for commit in objects.commits_between(&known, tips)? {
            changes.extend(objects.file_changes(commit)?);
        }
        read_tips.extend(tips);
        Ok(changes)
    }

    /// The strays in what has been read. `current` is the newest commit of the whole store.
    pub fn strays(
        &self,
        store: &Store,
        objects: &Objects,
        current: Option<ObjectId>,
    ) -> Result<Strays> {
        let is_clients = |blob: &ObjectId| self.versions.contains(blob);
        let tree = objects.tree_of(current)?;
        let mut held_elsewhere = HashSet::new();
        let mut given_up = Vec::new();
        for (note, history) in &self.paths {
            if !history.replaced.keys().any(is_clients) {
                continue;
            }
            let synced = objects.entry(tree, &format!("{}/{}", note.folder, note.name))?;
            let mut kept = Vec::from_iter(synced.and_then(Entry::file));
            let mut may_have_come_back = false;
            if let Ok(Some(bytes)) = fs::read(&note.file_in(store)) {
                let live = objects.hash(&bytes)?;
                may_have_come_back = kept.is_empty() && !history.replaced.contains_key(&live);
                kept.push(live);
            }
            held_elsewhere.extend(kept.iter().copied());
            kept.extend(history.deleted.iter().filter(|blob| !is_clients(blob)));
            if !may_have_come_back && !history.lineage(kept).iter().any(is_clients) {
                given_up.push((note, history));
            }
        }
        let mut strays = Strays::default();
        for (note, history) in given_up {
            let mut versions: Vec<ObjectId> = history.replaced.keys().copied().collect();
            versions.retain(|blob| is_clients(blob) && !held_elsewhere.contains(blob));
            strays.insert(note, history.lineage(versions));
        }
        Ok(strays)
    }

    /// What stays of the client in other folders, in what has been read and on the disk, once
    /// `strays` are erased.
    pub fn kept_copies(
        &self,
        store: &Store,
        objects: &Objects,
        strays: &Strays,
    ) -> Result<KeptCopies> {
        let entry = store.manifest.clients.get(&self.client);
        let is_copy = |note: &NotePath, version: &ObjectId| {
            self.versions.contains(version)
                || self.destinations.contains(note)
                || entry.is_some_and(|entry| entry.kept_copies.contains(version))
        };
        let mut copies = KeptCopies::default();
        for (note, history) in &self.paths {
            let versions = history.replaced.keys();
            let staying = versions.filter(|version| !strays.contains(note, version));
            if let Some(version) = staying.filter(|version| is_copy(note, version)).min() {
                let file = note.file_in(store);
                let mut place = show(&file);
                if !file.exists() {
                    place = format!("the history of {place}");
                }
                copies.places.insert(note.clone(), place);
                copies.versions.insert(*version);
            }
        }
        for folder in other_folders(store, &self.client) {
            for file in files_on_disk(store, &folder, objects)? {
                if is_copy(&file.note, &file.version) {
                    copies.places.insert(file.note, file.place);
                    copies.versions.insert(file.version);
                }
            }
        }
        Ok(copies)
    }

    /// Fails if a note of the client has left another folder, here or at `remote_tip`, and that
    /// folder has not synced since. The purge would take it for that folder's note, and keep it.
    pub fn check_moves_have_synced(
        &self,
        store: &Store,
        replica: &Replica,
        remote_tip: Option<ObjectId>,
    ) -> Result<()> {
        let listing = |tree| Listing::of(&replica.objects, tree).unwrap_or_default();
        for folder in other_folders(store, &self.client) {
            let live = store.folder(&folder);
            let has_own_remote = store.manifest.remote_of(&folder).is_some();
            if store.was_removed(&folder) || has_own_remote || !live.is_dir() {
                continue;
            }
            let base = listing(replica.state.base(&folder));
            let on_remote = match remote_tip {
                Some(_) => listing(replica.notes_in(remote_tip, &folder)?),
                None => base.clone(),
            };
            for (name, blob) in base.files {
                let has_left = || !on_remote.has(&name) || !live.join(&name).exists();
                if self.versions.contains(&blob) && !is_index(&name) && has_left() {
                    let message = format!(
                        "{folder}/{name} has been a note of {}, and its last move has not synced, \
                         so nothing was changed",
                        store.name_of(&self.client)
                    );
                    let hint = "run `memroute sync`, and then this command again";
                    return Err(Error::new(message).hint(hint));
                }
            }
        }
        Ok(())
    }
}

/// What this laptop has of a purged client outside that client's own folder and history.
#[derive(Debug, Default)]
pub struct CopiesHere {
    pub has_strays: bool,
    pub kept: KeptCopies,
}

impl CopiesHere {
    /// It reads no history unless a purge has found copies of the client's notes.
    pub fn of(store: &Store, client: &ClientId) -> Result<Self> {
        let entry = store.manifest.clients.get(client);
        if entry.is_none_or(|entry| entry.strays.is_empty() && entry.kept_copies.is_empty()) {
            return Ok(Self::default());
        }
        let replica = Replica::read_only(&store.root, None)?;
        let mut search = Search::new(client);
        search.read_laptop(store, &replica.objects)?;
        search.read_local_history(&replica)?;
        let strays = search.strays(store, &replica.objects, replica.state.tip)?;
        Ok(Self {
            has_strays: !strays.is_empty(),
            kept: search.kept_copies(store, &replica.objects, &strays)?,
        })
    }
}

/// The personal notes, and every other client that the store has had.
fn other_folders(store: &Store, client: &ClientId) -> impl Iterator<Item = ClientId> + use<> {
    let mut folders: Vec<ClientId> = store.manifest.clients.keys().cloned().collect();
    folders.retain(|folder| folder != client);
    folders.into_iter().chain([ClientId::personal()])
}

struct NoteOnDisk {
    note: NotePath,
    place: String,
    version: ObjectId,
}

/// The readable notes of a folder, and those that were set aside from it.
fn files_on_disk(store: &Store, folder: &ClientId, objects: &Objects) -> Result<Vec<NoteOnDisk>> {
    let mut directories = store.set_aside(folder)?;
    directories.push(store.folder(folder));
    let mut files = Vec::new();
    for directory in directories {
        for file in MemoryFolder::list(&directory)?.notes {
            if let Ok(Some(bytes)) = fs::read(&file.path) {
                files.push(NoteOnDisk {
                    place: show(&file.path),
                    version: objects.hash(&bytes)?,
                    note: NotePath {
                        folder: folder.clone(),
                        name: file.name,
                    },
                });
            }
        }
    }
    Ok(files)
}
