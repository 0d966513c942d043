//! Whose checkout is this? Hooks, `doctor`, `status` and every command ask here.
//!
//! The answer takes two steps. [`Owners::evidence`] (`evidence.rs`) reads the disk and collects
//! plain values. [`decide`] (`decide.rs`) turns them into an [`Ownership`], and reads nothing.
//!
//! To add a kind of evidence:
//!
//! 1. If it simply points to a client, as a remote or a rule does, read it in [`CheckoutNames::of`],
//!    add a variant to [`ClaimReason`] and a rank to [`Claims::on`], and add rows to the table in
//!    `claims.rs`. Hooks, `doctor` and `status` then use it; `tests/cli/route/ownership.rs` shows how
//!    to test that.
//! 2. Otherwise add a field to [`Evidence`], fill it in [`Owners::evidence`], use it in [`decide`],
//!    and add rows to the table in `decide/tests.rs`.

mod checkout;
mod claims;
mod decide;
mod evidence;
pub mod local_route;
mod ownership;
mod records;
mod rule_set;

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use serde_json::Value;

pub use checkout::Checkout;
pub use claims::{Claim, ClaimReason, Claims};
pub use decide::decide;
pub use evidence::{Evidence, is_same_repo};
pub use ownership::Ownership;
pub use records::Records;
pub use rule_set::{CheckoutNames, RuleSet};

use crate::error::Result;
use crate::fs::path::{home, real};
use crate::fs::spelling::folded_name;
use crate::git::discover::{self, Discovered};
use crate::git::{Identity, Remotes};
use crate::store::Store;

/// Answers for any number of checkouts. What they have in common is read once, and only if needed.
pub struct Owners {
    store: Store,
    records: OnceLock<Result<Arc<Records>>>,
    claims: OnceLock<Result<Claims>>,
    on_disk: OnceLock<Vec<Checkout>>,
    clones_by_name: OnceLock<HashMap<String, Vec<(Checkout, Identity)>>>,
}

impl Owners {
    pub fn new(store: &Store) -> Self {
        Self {
            store: store.clone(),
            records: OnceLock::new(),
            claims: OnceLock::new(),
            on_disk: OnceLock::new(),
            clones_by_name: OnceLock::new(),
        }
    }

    /// For a caller that has read every record already.
    pub fn with_records(store: &Store, records: Arc<Records>) -> Self {
        Self {
            records: Ok(records).into(),
            ..Self::new(store)
        }
    }

    pub fn of(&self, checkout: &Checkout) -> Result<Ownership> {
        self.of_known(checkout, &checkout.remotes()?, None)
    }

    /// For a caller that has read the checkout's remotes already, and perhaps its local settings.
    pub fn of_known(
        &self,
        checkout: &Checkout,
        remotes: &Remotes,
        settings: Option<&Value>,
    ) -> Result<Ownership> {
        let evidence = self.evidence(checkout, remotes, settings)?;
        Ok(decide(&evidence, &|id| self.store.client(id)))
    }

    /// The identities and rules on record. It fails if a rule is not a valid pattern.
    pub fn claims(&self) -> Result<&Claims> {
        let claims = self.claims.get_or_init(|| Claims::new(&self.store));
        claims.as_ref().map_err(Clone::clone)
    }

    /// Every checkout in the home folder and under the roots of `doctor`. Too slow for a hook.
    pub fn checkouts_on_disk(&self) -> &[Checkout] {
        self.on_disk.get_or_init(|| {
            let state = &self.store.state;
            let mut roots: BTreeSet<_> = state.seen().roots.iter().map(|root| real(root)).collect();
            roots.extend(home().map(Path::to_owned));
            let mut skipped: Vec<&Path> = roots.iter().map(AsRef::as_ref).collect();
            skipped.extend([&self.store.root, state.data_dir()]);
            let mut checkouts = Vec::new();
            for found in roots.iter().flat_map(|root| discover::walk(root, &skipped)) {
                match found {
                    Discovered::Repo(repo) => checkouts.push(repo.into()),
                    Discovered::ClaudeFolder(folder) => checkouts.push(Checkout::at(&folder)),
                    _ => {}
                }
            }
            checkouts.dedup();
            checkouts
        })
    }

    /// Those of [`Self::checkouts_on_disk`] that have a remote, and whose folder or remote has the
    /// last part of `folder` as its name, in any case.
    pub fn clones_named_like(&self, folder: &Path) -> &[(Checkout, Identity)] {
        let by_name = self.clones_by_name.get_or_init(|| {
            let checkouts = self.checkouts_on_disk().par_iter();
            let clones: Vec<(&Checkout, Identity)> = checkouts
                .filter_map(|checkout| Some((checkout, checkout.remotes().ok()?.identity?)))
                .collect();
            let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
            for (checkout, identity) in clones {
                let names = [&checkout.root, Path::new(identity.as_str())].map(folded_name);
                for name in BTreeSet::from(names) {
                    let clone = (checkout.clone(), identity.clone());
                    by_name.entry(name).or_default().push(clone);
                }
            }
            by_name
        });
        by_name.get(&folded_name(folder)).map_or(&[], Vec::as_slice)
    }

    pub fn records(&self) -> Result<&Records> {
        let load = || Records::load(&self.store.state).map(Arc::new);
        self.records
            .get_or_init(load)
            .as_deref()
            .map_err(Clone::clone)
    }
}

impl Ownership {
    /// The answer for one checkout. For many, use [`Owners`].
    pub fn of(store: &Store, checkout: &Checkout) -> Result<Self> {
        Owners::new(store).of(checkout)
    }
}
