//! A folder where Claude Code is started, and the folders that share its route.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::Value;

use super::local_route;
use crate::claude::{LOCAL_FILE, Settings};
use crate::error::{Context, Error, Result};
use crate::fs::path::{argument, home, real, show};
use crate::fs::spelling;
use crate::git::discover::{self, Discovered};
use crate::git::{Remotes, Repo};
use crate::store::assignment::Assignment;
use crate::store::{ClientId, Store};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Checkout {
    pub root: PathBuf,
    /// `None` for a folder that is not a repo.
    pub repo: Option<Repo>,
}

impl From<Repo> for Checkout {
    fn from(repo: Repo) -> Self {
        Self {
            root: repo.root.clone(),
            repo: Some(repo),
        }
    }
}

impl Checkout {
    /// A folder that the user named, with its links resolved.
    pub fn existing_folder(path: &Path) -> Result<PathBuf> {
        let folder = spelling::canonicalize(path).cannot("open", path)?;
        if folder.is_dir() {
            Ok(folder)
        } else {
            Err(Error::new(format!("{} is not a folder", show(&folder))))
        }
    }

    /// The checkout that holds `folder`. A home folder that is a repo of dotfiles does not count.
    pub fn containing(folder: &Path) -> Self {
        let holds_home = |repo: &Repo| home().is_ok_and(|home| home.starts_with(&repo.root));
        let repo = Repo::containing(folder)
            .filter(|repo| !holds_home(repo))
            .or_else(|| Repo::bare(folder));
        match repo {
            Some(repo) => repo.into(),
            None => Self {
                root: folder.to_owned(),
                repo: None,
            },
        }
    }

    /// The checkout whose top is `root`, whatever lies above it.
    pub fn at(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            repo: Repo::at(root),
        }
    }

    /// Its `.claude/settings.local.json`, which holds the route.
    pub fn local_file(&self) -> PathBuf {
        self.root.join(LOCAL_FILE)
    }

    /// The content of the local file, or null if it is missing or Claude Code would ignore it.
    pub fn local_settings(&self) -> Value {
        match Settings::load(&self.local_file()).document() {
            Some(document) => document.value().clone(),
            None => Value::Null,
        }
    }

    /// The repo whose `git status` or `jj status` could show the local file, and the file's path in that repo.
    /// If the file is a link, that is its target or else the link itself.
    pub fn local_file_in_repo(&self) -> Option<(Repo, PathBuf)> {
        let file = self.local_file();
        let in_repo = |path: PathBuf| {
            let folder = path.parent()?;
            let git = Repo::containing(folder).filter(|repo| !repo.is_bare());
            let top = git.as_ref().map(|repo| repo.root.as_path());
            if top == Some(&self.root) {
                return Some((git?, path));
            }
            let mut nearer = folder.ancestors().take_while(|above| Some(*above) != top);
            Some((nearer.find_map(Repo::jj_at).or(git)?, path))
        };
        in_repo(real(&file)).or_else(|| in_repo(real(file.parent()?).join(file.file_name()?)))
    }

    /// The folders that the local file is meant to send memory to, with their links resolved.
    pub fn destinations(&self) -> Vec<PathBuf> {
        let folders = local_route::destinations(&self.local_settings());
        folders.iter().map(|folder| real(folder)).collect()
    }

    /// The client in `store` that the local file leads to. That need not be the checkout's owner.
    pub fn routed_client(&self, store: &Store) -> Option<ClientId> {
        self.destinations()
            .iter()
            .find_map(|folder| store.id_at(folder))
    }

    /// The folder after which Claude Code names the default memory folder.
    pub fn project_root(&self) -> &Path {
        self.repo.as_ref().map_or(&self.root, Repo::main_root)
    }

    pub fn remotes(&self) -> Result<Remotes> {
        match &self.repo {
            Some(repo) => Remotes::of(repo),
            None => Ok(Remotes::default()),
        }
    }

    /// When its git directory, or else its folder, was made. A move keeps that, and a copy does not.
    pub fn created_at(&self) -> Option<Timestamp> {
        let folder = match &self.repo {
            Some(repo) => &repo.common_dir,
            None => &self.root,
        };
        crate::fs::created_at(&folder.metadata().ok()?)
    }

    /// How the repo at this path differs from the one that `before` was recorded for, as a clause.
    pub fn describe_change(&self, before: &Assignment) -> String {
        match (
            &before.identity,
            self.remotes().unwrap_or_default().identity,
        ) {
            (Some(old), Some(new)) if *old != new => format!("origin changed from {old} to {new}"),
            (Some(old), None) => format!("origin, which was {old}, is gone"),
            _ => "this path held another repo when it was assigned".into(),
        }
    }

    /// The fault of a checkout whose `.git` file leads nowhere, as a worktree's does once its repo
    /// has moved. It explains every other doubt about the checkout.
    pub fn lost_repo(&self) -> Option<Error> {
        if self.repo.as_ref()?.git_dir.exists() {
            return None;
        }
        let error = Error::new("the repo of this worktree has moved or is gone");
        Some(error.hint(format!(
            "in the repo's new place, run `git worktree repair {}`",
            argument(&self.root)
        )))
    }

    /// The main checkout and every linked worktree.
    pub fn worktrees(&self) -> Result<Vec<Self>> {
        let Some(repo) = &self.repo else {
            return Ok(vec![self.clone()]);
        };
        Ok(repo.worktrees()?.into_iter().map(Self::from).collect())
    }

    pub fn is_linked_worktree(&self) -> bool {
        self.repo.as_ref().is_some_and(Repo::is_linked_worktree)
    }

    pub fn is_submodule(&self) -> bool {
        self.repo
            .as_ref()
            .is_some_and(|repo| !repo.is_linked_worktree() && repo.superproject().is_some())
    }

    pub fn submodules(&self) -> Result<Vec<Self>> {
        let Some(repo) = &self.repo else {
            return Ok(Vec::new());
        };
        Ok(repo.submodules()?.into_iter().map(Self::from).collect())
    }

    /// The repos below it, of whatever kind. Claude Code passes a route down to none of them.
    pub fn repos_below(&self) -> Vec<Self> {
        let mut below = Vec::new();
        for discovered in discover::walk(&self.root, &[]) {
            if let Discovered::Repo(repo) = discovered
                && repo.root != self.root
                && repo.root != repo.git_dir
            {
                below.push(repo.into());
            }
        }
        below
    }
}
