//! What a command, or a sync, tells the next sync about paths in a client's folder.
//!
//! Each command writes a record of its own, as part of its plan, so that undoing one command leaves
//! the marks of the others alone.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::fs::{self, Digest, record};
use crate::plan::Plan;
use crate::store::{ClientId, Store, inventory};
use crate::sync::Paths;

#[derive(Debug, Clone, Copy)]
pub enum Mark {
    /// A command such as `undo` or `notes move` deleted it. Sync never holds this deletion, and
    /// never puts the note back.
    Deleted,
    /// It was imported, and the user has not yet agreed to send it to the client's own remote.
    Imported,
    /// A sync found that it may be another client's, and the user has not yet agreed to send it.
    Foreign,
}

impl Mark {
    fn extension(self) -> &'static str {
        match self {
            Self::Deleted => "deleted",
            Self::Imported => "imported",
            Self::Foreign => "foreign",
        }
    }
}

#[derive(Serialize, Deserialize)]
struct MarkRecord {
    paths: Paths,
}

/// Records that a plan deletes `paths` from a client's folder on purpose.
pub fn expect_deletions(
    store: &Store,
    client: &ClientId,
    paths: &[String],
    plan: &mut Plan,
) -> Result<()> {
    // Without this folder, no sync has seen any note of the client.
    if folder_of(store, client).exists() {
        add(Mark::Deleted, store, client, paths, plan)?;
    }
    Ok(())
}

/// Keeps `paths` off the client's own remote until `sync --yes`. Call it before the plan writes
/// them. Returns whether the client has such a remote.
pub fn hold_imports(
    store: &Store,
    client: &ClientId,
    paths: &[String],
    plan: &mut Plan,
) -> Result<bool> {
    let has_own_remote = store.manifest.remote_of(client).is_some();
    if has_own_remote {
        add(Mark::Imported, store, client, paths, plan)?;
    }
    Ok(has_own_remote)
}

fn add(
    mark: Mark,
    store: &Store,
    client: &ClientId,
    paths: &[String],
    plan: &mut Plan,
) -> Result<()> {
    if paths.is_empty() {
        return Ok(());
    }
    let paths = paths.iter().cloned().collect();
    let file = folder_of(store, client).join(record_name(mark, &paths));
    plan.write_record(&file, &MarkRecord { paths })
}

fn record_name(mark: Mark, paths: &Paths) -> String {
    let paths: Vec<&str> = paths.iter().map(String::as_str).collect();
    format!("{:.16}.{}", Digest::of(paths.join("\n")), mark.extension())
}

fn folder_of(store: &Store, client: &ClientId) -> PathBuf {
    store.state.client_path(inventory::SYNC_STATE, client)
}

/// The paths of one client that have one kind of mark.
pub struct MarkedPaths {
    mark: Mark,
    folder: PathBuf,
    /// Each record's file, and its paths unless it is damaged.
    records: Vec<(PathBuf, Option<Paths>)>,
}

impl MarkedPaths {
    pub fn load(mark: Mark, store: &Store, client: &ClientId) -> Result<Self> {
        let folder = folder_of(store, client);
        let mut records = Vec::new();
        for file in fs::tree::children(&folder)? {
            if file
                .extension()
                .is_some_and(|found| found == mark.extension())
            {
                let loaded: Option<MarkRecord> = record::load(&file).ok().flatten();
                records.push((file, loaded.map(|record| record.paths)));
            }
        }
        Ok(Self {
            mark,
            folder,
            records,
        })
    }

    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.records.iter().flat_map(|(_, paths)| paths).flatten()
    }

    /// Makes `paths` the only ones with this mark.
    pub fn replace(&self, paths: Paths) -> Result<()> {
        let new_file = self.folder.join(record_name(self.mark, &paths));
        let mut records = self.records.iter();
        let is_saved = records.any(|(file, saved)| *file == new_file && saved.is_some());
        if !paths.is_empty() && !is_saved {
            record::save(&new_file, &MarkRecord { paths })?;
        }
        for (file, _) in &self.records {
            if *file != new_file {
                fs::remove(file)?;
            }
        }
        Ok(())
    }

    pub fn contains(&self, path: &str) -> bool {
        let mut records = self.records.iter().flat_map(|(_, paths)| paths);
        records.any(|paths| paths.contains(path))
    }

    /// Like [`Self::contains`], but a damaged record may have held any path.
    pub fn may_contain(&self, path: &str) -> bool {
        self.contains(path) || self.records.iter().any(|(_, paths)| paths.is_none())
    }

    /// Removes the records that have none of `still_needed`.
    pub fn forget_all_but(&self, still_needed: &Paths) -> Result<()> {
        for (file, paths) in &self.records {
            if paths
                .as_ref()
                .is_none_or(|paths| paths.is_disjoint(still_needed))
            {
                fs::remove(file)?;
            }
        }
        Ok(())
    }
}
