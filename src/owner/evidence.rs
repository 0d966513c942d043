//! Reading the disk for all that says whose a checkout is. Nothing is decided here.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Checkout, CheckoutNames, Claim, Owners, Ownership, decide, local_route};
use crate::error::{ErrorKind, Result};
use crate::fs::path::{home, real};
use crate::fs::spelling::same;
use crate::git::{Remotes, visibility};
use crate::store::ClientId;
use crate::store::assignment::Assignment;

/// The fields come in the order in which they are gathered. Once the earlier ones settle the answer,
/// the later ones are not looked for, and keep their defaults.
#[derive(Debug, Clone, Default)]
pub struct Evidence {
    /// The assignment on record for the checkout's path.
    pub record: Record,
    /// The repo that the checkout is a linked worktree or a submodule of.
    pub parent: Option<Parent>,
    /// Where its local settings file sends memory.
    pub route: LocalRoute,
    /// Whether the user wrote that route, and not memroute.
    pub route_is_by_hand: bool,
    /// Whether the route was plainly written into this very checkout, and its record then lost.
    pub route_was_written_here: bool,
    /// What its remotes and the rules say.
    pub claim: Claim,
    /// The records of this very git directory at paths that are gone.
    pub records_before_move: Vec<Assignment>,
    /// The records of other clones of its repo at paths that are gone. A move to another disk, or
    /// a restored backup, looks like this.
    pub records_of_gone_clones: Vec<Assignment>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Record {
    #[default]
    Missing,
    Damaged,
    /// It was made for the repo that is at this path.
    Current(Assignment),
    /// It was made when the path held another repo, or the repo had another remote.
    ForOtherRepo(Assignment),
}

#[derive(Debug, Clone)]
pub struct Parent {
    pub ownership: Ownership,
    /// The checkout is a submodule of the parent, and not a worktree.
    pub is_superproject: bool,
    /// The user unassigned the parent, whatever route it has got since.
    pub is_declined: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum LocalRoute {
    #[default]
    None,
    /// To one client of the manifest, in this store or in another laptop's copy of it.
    To(ClientId),
    /// The file has memory keys, which lead to no one client.
    HandMade,
}

impl LocalRoute {
    pub fn client(&self) -> Option<&ClientId> {
        match self {
            Self::To(client) => Some(client),
            _ => None,
        }
    }
}

impl Record {
    pub fn current(&self) -> Option<&Assignment> {
        match self {
            Self::Current(assignment) => Some(assignment),
            _ => None,
        }
    }
}

impl Evidence {
    /// The checkout's own record, if no parent can overrule it.
    pub(super) fn settling_record(&self) -> Option<&Assignment> {
        let record = self.record.current()?;
        match &self.parent {
            Some(parent) if !parent.is_superproject || record.follows_parent => None,
            _ => Some(record),
        }
    }

    pub(super) fn was_declined_before_move(&self) -> bool {
        let records = &self.records_before_move;
        !records.is_empty() && records.iter().all(|record| record.client.is_none())
    }

