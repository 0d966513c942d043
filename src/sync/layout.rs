//! Where sync keeps things. Whatever holds a note's text is in the store, which the deny rules cover.

use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::fs::{self, Digest};
use crate::git::{Repo, visibility};
use crate::store::{ClientId, State};

const WORKSPACE: &str = ".memroute";

/// Stands for a client in the name of a ref or a file, whatever characters its id holds.
pub fn key(client: &ClientId) -> String {
    format!("{:.16}", Digest::of(client.as_str()))
}

/// The store's own git directory, and never that of a repo around it. It need not exist yet.
pub fn store_git_dir(root: &Path) -> PathBuf {
    Repo::at(root).map_or_else(|| root.join(".git"), |repo| repo.git_dir)
}

/// A `.git` file in the folder is not followed: in a copied folder it leads to another client's repo.
pub fn own_git_dir(root: &Path, client: &ClientId) -> PathBuf {
    let embedded = root.join(client).join(".git");
    match embedded.symlink_metadata().is_ok_and(|it| it.is_dir()) {
        true => embedded,
        false => store_git_dir(root).join("modules").join(client),
    }
}

/// A client's private corner, on the same disk as its folder.
pub fn workspace(root: &Path, client: &ClientId) -> PathBuf {
    root.join(WORKSPACE).join(key(client))
}

pub fn create_workspace(root: &Path, client: &ClientId) -> Result<PathBuf> {
    visibility::hide_all_beside(&root.join(WORKSPACE).join(".gitignore"))?;
    let workspace = workspace(root, client);
    fs::create_private_dir(&workspace).map(|()| workspace)
}

/// Exists while the client's notes wait for the user to agree to their remote.
pub fn unagreed_file(root: &Path, client: &ClientId) -> PathBuf {
    workspace(root, client).join("unagreed")
}

pub fn machine_folder(state: &State, client: &ClientId) -> PathBuf {
    state.dir.join("sync").join(key(client))
}

pub fn snapshots_ref(client: &ClientId) -> String {
    format!("refs/memroute/snapshots/{}", key(client))
}

pub fn base_ref(client: &ClientId) -> String {
    format!("refs/memroute/bases/{}", key(client))
}

/// Replaces a file in one step, without waiting for the disk: for what a power cut may safely lose.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    fs::write_cache(path, bytes)
}
