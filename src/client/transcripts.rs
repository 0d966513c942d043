//! Which of Claude Code's own files come from the work for one client.
//!
//! A conversation is the client's if a hook recorded it so, or else if it began in a folder that has
//! only ever been the client's. Folders that have also been someone else's are unclear, and nothing
//! that is unclear is deleted. A folder that is no one's is unclear too if its path or a remote
//! names the client, as with a fork of one of its repos.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::import::sharing::is_loaded_by_others;
use crate::claude::traces::{Origin, Origins, Traces};
use crate::error::{Error, ErrorKind, Result};
use crate::fs::path::{real, show};
use crate::fs::spelling::{PathMap, respelled};
use crate::fs::{self, record};
use crate::git::Repo;
use crate::owner::{Checkout, Owners, is_same_repo};
use crate::plan::Change;
use crate::plan::journal::Journal;
use crate::route::Account;
use crate::store::assignment::Assignment;
use crate::store::{
    Client, ClientId, ClientTerms, PurgeRecord, State, Store, conversations, inventory,
};
use crate::text::listed;

/// How often a deletion starts again because another Claude Code wrote to a list.
const MAX_ATTEMPTS: usize = 8;

/// Whose each checkout on this laptop is or has been, as seen from one client.
pub struct CheckoutHistory {
    state: State,
    client: ClientId,
    accounts: Vec<Account>,
    checkouts: PathMap<Origin>,
    /// The folders that are no one's, and whose path or remote names the client.
    suspected: PathMap<()>,
    /// The folders above the client's checkouts. A Claude Code there may have worked in them.
    above: PathMap<()>,
}

impl CheckoutHistory {
    /// Reads the assignments, the journal, earlier purges, and the repos that Claude Code knows.
    pub fn of(store: &Store, client: &ClientId) -> Result<Self> {
        let state = &store.state;
        let mut history = Self {
            state: state.clone(),
            client: client.clone(),
            accounts: Account::all(state)?,
            checkouts: PathMap::default(),
            suspected: PathMap::default(),
            above: PathMap::default(),
        };
        let mut assignments = past_assignments(state)?;
        assignments.extend(state.assignments()?);
        for assignment in &assignments {
            for owner in assignment.client.iter().chain(&assignment.former_client) {
                history.add(&assignment.checkout, history.origin_of(owner));
            }
        }
        for purge in PurgeRecord::all(state)? {
            for checkout in &purge.checkouts {
                history.add(checkout, history.origin_of(&purge.client));
            }
            for checkout in &purge.shared_checkouts {
                history.add(checkout, Origin::Client);
                history.add(checkout, Origin::Elsewhere);
            }
        }
        history.add_reused_paths(&assignments);
        history.add_unassigned_repos(store);
        for checkout in history.checkouts_from(Origin::Client) {
            for folder in checkout.ancestors().skip(1) {
                history.above.get_or_insert(folder, ());
            }
        }
        Ok(history)
    }

    pub fn checkouts_from(&self, origin: Origin) -> BTreeSet<PathBuf> {
        let matching = self.checkouts.iter().filter(|(_, found)| **found == origin);
        matching.map(|(checkout, _)| checkout.to_owned()).collect()
    }

    /// The folders that are no one's, and may be the client's checkouts.
    pub fn suspected(&self) -> BTreeSet<PathBuf> {
        let folders = self.suspected.iter();
        folders.map(|(folder, ())| folder.to_owned()).collect()
    }

    pub fn traces(&self) -> Result<Traces> {
        Traces::find(self.accounts.iter().map(Account::config), self)
    }

    /// Deletes the traces, and returns what they were.
    pub fn delete_traces(&self, client: &Client) -> Result<Traces> {
        let first = self.traces()?;
        check_no_window_is_open(&first, client)?;
        let journal = self.state.journal();
        let _no_plans = journal.lock()?;
        journal.mark_underway(first.lists.iter().map(PathBuf::as_path))?;
        let mut result = first.delete();
        for _ in 1..MAX_ATTEMPTS {
            match result {
                Err(error) if error.kind == ErrorKind::Outdated => result = self.traces()?.delete(),
                _ => break,
            }
        }
        result?;
        fs::remove(&journal.underway_file)?;
        Ok(first)
    }

    fn origin_of(&self, owner: &ClientId) -> Origin {
        if *owner == self.client {
            Origin::Client
        } else {
            Origin::Elsewhere
        }
    }

    fn add(&mut self, checkout: &Path, origin: Origin) {
        let on_disk = respelled(checkout);
        let known = self
            .checkouts
            .get_or_insert(on_disk.as_deref().unwrap_or(checkout), origin);
        if *known != origin {
            *known = Origin::Unclear;
        }
    }

    /// Marks the client's paths that hold a repo today which was never assigned there.
    fn add_reused_paths(&mut self, assignments: &[Assignment]) {
        let mut by_path: BTreeMap<&Path, Vec<&Assignment>> = BTreeMap::new();
        for assignment in assignments {
            by_path
                .entry(&assignment.checkout)
                .or_default()
                .push(assignment);
        }
        for (path, records) in by_path {
            let checkout = Checkout::at(path);
            if checkout.repo.is_some()
                && let Ok(remotes) = checkout.remotes()
                && !records
                    .iter()
                    .any(|record| is_same_repo(record, &checkout, &remotes))
            {
                self.add(path, Origin::Elsewhere);
            }
        }
    }

