//! Finding repos, and the traces of Claude Code between them, in one parallel walk.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rayon::prelude::*;

use super::Repo;
use crate::fs::{path::home, tree};

/// Past this, a tree is reported as unreadable.
const MAX_DEPTH: usize = 128;

/// Trees that tools fill, where nobody starts Claude Code.
const TOOL_TREES: &str = ".Trash .angular .asdf .bun .bundle .cache .cargo .ccache .conda .cursor-server .dart_tool \
    .deno .direnv .gem .gradle .hg .ivy2 .jj .m2 .mypy_cache .next .nox .npm .nuget .nuxt .nvm .parcel-cache \
    .pnpm-store .pub-cache .pyenv .pytest_cache .rbenv .ruff_cache .rustup .sdkman .stack-work .svelte-kit .svn \
    .terraform .terragrunt-cache .tox .turbo .venv .vscode-server .yarn .zig-cache DerivedData __pycache__ \
    bower_components node_modules site-packages";

/// Such trees when they are in a repo. Elsewhere these are ordinary names, which a client may have.
const BUILD_TREES: &str =
    ".build Carthage Pods _build _deps build coverage deps dist obj out target vendor venv";

/// Such trees by their path from the home folder.
const HOME_TREES: [&str; 7] = [
    "AppData",
    "Library",
    "go/pkg",
    "snap",
    ".local/share/Trash",
    ".local/share/containers",
    ".local/share/nvim",
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Sighting {
    /// The top of a work tree, or a bare repo.
    Repo(Repo),
    /// A folder that holds a `.claude`.
    ClaudeFolder(PathBuf),
    /// A folder that is called `~`, which is what a path leaves that nothing expanded.
    Tilde(PathBuf),
    Unreadable(PathBuf, String),
}

#[derive(Clone, Copy, Default)]
struct Position {
    depth: usize,
    in_repo: bool,
}

/// What lies in and below `root`, in the order of its paths. Links are not followed.
pub fn walk(root: &Path, skipped: &[&Path]) -> Vec<Sighting> {
    let home_trees: Vec<PathBuf> = home()
        .iter()
        .flat_map(|home| HOME_TREES.map(|tree| home.join(tree)))
        .collect();
    let unless_repo = home_trees
        .iter()
        .map(PathBuf::as_path)
        .filter(|tree| !tree.join(".git").exists());
    visit(
        root,
        &unless_repo
            .chain(skipped.iter().copied())
            .map(Path::as_os_str)
            .collect(),
        Position::default(),
    )
}

fn visit(folder: &Path, skipped: &HashSet<&OsStr>, at: Position) -> Vec<Sighting> {
    let mut entries = match list(folder) {
        _ if at.depth > MAX_DEPTH => {
            return vec![Sighting::Unreadable(
                folder.to_owned(),
                "it lies too deep".into(),
            )];
        }
        Ok(entries) => entries,
        // A build may delete a folder while the walk is on its way there.
        Err(cause) if at.depth > 0 && cause.kind() == ErrorKind::NotFound => return Vec::new(),
        Err(cause) => return vec![Sighting::Unreadable(folder.to_owned(), cause.to_string())],
    };
    let holds = |name: &str| entries.iter().any(|(entry, _)| entry == name);
    if let Some(bare) = holds("HEAD").then(|| Repo::bare(folder)).flatten() {
        return vec![Sighting::Repo(bare)];
    }
    let repo = holds(".git").then(|| Repo::at(folder)).flatten();
    // A home that is a repo of dotfiles does not make build trees of the folders in it.
    let in_repo =
        at.in_repo || (repo.is_some() && !home().is_ok_and(|home| home.starts_with(folder)));
    let is_config_folder =
        holds(".claude.json") && !holds(".claude") && (holds("plugins") || holds("projects"));
    let is_filled_by_tool =
        repo.is_none() && (holds("CACHEDIR.TAG") || holds("pyvenv.cfg") || is_config_folder);
    let mut found: Vec<Sighting> = repo.map(Sighting::Repo).into_iter().collect();
    found.extend(holds(".claude").then(|| Sighting::ClaudeFolder(folder.to_owned())));
    if at.depth > 0 && is_filled_by_tool {
        return found;
    }
    entries.retain(|(name, is_dir)| *is_dir && name != ".git");
    found.extend(
        entries
            .iter()
            .any(|(name, _)| name == "~")
            .then(|| Sighting::Tilde(folder.join("~"))),
    );
    entries.sort();
    let children = entries
        .into_par_iter()
        .flat_map_iter(|(name, _)| ways_on(folder, &name, in_repo));
    let below = Position {
        depth: at.depth + 1,
        in_repo,
    };
    found.par_extend(
        children
            .filter(|it| !skipped.contains(it.as_os_str()))
            .flat_map_iter(|it| visit(&it, skipped, below)),
    );
    found
}

/// Where the walk goes on at a subfolder.
fn ways_on(folder: &Path, name: &OsStr, in_repo: bool) -> Vec<PathBuf> {
    static NAMES: LazyLock<[HashSet<&OsStr>; 2]> = LazyLock::new(|| {
        [TOOL_TREES, BUILD_TREES].map(|names| names.split(' ').map(OsStr::new).collect())
    });
    let ([tool_trees, build_trees], child) = (&*NAMES, folder.join(name));
    let is_repo = |folder: &PathBuf| folder.join(".git").exists();
    let is_folder = |path: &PathBuf| path.symlink_metadata().is_ok_and(|it| it.is_dir());
    if name == ".claude" {
        // The rest is Claude Code's own, with its clones of plugins.
        Vec::from_iter(Some(child.join("worktrees")).filter(is_folder))
    } else if name == "~" || tool_trees.contains(name) {
        Vec::from_iter(Some(child).filter(is_repo))
    } else if in_repo && build_trees.contains(name) && !is_repo(&child) {
        // People clone straight into such a tree, and work there.
        let mut clones = tree::children(&child).unwrap_or_default();
        clones.retain(|it| is_repo(it) && is_folder(it));
        clones
    } else {
        vec![child]
    }
}

fn list(folder: &Path) -> std::io::Result<Vec<(OsString, bool)>> {
    let describe = |entry: std::fs::DirEntry| Ok((entry.file_name(), entry.file_type()?.is_dir()));
    std::fs::read_dir(folder)?
        .map(|entry| describe(entry?))
        .collect()
}
