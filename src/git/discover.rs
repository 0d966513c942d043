//! Finding repos, and the traces of Claude Code between them, in one parallel walk.

mod home;

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub use home::HomeTrees;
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

/// The endings of the folders in which macOS keeps photos and music. It protects them anywhere.
const MEDIA_LIBRARIES: [&str; 5] = [
    ".aplibrary",
    ".musiclibrary",
    ".photolibrary",
    ".photoslibrary",
    ".tvlibrary",
];

/// Something that the walk has found.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Discovered {
    /// The top of a work tree, or a bare repo.
    Repo(Repo),
    /// A folder that holds a `.claude`.
    ClaudeFolder(PathBuf),
    /// A folder that is called `~`. A program made it from a path whose `~` it did not expand.
    Tilde(PathBuf),
    Unreadable(PathBuf, String),
}

#[derive(Clone, Copy, Default)]
struct Position {
    depth: usize,
    in_repo: bool,
}

/// What is in and below `root`, always in the same order. Links are not followed.
pub fn walk(root: &Path, skipped: &[&Path]) -> Vec<Discovered> {
    walk_with(root, skipped, &HomeTrees::current())
}

fn walk_with(root: &Path, skipped: &[&Path], home: &HomeTrees) -> Vec<Discovered> {
    let mut left_out: HashSet<&OsStr> = skipped.iter().map(|path| path.as_os_str()).collect();
    left_out.extend(
        home.of_tools
            .iter()
            .chain(&home.protected)
            .map(|tree| tree.as_os_str()),
    );
    let mut found = visit(root, &left_out, Position::default());
    if let Some(cloud) = &home.cloud_storage
        && cloud.starts_with(root)
    {
        let mut way = cloud.ancestors().take_while(|folder| *folder != root);
        let is_tools = |folder: &Path| home.of_tools.iter().any(|tree| tree == folder);
        if way.clone().any(is_tools) && !way.any(|folder| skipped.contains(&folder)) {
            found.extend(visit(cloud, &left_out, Position::default()));
        }
    }
    found
}

fn visit(folder: &Path, skipped: &HashSet<&OsStr>, position: Position) -> Vec<Discovered> {
    let unreadable = |cause: String| vec![Discovered::Unreadable(folder.to_owned(), cause)];
    if position.depth > MAX_DEPTH {
        return unreadable("it is nested too deeply".into());
    }
    let mut entries = match list(folder) {
        Ok(entries) => entries,
        // A build may delete a folder while the walk is on its way there.
        Err(cause) if position.depth > 0 && cause.kind() == ErrorKind::NotFound => {
            return Vec::new();
        }
        Err(cause) => return unreadable(cause.to_string()),
    };
    let holds = |name: &str| entries.iter().any(|(entry, _)| entry == name);
    if holds("HEAD")
        && let Some(bare) = Repo::bare(folder)
    {
        return vec![Discovered::Repo(bare)];
    }

    let mut found = Vec::new();
    let mut below = Position {
        depth: position.depth + 1,
        ..position
    };
    if holds(".git")
        && let Some(repo) = Repo::at(folder)
    {
        found.push(Discovered::Repo(repo));
        // A home that is a repo of dotfiles does not make build trees of the folders in it.
        below.in_repo |= !home().is_ok_and(|home| home.starts_with(folder));
    }
    let is_config_folder =
        holds(".claude.json") && !holds(".claude") && (holds("plugins") || holds("projects"));
    let is_filled_by_tool =
        found.is_empty() && (holds("CACHEDIR.TAG") || holds("pyvenv.cfg") || is_config_folder);
    if holds(".claude") {
        found.push(Discovered::ClaudeFolder(folder.to_owned()));
    }
    if position.depth > 0 && is_filled_by_tool {
        return found;
    }

    entries.retain(|(name, is_dir)| *is_dir && name != ".git");
    if entries.iter().any(|(name, _)| name == "~") {
        found.push(Discovered::Tilde(folder.join("~")));
    }
    entries.sort();
    found.par_extend(
        entries
            .into_par_iter()
            .flat_map_iter(|(name, _)| folders_to_visit(folder, &name, below.in_repo))
            .filter(|child| !skipped.contains(child.as_os_str()))
            .flat_map_iter(|child| visit(&child, skipped, below)),
    );
    found
}

/// The folders in which the walk goes on, for the subfolder `name` of `folder`.
fn folders_to_visit(folder: &Path, name: &OsStr, in_repo: bool) -> Vec<PathBuf> {
    static TOOL_NAMES: LazyLock<HashSet<&OsStr>> = LazyLock::new(|| names(TOOL_TREES));
    static BUILD_NAMES: LazyLock<HashSet<&OsStr>> = LazyLock::new(|| names(BUILD_TREES));
    let child = folder.join(name);
    if name == ".claude" {
        // The rest is Claude Code's own, with its clones of plugins.
        let worktrees = child.join("worktrees");
        return if is_folder(&worktrees) {
            vec![worktrees]
        } else {
            Vec::new()
        };
    }
    let has_ending = |ending: &&str| name.as_encoded_bytes().ends_with(ending.as_bytes());
    if MEDIA_LIBRARIES.iter().any(has_ending) {
        return Vec::new();
    }
    if (name == "~" || TOOL_NAMES.contains(name)) && !is_repo(&child) {
        return Vec::new();
    }
    if in_repo && BUILD_NAMES.contains(name) && !is_repo(&child) {
        // People clone straight into such a tree, and work there.
        let mut clones = tree::children(&child).unwrap_or_default();
        clones.retain(|clone| is_repo(clone) && is_folder(clone));
        return clones;
    }
    vec![child]
}

fn names(list: &str) -> HashSet<&OsStr> {
    list.split(' ').map(OsStr::new).collect()
}

fn is_repo(folder: &Path) -> bool {
    folder.join(".git").exists()
}

/// Whether the path is a folder, and not a link to one.
fn is_folder(path: &Path) -> bool {
    path.symlink_metadata()
        .is_ok_and(|metadata| metadata.is_dir())
}

/// The name of each entry, and whether it is a folder.
fn list(folder: &Path) -> std::io::Result<Vec<(OsString, bool)>> {
    let describe = |entry: std::fs::DirEntry| Ok((entry.file_name(), entry.file_type()?.is_dir()));
    std::fs::read_dir(folder)?
        .map(|entry| describe(entry?))
        .collect()
}