    /// Adds the clones and worktrees that Claude Code has run in and that have no record.
    fn add_unassigned_repos(&mut self, store: &Store) {
        // A removed client claims nothing, so the question is put as if it were still there.
        let mut store = store.clone();
        store.preferences.removed_here.remove(&self.client);
        if let Some(entry) = store.manifest.clients.get_mut(&self.client) {
            entry.removed = false;
        }
        let owners = Owners::new(&store);
        let mut repos = BTreeMap::new();
        for projects in self.accounts.iter().flat_map(Account::projects) {
            for start in projects.paths().filter(|path| path.is_dir()) {
                let checkout = Checkout::containing(&real(start));
                repos.insert(checkout.root.clone(), checkout);
            }
        }
        for root in self.checkouts_from(Origin::Client) {
            for worktree in Checkout::at(&root).worktrees().unwrap_or_default() {
                repos.insert(worktree.root.clone(), worktree);
            }
        }
        let terms = store.client_terms();
        let mut suspected = Vec::new();
        for (root, checkout) in repos {
            if self.checkouts.contains(&root) {
                continue;
            }
            let ownership = checkout
                .repo
                .as_ref()
                .and_then(|_| owners.of(&checkout).ok());
            let origin = match ownership.as_ref().and_then(|found| found.apparent_client()) {
                Some(owner) => Some(self.origin_of(owner)),
                None => self.checkouts.get(checkout.project_root()).copied(),
            };
            if let Some(origin) = origin {
                self.add(&root, origin);
            } else if ownership.is_some_and(|found| found.involved().contains(&&self.client))
                || self.is_named_by(&checkout, &terms)
            {
                suspected.push(root);
            }
        }
        for folder in suspected {
            // A plain folder inside a checkout belongs to that checkout.
            let is_inside = folder
                .ancestors()
                .any(|above| self.checkouts.contains(above));
            if !is_inside || Repo::at(&folder).is_some() {
                self.suspected.get_or_insert(&folder, ());
            }
        }
    }

    /// Whether the checkout's path or any of its remotes names the client.
    fn is_named_by(&self, checkout: &Checkout, terms: &ClientTerms) -> bool {
        let remotes = checkout.remotes().unwrap_or_default();
        let mut lines = vec![show(&checkout.root)];
        let names = remotes.all_names().chain(&remotes.others);
        lines.extend(names.map(|name| name.as_str().to_owned()));
        // To the personal notes, every client is foreign.
        let mentions = terms.foreign_in(&ClientId::personal(), &lines.join("\n"));
        mentions
            .iter()
            .any(|mention| *mention.client == self.client)
    }
}

impl Origins for CheckoutHistory {
    fn of_folder(&self, folder: &Path) -> Origin {
        let folder = real(folder);
        let origin_at = |path: &Path| match self.checkouts.get(path) {
            None if self.suspected.contains(path) => Some(Origin::Unclear),
            known => known.copied(),
        };
        match folder.ancestors().find_map(origin_at) {
            Some(origin) => origin,
            None if self.above.contains(&folder) => Origin::Unclear,
            None => Origin::Elsewhere,
        }
    }

    fn of_conversation(&self, id: &str) -> Option<Origin> {
        Some(self.origin_of(&conversations::client_of(&self.state, id)?))
    }

    fn checkouts(&self) -> Vec<&Path> {
        let known = self.checkouts.iter().map(|(checkout, _)| checkout);
        known
            .chain(self.suspected.iter().map(|(folder, ())| folder))
            .collect()
    }

    fn is_shared_memory(&self, folder: &Path) -> bool {
        folder.is_symlink() || is_loaded_by_others(folder, &self.accounts)
    }
}

pub fn check_no_window_is_open(traces: &Traces, client: &Client) -> Result<()> {
    if traces.open_windows.is_empty() {
        return Ok(());
    }
    let message = format!(
        "Claude Code is open for {} (process {}), and would write its files again",
        client.name,
        listed(&traces.open_windows)
    );
    Err(Error::new(message).hint("close it, and run the command again"))
}

/// Every version of an assignment that the journal has, which includes paths that repos have left.
fn past_assignments(state: &State) -> Result<Vec<Assignment>> {
    let records = state.path(inventory::ASSIGNMENTS);
    let mut assignments = Vec::new();
    for file in state.journal().files()? {
        // The purge reports an entry that cannot be read.
        let Ok(entry) = Journal::entry(&file) else {
            continue;
        };
        for change in &entry.changes {
            if let Change::File(change) = change
                && change.path.starts_with(&records)
            {
                for bytes in [change.bytes_before(), change.bytes_after()]
                    .into_iter()
                    .flatten()
                {
                    assignments.extend(record::parse::<Assignment>(&change.path, bytes).ok());
                }
            }
        }
    }
    Ok(assignments)
}
