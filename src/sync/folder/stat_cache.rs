//! What a live folder was last seen to hold, so that what has not changed is not read again.

use std::path::PathBuf;

use super::scan::{Scan, Stamp, digest};
use crate::fs;
use crate::git::ObjectId;
use crate::sync::layout;

/// Which file, with which stamp, held which blob; and which whole folder held which tree.
pub struct StatCache {
    file: PathBuf,
    known: Vec<u64>,
    current: Vec<u64>,
}

impl StatCache {
    pub fn load(file: PathBuf) -> Self {
        let bytes = fs::read(&file).ok().flatten().unwrap_or_default();
        let known = bytes
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(u64::from_le_bytes)
            .collect();
        Self {
            file,
            known,
            current: Vec::new(),
        }
    }

    pub fn has_file(&self, path: &str, stamp: Option<Stamp>, blob: ObjectId) -> bool {
        self.has(of_file(path, stamp, blob))
    }

    pub fn add_file(&mut self, path: &str, stamp: Option<Stamp>, blob: ObjectId) {
        self.current.extend(of_file(path, stamp, blob));
    }

    pub fn has_folder(&self, scan: &Scan, tree: Option<ObjectId>) -> bool {
        self.has(of_folder(scan, tree))
    }

    pub fn add_folder(&mut self, scan: &Scan, tree: Option<ObjectId>) {
        self.current.extend(of_folder(scan, tree));
    }

    fn has(&self, sighting: Option<u64>) -> bool {
        sighting.is_some_and(|sighting| self.known.binary_search(&sighting).is_ok())
    }

    /// Keeps what was added, and no more. Failing to costs only time.
    pub fn save(mut self) {
        if !self
            .current
            .iter()
            .all(|sighting| self.has(Some(*sighting)))
        {
            self.current.sort_unstable();
            let bytes: Vec<u8> = self
                .current
                .iter()
                .flat_map(|it| it.to_le_bytes())
                .collect();
            let _ = layout::replace(&self.file, &bytes);
        }
    }
}

fn of_file(path: &str, stamp: Option<Stamp>, blob: ObjectId) -> Option<u64> {
    Some(digest((path, stamp?, blob)))
}

fn of_folder(scan: &Scan, tree: Option<ObjectId>) -> Option<u64> {
    scan.files
        .iter()
        .all(|(_, stamp)| stamp.is_some())
        .then(|| digest((&scan.files, tree)))
}
