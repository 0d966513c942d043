//! Listing and moving whole folders. Links are never followed.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::retry::retry_while_busy;
use super::{create_private_dir, flush_all, if_present};
use crate::error::{Context, Result};

/// What a folder holds directly, sorted. A missing folder holds nothing.
pub fn children(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = if_present(fs::read_dir(folder)).cannot("list", folder)?;
    let paths = entries
        .into_iter()
        .flatten()
        .map(|entry| entry.map(|entry| entry.path()));
    let mut paths = paths
        .collect::<Result<Vec<_>, _>>()
        .cannot("list", folder)?;
    paths.sort();
    Ok(paths)
}

/// The regular files below a folder, sorted, without what belongs to git or Claude Code's settings.
pub fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    if !folder.try_exists().cannot("list", folder)? {
        return Ok(Vec::new());
    }
    let walk = WalkDir::new(folder)
        .min_depth(1)
        .sort_by_file_name()
        .into_iter();
    let mut found = Vec::new();
    for entry in
        walk.filter_entry(|entry| entry.file_name() != ".git" && entry.file_name() != ".claude")
    {
        let entry = entry.cannot("list", folder)?;
        if entry.file_type().is_file() {
            found.push(entry.into_path());
        }
    }
    Ok(found)
}

pub fn remove(folder: &Path) -> Result<()> {
    if_present(retry_while_busy(|| fs::remove_dir_all(folder)))
        .cannot("remove", folder)
        .map(drop)
}

/// Moves a folder to a path that is free or an empty folder, where it appears whole or not at all.
pub fn rename(from: &Path, to: &Path) -> Result<()> {
    let parent = to.parent().unwrap_or(to);
    create_private_dir(parent)?;
    // Windows renames nothing over a folder, even an empty one.
    let _ = fs::remove_dir(to);
    match super::rename(from, to) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => {
            let staging = tempfile::tempdir_in(parent).cannot("write", parent)?;
            let staged = staging.path().join("folder");
            copy(from, &staged)?;
            super::rename(&staged, to).cannot("create", to)?;
            remove(from)
        }
        other => other.cannot("move", from),
    }
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    let mut copies = Vec::new();
    for entry in WalkDir::new(from) {
        let entry = entry.cannot("list", from)?;
        let source = entry.path();
        let kind = entry.file_type();
        let target = to.join(source.strip_prefix(from).cannot("copy", source)?);
        if kind.is_dir() {
            create_private_dir(&target)?;
        } else if kind.is_file() {
            fs::copy(source, &target).cannot("copy", source)?;
        } else {
            return Err("only files and folders can move to another disk").cannot("copy", source);
        }
        copies.push(target);
    }
    // The original is removed next, so the copy must be on the disk.
    flush_all(&copies)
}
