//! What this laptop holds of a removed client, outside git.

use std::path::PathBuf;

use memchr::memmem;

use super::{ClientId, State, arrivals};
use crate::error::Result;
use crate::fs;
use crate::plan::journal::Journal;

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
        let names = std::iter::once(client.to_string()).chain((2..).map(move |number| format!("{client}.{number}")));
        names.map(|name| self.removed_folder(&name))
    }

    pub fn free_removed_folder(&self, client: &ClientId) -> PathBuf {
        self.removed_folders(client).find(|folder| !folder.exists()).unwrap_or_default()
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
        let separator = std::path::MAIN_SEPARATOR;
        let marks =
            [format!("{separator}{client}{separator}"), format!("{separator}{client}\""), format!("\"{client}\\\"")];
        let mut found = Vec::new();
        for file in self.journal().files()? {
            let bytes = Journal::bytes(&file)?;
            if marks.iter().any(|mark| memmem::find(&bytes, mark.as_bytes()).is_some()) {
                found.push(file);
            }
        }
        Ok(found)
    }

    /// Deletes those folders and entries for good.
    pub fn purge(&self, client: &ClientId) -> Result<()> {
        let _no_plan = self.journal().lock()?;
        self.journal_entries_of(client)?.iter().try_for_each(|file| fs::remove(file))?;
        self.set_aside(client)?.iter().try_for_each(|folder| fs::tree::remove(folder))?;
        fs::remove(&self.unsynced_mark(client))?;
        fs::remove(&arrivals::file(self, client))
    }
}
