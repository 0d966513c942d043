//! What a sync could not do, or wants the user to know.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::git::Identity;
use crate::notes::fold_name;
use crate::store::{Audience, Client, ClientId, Store};
use crate::text::{listed, shell_word};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ProblemKind {
    /// A remote is down, too slow, or does not let this laptop in.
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
    /// A client was purged, and this laptop still has something of it.
    PurgeWaiting,
    /// Something to know, which holds no note back.
    Remark,
}

impl ProblemKind {
    /// Whether it keeps this laptop and the remote from holding the same notes.
    pub fn blocks(self) -> bool {
        !matches!(
            self,
            Self::Clash | Self::Contested | Self::SetAside | Self::PurgeWaiting | Self::Remark
        )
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
    /// The other client's name that a note holds. It is never stored, and only a person is told.
    #[serde(skip)]
    pub(super) matched: Option<String>,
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
            matched: None,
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
        let hint = match error.hints.first() {
            Some(hint) => hint,
            None => "when that is fixed, run `memroute sync`",
        };
        Self::new(ProblemKind::Failed, client, &error.message).hint(hint)
    }

    pub(super) fn remark(client: Option<&ClientId>, message: impl Into<String>) -> Self {
        Self::new(ProblemKind::Remark, client, message)
    }

    pub(super) fn busy() -> Self {
        Self::new(ProblemKind::Busy, None, "another sync is running")
            .hint("run `memroute sync` when it has ended")
    }

    /// The problem as the audience may hear it, if at all.
    pub fn told_to(mut self, audience: &Audience) -> Option<Self> {
        let matched = self.matched.take();
        if *audience == Audience::Everyone {
            if let Some(term) = matched {
                self.message += &format!(" ({term})");
            }
            return Some(self);
        }
        match &self.client {
            Some(client) if !audience.admits(client) => None,
            // The command that overrules these is for a person only.
            Some(_) => Some(match self.kind {
                ProblemKind::Secret | ProblemKind::Mention => self.hint(
                    "take it out; for a false alarm, run `memroute sync` in a terminal of your own",
                ),
                ProblemKind::Deletion | ProblemKind::Unagreed => {
                    self.hint("run `memroute sync` in a terminal of your own to decide")
                }
                _ => self,
            }),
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
    let mut by_repo: BTreeMap<&Identity, Vec<Client>> = BTreeMap::new();
    let mut by_name: BTreeMap<String, Vec<Client>> = BTreeMap::new();
    for client in store.clients() {
        for repo in &store.manifest.clients[&client.id].repos {
            by_repo.entry(repo).or_default().push(client.clone());
        }
        by_name
            .entry(fold_name(client.name.as_str()))
            .or_default()
            .push(client);
    }
    by_repo.retain(|_, clients| clients.len() > 1);
    by_name.retain(|_, clients| clients.len() > 1);

    let mut problems = Vec::new();
    for (repo, clients) in by_repo {
        let names = listed(clients.iter().map(|client| &client.name));
        let message = format!(
            "{repo} is given to {names}; each checkout keeps its route, and a new one gets none"
        );
        let hint = "if that is a mistake, run `memroute assign CLIENT` in the checkout that has the wrong client";
        problems.push(Problem::new(ProblemKind::Contested, None, message).hint(hint));
    }
    for clients in by_name.into_values() {
        let names = clients
            .iter()
            .map(|client| format!("{} (folder {})", client.name, client.id));
        let message = format!("{} are separate clients", listed(names));
        let hint =
            "if they are one, `memroute notes import` the other's folder; if not, rename one";
        problems.push(Problem::remark(None, message).hint(hint));
    }
    problems
}
