//! Where sync keeps things. Whatever holds a note's text is in the store, which the deny rules cover.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::fs::{self, path::slashed};
use crate::git::{ObjectId, Objects, Repo, visibility};
use crate::store::{ClientId, inventory};

/// The folder in the store that holds each client's [`workspace`].
pub const WORKSPACE: &str = ".memroute";
const SNAPSHOT_REFS: &str = "refs/memroute/snapshots/";
const BASE_REFS: &str = "refs/memroute/bases/";
/// Commits that HEAD or the remote's tip has left, and that the remote's history lacks.
pub const DISPLACED_REFS: &str = "refs/memroute/displaced/";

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

pub fn snapshots_ref(client: &ClientId) -> String {
    format!("{SNAPSHOT_REFS}{}", client.key())
}

pub fn base_ref(client: &ClientId) -> String {
    format!("{BASE_REFS}{}", client.key())
}

/// The refs of the store's repo that lead to commits of the whole store, and not of one folder.
pub fn history_references(objects: &Objects) -> Result<Vec<(String, ObjectId)>> {
    let mut references = objects.all_references()?;
    references.retain(|(name, _)| !name.starts_with(SNAPSHOT_REFS) && !name.starts_with(BASE_REFS));
    Ok(references)
}

/// Every snapshot of every client.
pub fn snapshot_commits(objects: &Objects) -> Result<HashSet<ObjectId>> {
    let mut references = objects.all_references()?;
    references.retain(|(name, _)| name.starts_with(SNAPSHOT_REFS));
    let tips = objects.commits_of(references.into_iter().map(|(_, tip)| tip));
    Ok(objects.commits_between(&[], &tips)?.into_iter().collect())
}
