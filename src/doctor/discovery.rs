//! Finds every checkout that an audit covers.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::context::AuditContext;
use crate::error::{Error, Result};
use crate::fs::path::{home, real};
use crate::fs::spelling::is_within;
use crate::git::Repo;
use crate::git::discover::{self, Discovered};
use crate::owner::Checkout;

pub struct FoundCheckout {
    pub checkout: Checkout,
    /// The folders in the checkout that may have settings of their own.
    pub subfolders: BTreeSet<PathBuf>,
    /// The folders in the checkout that are named `~`.
    pub tilde_folders: Vec<PathBuf>,
}

#[derive(Default)]
pub struct Discovery {
    pub roots: BTreeSet<PathBuf>,
    /// The user named the roots, so what lies outside them is left out.
    pub is_bounded: bool,
    pub checkouts: Vec<FoundCheckout>,
    /// Remembered roots that do not exist.
    pub lost_roots: Vec<PathBuf>,
    pub unreadable: Vec<(PathBuf, Error)>,
}

impl Discovery {
    pub fn run(context: &AuditContext, named_roots: &[PathBuf]) -> Result<Self> {
        let mut discovery = Self::with_roots(context, named_roots)?;
        let mut found = CheckoutsByRoot::default();
        // Folders in which Claude Code was or may be started.
        let mut starts = Vec::new();
        let mut tilde_folders = Vec::new();
        for discovered in discovery.walk(context) {
            match discovered {
                Discovered::Repo(repo) => found.add(repo.into()),
                Discovered::ClaudeFolder(folder) => starts.push(folder),
                Discovered::Tilde(folder) => tilde_folders.push(folder),
                Discovered::Unreadable(folder, cause) => {
                    let error = Error::new(format!("cannot look inside: {cause}"));
                    discovery.unreadable.push((folder, error));
                }
            }
        }
        for root in &discovery.roots {
            let checkout = Checkout::containing(root);
            if checkout.repo.is_some() {
                found.add(checkout);
            }
        }
        for (root, assignment) in &context.records.assignments {
            if assignment.client.is_some()
                && discovery.covers(root)
                && !found.has(root)
                && root.is_dir()
            {
                found.add(Checkout::at(&real(root)));
            }
        }
        starts.extend(discovery.claude_projects(context, &found));
        for start in starts {
            if !is_memroutes_own(context, &start) {
                found.add_start(&start);
            }
        }
        discovery.add_relatives(&mut found);
        for folder in tilde_folders {
            found.add_tilde_folder(folder);
        }

        discovery.checkouts = found.0.into_values().collect();
        discovery
            .checkouts
            .retain(|FoundCheckout { checkout, .. }| {
                let is_bare = checkout
                    .repo
                    .as_ref()
                    .is_some_and(|repo| repo.root == repo.git_dir);
                !is_bare && !is_memroutes_own(context, &checkout.root)
            });
        Ok(discovery)
    }

    pub fn covers(&self, path: &Path) -> bool {
        !self.is_bounded || self.roots.iter().any(|root| is_within(path, root))
    }

    /// Starts with the named roots, or else the remembered ones, or else the home folder.
    fn with_roots(context: &AuditContext, named_roots: &[PathBuf]) -> Result<Self> {
        let mut discovery = Self {
            is_bounded: !named_roots.is_empty(),
            ..Self::default()
        };
        let mut roots = if discovery.is_bounded {
            named_roots.iter().cloned().collect()
        } else {
            context.store.state.seen().roots
        };
        if roots.is_empty() {
            roots.insert(home()?.to_owned());
        }
        for root in roots {
            if root.try_exists().unwrap_or(true) {
                discovery.roots.insert(real(&root));
            } else {
                discovery.lost_roots.push(root);
            }
        }
        Ok(discovery)
    }

