//! Bringing a live folder up to a version that it should have, without dropping anything it holds.
//!
//! This is for a folder that does not derive from its base: one that was lost, made again,
//! restored from a backup or only partly checked out. Missing files come back. A file that differs
//! is merged from the earlier version that it grew out of. If there is none, both versions stay.

use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;

use super::compare::{is_blank, keeps_every_line, same_but_for_line_ends};
use super::past::past_versions;
use super::scan::Scan;
use crate::error::Result;
use crate::fs;
use crate::git::ObjectId;
use crate::notes::index::with_entries_of;
use crate::notes::layout::{index_of, is_index, split};
use crate::notes::merge::{self, Files};
use crate::notes::note::same_content;
use crate::store::Client;
use crate::sync::Paths;
use crate::sync::listing::Listing;
use crate::sync::pending_writes::{FileUpdate, PendingWrites};
use crate::sync::replica::Replica;

/// Whether the client's folder is the one that the last sync saw, going by its creation time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FolderOrigin {
    /// It is, or the disk keeps no creation times.
    Same,
    /// No sync has seen it yet. If it has a base, git checked it out.
    FirstSeen,
    /// Claude Code makes a missing folder again when it starts, and so does restoring a backup.
    Replaced,
    Missing,
}

impl FolderOrigin {
    pub fn of(replica: &Replica, client: &Client) -> Self {
        let known = replica.state.created_at.get(&client.id);
        match (created_at(client), known) {
            (None, _) if !client.folder.exists() => Self::Missing,
            (Some(_), None) => Self::FirstSeen,
            (Some(found), Some(known)) if found != *known => Self::Replaced,
            _ => Self::Same,
        }
    }
}

pub fn created_at(client: &Client) -> Option<Timestamp> {
    fs::created_at(&client.folder.metadata().ok()?)
}

/// Whether git put these files of the client's folder there, so that someone has deleted them since.
pub fn were_checked_out<'a>(
    replica: &Replica,
    client: &Client,
    paths: impl Iterator<Item = &'a String>,
) -> bool {
    let in_work_tree = |path: &String| match replica.owner {
        Some(_) => path.clone(),
        None => format!("{}/{path}", client.id),
    };
    replica.objects.has_checked_out(paths.map(in_work_tree))
}

/// Brings files of one live folder up to `wanted`.
pub struct FolderRecovery<'a> {
    pub replica: &'a Replica,
    pub client: &'a Client,
    pub live: &'a PendingWrites<'a>,
    pub scan: &'a Scan,
    /// The version that the folder should have.
    pub wanted: &'a Listing,
}

impl FolderRecovery<'_> {
    /// The updates that give each of `paths` all that its wanted version has.
    pub fn updates<'p>(&self, paths: impl Iterator<Item = &'p String>) -> Result<Vec<FileUpdate>> {
        let mut found = Files::new();
        let mut wanted = Files::new();
        for path in paths {
            // What cannot be read here is reported by the sync that follows.
            let (Ok(live), Ok(Some(bytes))) = (self.read_live(path), self.read_wanted(path)) else {
                continue;
            };
            match live {
                Some(live) if same_but_for_line_ends(&live, &bytes) => continue,
                Some(live) => drop(found.insert(path.clone(), live)),
                None => {}
            }
            wanted.insert(path.clone(), bytes);
        }

        let mut ours = found.clone();
        ours.retain(|_, bytes| !is_blank(bytes));
        let mut base = self.origins_of(&ours)?;
        let indexes: Paths = wanted.keys().map(|path| index_of(path)).collect();
        for index in &indexes {
            // An index that is not being recovered takes part unchanged, to gain a clash's lines.
            if !wanted.contains_key(index)
                && let Ok(Some(live)) = self.read_live(index)
            {
                for files in [&mut found, &mut base, &mut ours, &mut wanted] {
                    files.insert(index.clone(), live.clone());
                }
            }
        }
        let mut merged = merge::folder(&base, &ours, &wanted, self.scan.paths()).files;
        for index in &indexes {
            self.complete_index(index, &found, &mut merged)?;
        }
        Ok(FileUpdate::between(found, merged))
    }

    /// For each file, the recorded version that it equals, or else the longest one that it only
    /// adds to.
    fn origins_of(&self, files: &Files) -> Result<Files> {
        let mut origins = Files::new();
        if files.is_empty() {
            return Ok(origins);
        }
        let mut versions: BTreeMap<&String, Vec<ObjectId>> = BTreeMap::new();
        let mut seen = HashSet::new();
        let past = past_versions(self.replica, &self.client.id)?;
        for listing in std::iter::once(self.wanted.clone()).chain(past) {
            for path in files.keys() {
                if let Some(blob) = listing.get(path)
                    && seen.insert((path, blob))
                {
                    versions.entry(path).or_default().push(blob);
                }
            }
        }
        for (path, blobs) in versions {
            let live = &files[path];
            let origin = blobs
                .into_iter()
                .rev()
                .filter_map(|blob| self.replica.objects.read(blob).ok())
                .filter(|version| same_content(version, live) || keeps_every_line(version, live))
                .max_by_key(|version| (same_content(version, live), version.len()));
            origins.extend(origin.map(|bytes| (path.clone(), bytes)));
        }
        Ok(origins)
    }

    /// Gives each note that came back its line, and keeps the line of each note that stayed.
    fn complete_index(&self, index: &str, found: &Files, merged: &mut Files) -> Result<()> {
        let Ok(before) = String::from_utf8(merged.get(index).cloned().unwrap_or_default()) else {
            return Ok(());
        };
        let path_of = |target: &str| format!("{}{target}", split(index).0);
        let came_back = |target: &str| {
            let path = path_of(target);
            !is_index(&path) && merged.contains_key(&path) && !found.contains_key(&path)
        };
        let stayed = |target: &str| self.scan.has(&path_of(target));
        let wanted_index = fs::decode(&self.read_wanted(index)?.unwrap_or_default());
        let live_index = fs::decode(found.get(index).map_or(&[], Vec::as_slice));
        let after = with_entries_of(&before, &wanted_index, came_back);
        let after = with_entries_of(&after, &live_index, stayed);
        if after != before {
            merged.insert(index.to_owned(), after.into_bytes());
        }
        Ok(())
    }

    fn read_live(&self, path: &str) -> Result<Option<Vec<u8>>> {
        self.live.read_live(path)
    }

    fn read_wanted(&self, path: &str) -> Result<Option<Vec<u8>>> {
        self.wanted.read(&self.replica.objects, path)
    }
}
