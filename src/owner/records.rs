//! All of this laptop's assignments, read once and indexed for questions about many checkouts.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::Checkout;
use crate::error::{Error, ErrorKind, Result};
use crate::fs::{self, spelling};
use crate::git::{Identity, Remotes};
use crate::parallel;
use crate::store::assignment::Assignment;
use crate::store::{ClientId, State};

#[derive(Default)]
pub struct Records {
    /// By the path of the checkout.
    pub assignments: HashMap<PathBuf, Assignment>,
    /// The files whose content is not a record.
    pub damaged: HashSet<PathBuf>,
    /// The files that could not be opened, or that a later memroute wrote. They are left alone.
    pub unreadable: HashMap<PathBuf, Error>,
    /// The checkouts that are not on the disk, or are spelled otherwise there, by the time when
    /// their git directory was made.
    gone: HashMap<Option<Timestamp>, Vec<PathBuf>>,
    /// The path on record, for each path that has changed only in its spelling since.
    former_spellings: HashMap<PathBuf, PathBuf>,
    by_identity: HashMap<Identity, Vec<PathBuf>>,
    clients: HashSet<ClientId>,
}

impl Records {
    pub fn load(state: &State) -> Result<Self> {
        let mut records = Self::default();
        let mut assignments = Vec::new();
        for (file, loaded) in state.assignment_files()? {
            match loaded {
                Ok(assignment) => assignments.push(assignment),
                Err(error) if error.kind == ErrorKind::Damaged => {
                    records.damaged.insert(file);
                }
                Err(error) => {
                    records.unreadable.insert(file, error);
                }
            }
        }
        let places = parallel::map(&assignments, |record| {
            (spelling::respelled(&record.checkout), is_gone(record))
        });
        for (assignment, (respelled, is_gone)) in assignments.into_iter().zip(places) {
            records.add(assignment, respelled, is_gone);
        }
        Ok(records)
    }

    fn add(&mut self, assignment: Assignment, respelled: Option<PathBuf>, is_gone: bool) {
        let path = assignment.checkout.clone();
        if respelled.is_some() || is_gone {
            let same_age = self.gone.entry(assignment.created_at).or_default();
            same_age.push(path.clone());
        }
        if let Some(respelled) = respelled {
            self.former_spellings.insert(respelled, path.clone());
        }
        if let Some(identity) = assignment.identity.clone() {
            self.by_identity
                .entry(identity)
                .or_default()
                .push(path.clone());
        }
        self.clients.extend(assignment.last_client().cloned());
        self.assignments.insert(path, assignment);
    }

    /// The records of checkouts that are not on the disk.
    pub fn gone(&self) -> impl Iterator<Item = &Assignment> {
        self.gone
            .values()
            .flatten()
            .map(|path| &self.assignments[path])
    }

    /// The record that was made for this place when it was spelled otherwise, as `Web` for `web`.
    pub fn in_former_spelling(&self, checkout: &Path) -> Option<&Assignment> {
        self.assignments.get(self.former_spellings.get(checkout)?)
    }

    /// Whether any checkout is or was this client's. None is once the state is lost.
    pub(super) fn mentions(&self, client: &ClientId) -> bool {
        self.clients.contains(client)
    }

    /// The records that the checkout may have had at another path: those of this very git
    /// directory, and those of other clones of its repo.
    pub(super) fn before_move(
        &self,
        checkout: &Checkout,
        remotes: &Remotes,
    ) -> (Vec<Assignment>, Vec<Assignment>) {
        let created_at = checkout.created_at();
        let is_same_git_dir =
            |record: &Assignment| created_at.is_some() && record.created_at == created_at;

        let same_age = self.gone.get(&created_at).into_iter().flatten();
        let same = same_age
            .map(|path| &self.assignments[path])
            .filter(|record| {
                // A repo may have got its remote since it was assigned.
                let identity = record.identity.as_ref();
                is_same_git_dir(record) && identity.is_none_or(|identity| remotes.may_be(identity))
            });
        let clones = self
            .named_like(remotes)
            .filter(|record| !is_same_git_dir(record) && is_gone(record));
        (of_same_kind(same, checkout), of_same_kind(clones, checkout))
    }

    /// Whether a checkout on this laptop is assigned to `client`, and has this very remote.
    pub(super) fn has_clone(&self, client: &ClientId, remotes: &Remotes) -> bool {
        let Some(identity) = &remotes.identity else {
            return false;
        };
        self.named_like(remotes).any(|record| {
            let theirs = || Checkout::at(&record.checkout).remotes().unwrap_or_default();
            record.client.as_ref() == Some(client)
                && !record.follows_parent
                && theirs().is_surely(identity)
        })
    }

    fn named_like<'a>(&'a self, remotes: &'a Remotes) -> impl Iterator<Item = &'a Assignment> {
        let paths = remotes
            .all_names()
            .filter_map(|name| self.by_identity.get(name));
        paths.flatten().map(|path| &self.assignments[path])
    }
}

fn is_gone(record: &Assignment) -> bool {
    match fs::if_present(record.checkout.metadata()) {
        Ok(found) => found.is_none_or(|metadata| !metadata.is_dir()),
        Err(_) => false,
    }
}

/// A repo and its worktrees share one git directory and one remote, but neither turns into the
/// other by a move. The likeliest record comes first.
fn of_same_kind<'a>(
    records: impl Iterator<Item = &'a Assignment>,
    checkout: &Checkout,
) -> Vec<Assignment> {
    let is_worktree = checkout.is_linked_worktree();
    let holds_git_dir = |record: &Assignment| {
        let exclusion = record.exclusion.as_ref();
        exclusion.is_some_and(|exclusion| exclusion.file.starts_with(&record.checkout))
    };
    // `is_worktree` is false in records that are older than that field.
    let fits = |record: &&Assignment| {
        if is_worktree {
            !holds_git_dir(record)
        } else {
            !record.is_worktree
        }
    };
    let mut records: Vec<Assignment> = records.filter(fits).cloned().collect();
    records.sort_by_key(|record| (!holds_git_dir(record), record.checkout.clone()));
    records
}
