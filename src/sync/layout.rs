//! Where sync keeps things. Whatever holds a note's text is in the store, which the deny rules cover.

use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::fs::{self, path::slashed};
use crate::git::{Repo, visibility};
use crate::store::{ClientId, State, inventory};

/// The folder in the store that holds each client's [`workspace`].
pub const WORKSPACE: &str = ".memroute";

/// The git directory of a client's own repo, or of the store's if `owner` is `None`.
pub fn git_dir(root: &Path, owner: Option<&ClientId>) -> PathBuf {
    match owner {
        Some(client) => own_git_dir(root, client),
        None => store_git_dir(root),
    }
}

/// The store's own git directory, and never that of a repo around it. It need not exist yet.
pub fn store_git_dir(root: &Path) -> PathBuf {
    Repo::at(root).map_or_else(|| root.join(".git"), |repo| repo.git_dir)
}

/// A `.git` file in the client's folder is not followed: in a copied folder it leads to another
/// client's repo.
pub fn own_git_dir(root: &Path, client: &ClientId) -> PathBuf {
    let embedded = root.join(client).join(".git");
    if embedded
        .symlink_metadata()
        .is_ok_and(|metadata| metadata.is_dir())
    {
        return embedded;
    }
    inventory::OWN_REPO.client_path_in(&store_git_dir(root), client)
}

/// Writes or removes the `.git` file that makes git take a client's folder for a submodule.
pub fn set_git_file(root: &Path, client: &ClientId, is_submodule: bool) -> Result<()> {
    let folder = root.join(client);
    let file = folder.join(".git");
    if (!is_submodule && !file.exists()) || file.is_dir() || !folder.is_dir() {
        return Ok(());
    }
    let text = format!(
        "gitdir: {}\n",
        slashed(&relative_to(&folder, &own_git_dir(root, client)))
    );
    let is_there = fs::read_text(&file).ok().flatten().as_ref() == Some(&text);
    match (is_submodule, is_there) {
        (true, false) => fs::write_cache(&file, text.as_bytes()),
        (false, true) => fs::remove(&file),
        _ => Ok(()),
    }
}

/// The way from `folder` to `target`, which stays right when the store moves.
fn relative_to(folder: &Path, target: &Path) -> PathBuf {
    let mut way_up = PathBuf::new();
    for ancestor in folder.ancestors() {
        if let Ok(way_down) = target.strip_prefix(ancestor) {
            return way_up.join(way_down);
        }
        way_up.push("..");
    }
    target.to_owned()
}

/// A client's folder for sync's own files, on the same disk as its notes.
pub fn workspace(root: &Path, client: &ClientId) -> PathBuf {
    inventory::WORKSPACE.client_path_in(root, client)
}

pub fn create_workspace(root: &Path, client: &ClientId) -> Result<PathBuf> {
    visibility::hide_all_beside(&inventory::WORKSPACE_GITIGNORE.path_in(root))?;
    let workspace = workspace(root, client);
    fs::create_private_dir(&workspace)?;
    Ok(workspace)
}

/// A file that exists while the client's notes wait for the user to agree to their remote.
pub fn unagreed_file(root: &Path, client: &ClientId) -> PathBuf {
    workspace(root, client).join("unagreed")
}

/// The client's folder in the machine state.
pub fn machine_folder(state: &State, client: &ClientId) -> PathBuf {
    state.client_path(inventory::SYNC_STATE, client)
}

pub fn snapshots_ref(client: &ClientId) -> String {
    format!("refs/memroute/snapshots/{}", client.key())
}

pub fn base_ref(client: &ClientId) -> String {
    format!("refs/memroute/bases/{}", client.key())
}
