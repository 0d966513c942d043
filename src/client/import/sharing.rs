//! Whether a default folder holds the notes of one path alone. If not, nothing says whose they are.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::error::Result;
use crate::fs::path::{real, show};
use crate::fs::spelling::{is_named, is_within, same};
use crate::git::Repo;
use crate::notes::INDEX_FILE;
use crate::route::{Account, is_pooled};

/// Why the default folder of `root` under `account` may hold another path's notes, if it may.
pub fn reason(root: &Path, account: &Account, accounts: &[Account]) -> Result<Option<String>> {
    let project_dir = account.config().project_dir(root);
    let folder = account.config().default_folder(root);
    let real_folder = real(&folder);
    if folder.is_symlink() || project_dir.is_symlink() {
        return Ok(Some(format!("it is a link to {}", show(&real_folder))));
    }
    let index = folder.join(INDEX_FILE);
    if index.is_symlink() {
        let target = show(&real(&index));
        return Ok(Some(format!("its index is a link to {target}")));
    }
    if is_pooled(&real_folder, accounts) {
        return Ok(Some("your settings pool every repo's notes there".into()));
    }
    if let Some(source) = redirect_to(&folder, accounts) {
        return Ok(Some(format!("{} leads there too", show(source))));
    }
    let owners = account.projects()?.owners(&project_dir)?;
    let other = owners
        .into_iter()
        .find(|path| !same(&real(path), root) && has_own_default_folder(path));
    Ok(other.map(|other| format!("{} shares that folder", show(&other))))
}

/// Whether settings or a link lead some other project to this default folder.
pub fn is_loaded_by_others(folder: &Path, accounts: &[Account]) -> bool {
    let real_folder = real(folder);
    is_pooled(&real_folder, accounts) || redirect_to(folder, accounts).is_some()
}

/// The link or settings file by which another project saves notes in this default folder.
fn redirect_to<'a>(folder: &Path, accounts: &'a [Account]) -> Option<&'a Path> {
    let real_folder = real(folder);
    let project_dir = folder.parent()?;
    for redirect in accounts.iter().flat_map(Account::redirects) {
        let overlaps =
            is_within(&redirect.target, &real_folder) || is_within(&real_folder, &redirect.target);
        if overlaps && !is_named(project_dir, &redirect.project) {
            return Some(&redirect.source);
        }
    }
    None
}

/// A folder inside a repo has none, because its notes are saved with the repo's.
fn has_own_default_folder(path: &Path) -> bool {
    !path.is_dir() || Repo::containing(path).is_none_or(|repo| same(repo.main_root(), path))
}

/// The links in a folder and its subfolders, which an import does not follow.
pub(super) fn links_below(folder: &Path) -> Vec<PathBuf> {
    let walk = WalkDir::new(folder).min_depth(1).sort_by_file_name();
    walk.into_iter()
        .flatten()
        .filter(|entry| entry.path_is_symlink())
        .map(|entry| entry.into_path())
        .collect()
}
