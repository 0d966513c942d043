//! Finding repos, and the traces of Claude Code between them, in one parallel walk.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::Repo;

/// Past this, a tree is reported as unreadable.
const MAX_DEPTH: usize = 128;

/// Trees that tools fill, where nobody starts Claude Code.
const DEPENDENCY_FOLDERS: [&str; 12] = [
    ".cache",
    ".cargo",
    ".gradle",
    ".m2",
    ".npm",
    ".rustup",
    ".terraform",
    ".tox",
    ".venv",
    "__pycache__",
    "node_modules",
    "site-packages",
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Sighting {
    /// The top of a work tree, or a bare repo.
    Repo(Repo),
    /// A folder that holds a `.claude`.
    ClaudeFolder(PathBuf),
    Unreadable(PathBuf, String),
}

/// What lies in and below `root`, in the order of its paths. Links are not followed.
pub fn walk(root: &Path, skipped: &[&Path]) -> Vec<Sighting> {
    visit(root, skipped, 0)
}

fn visit(folder: &Path, skipped: &[&Path], depth: usize) -> Vec<Sighting> {
    let mut entries = match list(folder) {
        _ if depth > MAX_DEPTH => return vec![Sighting::Unreadable(folder.to_owned(), "it lies too deep".into())],
        Ok(entries) => entries,
        Err(cause) => return vec![Sighting::Unreadable(folder.to_owned(), cause.to_string())],
    };
    let holds = |name: &str| entries.iter().any(|(entry, _)| entry == name);
    if let Some(bare) = holds("HEAD").then(|| Repo::bare(folder)).flatten() {
        return vec![Sighting::Repo(bare)];
    }
    let mut found: Vec<Sighting> =
        holds(".git").then(|| Repo::at(folder)).flatten().map(Sighting::Repo).into_iter().collect();
    found.extend(holds(".claude").then(|| Sighting::ClaudeFolder(folder.to_owned())));
    if depth > 0 && holds("CACHEDIR.TAG") {
        return found;
    }
    entries.retain(|(name, is_dir)| *is_dir && name != ".git" && !DEPENDENCY_FOLDERS.iter().any(|it| name == it));
    entries.sort();
    let children = entries.into_par_iter().map(|(name, _)| folder.join(name));
    found.par_extend(
        children.filter(|it| !skipped.contains(&it.as_path())).flat_map_iter(|it| visit(&it, skipped, depth + 1)),
    );
    found
}

fn list(folder: &Path) -> std::io::Result<Vec<(OsString, bool)>> {
    let describe = |entry: std::fs::DirEntry| Ok((entry.file_name(), entry.file_type()?.is_dir()));
    std::fs::read_dir(folder)?.map(|entry| describe(entry?)).collect()
}
