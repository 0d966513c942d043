//! The route that a checkout should have, and the changes that write or remove it.
//!
//! `assign`, `unassign`, `doctor --fix` and the hooks all go through [`write`], [`repair`] and
//! [`unassign`], which add to the plan of a [`Planner`].

mod account;
mod coverage;
pub mod devcontainer;
pub mod exclude;
pub mod hook_entry;
mod local_file;
pub mod record;
mod redirect;
mod repo_folder;
mod site;
pub mod status;
mod unassign;
pub mod verify;
mod wanted;
mod write;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub use account::{Account, is_pooled};
pub use coverage::cover_new_clients;
pub use local_file::LocalFile;
pub use repo_folder::{choose_repo_folder, repo_folder};
pub use site::Site;
pub use unassign::{unassign, unroute};
pub use wanted::{Route, listed_rules, wants_guards};
pub use write::{repair, repoint, write};

use crate::error::Result;
use crate::owner::Owners;
use crate::plan::Plan;
use crate::store::{State, Store};

/// A plan that is being made, with what its steps need to know. Each step sees the store and the
/// files as the steps before it will leave them.
pub struct Planner {
    pub store: Store,
    pub plan: Plan,
    pub accounts: Vec<Account>,
    /// Whose each checkout was before this plan.
    pub owners: Owners,
    /// Checkouts that this plan takes from their client.
    released: BTreeSet<PathBuf>,
}

impl Planner {
    pub fn new(state: &State) -> Result<Self> {
        Self::with_store(Store::open(state)?)
    }

    pub fn with_store(store: Store) -> Result<Self> {
        let accounts = Account::all(&store.state)?;
        Ok(Self {
            owners: Owners::new(&store),
            store,
            plan: Plan::default(),
            accounts,
            released: BTreeSet::new(),
        })
    }

    /// Notes that the plan takes this checkout from its client.
    pub fn release(&mut self, checkout: &Path) {
        self.released.insert(checkout.to_owned());
    }

    /// Keeps the repos of the checkouts that were unrouted so far in their client's manifest entry.
    pub fn keep_released_repos(&mut self) {
        self.released.clear();
    }

    pub fn finish(mut self) -> Result<Plan> {
        record::forget_released_repos(&mut self)?;
        cover_new_clients(&self.store, &self.store.manifest, &mut self.plan)?;
        self.store.save(&mut self.plan)?;
        Ok(self.plan)
    }
}
