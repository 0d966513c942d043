//! The notes in a git tree. The tree may come from anyone, so its paths and its size are checked.

use std::collections::BTreeMap;

use super::report::NoteChange;
use crate::error::{Error, Result};
use crate::git::{Entry, ObjectId, Objects};
use crate::store::NameKind;

/// The most files and folders that one client may have.
pub const MAX_FILES: usize = 50_000;

pub fn too_many_files() -> Error {
    Error::new(format!(
        "it has more than {MAX_FILES} files, which is the limit for a client"
    ))
}

/// One version of a client's folder.
#[derive(Debug, Clone, Default)]
pub struct Listing {
    /// The blob at each path.
    pub files: BTreeMap<String, ObjectId>,
    /// Links, submodules and paths that must not reach the disk.
    pub refused: Vec<String>,
}

impl Listing {
    pub fn of(objects: &Objects, tree: Option<ObjectId>) -> Result<Self> {
        let mut files = Vec::new();
        let mut refused = Vec::new();
        let mut seen = 0;
        let mut folders = vec![(String::new(), tree)];
        while let Some((folder, tree)) = folders.pop() {
            for (name, entry) in objects.entries(tree)? {
                // Folders count too: a few small trees can nest into billions of paths.
                seen += 1;
                if seen > MAX_FILES {
                    return Err(too_many_files());
                }
                let path = [&*folder, &String::from_utf8_lossy(&name)].concat();
                match (NameKind::of(&folder, &name), entry) {
                    (NameKind::Temporary, _) => {}
                    (NameKind::Note, Entry::File(blob)) => files.push((path, blob)),
                    (NameKind::Note, Entry::Folder(tree)) => folders.push((path + "/", Some(tree))),
                    _ => refused.push(path),
                }
            }
        }
        Ok(Self {
            files: files.into_iter().collect(),
            refused,
        })
    }

    pub fn get(&self, path: &str) -> Option<ObjectId> {
        self.files.get(path).copied()
    }

    pub fn has(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    pub fn read(&self, objects: &Objects, path: &str) -> Result<Option<Vec<u8>>> {
        match self.get(path) {
            Some(blob) => objects.read(blob).map(Some),
            None => Ok(None),
        }
    }

    /// The paths that `other` adds, changes or deletes.
    pub fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a str> {
        let changed_or_deleted = self
            .files
            .iter()
            .filter(|(path, blob)| other.get(path) != Some(**blob))
            .map(|(path, _)| path);
        let added = other.files.keys().filter(|path| !self.has(path));
        changed_or_deleted.chain(added).map(String::as_str)
    }

    pub fn change_to(&self, other: &Self, path: &str) -> NoteChange {
        NoteChange::new(path, self.has(path), other.has(path))
    }

    /// The patch that gives each of `paths` its version in this listing.
    pub fn versions_of<'a>(
        &self,
        paths: impl IntoIterator<Item = &'a str>,
    ) -> Vec<(&'a str, Option<Entry>)> {
        paths
            .into_iter()
            .map(|path| (path, self.get(path).map(Entry::File)))
            .collect()
    }
}
