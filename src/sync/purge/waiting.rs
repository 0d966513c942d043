//! Which purges are still to be completed on this laptop.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use super::{CopiesHere, PurgeScope};
use crate::error::Result;
use crate::git::ObjectId;
use crate::store::{ClientId, State, Store, inventory};
use crate::sync::offboard::remains;
use crate::sync::replica::Replica;
use crate::sync::{Problem, ProblemKind};
use crate::text::shell_word;

/// How far this laptop has got with the clients that the manifest calls purged.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Progress {
    /// Clients that are known to be here still, perhaps only as objects that nothing reaches.
    unfinished: BTreeSet<ClientId>,
    finished: BTreeSet<ClientId>,
    /// The remote's tip when its history was last found to be free of the `finished` clients.
    checked_tip: Option<ObjectId>,
    /// The ids of the versions that each client had, until its purge has searched the history for them.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub versions: BTreeMap<ClientId, HashSet<ObjectId>>,
}

impl Progress {
    fn load(state: &State) -> Self {
        state
            .load(&state.path(inventory::PURGE_PROGRESS))
            .unwrap_or_default()
    }

    pub fn versions_of(state: &State, client: &ClientId) -> HashSet<ObjectId> {
        Self::load(state)
            .versions
            .remove(client)
            .unwrap_or_default()
    }

    pub fn update(state: &State, change: impl FnOnce(&mut Self)) -> Result<()> {
        let mut progress = Self::load(state);
        change(&mut progress);
        state.save(&state.path(inventory::PURGE_PROGRESS), &progress)
    }

    pub fn begin(&mut self, client: &ClientId) {
        self.finished.remove(client);
        self.unfinished.insert(client.clone());
    }

    pub fn finish(&mut self, client: &ClientId, scope: PurgeScope, tip: Option<ObjectId>) {
        self.versions.remove(client);
        if scope == PurgeScope::ThisLaptop {
            return;
        }
        // The tip has not been checked for any other client.
        self.checked_tip = tip.filter(|_| self.finished.is_empty());
        self.unfinished.remove(client);
        self.finished.insert(client.clone());
    }
}

fn purged_clients(store: &Store) -> Vec<&ClientId> {
    let clients = store.manifest.clients.iter();
    clients
        .filter(|(_, entry)| entry.purged.is_some())
        .map(|(client, _)| client)
        .collect()
}

/// The purged clients that this laptop may still hold something of. It reads one small file at most.
pub fn waiting_purges(store: &Store) -> Vec<ClientId> {
    let mut clients = purged_clients(store);
    if !clients.is_empty() {
        let progress = Progress::load(&store.state);
        clients.retain(|client| !progress.finished.contains(*client));
    }
    clients.into_iter().cloned().collect()
}

pub fn waiting_problems(store: &Store) -> Vec<Problem> {
    let problem = |client: ClientId| {
        let message = "a purge is waiting: this laptop still has its notes or their history";
        // A client that comes back gets a new folder, so only the folder's name is sure to mean this one.
        let name = shell_word(client.as_str());
        Problem::new(ProblemKind::PurgeWaiting, Some(&client), message).hint(format!(
            "run `memroute client remove {name} --purge --transcripts`; without --transcripts, \
                 Claude Code's files stay"
        ))
    };
    waiting_purges(store).into_iter().map(problem).collect()
}

/// After a sync, finishes each purge of a client that this laptop never had, and reopens each one
/// whose old history someone has pushed back with plain git, or of which another laptop's purge has
/// found more strays.
pub fn recheck(store: &Store) -> Result<()> {
    let clients = purged_clients(store);
    if clients.is_empty() {
        return Ok(());
    }
    let replica = Replica::read_only(&store.root, None)?;
    let objects = &replica.objects;
    let before = Progress::load(&store.state);
    let mut progress = before.clone();
    let checked = before.checked_tip.filter(|commit| objects.has(*commit));
    let new_commits = objects.commits_between(checked.as_slice(), replica.state.tip.as_slice())?;
    let was_rewritten = match checked {
        Some(checked) => !objects.descends(replica.state.tip, checked)?,
        None => replica.state.tip.is_some(),
    };
    for client in clients {
        if before.unfinished.contains(client) {
            continue;
        }
        let is_here = if before.finished.contains(client) {
            objects.any_has_folder(new_commits.iter().copied(), client.as_str())?
                || (was_rewritten && CopiesHere::of(store, client)?.has_strays)
        } else {
            has_traces(store, client)?
        };
        if is_here {
            progress.begin(client);
        } else {
            progress.finished.insert(client.clone());
        }
    }
    progress.checked_tip = replica.state.tip;
    if progress != before {
        store
            .state
            .save(&store.state.path(inventory::PURGE_PROGRESS), &progress)?;
    }
    Ok(())
}

fn has_traces(store: &Store, client: &ClientId) -> Result<bool> {
    let assignments = store.state.assignments()?;
    let mut assigned = assignments
        .iter()
        .flat_map(|assignment| [&assignment.client, &assignment.former_client]);
    Ok(assigned.any(|assigned| assigned.as_ref() == Some(client))
        || !store.items_of(client)?.is_empty()
        || remains(store, client)?.store_history.is_some())
}
