//! The client's notes in the history of other folders.
//!
//! A note that was shared or moved, and then came back, has left versions of itself in the history
//! of the personal notes or of another client. They are found by content. A version that the client
//! has had is a stray wherever else it stood, together with the versions that led up to it there.
//!
//! The exception is a path whose folder kept the note: it still has it, or it edited it and then
//! deleted it. So a note that was moved away for good stays, and so does the history of another
//! client's note that was misfiled and taken back.

use std::collections::{HashMap, HashSet};

use super::waiting::Progress;
use crate::error::{Error, Result};
use crate::fs;
use crate::git::{Entry, ObjectId, Objects, Scratch};
use crate::notes::index;
use crate::notes::layout::{index_of, is_index, split};
use crate::store::{ClientId, MemoryFolder, Store};
use crate::sync::layout;
use crate::sync::listing::Listing;
use crate::sync::replica::Replica;

/// The blobs that must go, by folder and by path in that folder.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Strays(HashMap<ClientId, HashMap<String, HashSet<ObjectId>>>);

impl Strays {
    /// Searches the history of `tips`, whose newest state is `current`, and the snapshots in `local`,
    /// which is the store's repo on this laptop.
    pub fn find(
        store: &Store,
        client: &ClientId,
        objects: &Objects,
        tips: &[ObjectId],
        current: Option<ObjectId>,
        local: &Objects,
    ) -> Result<Self> {
        let mut past = Past::of(store, client, objects)?;
        past.read(objects, tips, None)?;
        for folder in other_folders(store, client) {
            let tip = local.reference(&layout::snapshots_ref(&folder));
            past.read(local, tip.as_slice(), Some(&folder))?;
        }
        past.into_strays(store, objects, current)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns whether `other` had anything new.
    pub fn extend(&mut self, other: Self) -> bool {
        let before = self.clone();
        for (folder, paths) in other.0 {
            let known = self.0.entry(folder).or_default();
            for (path, blobs) in paths {
                known.entry(path).or_default().extend(blobs);
            }
        }
        *self != before
    }

    pub fn folders(&self) -> impl Iterator<Item = &ClientId> {
        self.0.keys()
    }

    /// Whether any of these commits of the whole store has a stray.
    pub fn are_in(&self, objects: &Objects, commits: &[ObjectId]) -> Result<bool> {
        for folder in self.folders() {
            for commit in commits {
                let tree = objects.commit(*commit)?.tree;
                let notes = objects
                    .entry(tree, folder.as_str())?
                    .and_then(Entry::folder);
                if !self.paths_in(objects, folder, notes)?.is_empty() {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// A tree of the whole store without the strays.
    pub fn remove_from_store(&self, objects: &Objects, tree: ObjectId) -> Result<Option<ObjectId>> {
        let mut changes = Vec::new();
        for folder in self.folders() {
            if let Some(Entry::Folder(notes)) = objects.entry(Some(tree), folder.as_str())? {
                let cleaned = self.remove_from_folder(objects, folder, notes)?;
                if cleaned != Some(notes) {
                    changes.push((folder.as_str(), cleaned.map(Entry::Folder)));
                }
            }
        }
        objects.patch(Some(tree), &changes)
    }

    /// A tree of one folder without the strays, and without their lines in its indexes.
    pub fn remove_from_folder(
        &self,
        objects: &Objects,
        folder: &ClientId,
        notes: ObjectId,
    ) -> Result<Option<ObjectId>> {
        let mut tree = Some(notes);
        for path in self.paths_in(objects, folder, tree)? {
            let index_path = index_of(path);
            let mut changes = vec![(path, None)];
            if let Some(bytes) = objects.read_at(tree, &index_path)?
                && let Ok(text) = String::from_utf8(bytes)
            {
                let blob = objects.write(index::without(&text, split(path).1).as_bytes())?;
                changes.push((&index_path, Some(Entry::File(blob))));
            }
            tree = objects.patch(tree, &changes)?;
        }
        Ok(tree)
    }

    fn paths_in(
        &self,
        objects: &Objects,
        folder: &ClientId,
        notes: Option<ObjectId>,
    ) -> Result<Vec<&str>> {
        let mut found = Vec::new();
        for (path, blobs) in self.0.get(folder).into_iter().flatten() {
            let blob = objects.entry(notes, path)?.and_then(Entry::file);
            if blob.is_some_and(|blob| blobs.contains(&blob)) {
                found.push(path.as_str());
            }
        }
        found.sort_unstable();
        Ok(found)
    }
}

/// The personal notes, and every other client that the store has had.
fn other_folders(store: &Store, client: &ClientId) -> Vec<ClientId> {
    let others = store.manifest.clients.keys().filter(|id| *id != client);
    others.cloned().chain([ClientId::personal()]).collect()
}

/// The versions of the client's files on this laptop that the store's history may lack: those in its
/// folders, its snapshots and its own repo. A purge deletes all three, so it records them first.
pub fn versions_outside_history(
    store: &Store,
    client: &ClientId,
    objects: &Objects,
) -> Result<HashSet<ObjectId>> {
    let mut versions = Progress::versions_of(&store.state, client);
    let mut folders = store.set_aside(client)?;
    folders.push(store.folder(client));
    for folder in folders {
        for file in MemoryFolder::list(&folder)?.files() {
            if let Ok(Some(bytes)) = fs::read(&file.path) {
                versions.insert(objects.hash(&bytes)?);
            }
        }
    }
    for owner in [None, Some(client)] {
        let replica = Replica::read_only(&store.root, owner)?;
        let repo = &replica.objects;
        let mut tips = Vec::from_iter(repo.reference(&layout::snapshots_ref(client)));
        tips.extend(replica.state.tip.filter(|_| owner.is_some()));
        if tips.is_empty() {
            continue;
        }
        for commit in repo.commits_between(&[], &tips)? {
            for change in repo.file_changes(commit)? {
                match change.after {
                    Some(blob) if repo.format() == objects.format() => versions.insert(blob),
                    Some(blob) => versions.insert(objects.hash(&repo.read(blob)?)?),
                    None => false,
                };
            }
        }
    }
    Ok(versions)
}

/// Fails if a note of the client has left another folder, here or on the `remote`, and that folder
/// has not synced since. The purge would take it for that folder's note, and keep it.
pub fn check_moves_have_synced(
    store: &Store,
    client: &ClientId,
    replica: &Replica,
    remote: Option<&Scratch>,
) -> Result<()> {
    let remote = remote.filter(|remote| remote.fetched.tip.is_some());
    let mut moving = Vec::new();
    for folder in other_folders(store, client) {
        let place = store.folder(&folder);
        if store.was_removed(&folder)
            || !place.is_dir()
            || store.manifest.remote_of(&folder).is_some()
        {
            continue;
        }
        let base = Listing::of(&replica.objects, replica.state.base(&folder)).unwrap_or_default();
        let mut on_remote = base.clone();
        if let Some(Scratch {
            objects, fetched, ..
        }) = remote
        {
            let notes = objects.entry(objects.tree_of(fetched.tip)?, folder.as_str())?;
            on_remote = Listing::of(objects, notes.and_then(Entry::folder)).unwrap_or_default();
        }
        for (path, blob) in base.files {
            let is_in_both = on_remote.has(&path) && place.join(&path).exists();
            if !is_in_both && !is_index(&path) {
                moving.push((format!("{folder}/{path}"), blob));
            }
        }
    }
    if moving.is_empty() {
        return Ok(());
    }
    let mut past = Past::of(store, client, &replica.objects)?;
    past.read(&replica.objects, replica.state.tip.as_slice(), None)?;
    if let Some(remote) = remote {
        past.read(&remote.objects, remote.fetched.tip.as_slice(), None)?;
    }
    match moving.iter().find(|(_, blob)| past.clients_versions.contains(blob)) {
        Some((path, _)) => Err(Error::new(format!(
            "{path} has been a note of {}, and its last move has not synced, so nothing was changed",
            store.name_of(client)
        ))
        .hint("run `memroute sync`, and then this command again")),
        None => Ok(()),
    }
}

/// What a history says about the client's versions, and about each path outside its folder.
struct Past<'a> {
    client: &'a ClientId,
    clients_versions: HashSet<ObjectId>,
    paths: HashMap<(String, String), PathHistory>,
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

impl<'a> Past<'a> {
    fn of(store: &Store, client: &'a ClientId, objects: &Objects) -> Result<Self> {
        Ok(Self {
            client,
            clients_versions: versions_outside_history(store, client, objects)?,
            paths: HashMap::new(),
        })
    }

    /// The commits hold one `folder`, or else the whole store.
    fn read(
        &mut self,
        objects: &Objects,
        tips: &[ObjectId],
        folder: Option<&ClientId>,
    ) -> Result<()> {
        if tips.is_empty() {
            return Ok(());
        }
        for commit in objects.commits_between(&[], tips)? {
            for change in objects.file_changes(commit)? {
                let place = match folder {
                    Some(folder) => Some((folder.as_str(), change.path.as_str())),
                    None => change.path.split_once('/'),
                };
                let Some((folder, path)) = place.filter(|(_, path)| !is_index(path)) else {
                    continue;
                };
                if folder == self.client.as_str() {
                    self.clients_versions.extend(change.after);
                    continue;
                }
                let history = self.paths.entry((folder.into(), path.into())).or_default();
                match change.after {
                    Some(blob) => history
                        .replaced
                        .entry(blob)
                        .or_default()
                        .extend(change.before),
                    None => history.deleted.extend(change.before),
                }
            }
        }
        Ok(())
    }

    fn into_strays(
        mut self,
        store: &Store,
        objects: &Objects,
        current: Option<ObjectId>,
    ) -> Result<Strays> {
        self.clients_versions.remove(&objects.hash(b"")?);
        let is_clients = |blob: &ObjectId| self.clients_versions.contains(blob);
        let tree = objects.tree_of(current)?;
        let mut held_elsewhere = HashSet::new();
        let mut candidates = Vec::new();
        for ((folder, path), history) in &self.paths {
            // A path from a remote is untrusted, and the live file is read below.
            if !history.replaced.keys().any(is_clients) || path.split('/').any(|part| part == "..")
            {
                continue;
            }
            let Ok(folder) = folder.parse::<ClientId>() else {
                continue;
            };
            let synced = objects.entry(tree, &format!("{folder}/{path}"))?;
            let mut kept = Vec::from_iter(synced.and_then(Entry::file));
            let mut may_have_come_back = false;
            if let Ok(Some(bytes)) = fs::read(&store.folder(&folder).join(path)) {
                let live = objects.hash(&bytes)?;
                may_have_come_back = kept.is_empty() && !history.replaced.contains_key(&live);
                kept.push(live);
            }
            held_elsewhere.extend(kept.iter().copied());
            kept.extend(history.deleted.iter().filter(|blob| !is_clients(blob)));
            if !may_have_come_back && !history.lineage(kept).iter().any(is_clients) {
                candidates.push((folder, path, history));
            }
        }
        let mut strays = Strays::default();
        for (folder, path, history) in candidates {
            let mut versions: Vec<ObjectId> = history.replaced.keys().copied().collect();
            versions.retain(|blob| is_clients(blob) && !held_elsewhere.contains(blob));
            if !versions.is_empty() {
                let paths = strays.0.entry(folder).or_default();
                paths.insert(path.clone(), history.lineage(versions));
            }
        }
        Ok(strays)
    }
}