    /// Whether the user unassigned the checkout or its repo, here or before it moved.
    pub(super) fn is_declined(&self) -> bool {
        match (self.settling_record(), &self.parent) {
            (Some(record), _) => record.client.is_none(),
            (None, Some(parent)) => parent.is_declined,
            (None, None) => self.was_declined_before_move(),
        }
    }
}

impl Owners {
    /// Gathers the evidence. `settings` is the checkout's local file, if the caller has read it.
    ///
    /// Hooks run this before every tool call, so it stops once a record settles the answer, and it
    /// reads all records only for a checkout that has no record, but has a route or a claim or may
    /// be run-only.
    pub fn evidence(
        &self,
        checkout: &Checkout,
        remotes: &Remotes,
        settings: Option<&Value>,
    ) -> Result<Evidence> {
        let mut evidence = Evidence {
            record: self.record(checkout, remotes)?,
            ..Evidence::default()
        };
        let may_follow = evidence
            .record
            .current()
            .is_none_or(|own| own.follows_parent);
        if may_follow || checkout.is_linked_worktree() {
            evidence.parent = self.parent(checkout)?;
        }
        if evidence
            .settling_record()
            .is_some_and(|own| own.client.is_some())
        {
            return Ok(evidence);
        }

        let loaded;
        let settings = match settings {
            Some(settings) => settings,
            None => {
                loaded = checkout.local_settings();
                &loaded
            }
        };
        evidence.route = self.local_route(settings);
        evidence.route_is_by_hand = !local_route::is_memroutes(settings);
        let has_parents_record = |parent: &Parent| parent.ownership.assignment().is_some();
        if evidence.record.current().is_some()
            || evidence.parent.as_ref().is_some_and(has_parents_record)
        {
            return Ok(evidence);
        }

        evidence.claim = self.claim(checkout, remotes)?;
        let may_be_run_only = || {
            checkout
                .created_at()
                .is_some_and(|time| self.store.state.may_be_run_only(time))
        };
        if evidence.route == LocalRoute::None
            && evidence.claim == Claim::Nobody
            && !may_be_run_only()
        {
            return Ok(evidence);
        }
        let records = self.records()?;
        (
            evidence.records_before_move,
            evidence.records_of_gone_clones,
        ) = records.before_move(checkout, remotes);
        // A change of spelling is no move: the path is the same, whichever repo it holds.
        if evidence.record == Record::Missing
            && let Some(before) = records.in_former_spelling(&checkout.root)
        {
            if is_same_repo(before, checkout, remotes) {
                evidence.records_before_move = vec![before.clone()];
            } else {
                evidence.record = Record::ForOtherRepo(before.clone());
            }
        }
        if let LocalRoute::To(routed) = &evidence.route {
            let is_lost = evidence.record == Record::Damaged || !records.mentions(routed);
            evidence.route_was_written_here =
                is_lost && self.looks_written_here(checkout, settings, routed, remotes)?;
        }
        Ok(evidence)
    }

    fn record(&self, checkout: &Checkout, remotes: &Remotes) -> Result<Record> {
        let known = match self.records.get() {
            Some(Ok(records)) => records.assignments.get(&checkout.root),
            _ => None,
        };
        let assignment = match known {
            Some(assignment) => assignment.clone(),
            None => match self.store.state.assignment(&checkout.root) {
                Ok(Some(assignment)) => assignment,
                Ok(None) => return Ok(Record::Missing),
                Err(error) if error.kind == ErrorKind::Damaged => return Ok(Record::Damaged),
                Err(error) => return Err(error),
            },
        };
        if is_same_repo(&assignment, checkout, remotes) {
            Ok(Record::Current(assignment))
        } else {
            Ok(Record::ForOtherRepo(assignment))
        }
    }

    fn parent(&self, checkout: &Checkout) -> Result<Option<Parent>> {
        let Some(repo) = &checkout.repo else {
            return Ok(None);
        };
        let is_superproject = !repo.is_linked_worktree();
        let parent = if is_superproject {
            repo.superproject()
        } else {
            repo.main_checkout()
        };
        let mut evidence = match parent {
            Some(parent) => {
                let parent = Checkout::from(parent);
                Some(self.evidence(&parent, &parent.remotes()?, None)?)
            }
            None => None,
        };
        // Where no main checkout has a record, as in a bare repo, the worktrees speak for the repo.
        if !is_superproject
            && evidence
                .as_ref()
                .is_none_or(|main| main.record == Record::Missing)
            && let Some(latest) = self.latest_worktree_record(checkout)?
        {
            evidence = Some(Evidence {
                record: Record::Current(latest),
                ..Evidence::default()
            });
        }
        let Some(evidence) = evidence else {
            return Ok(None);
        };
        Ok(Some(Parent {
            ownership: decide(&evidence, &|id| self.store.client(id)),
            is_superproject,
            is_declined: evidence.is_declined(),
        }))
    }

