//! Finds the default folders that a repo may have left behind when it moved.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::claude::Config;
use crate::error::Result;
use crate::route::Account;
use crate::store::MemoryFolder;

/// The default folders with notes whose path is gone, and had the same last part as `root`.
///
/// The name is only a hint, so these folders are reported and never imported unasked.
pub(super) fn of(root: &Path, accounts: &[Account]) -> Result<BTreeSet<PathBuf>> {
    let mut found = BTreeSet::new();
    for account in accounts {
        // If Claude Code's list cannot be read, `doctor` reports both that and the folder.
        let Ok(projects) = account.projects() else {
            continue;
        };
        for path in projects.named_like(root) {
            if path.exists() || Config::is_project_dir_of(&account.config().project_dir(path), root)
            {
                continue;
            }
            let folder = MemoryFolder::list(&account.config().default_folder(path))?;
            if !folder.holds_nothing()? {
                found.insert(folder.path);
            }
        }
    }
    Ok(found)
}
