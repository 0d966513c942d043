//! The folders in the machine state where notes wait after they were taken out of the store.
//! Nothing loads or syncs them, and only a purge deletes them.

use std::path::PathBuf;

use super::inventory::{SET_ASIDE, SET_ASIDE_AGAIN};
use super::{ClientId, State, Store};
use crate::error::Result;

impl State {
    /// The folder of set-aside notes that has this name.
    pub fn removed_folder(&self, name: &str) -> PathBuf {
        SET_ASIDE.parent_in(&self.dir).join(name)
    }

    /// A path for setting a client's notes aside, at which nothing exists.
    pub fn free_removed_folder(&self, client: &ClientId) -> PathBuf {
        let first = self.client_path(SET_ASIDE, client);
        let mut folder = first.clone();
        let mut number = 1;
        while folder.symlink_metadata().is_ok() {
            number += 1;
            folder = first.with_added_extension(number.to_string());
        }
        folder
    }
}

impl Store {
    /// The client's folders that were set aside.
    pub fn set_aside(&self, client: &ClientId) -> Result<Vec<PathBuf>> {
        let mut folders = SET_ASIDE.existing_for(self, client)?;
        folders.extend(SET_ASIDE_AGAIN.existing_for(self, client)?);
        Ok(folders)
    }
}
