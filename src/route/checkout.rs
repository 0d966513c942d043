//! A folder where Claude Code is started, and the folders that share its route.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::{Ownership, destinations};
use crate::claude::{LOCAL_FILE, Settings};
use crate::error::{Context, Error, Result};
use crate::fs::path::{home, real, show};
use crate::git::discover::{self, Sighting};
use crate::git::{Remotes, Repo};
use crate::store::{Claim, Claims, ClientId, State};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Checkout {
    pub root: PathBuf,
    /// `None` for a folder that is no repo.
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
        let folder = dunce::canonicalize(path).cannot("open", path)?;
        if folder.is_dir() {
            Ok(folder)
        } else {
            Err(Error::new(format!("{} is not a folder", show(&folder))))
        }
    }

    /// The checkout that holds `folder`. A home that is a repo of dotfiles does not count as one.
    pub fn containing(folder: &Path) -> Self {
        let holds_home = |repo: &Repo| home().is_ok_and(|home| home.starts_with(&repo.root));
        let repo = Repo::containing(folder)
            .filter(|repo| !holds_home(repo))
            .or_else(|| Repo::bare(folder));
        repo.map_or_else(
            || Self {
                root: folder.to_owned(),
                repo: None,
            },
            Self::from,
        )
    }

    /// The checkout whose top is `root`, whatever lies above it.
    pub fn at(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            repo: Repo::at(root),
        }
    }

    pub fn local_file(&self) -> PathBuf {
        self.root.join(LOCAL_FILE)
    }

    /// The folders that its local file is meant to send memory to.
    pub fn destinations(&self) -> Vec<PathBuf> {
        let settings = Settings::load(&self.local_file());
        settings
            .document()
            .iter()
            .flat_map(|it| destinations(it.value()))
            .map(|folder| real(&folder))
            .collect()
    }

    /// The client in `store` that its local file leads to, whoever the checkout is assigned to.
    pub fn routed_client(&self, store: &Path) -> Option<ClientId> {
        self.destinations()
            .iter()
            .find_map(|folder| ClientId::holding(store, folder))
    }

    /// The client that it is assigned to, or else the one that its route leads to.
    pub fn apparent_client(&self, state: &State) -> Result<Option<ClientId>> {
        let store = state.find_store()?;
        Ok(Ownership::of(state, self)?
            .client()
            .cloned()
            .or_else(|| self.routed_client(&store)))
    }

    /// What Claude Code names the default folder after.
    pub fn project_root(&self) -> &Path {
        self.repo.as_ref().map_or(&self.root, Repo::main_root)
    }

    pub fn remotes(&self) -> Result<Remotes> {
        self.repo
            .as_ref()
            .map_or(Ok(Remotes::default()), Remotes::of)
    }

    pub fn born(&self) -> Option<Timestamp> {
        let folder = self
            .repo
            .as_ref()
            .map_or(&self.root, |repo| &repo.common_dir);
        crate::fs::created_at(&folder.metadata().ok()?)
    }

    /// The main checkout and every worktree.
    pub fn worktrees(&self) -> Result<Vec<Self>> {
        let Some(repo) = &self.repo else {
            return Ok(vec![self.clone()]);
        };
        Ok(repo.worktrees()?.into_iter().map(Self::from).collect())
    }

    /// Whose it is by its remotes and the rules. A repo has one route, so a claim on one worktree is on them all.
    pub fn claim(&self, claims: &Claims) -> Result<Claim> {
        // A library that two clients both have as a submodule belongs to neither.
        let remotes = if self.is_submodule() {
            Remotes::default()
        } else {
            self.remotes()?
        };
        let worktrees = self.worktrees()?;
        Ok(claims.on_any(
            worktrees
                .iter()
                .map(|it| it.root.as_path())
                .chain([self.project_root()]),
            &remotes,
        ))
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
        let below = |sighting| match sighting {
            Sighting::Repo(repo) if repo.root != self.root && repo.root != repo.git_dir => {
                Some(repo.into())
            }
            _ => None,
        };
        discover::walk(&self.root, &[])
            .into_iter()
            .filter_map(below)
            .collect()
    }
}
