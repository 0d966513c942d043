//! What a sync could not do, or wants the user to know.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::replica::Replica;
use crate::error::Error;
use crate::git::{Identity, TransportError, TransportErrorKind};
use crate::notes::fold_name;
use crate::store::{Audience, Client, ClientId, Store};
use crate::text::{listed, shell_word};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ProblemKind {
    /// A remote is down, slow or wants a password.
    Unreachable,
    Failed,
    /// Another sync held the lock for the whole budget.
    Busy,
    /// Another laptop chose a remote for notes that were here before.
    Unagreed,
    Secret,
    /// A note names another client, and its remote is not the store's.
    Mention,
    /// Most of a client's notes are gone.
    Deletion,
    /// A file is too large or unreadable, or something is in its way.
    Unsyncable,
    Clash,
    /// A repo belongs to two clients.
    Contested,
    /// A removed client had notes here that never synced.
    SetAside,
    /// Something that is no note was left alone.
    Remark,
}

impl ProblemKind {
    /// Whether it keeps this laptop and the remote from holding the same notes.
    pub fn blocks(self) -> bool {
        self < Self::Clash
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    pub kind: ProblemKind,
    /// `None` where it concerns the store as a whole.
    pub client: Option<ClientId>,
    /// The path in the client's folder.
    pub note: Option<String>,
    pub line: Option<usize>,
    /// One line. It holds no secret, and where it has a client it names no other.
    pub message: String,
    /// What to do, with any command in backticks.
    #[serde(rename = "mend")]
    pub hint: Option<String>,
}

impl Problem {
    pub(super) fn new(
        kind: ProblemKind,
        client: Option<&ClientId>,
        message: impl Into<String>,
    ) -> Self {
        Self {
            kind,
            client: client.cloned(),
            note: None,
            line: None,
            message: message.into(),
            hint: None,
        }
    }

    pub(super) fn about(kind: ProblemKind, client: &Client, note: &str, message: String) -> Self {
        Self {
            note: Some(note.to_owned()),
            ..Self::new(kind, Some(&client.id), message)
        }
    }

    #[must_use]
    pub(super) fn hint(self, hint: impl Into<String>) -> Self {
        Self {
            hint: Some(hint.into()),
            ..self
        }
    }

    pub(super) fn failed(client: Option<&ClientId>, error: &Error) -> Self {
        let mend = error
            .hints
            .first()
            .map_or("mend that, then run `memroute sync`", String::as_str);
        Self::new(ProblemKind::Failed, client, &error.message).hint(mend)
    }

    pub(super) fn remark(client: Option<&ClientId>, message: impl Into<String>) -> Self {
        Self::new(ProblemKind::Remark, client, message)
    }

    pub(super) fn busy() -> Self {
        Self::new(ProblemKind::Busy, None, "another sync is running")
            .hint("run `memroute sync` when it has ended")
    }

    pub(super) fn of_remote(replica: &Replica, failure: TransportError) -> Self {
        let mut problem = Self::failed(replica.owner.as_ref(), &failure.error);
        if let TransportErrorKind::TimedOut | TransportErrorKind::Unreachable = failure.kind {
            problem.kind = ProblemKind::Unreachable;
        }
        problem
    }

    /// The problem as the audience may hear it, if at all.
    pub fn told_to(mut self, audience: &Audience) -> Option<Self> {
        match &self.client {
            _ if *audience == Audience::Everyone => Some(self),
            Some(client) => audience.admits(client).then_some(self),
            None if self.kind == ProblemKind::Busy => Some(self),
            None if self.kind.blocks() => {
                self.message = "the store could not be synced".into();
                Some(self.hint("run `memroute sync` in a terminal of your own to see why"))
            }
            None => None,
        }
    }
}

/// `memroute notes VERB NOTE --client CLIENT`, in backticks.
pub fn notes_command(verb: &str, client: &Client, note: &str) -> String {
    let dashes = if note.starts_with('-') { "./" } else { "" };
    format!(
        "`memroute notes {verb} {dashes}{} --client {}`",
        shell_word(note),
        client.name.argument()
    )
}

/// Repos that two laptops gave to different clients, and clients that they gave one name.
pub fn contested(store: &Store) -> Vec<Problem> {
    let mut owners: BTreeMap<&Identity, Vec<Client>> = BTreeMap::new();
    for client in store.clients() {
        for repo in &store.manifest.clients[&client.id].repos {
            owners.entry(repo).or_default().push(client.clone());
        }
    }
    let report = |(repo, clients): (&Identity, Vec<Client>)| {
        let names = listed(clients.iter().map(|client| &client.name));
        let message = format!(
            "{repo} is given to {names}; each checkout keeps its route, and a new one gets none"
        );
        Problem::new(ProblemKind::Contested, None, message)
            .hint("if that is a mistake, run `memroute assign CLIENT` in the checkout that has the wrong client")
    };
    let mut by_name: BTreeMap<String, Vec<Client>> = BTreeMap::new();
    store.clients().for_each(|client| {
        by_name
            .entry(fold_name(client.name.as_str()))
            .or_default()
            .push(client)
    });
    let twins = by_name
        .into_values()
        .filter(|clients| clients.len() > 1)
        .map(|clients| {
            let message = format!(
                "{} are separate clients",
                listed(
                    clients
                        .iter()
                        .map(|it| format!("{} (folder {})", it.name, it.id))
                )
            );
            Problem::remark(None, message).hint(
                "if they are one, `memroute notes import` the other's folder; if not, rename one",
            )
        });
    owners
        .into_iter()
        .filter(|(_, clients)| clients.len() > 1)
        .map(report)
        .chain(twins)
        .collect()
}
