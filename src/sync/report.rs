//! The report of a sync: what each client received and sent, and what went wrong.

use serde::Serialize;

use super::Problem;
use crate::store::{Audience, Client, ClientId, ClientName};

#[derive(Debug, Clone, Default, Serialize)]
pub struct Report {
    pub dry_run: bool,
    /// Whether the store has a remote. A client may have its own either way.
    pub has_remote: bool,
    /// Whether the manifest, with its clients, repos and rules, changed here and on the remote.
    pub manifest_received: bool,
    pub manifest_sent: bool,
    pub clients: Vec<ClientSyncReport>,
    pub problems: Vec<Problem>,
}

#[derive(Debug, Clone, Serialize)]
pub struct ClientSyncReport {
    pub id: ClientId,
    pub name: ClientName,
    /// Whether there is a remote for it, the store's or its own.
    pub has_remote: bool,
    /// Whether this laptop and that remote now hold the same notes.
    pub converged: bool,
    /// Whether its folder was missing, and was put back.
    pub restored: bool,
    pub received: Vec<NoteChange>,
    pub sent: Vec<NoteChange>,
    /// What is in a snapshot on this laptop, and on no remote.
    pub recorded: Vec<NoteChange>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct NoteChange {
    /// The path in the client's folder.
    pub note: String,
    pub kind: NoteChangeKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum NoteChangeKind {
    Added,
    Edited,
    Deleted,
}

impl NoteChange {
    pub(super) fn new(note: &str, existed: bool, exists: bool) -> Self {
        let kind = match (existed, exists) {
            (_, false) => NoteChangeKind::Deleted,
            (true, true) => NoteChangeKind::Edited,
            (false, true) => NoteChangeKind::Added,
        };
        Self {
            note: note.to_owned(),
            kind,
        }
    }
}

impl ClientSyncReport {
    pub(super) fn new(client: &Client) -> Self {
        Self {
            id: client.id.clone(),
            name: client.name.clone(),
            has_remote: false,
            converged: false,
            restored: false,
            received: Vec::new(),
            sent: Vec::new(),
            recorded: Vec::new(),
        }
    }
}

impl Report {
    pub(super) fn new(dry_run: bool) -> Self {
        Self {
            dry_run,
            ..Self::default()
        }
    }

    /// Whether nothing is held back and no remote failed. A clash is on every laptop alike, so it does not count.
    pub fn converged(&self) -> bool {
        !self.problems.iter().any(|problem| problem.kind.blocks())
    }

    #[must_use]
    pub fn told_to(mut self, audience: &Audience) -> Self {
        self.clients.retain(|client| audience.admits(&client.id));
        self.problems = self
            .problems
            .into_iter()
            .filter_map(|problem| problem.told_to(audience))
            .collect();
        self
    }

    /// Adds the clients and problems of a later exchange.
    pub(super) fn merge(&mut self, later: Self) {
        for client in later.clients {
            self.add(client, Vec::new());
        }
        self.problems.extend(later.problems);
    }

    /// Adds a client whose own remote was not contacted, with the reason.
    pub(super) fn add_skipped(&mut self, client: &Client, reason: Problem) {
        let client = ClientSyncReport {
            has_remote: true,
            ..ClientSyncReport::new(client)
        };
        self.add(client, vec![reason]);
    }

    /// Adds one pass over a client. A later pass has the last word on how the client stands.
    pub(super) fn add(&mut self, mut client: ClientSyncReport, problems: Vec<Problem>) {
        client.converged &= !problems.iter().any(|problem| problem.kind.blocks());

        match self
            .clients
            .binary_search_by(|known| known.id.cmp(&client.id))
        {
            Ok(at) => {
                self.problems
                    .retain(|problem| problem.client.as_ref() != Some(&client.id));
                let earlier = self.clients.remove(at);
                client.restored |= earlier.restored;
                client.received.splice(..0, earlier.received);
                client.sent.splice(..0, earlier.sent);
                self.clients.insert(at, client);
            }
            Err(at) => self.clients.insert(at, client),
        }
        self.problems.extend(problems);
    }
}
