//! What this laptop holds of a removed client, outside git.

use std::path::{Path, PathBuf};

use memchr::memmem;

use super::{ClientId, MANIFEST_FILE, Manifest, State, arrivals};
use crate::error::Result;
use crate::fs::{self, record};
use crate::plan::journal::Journal;
use crate::plan::{Change, FileChange};

impl State {
    /// Where a removed client's folder is set aside, under a name that starts with its own.
    pub fn removed_folder(&self, name: &str) -> PathBuf {
        self.dir.join("removed").join(name)
    }

    /// An empty file that says that notes were set aside before they had synced.
    pub fn unsynced_mark(&self, client: &ClientId) -> PathBuf {
        self.removed_folder(&format!(".{client}.unsynced"))
    }

    fn removed_folders(&self, client: &ClientId) -> impl Iterator<Item = PathBuf> {
        let names = std::iter::once(client.to_string())
            .chain((2..).map(move |number| format!("{client}.{number}")));
        names.map(|name| self.removed_folder(&name))
    }

    pub fn free_removed_folder(&self, client: &ClientId) -> PathBuf {
        self.removed_folders(client)
            .find(|folder| !folder.exists())
            .unwrap_or_default()
    }

    /// The client's folders that were set aside.
    pub fn set_aside(&self, client: &ClientId) -> Result<Vec<PathBuf>> {
        let mut all = fs::tree::children(&self.removed_folder(""))?;
        let candidates: Vec<PathBuf> = self.removed_folders(client).take(all.len() + 100).collect();
        all.retain(|folder| candidates.contains(folder));
        Ok(all)
    }

    /// The journal's entries that hold the client's notes, its folder's path or its entry in the manifest.
    pub fn journal_entries_of(&self, client: &ClientId) -> Result<Vec<PathBuf>> {
        let mut found = Vec::new();
        for file in self.journal().files()? {
            if speaks_of(&Journal::bytes(&file)?, client) {
                found.push(file);
            }
        }
        Ok(found)
    }

    /// Deletes those folders and entries for good. An entry about other clients loses only its copies of this one.
    pub fn purge(&self, client: &ClientId) -> Result<()> {
        let journal = self.journal();
        let _no_plan = journal.lock()?;
        for file in self.journal_entries_of(client)? {
            match redacted(&file, client).filter(|bytes| !speaks_of(bytes, client)) {
                Some(bytes) => fs::write(&file, &bytes)?,
                None => fs::remove(&file)?,
            }
        }
        journal.record_irreversible("client remove --purge")?;
        self.set_aside(client)?
            .iter()
            .try_for_each(|folder| fs::tree::remove(folder))?;
        fs::remove(&self.unsynced_mark(client))?;
        fs::remove(&arrivals::file(self, client))
    }
}

fn speaks_of(entry: &[u8], client: &ClientId) -> bool {
    let separator = std::path::MAIN_SEPARATOR;
    let marks = [
        format!("{separator}{client}{separator}"),
        format!("{separator}{client}\""),
        format!("\"{client}\\\""),
    ];
    marks
        .iter()
        .any(|mark| memmem::find(entry, mark.as_bytes()).is_some())
}

/// The entry without the client in its manifests, unless it was that client whom it changed there.
fn redacted(file: &Path, client: &ClientId) -> Option<Vec<u8>> {
    let mut entry = Journal::entry(file).ok()?;
    for change in &mut entry.changes {
        let Change::File(FileChange {
            path,
            before,
            after,
            ..
        }) = change
        else {
            continue;
        };
        let mut versions = Vec::new();
        for content in [before, after]
            .into_iter()
            .flatten()
            .filter(|_| path.ends_with(MANIFEST_FILE))
        {
            let mut manifest = Manifest::parse(path, &content.bytes).ok()?;
            versions.push(manifest.clients.remove(client));
            content.bytes = manifest.to_bytes().ok()?;
        }
        if versions.first() != versions.last() {
            return None;
        }
    }
    record::to_bytes(file, &entry).ok()
}
