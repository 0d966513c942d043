//! Finding every checkout that an audit covers.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::context::Context;
use crate::error::{Error, Result};
use crate::fs::path::{home, real};
use crate::git::Repo;
use crate::git::discover::{self, Sighting};
use crate::route::Checkout;

pub struct Site {
    pub checkout: Checkout,
    /// The folders in it that may have settings of their own.
    pub subfolders: BTreeSet<PathBuf>,
    /// The folders in it that are called `~`.
    pub tildes: Vec<PathBuf>,
}

#[derive(Default)]
pub struct Survey {
    pub roots: BTreeSet<PathBuf>,
    /// Whether what lies outside the roots is left out.
    pub is_bounded: bool,
    pub checkouts: Vec<Site>,
    /// Remembered roots that are not there.
    pub lost_roots: Vec<PathBuf>,
    pub unreadable: Vec<(PathBuf, Error)>,
}

/// The checkouts so far, by their root.
#[derive(Default)]
struct Sites(HashMap<PathBuf, Site>);

impl Survey {
    pub fn take(cx: &Context, named: &[PathBuf]) -> Result<Self> {
        let mut survey = Self {
            is_bounded: !named.is_empty(),
            ..Self::default()
        };
        let mut roots = if survey.is_bounded {
            named.iter().cloned().collect()
        } else {
            cx.store.state.seen().roots
        };
        if roots.is_empty() {
            roots.insert(home()?.to_owned());
        }
        for root in roots {
            match root.try_exists() {
                Ok(false) => survey.lost_roots.push(root),
                _ => drop(survey.roots.insert(real(&root))),
            }
        }
        let (mut sites, mut starts, mut tildes) = (Sites::default(), Vec::new(), Vec::new());
        for sighting in survey.walk(cx) {
            match sighting {
                Sighting::Repo(repo) => drop(sites.add(repo.into())),
                Sighting::ClaudeFolder(folder) => starts.push(folder),
                Sighting::Tilde(folder) => tildes.push(folder),
                Sighting::Unreadable(folder, cause) => {
                    survey
                        .unreadable
                        .push((folder, Error::new(format!("cannot look inside: {cause}"))));
                }
            }
        }
        for root in &survey.roots {
            sites.add_if_repo(Checkout::containing(root));
        }
        let assigned = cx
            .records
            .assignments
            .values()
            .filter(|it| it.client.is_some() && survey.covers(&it.checkout));
        for root in assigned.map(|it| &it.checkout) {
            if !sites.0.contains_key(root) && root.is_dir() {
                sites.add(Checkout::at(&real(root)));
            }
        }
        starts.extend(survey.projects(cx, &sites));
        starts
            .iter()
            .filter(|start| !is_off_limits(cx, start))
            .for_each(|start| sites.add_start(start));
        survey.add_relatives(&mut sites);
        tildes.into_iter().for_each(|tilde| sites.add_tilde(tilde));

        let is_bare = |checkout: &Checkout| {
            checkout
                .repo
                .as_ref()
                .is_some_and(|it| it.root == it.git_dir)
        };
        survey
            .checkouts
            .extend(sites.0.into_values().filter(|it| !is_bare(&it.checkout)));
        survey
            .checkouts
            .retain(|it| !is_off_limits(cx, &it.checkout.root));
        Ok(survey)
    }

    pub fn covers(&self, path: &Path) -> bool {
        !self.is_bounded || self.roots.iter().any(|root| path.starts_with(root))
    }

    /// A root inside another is walked once, by itself, since the outer walk might skip it.
    fn walk(&self, cx: &Context) -> Vec<Sighting> {
        let configs = cx
            .accounts
            .iter()
            .map(|account| account.config().dir.as_path());
        let own = [cx.store.root.as_path(), cx.store.state.data_dir()];
        let skipped: Vec<&Path> = self
            .roots
            .iter()
            .map(PathBuf::as_path)
            .chain(configs)
            .chain(own)
            .collect();
        self.roots
            .par_iter()
            .flat_map_iter(|root| discover::walk(root, &skipped))
            .collect()
    }

    /// The folders that Claude Code has run in, and that are not known yet.
    fn projects(&mut self, cx: &Context, sites: &Sites) -> Vec<PathBuf> {
        let mut starts = Vec::new();
        for account in &cx.accounts {
            match account.projects() {
                Ok(projects) => {
                    let new = projects
                        .paths()
                        .filter(|path| path.is_absolute() && !sites.0.contains_key(*path));
                    starts.extend(
                        new.map(real)
                            .filter(|path| self.covers(path) && path.is_dir()),
                    );
                }
                Err(error) => self
                    .unreadable
                    .push((account.config().global_file.clone(), error)),
            }
        }
        starts
    }

    /// Worktrees may lie outside the roots, and submodules in a tree that the walk skips.
    fn add_relatives(&mut self, sites: &mut Sites) {
        let mut fresh: Vec<Checkout> = sites.0.values().map(|site| site.checkout.clone()).collect();
        while !fresh.is_empty() {
            let found: Vec<_> = fresh
                .into_par_iter()
                .map(|checkout| (relatives(&checkout), checkout.root))
                .collect();
            fresh = Vec::new();
            for (relatives, root) in found {
                match relatives {
                    Ok(relatives) => {
                        fresh.extend(relatives.into_iter().filter(|it| sites.add(it.clone())))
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
        // From 2.1.211 it is the main checkout's route that counts in a worktree.
        Some(repo) if repo.is_linked_worktree() => {
            relatives.extend(Repo::at(repo.main_root()).map(Checkout::from))
        }
        Some(repo) if repo.common_dir.join("worktrees").exists() => {
            relatives.extend(checkout.worktrees()?)
        }
        _ => {}
    }
    Ok(relatives)
}

fn is_off_limits(cx: &Context, folder: &Path) -> bool {
    folder.starts_with(&cx.store.root) || folder.starts_with(cx.store.state.data_dir())
}

impl Sites {
    /// Says whether it is new.
    fn add(&mut self, checkout: Checkout) -> bool {
        let is_new = !self.0.contains_key(&checkout.root);
        if is_new {
            self.0.insert(
                checkout.root.clone(),
                Site {
                    checkout,
                    subfolders: BTreeSet::new(),
                    tildes: Vec::new(),
                },
            );
        }
        is_new
    }

    fn add_if_repo(&mut self, checkout: Checkout) {
        if checkout.repo.is_some() {
            self.add(checkout);
        }
    }

    fn add_start(&mut self, start: &Path) {
        // Every home holds a `.claude`, which does not make it a checkout.
        let is_home = home().is_ok_and(|home| home == start);
        if self.0.contains_key(start)
            || (is_home && !start.join(crate::claude::LOCAL_FILE).exists())
        {
            return;
        }
        let checkout = Checkout::containing(start);
        let root = checkout.root.clone();
        self.add(checkout);
        if let Some(site) = self.0.get_mut(&root).filter(|_| root != start) {
            site.subfolders.insert(start.to_owned());
        }
    }

    fn add_tilde(&mut self, tilde: PathBuf) {
        let root = tilde
            .parent()
            .map(|parent| Checkout::containing(parent).root);
        if let Some(site) = root.and_then(|root| self.0.get_mut(&root)) {
            site.tildes.push(tilde);
        }
    }
}
