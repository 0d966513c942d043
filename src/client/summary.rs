//! One row for each client, as `memroute list` shows it.

use std::collections::HashMap;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;

use crate::error::Result;
use crate::notes::index::Index;
use crate::store::{Audience, ClientId, ClientName, MemoryFolder, Store};
use crate::sync::{self, SyncStatus};

#[derive(Debug, Serialize)]
pub struct ClientSummary {
    pub name: ClientName,
    pub folder: PathBuf,
    pub checkouts: Vec<PathBuf>,
    pub notes: usize,
    /// The index's size, as a share of what Claude Code loads.
    pub index_percent: usize,
    pub remote: Option<String>,
    /// The files that differ from the remote's, or without a remote from the last snapshot.
    pub unsynced: usize,
    /// The other files that stay on this laptop, such as notes about the user.
    pub local_only: usize,
    pub last_synced: Option<Timestamp>,
}

/// The clients that the audience may hear of, sorted by name.
pub fn summaries(store: &Store, audience: &Audience) -> Result<Vec<ClientSummary>> {
    let mut checkouts: HashMap<ClientId, Vec<PathBuf>> = HashMap::new();
    for assignment in store.state.assignments()? {
        if let Some(client) = assignment.client {
            checkouts
                .entry(client)
                .or_default()
                .push(assignment.checkout);
        }
    }
    let mut sync_status = if store.exists() {
        sync::status(store)?
    } else {
        SyncStatus::default()
    };
    let mut summaries = Vec::new();
    for client in store.clients().filter(|client| audience.admits(&client.id)) {
        let folder = MemoryFolder::list(&client.folder)?;
        let status = sync_status.clients.remove(&client.id).unwrap_or_default();
        summaries.push(ClientSummary {
            checkouts: checkouts.remove(&client.id).unwrap_or_default(),
            notes: folder.notes.len(),
            index_percent: Index::parse(&folder.index_text()?).load().percent,
            remote: status.remote,
            unsynced: status.unsynced,
            local_only: status.local_only,
            last_synced: status.last_converged,
            name: client.name,
            folder: client.folder,
        });
    }
    summaries.sort_by_key(|summary| summary.name.as_str().to_lowercase());
    Ok(summaries)
}
