//! Which files in the store's folder belong to sync, and which are the user's other files.

use std::collections::HashSet;

use super::{gitmodules, layout};
use crate::git::Objects;
use crate::notes::fold_name;
use crate::store::{MANIFEST_FILE, PERSONAL_FOLDER, Store, is_note_path};

pub struct StoreFiles<'a> {
    store: &'a Store,
    is_users_clone: bool,
    /// The names in the store's folder that sync writes, as a disk that ignores case sees them.
    synced: HashSet<String>,
}

impl<'a> StoreFiles<'a> {
    pub fn of(store: &'a Store, objects: &Objects) -> Self {
        let clients = store.manifest.clients.keys().map(|client| client.as_str());
        let names = clients.chain([
            MANIFEST_FILE,
            PERSONAL_FOLDER,
            gitmodules::FILE,
            layout::WORKSPACE,
        ]);
        Self {
            store,
            is_users_clone: !objects.is_made_by_memroute(),
            synced: names.map(fold_name).collect(),
        }
    }

    pub fn is_synced(&self, path: &str) -> bool {
        let top = path.split('/').next().unwrap_or(path);
        self.synced.contains(&fold_name(top))
    }

    /// A file that is there is kept up to date. New files appear only in a repo that the user
    /// made, and never under a name that git or Claude Code would obey.
    pub fn may_check_out(&self, path: &str) -> bool {
        let is_welcome = self.is_users_clone && !path.starts_with('.');
        is_note_path(path) && (is_welcome || self.store.root.join(path).is_file())
    }
}
