//! Giving a client a folder of notes that the user has judged to be theirs.

use std::path::Path;

use super::Planner;
use crate::error::{Error, Result};
use crate::fs::path::{home, show};
use crate::git::{Repo, visibility};
use crate::notes::INDEX_FILE;
use crate::store::{Client, MemoryFolder, NoteFile};

impl Planner {
    /// The folder's notes, unless moving all that it holds would take more than notes.
    pub fn importable(&self, path: &Path) -> Result<MemoryFolder> {
        let store = &self.store;
        if let Some(client) = store.client_at(path) {
            return Err(
                Error::new(format!("{} is the folder of {}", show(path), client.name))
                    .hint("`memroute notes move` takes a note from one client to another"),
            );
        }
        let refusal = || {
            Error::new(format!("{} holds more than notes", show(path))).hint(format!(
                "name a folder with a {INDEX_FILE}, or with Markdown files only"
            ))
        };
        if [home()?, &store.root, &store.state.dir]
            .iter()
            .any(|it| it.starts_with(path))
        {
            return Err(refusal());
        }
        let folder = MemoryFolder::list(path)?;
        let is_tracked = Repo::containing(path).map_or(Ok(false), |repo| {
            Ok::<_, Error>(repo.root == path || visibility::is_tracked(&repo, path)?)
        })?;
        let is_memory =
            folder.has_index || (folder.notes.iter().all(NoteFile::is_markdown) && !is_tracked);
        if is_memory {
            Ok(folder)
        } else {
            Err(refusal())
        }
    }

    /// Moves all of it, and says whether it held anything.
    pub fn import(&mut self, folder: &MemoryFolder, client: &Client) -> Result<bool> {
        // A default folder is named after a path, which may say more than the client should read.
        let heading = folder.path.ends_with("memory").then_some("Imported");
        self.move_folder(folder, client, heading)
    }
}
