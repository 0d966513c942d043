//! The state of syncing between two syncs, found without the network and without a write.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::folder::{LocalChanges, unagreed};
use super::purge::waiting_problems;
use super::replica::Replica;
use super::{Problem, ProblemKind, Report, problem};
use crate::error::Result;
use crate::fs::{self, record};
use crate::git::RemoteUrl;
use crate::store::{Client, ClientId, State, Store, inventory};

#[derive(Debug, Clone, Default, Serialize)]
pub struct SyncStatus {
    /// The store's remote, without credentials.
    pub remote: Option<String>,
    pub clients: BTreeMap<ClientId, ClientStatus>,
    /// The failures of the last sync, and all else as it is now.
    pub problems: Vec<Problem>,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct ClientStatus {
    /// Its own remote, or else the store's.
    pub remote: Option<String>,
    pub last_converged: Option<Timestamp>,
    /// The files that differ from the remote's; without a remote, from the last snapshot.
    pub unsynced: usize,
    /// The other files that stay on this laptop, such as notes about the user.
    pub local_only: usize,
}

/// What only a sync can find out.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct LastSync {
    converged: BTreeMap<ClientId, Timestamp>,
    problems: Vec<Problem>,
}

pub fn status(store: &Store) -> Result<SyncStatus> {
    let LastSync {
        converged,
        mut problems,
    } = LastSync::load(store);
    let shared = Replica::read_only(&store.root, None)?;
    let remote = shared
        .remote
        .as_ref()
        .map(|remote| RemoteUrl::public(&remote.url));
    let mut clients = BTreeMap::new();
    for client in store.clients() {
        let mut status = ClientStatus {
            remote: store
                .manifest
                .remote_of(&client.id)
                .map(RemoteUrl::public)
                .or(remote.clone()),
            last_converged: converged.get(&client.id).copied(),
            unsynced: 0,
            local_only: 0,
        };
        let waiting = unagreed(store, &client);
        let found = match local_changes(store, &shared, &client) {
            Ok(changes) => {
                // The base of notes that wait for a new remote is still that of the old one.
                status.unsynced = match waiting {
                    Some(_) => changes.scan.files.len(),
                    None => changes.unsynced(),
                };
                status.local_only = changes.local_only();
                changes.problems
            }
            Err(error) => vec![Problem::failed(Some(&client.id), &error)],
        };
        problems.retain(|known| !found.contains(known));
        problems.extend(waiting.into_iter().chain(found));
        clients.insert(client.id, status);
    }
    let personal = store.personal();
    if personal.folder.exists()
        && let Ok(changes) = LocalChanges::inspect(store, &personal, &shared)
    {
        problems.extend(changes.problems);
    }
    problems.extend(problem::contested(store));
    problems.extend(waiting_problems(store));
    Ok(SyncStatus {
        remote,
        clients,
        problems,
    })
}

/// The store's remote, without credentials.
pub fn store_remote(store: &Store) -> Result<Option<String>> {
    let remote = Replica::read_only(&store.root, None)?.remote;
    Ok(remote.map(|remote| RemoteUrl::public(&remote.url)))
}

/// Whether a sync would find anything new in the client's folder. In doubt, it would.
pub fn has_local_changes(store: &Store, client: &ClientId) -> bool {
    let Some(client) = store.client(client) else {
        return false;
    };
    local_changes_of(store, &client).map_or(true, |changes| changes.unsynced() > 0)
}

fn local_changes_of(store: &Store, client: &Client) -> Result<LocalChanges> {
    local_changes(store, &Replica::read_only(&store.root, None)?, client)
}

fn local_changes(store: &Store, shared: &Replica, client: &Client) -> Result<LocalChanges> {
    let own = Replica::own_of(store, &client.id)?;
    let replica = own.as_ref().unwrap_or(shared);
    LocalChanges::inspect(store, client, replica)
}

impl LastSync {
    /// Without what concerns a client that has gone, or a folder that the user has dealt with.
    fn load(store: &Store) -> Self {
        let mut last: Self = store
            .state
            .load(&store.state.path(inventory::LAST_SYNC))
            .unwrap_or_default();
        last.problems
            .retain(|problem| match (problem.kind, &problem.note) {
                (ProblemKind::SetAside, Some(name)) => store.state.removed_folder(name).exists(),
                _ => problem
                    .client
                    .as_ref()
                    .is_none_or(|client| store.client_or_personal(client).is_some()),
            });
        last
    }

    fn save(&self, state: &State) -> Result<()> {
        let file = state.path(inventory::LAST_SYNC);
        fs::write_cache(&file, &record::to_bytes(&file, self)?)
    }
}

/// Records when each client converged, and the problems that only another sync could find again.
pub fn save(store: &Store, report: &Report) -> Result<()> {
    let mut last = LastSync::load(store);
    let synced: BTreeSet<&ClientId> = report.clients.iter().map(|client| &client.id).collect();
    last.problems.retain(|problem| {
        let was_left_out = problem
            .client
            .as_ref()
            .is_some_and(|id| !synced.contains(id));
        was_left_out || problem.kind == ProblemKind::SetAside
    });
    for problem in &report.problems {
        let is_lasting = match problem.kind {
            ProblemKind::Unreachable | ProblemKind::Failed | ProblemKind::SetAside => true,
            // With a hint, it is about a local file, which `status` finds by itself.
            ProblemKind::Unsyncable => problem.hint.is_none(),
            _ => false,
        };
        if is_lasting {
            last.problems.push(problem.clone());
        }
    }
    let now = Timestamp::now();
    for client in report.clients.iter().filter(|client| client.converged) {
        last.converged.insert(client.id.clone(), now);
    }
    last.save(&store.state)
}

pub fn forget(state: &State, client: &ClientId) -> Result<()> {
    let Some(mut last) = state.load::<LastSync>(&state.path(inventory::LAST_SYNC)) else {
        return Ok(());
    };
    last.converged.remove(client);
    last.problems
        .retain(|problem| problem.client.as_ref() != Some(client));
    last.save(state)
}