    /// Each walk skips the other roots, so a root inside another root is walked exactly once.
    fn walk(&self, context: &AuditContext) -> Vec<Discovered> {
        let mut skipped: Vec<&Path> = self.roots.iter().map(PathBuf::as_path).collect();
        skipped.extend(
            context
                .accounts
                .iter()
                .map(|account| account.config().dir.as_path()),
        );
        skipped.extend([&context.store.root, context.store.state.data_dir()]);
        self.roots
            .par_iter()
            .flat_map_iter(|root| discover::walk(root, &skipped))
            .collect()
    }

    /// Returns the folders that Claude Code has run in, other than the checkouts already `found`.
    fn claude_projects(&mut self, context: &AuditContext, found: &CheckoutsByRoot) -> Vec<PathBuf> {
        let mut starts = Vec::new();
        for account in &context.accounts {
            match account.projects() {
                Ok(projects) => starts.extend(
                    projects
                        .paths()
                        .filter(|path| path.is_absolute() && !found.has(path))
                        .map(real)
                        .filter(|path| self.covers(path) && path.is_dir()),
                ),
                Err(error) => self
                    .unreadable
                    .push((account.config().global_file.clone(), error)),
            }
        }
        starts
    }

    /// Adds worktrees and submodules, which may lie outside the roots or in a skipped folder.
    fn add_relatives(&mut self, found: &mut CheckoutsByRoot) {
        let mut pending: Vec<Checkout> = found
            .0
            .values()
            .map(|entry| entry.checkout.clone())
            .collect();
        while !pending.is_empty() {
            let listed: Vec<_> = std::mem::take(&mut pending)
                .into_par_iter()
                .map(|checkout| (relatives(&checkout), checkout.root))
                .collect();
            for (outcome, root) in listed {
                match outcome {
                    Ok(relatives) => {
                        for relative in relatives {
                            if !found.has(&relative.root) {
                                pending.push(relative.clone());
                                found.add(relative);
                            }
                        }
                    }
                    Err(error) => self.unreadable.push((root, error)),
                }
            }
        }
    }
}

fn relatives(checkout: &Checkout) -> Result<Vec<Checkout>> {
    let mut relatives = checkout.submodules()?;
    match &checkout.repo {
        // From 2.1.211, the main checkout's route applies in a worktree.
        Some(repo) if repo.is_linked_worktree() => {
            relatives.extend(Repo::at(repo.main_root()).map(Checkout::from));
        }
        Some(repo) if repo.common_dir.join("worktrees").exists() => {
            relatives.extend(checkout.worktrees()?);
        }
        _ => {}
    }
    Ok(relatives)
}

fn is_memroutes_own(context: &AuditContext, folder: &Path) -> bool {
    folder.starts_with(&context.store.root) || folder.starts_with(context.store.state.data_dir())
}

#[derive(Default)]
struct CheckoutsByRoot(HashMap<PathBuf, FoundCheckout>);

impl CheckoutsByRoot {
    fn has(&self, root: &Path) -> bool {
        self.0.contains_key(root)
    }

    fn add(&mut self, checkout: Checkout) {
        self.entry(checkout);
    }

    fn entry(&mut self, checkout: Checkout) -> &mut FoundCheckout {
        self.0
            .entry(checkout.root.clone())
            .or_insert(FoundCheckout {
                checkout,
                subfolders: BTreeSet::new(),
                tilde_folders: Vec::new(),
            })
    }

    /// Adds the checkout around a folder in which Claude Code was or may be started.
    fn add_start(&mut self, start: &Path) {
        // Every home has a `.claude` folder, which alone does not make it a checkout.
        let is_home = home().is_ok_and(|home| home == start);
        if self.has(start) || (is_home && !start.join(crate::claude::LOCAL_FILE).exists()) {
            return;
        }
        let found = self.entry(Checkout::containing(start));
        if found.checkout.root != start {
            found.subfolders.insert(start.to_owned());
        }
    }

    fn add_tilde_folder(&mut self, folder: PathBuf) {
        if let Some(parent) = folder.parent()
            && let Some(found) = self.0.get_mut(&Checkout::containing(parent).root)
        {
            found.tilde_folders.push(folder);
        }
    }
}
