//! The metadata that each live file had at the last sync, like git's index.
//!
//! It spares reading the files that have not changed, and it shows when an older copy has taken a
//! file's place. The file holds 64-bit little-endian numbers: one digest of the whole folder, and
//! then a [`CachedFile`] for each file. It holds no name and no text, and may be lost at any time.

use std::path::PathBuf;

use super::scan::{FileStat, Scan, digest};
use crate::fs;
use crate::git::ObjectId;

/// Stands for a digest that could not be taken, and matches nothing.
const UNKNOWN: u64 = 0;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct CachedFile {
    path_digest: u64,
    blob_digest: u64,
    fingerprint: u64,
    modified: u64,
}

#[derive(Default, PartialEq, Eq)]
struct CachedFolder {
    /// A digest of every file's metadata and the tree, if the folder equalled its base.
    digest: u64,
    /// Sorted.
    files: Vec<CachedFile>,
}

pub struct StatCache {
    file: PathBuf,
    previous: CachedFolder,
    current: CachedFolder,
}

impl StatCache {
    pub fn load(file: PathBuf) -> Self {
        let bytes = fs::read(&file).ok().flatten().unwrap_or_default();
        Self {
            file,
            previous: CachedFolder::parse(&bytes),
            current: CachedFolder::default(),
        }
    }

    /// Whether the folder is known to hold exactly `tree`.
    pub fn folder_holds(&self, scan: &Scan, tree: Option<ObjectId>) -> bool {
        self.previous.digest != UNKNOWN && self.previous.digest == folder_digest(scan, tree)
    }

    /// Whether the file is known to hold `blob`.
    pub fn file_holds(&self, path: &str, stat: FileStat, blob: ObjectId) -> bool {
        self.find(path).is_some_and(|cached| {
            stat.fingerprint == Some(cached.fingerprint) && cached.blob_digest == digest(blob)
        })
    }

    /// Whether the file was written since the last sync, with an older modification time than it
    /// had then. A save never does that, even when the clock has been set back.
    pub fn is_backdated(&self, path: &str, stat: FileStat) -> bool {
        self.find(path).is_some_and(|cached| {
            stat.modified < cached.modified && cached.modified <= stat.written
        })
    }

    /// Whether the file, which holds `blob`, was written again with what it held at the last sync.
    pub fn was_rewritten(&self, path: &str, stat: FileStat, blob: ObjectId) -> bool {
        self.find(path).is_some_and(|cached| {
            stat.modified != cached.modified && cached.blob_digest == digest(blob)
        })
    }

    pub fn add_file(&mut self, path: &str, stat: FileStat, blob: ObjectId) {
        self.current.files.push(CachedFile {
            path_digest: digest(path),
            blob_digest: digest(blob),
            fingerprint: stat.fingerprint.unwrap_or(UNKNOWN),
            modified: stat.modified,
        });
    }

    pub fn add_folder(&mut self, scan: &Scan, tree: Option<ObjectId>) {
        self.current.digest = folder_digest(scan, tree);
    }

    /// Replaces the cache with what was added. A failure only makes the next sync slower.
    pub fn save(mut self) {
        self.current.files.sort_unstable();
        if self.current != self.previous {
            let _ = fs::write_cache(&self.file, &self.current.to_bytes());
        }
    }

    fn find(&self, path: &str) -> Option<&CachedFile> {
        let files = &self.previous.files;
        let position = files.binary_search_by_key(&digest(path), |file| file.path_digest);
        position.ok().map(|position| &files[position])
    }
}

impl CachedFolder {
    fn parse(bytes: &[u8]) -> Self {
        let (words, _) = bytes.as_chunks();
        let numbers: Vec<u64> = words.iter().copied().map(u64::from_le_bytes).collect();
        let Some((&digest, rest)) = numbers.split_first() else {
            return Self::default();
        };
        let (records, _) = rest.as_chunks();
        let files = records
            .iter()
            .map(
                |&[path_digest, blob_digest, fingerprint, modified]| CachedFile {
                    path_digest,
                    blob_digest,
                    fingerprint,
                    modified,
                },
            )
            .collect();
        Self { digest, files }
    }

    fn to_bytes(&self) -> Vec<u8> {
        let mut numbers = vec![self.digest];
        for file in &self.files {
            numbers.extend([
                file.path_digest,
                file.blob_digest,
                file.fingerprint,
                file.modified,
            ]);
        }
        numbers.into_iter().flat_map(u64::to_le_bytes).collect()
    }
}

fn folder_digest(scan: &Scan, tree: Option<ObjectId>) -> u64 {
    let is_settled = scan
        .files
        .iter()
        .all(|(_, stat)| stat.fingerprint.is_some());
    if is_settled {
        digest((&scan.files, tree))
    } else {
        UNKNOWN
    }
}
