//! The versions of the client's notes that a purge takes out of the history of other folders.
//! `search` finds them.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::moves::NotePath;
use crate::error::Result;
use crate::git::{Entry, ObjectId, Objects};
use crate::notes::index;
use crate::notes::layout::{index_of, split};
use crate::store::ClientId;

/// The blobs that must go, by folder and by path in that folder.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Strays(HashMap<ClientId, HashMap<String, HashSet<ObjectId>>>);

impl Strays {
    pub(super) fn insert(&mut self, note: &NotePath, versions: HashSet<ObjectId>) {
        if !versions.is_empty() {
            let paths = self.0.entry(note.folder.clone()).or_default();
            paths.entry(note.name.clone()).or_default().extend(versions);
        }
    }

    pub(super) fn contains(&self, note: &NotePath, version: &ObjectId) -> bool {
        let versions = self
            .0
            .get(&note.folder)
            .and_then(|paths| paths.get(&note.name));
        versions.is_some_and(|versions| versions.contains(version))
    }

    pub(super) fn versions(&self) -> BTreeSet<ObjectId> {
        let by_path = self.0.values().flat_map(HashMap::values);
        by_path.flatten().copied().collect()
    }

    pub fn paths(&self) -> impl Iterator<Item = NotePath> {
        self.0.iter().flat_map(|(folder, paths)| {
            paths.keys().map(|name| NotePath {
                folder: folder.clone(),
                name: name.clone(),
            })
        })
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns whether `other` had anything new.
    pub fn extend(&mut self, other: Self) -> bool {
        let before = self.clone();
        for (folder, paths) in other.0 {
            for (name, versions) in paths {
                let folder = folder.clone();
                self.insert(&NotePath { folder, name }, versions);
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
