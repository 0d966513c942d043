//! The files that a purge would delete although no remote has had them.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::error::{Error, Result};
use crate::fs::{self, Digest, path::show};
use crate::store::{Client, MemoryFolder, Store};
use crate::sync;
use crate::text::{count, listed};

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
        let mut folders = store.set_aside(&client.id)?;
        folders.push(client.folder.clone());
        let mut pushed = sync::PushedVersions::of(store, &client.id)?;
        for folder in folders {
            for file in MemoryFolder::list(&folder)?.files() {
                // A file that cannot be read has not synced either.
                let bytes = fs::read(&file.path).ok().flatten().unwrap_or_default();
                if !pushed.has(&file.name, &bytes)? {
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

    pub(super) fn is_among(&self, other: &Self) -> bool {
        self.versions.is_subset(&other.versions)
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
