//! The machine's assignments, read once and ready to be asked about many checkouts.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::fs::{self, record};
use crate::git::Identity;
use crate::route::Checkout;
use crate::store::assignment::Assignment;
use crate::store::{ClientId, State};

#[derive(Default)]
pub struct Records {
    pub assignments: HashMap<PathBuf, Assignment>,
    /// The files that hold no record any more.
    pub damaged: HashSet<PathBuf>,
    /// What reading each of those says.
    complaints: HashSet<String>,
    /// The files that could not be opened, or that a later memroute wrote. They are left as they are.
    pub unreadable: HashMap<PathBuf, Error>,
    /// The checkouts that are no longer on the disk, by the repo that was there.
    gone: HashMap<Option<Identity>, Vec<PathBuf>>,
    clients: HashSet<ClientId>,
}

/// Whether a record that did not load may be replaced.
pub fn is_damaged(file: &Path) -> bool {
    fs::read(file).is_ok_and(|bytes| !record::is_newer(&bytes.unwrap_or_default()))
}

impl Records {
    pub fn load(state: &State) -> Result<Self> {
        let mut records = Self::default();
        for (file, loaded) in state.assignment_files()? {
            match loaded {
                Ok(assignment) => records.add(assignment),
                Err(error) if is_damaged(&file) => {
                    records.damaged.insert(file);
                    records.complaints.insert(error.message);
                }
                Err(error) => drop(records.unreadable.insert(file, error)),
            }
        }
        Ok(records)
    }

    fn add(&mut self, assignment: Assignment) {
        if fs::if_present(assignment.checkout.metadata())
            .is_ok_and(|found| found.is_none_or(|it| !it.is_dir()))
        {
            self.gone
                .entry(assignment.identity.clone())
                .or_default()
                .push(assignment.checkout.clone());
        }
        self.clients.extend(assignment.last_client().cloned());
        self.assignments
            .insert(assignment.checkout.clone(), assignment);
    }

    /// Whether the error comes from one of the damaged files.
    pub fn explains(&self, error: &Error) -> bool {
        self.complaints.contains(&error.message)
    }

    pub fn gone(&self) -> impl Iterator<Item = &Assignment> {
        self.gone
            .values()
            .flatten()
            .map(|checkout| &self.assignments[checkout])
    }

    /// The records that this checkout may have had at another path: those of this very git directory
    /// first, and then those of other clones of its repo.
    pub fn before_move(
        &self,
        checkout: &Checkout,
        identity: Option<&Identity>,
    ) -> [Vec<&Assignment>; 2] {
        let gone = |identity| {
            self.gone
                .get(&identity)
                .into_iter()
                .flatten()
                .map(|it| &self.assignments[it])
        };
        let born = checkout.born();
        let is_same = |it: &&Assignment| born.is_some() && it.born == born;
        let (same, clones): (Vec<_>, _) = identity
            .into_iter()
            .flat_map(|it| gone(Some(it.clone())))
            .partition(is_same);
        // A repo may have got its remote since it was assigned.
        [
            same.into_iter().chain(gone(None).filter(is_same)).collect(),
            clones,
        ]
    }

    /// Whether any checkout was ever this client's, which none seems to be once the state is lost.
    pub fn knows(&self, client: &ClientId) -> bool {
        self.clients.contains(client)
    }
}