    fn latest_worktree_record(&self, checkout: &Checkout) -> Result<Option<Assignment>> {
        let remotes = checkout.remotes()?;
        let mut records = Vec::new();
        for worktree in checkout.worktrees()? {
            if let Record::Current(record) = self.record(&worktree, &remotes)? {
                records.push(record);
            }
        }
        // `unassign` keeps a record's time, so it wins a tie.
        let order = |record: &Assignment| (record.since, record.client.is_none());
        Ok(records.into_iter().max_by_key(order))
    }

    fn local_route(&self, settings: &Value) -> LocalRoute {
        let known = &self.store.manifest.clients;
        let client_of = |folder: &PathBuf| {
            let folder = self.spelled_as_in_store(folder);
            let id = ClientId::holding_among(folder.parent()?, &folder, known)?;
            let is_route =
                same(&folder, &self.store.folder(&id)) || local_route::is_memroutes(settings);
            (is_route && known.contains_key(&id)).then_some(id)
        };
        let mut clients: Vec<_> = local_route::destinations(settings)
            .iter()
            .map(client_of)
            .collect();
        clients.dedup();
        match clients.as_slice() {
            [Some(only)] => LocalRoute::To(only.clone()),
            _ if local_route::has_memory_keys(settings) => LocalRoute::HandMade,
            _ => LocalRoute::None,
        }
    }

    /// The folder with its links resolved, unless it is a client's folder that is itself a link.
    fn spelled_as_in_store(&self, folder: &Path) -> PathBuf {
        if folder
            .parent()
            .is_some_and(|parent| same(parent, &self.store.root))
        {
            folder.to_owned()
        } else {
            real(folder)
        }
    }

    /// `assign` would have told the manifest of the remote, and left a line in `info/exclude`.
    fn looks_written_here(
        &self,
        checkout: &Checkout,
        settings: &Value,
        routed: &ClientId,
        remotes: &Remotes,
    ) -> Result<bool> {
        let identity = remotes.identity.as_ref();
        let manifest_would_know =
            identity.is_some_and(|identity| identity.names_one_repo()) && !checkout.is_submodule();
        if manifest_would_know
            || !local_route::is_memroutes(settings)
            || local_route::destinations(settings) != [self.store.folder(routed)]
        {
            return Ok(false);
        }
        match checkout.local_file_in_repo() {
            Some((repo, file)) => visibility::has_exclude_line(&repo, &file),
            None => Ok(true),
        }
    }

    fn claim(&self, checkout: &Checkout, remotes: &Remotes) -> Result<Claim> {
        let shared = [home()?, &self.store.root, self.store.state.data_dir()];
        if shared
            .iter()
            .any(|folder| folder.starts_with(&checkout.root))
        {
            return Ok(Claim::Nobody);
        }
        // A rule that cannot be read might have contested any claim. `doctor` reports it.
        let Ok(claims) = self.claims() else {
            return Ok(Claim::Nobody);
        };
        let claim = claims.on(&CheckoutNames::of(checkout, remotes)?);
        let Claim::Possible(client, reason) = &claim else {
            return Ok(claim);
        };
        // The manifest lacks the port or user, but the checkout that taught it may still show them.
        if self.records()?.has_clone(&client.id, remotes) {
            return Ok(Claim::One(client.clone(), reason.clone()));
        }
        Ok(claim)
    }
}

/// Whether a record was made for the repo that is at its path. Paths get reused.
pub fn is_same_repo(record: &Assignment, checkout: &Checkout, remotes: &Remotes) -> bool {
    match &record.identity {
        Some(identity) if remotes.is_surely(identity) => return true,
        Some(identity) if !remotes.may_be(identity) => return false,
        _ => {}
    }
    // The remote does not tell, so the age of the git directory must.
    let Some(client) = &record.client else {
        return record.created_at.is_none() || record.created_at == checkout.created_at();
    };
    if record.created_at.is_some() && record.created_at == checkout.created_at() {
        return true;
    }
    // A restored backup has a new git directory, but comes with its route.
    let folders = checkout.destinations();
    folders.iter().any(|folder| client.is_name_of(folder))
}
