//! The route that a checkout should have, and the plan that reaches it.
//!
//! `assign`, `unassign`, `doctor --fix` and the hooks all plan through one [`Planner`].

mod account;
mod adopt;
mod assign;
pub mod exclude;
pub mod hook_entry;
mod local_file;
mod redirect;
mod repo_folder;
mod unassign;
pub mod verify;
mod wanted;
mod write;

use std::collections::BTreeSet;
use std::path::PathBuf;

pub use account::{Account, is_pooled};
pub use assign::{Assigned, Choices};
pub use local_file::LocalFile;
pub use repo_folder::repo_folder;
pub use wanted::{Route, listed_rules, wants_guards};

pub use crate::owner::Checkout;
pub use crate::owner::local_route::{destinations, is_memroutes};

use crate::error::Result;
use crate::owner::Owners;
use crate::plan::Plan;
use crate::store::{State, Store};

/// Gathers the changes of one command. Each step sees the files as the steps before it will leave them.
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

    /// Keeps the repos of the checkouts that were unrouted so far in their client's manifest entry.
    pub fn keep_released_repos(&mut self) {
        self.released.clear();
    }

    pub fn finish(mut self) -> Result<Plan> {
        self.forget_released_repos()?;
        self.store.save(&mut self.plan)?;
        Ok(self.plan)
    }
}
