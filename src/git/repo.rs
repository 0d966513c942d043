//! Where the parts of a repo are on the disk: its git directory, worktrees and submodules.
//!
//! This reads `.git` and `commondir` as Claude Code does, and not through libgit2, which refuses a
//! repo with an extension that it does not know.

use std::path::{Path, PathBuf};

use super::config::config_values;
use crate::error::Result;
use crate::fs::{self, path::real};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Repo {
    /// The top of this work tree; for a bare repo, the repo itself.
    pub root: PathBuf,
    pub git_dir: PathBuf,
    /// The git directory that all worktrees share.
    pub common_dir: PathBuf,
    /// Whether it is a working copy that only jj knows. See [`Self::jj_at`].
    pub is_jj: bool,
}

impl Repo {
    /// The work tree that holds `path`, which must have its links resolved.
    pub fn containing(path: &Path) -> Option<Self> {
        path.ancestors().find_map(Self::at)
    }

    /// The work tree whose top is `root`.
    pub fn at(root: &Path) -> Option<Self> {
        let dot_git = root.join(".git");
        let git_dir = if dot_git.metadata().ok()?.is_dir() {
            dot_git
        } else {
            follow(&dot_git, "gitdir:")?
        };
        let common_dir = follow(&git_dir.join("commondir"), "").unwrap_or_else(|| git_dir.clone());
        Some(Self {
            root: root.to_owned(),
            git_dir,
            common_dir,
            is_jj: false,
        })
    }

    /// The jj working copy whose top is `root`, with the git directory in which jj stores it.
    ///
    /// Without a `.git` it is no repo to git or to Claude Code, but jj commits each file in it that
    /// git's patterns do not ignore.
    pub fn jj_at(root: &Path) -> Option<Self> {
        let mut jj_repo = root.join(".jj").join("repo");
        // A further workspace has a file that points to the first.
        if jj_repo.metadata().ok()?.is_file() {
            jj_repo = follow(&jj_repo, "")?;
        }
        let git_dir = follow(&jj_repo.join("store").join("git_target"), "")?;
        Some(Self {
            root: root.to_owned(),
            common_dir: git_dir.clone(),
            git_dir,
            is_jj: true,
        })
    }

    /// The bare repo at `folder`.
    pub fn bare(folder: &Path) -> Option<Self> {
        let is_repo = folder.join("HEAD").is_file()
            && folder.join("objects").is_dir()
            && folder.join("refs").is_dir();
        is_repo.then(|| Self {
            root: folder.to_owned(),
            git_dir: folder.to_owned(),
            common_dir: folder.to_owned(),
            is_jj: false,
        })
    }

    pub fn is_linked_worktree(&self) -> bool {
        self.git_dir != self.common_dir
    }

    /// Also true of a folder whose `.git` is, or leads to, a bare repo.
    pub fn is_bare(&self) -> bool {
        let is_configured_so =
            || git2::Config::open(&self.git_dir.join("config"))?.get_bool("core.bare");
        !self.is_linked_worktree()
            && !self.git_dir.join("index").exists()
            && is_configured_so().unwrap_or(false)
    }

    /// The main checkout; for a worktree of a bare repo, that repo. Claude Code names a project by it.
    pub fn main_root(&self) -> &Path {
        if !self.is_linked_worktree() {
            return &self.root;
        }
        match self.common_dir.parent() {
            Some(parent) if self.common_dir.ends_with(".git") => parent,
            _ => &self.common_dir,
        }
    }

    /// The work tree that holds the common git directory. A bare repo has none.
    pub fn main_checkout(&self) -> Option<Self> {
        Self::at(self.main_root()).filter(|main| !main.is_linked_worktree() && !main.is_bare())
    }

    /// Every work tree of the repo that is on the disk, the main one first.
    pub fn worktrees(&self) -> Result<Vec<Self>> {
        let mut roots = vec![self.main_root().to_owned()];
        for entry in fs::tree::children(&self.common_dir.join("worktrees"))? {
            roots.extend(
                follow(&entry.join("gitdir"), "")
                    .and_then(|dot_git| Some(dot_git.parent()?.to_owned())),
            );
        }
        if !roots.contains(&self.root) {
            roots.push(self.root.clone());
        }
        // The path of a deleted worktree may hold another repo by now.
        let ours = |repo: &Self| repo.common_dir == self.common_dir;
        Ok(roots
            .iter()
            .filter_map(|root| Self::at(root))
            .filter(ours)
            .collect())
    }

    /// The initialised submodules directly in this work tree.
    pub fn submodules(&self) -> Result<Vec<Self>> {
        let paths = config_values(&self.root.join(".gitmodules"), "submodule.", ".path")?;
        // `.gitmodules` comes from the remote, and may point anywhere.
        let inside = |root: &PathBuf| root.starts_with(&self.root) && *root != self.root;
        let roots = paths
            .iter()
            .map(|(_, path)| real(&self.root.join(path)))
            .filter(inside);
        Ok(roots.filter_map(|root| Self::at(&root)).collect())
    }

    /// The work tree that has this one as a submodule.
    pub fn superproject(&self) -> Option<Self> {
        let outer = Self::containing(self.root.parent()?)?;
        let submodules = outer.submodules().ok()?;
        let is_listed = submodules.iter().any(|listed| listed.root == self.root);
        is_listed.then_some(outer)
    }

    pub fn exclude_file(&self) -> PathBuf {
        self.common_dir.join("info").join("exclude")
    }
}

/// The path that a one-line pointer file holds, relative to that file.
fn follow(file: &Path, prefix: &str) -> Option<PathBuf> {
    let text = fs::read_text(file).ok()??;
    Some(real(
        &file.parent()?.join(text.strip_prefix(prefix)?.trim()),
    ))
}
