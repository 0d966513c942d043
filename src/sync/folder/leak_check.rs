//! What must not leave this laptop. No remote gets a secret. A client's own remote also gets no
//! other client's name, no note about the user, and, until the user confirms it, no import and no
//! note that may be another client's.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::foreign_notes::OtherClients;
use super::marks::{Mark, MarkedPaths};
use super::outgoing_index::OutgoingIndex;
use crate::error::Result;
use crate::fs::{self, Digest, record};
use crate::notes::about_user::is_about_user;
use crate::notes::layout::is_index;
use crate::notes::merge::Files;
use crate::notes::secrets;
use crate::store::{Client, ClientTerms, Store, inventory};
use crate::sync::problem::notes_command;
use crate::sync::{Paths, Problem, ProblemKind};
use crate::text::{count, listed};

/// Something in a file that blocks the file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Leak {
    /// `None` if it is in the file's name, or is the whole file.
    pub line: Option<usize>,
    pub kind: LeakKind,
    /// Identifies the leak in the list of false alarms, without revealing it.
    pub fingerprint: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum LeakKind {
    /// A secret of this kind, such as "GitHub token".
    Secret(&'static str),
    /// A name or repo of another client, as a message quotes it.
    Mention(String),
    /// The note has `type: user`. Keeping it back is normal, and no failure.
    AboutUser,
    UnconfirmedImport,
    /// The file may be another client's. `foreign_notes` finds these.
    Foreign,
}

impl Leak {
    pub fn foreign() -> Self {
        Self {
            line: None,
            kind: LeakKind::Foreign,
            fingerprint: String::new(),
        }
    }

    pub fn place(&self, path: &str) -> String {
        match self.line {
            Some(line) => format!("{path}:{line}"),
            None if self.kind == LeakKind::AboutUser => path.to_owned(),
            None => format!("the name of {path}"),
        }
    }

    pub fn description(&self) -> &'static str {
        match self.kind {
            LeakKind::Secret(kind) => kind,
            LeakKind::Mention(_) => "another client's name",
            LeakKind::AboutUser => "a note about you",
            LeakKind::UnconfirmedImport => "an import",
            LeakKind::Foreign => "a note that may be another client's",
        }
    }

    /// Whether the leak goes on below the line where it was found.
    pub fn spans_lines(&self) -> bool {
        self.kind == LeakKind::Secret("private key")
    }
}

/// The leaks of one client that the user has allowed.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct FalseAlarms {
    pub fingerprints: BTreeSet<String>,
}

impl FalseAlarms {
    pub fn file(store: &Store, client: &Client) -> PathBuf {
        let folder = store.state.client_path(inventory::SYNC_STATE, &client.id);
        folder.join("allowed.json")
    }

    /// A damaged record allows nothing.
    pub fn load(store: &Store, client: &Client) -> Self {
        let loaded = record::load(&Self::file(store, client));
        loaded.ok().flatten().unwrap_or_default()
    }
}

pub struct LeakCheck<'a> {
    store: &'a Store,
    client: &'a Client,
    has_own_remote: bool,
    terms: OnceLock<ClientTerms>,
    allowed: FalseAlarms,
    imported: MarkedPaths,
}

impl<'a> LeakCheck<'a> {
    pub fn new(store: &'a Store, client: &'a Client) -> Result<Self> {
        Ok(Self {
            store,
            client,
            has_own_remote: store.manifest.remote_of(&client.id).is_some(),
            terms: OnceLock::new(),
            allowed: FalseAlarms::load(store, client),
            imported: MarkedPaths::load(Mark::Imported, store, &client.id)?,
        })
    }

    /// The leaks in a file that are neither allowed nor in `on_remote`, the remote's version of it.
    pub fn leaks(&self, path: &str, bytes: &[u8], on_remote: Option<&[u8]>) -> Vec<Leak> {
        let mut leaks = self.all_leaks(path, bytes);
        leaks.retain(|leak| !self.allowed.fingerprints.contains(&leak.fingerprint));
        if !leaks.is_empty()
            && let Some(on_remote) = on_remote
        {
            let known = self.all_leaks(path, on_remote).into_iter();
            let known: HashSet<String> = known.map(|leak| leak.fingerprint).collect();
            leaks.retain(|leak| !known.contains(&leak.fingerprint));
        }
        match self.leak_as_a_whole(path, bytes) {
            // What else such a note holds does not matter, since none of it goes.
            Some(leak) if leak.kind == LeakKind::AboutUser => return vec![leak],
            other => leaks.extend(other),
        }
        leaks
    }

    /// The part of a whole folder that may go to a remote which has none of it.
    pub fn without_leaks(&self, files: Files) -> Files {
        let (indexes, mut notes): (Files, Files) =
            files.into_iter().partition(|(path, _)| is_index(path));
        let others = OtherClients::list(self.store, self.client);
        let blocked_notes: Paths = notes
            .iter()
            .filter(|(path, bytes)| {
                !self.leaks(path, bytes, None).is_empty() || others.have_text(bytes)
            })
            .map(|(path, _)| path.clone())
            .collect();
        notes.retain(|path, _| !blocked_notes.contains(path));
        for (path, live) in indexes {
            let index = OutgoingIndex {
                path: &path,
                live: &live,
                base: b"",
                blocked_notes: &blocked_notes,
                leaks: &self.leaks(&path, &live, None),
            };
            if let Some(outgoing) = index.with_blocked_lines_as_in_base() {
                notes.insert(path, outgoing);
            }
        }
        notes
    }

    /// One problem for each secret and mention, one for all imports, one for all notes that may be
    /// another client's, and a remark on the notes about the user.
    pub fn problems(&self, leaks: &BTreeMap<String, Vec<Leak>>) -> Vec<Problem> {
        let mut problems = Vec::new();
        let mut about_user = Vec::new();
        let mut imported = Vec::new();
        let mut foreign = Vec::new();
        for (path, leaks) in leaks {
            for leak in leaks {
                match &leak.kind {
                    LeakKind::Secret(kind) => {
                        let reason = format!("holds a secret ({kind})");
                        problems.push(self.blocked(ProblemKind::Secret, path, leak, &reason));
                    }
                    LeakKind::Mention(term) => {
                        let reason = "names another client";
                        let mut problem = self.blocked(ProblemKind::Mention, path, leak, reason);
                        problem.matched = Some(term.clone());
                        problems.push(problem);
                    }
                    LeakKind::AboutUser => about_user.push(path.as_str()),
                    LeakKind::UnconfirmedImport => imported.push(path.as_str()),
                    LeakKind::Foreign => foreign.push(path.as_str()),
                }
            }
        }
        let id = Some(&self.client.id);
        let remote = self.store.manifest.remote_of(&self.client.id);
        let remote = remote.unwrap_or_default();
        let agree = format!(
            "agree with `memroute sync {} --yes`",
            self.client.name.argument()
        );
        if !foreign.is_empty() {
            let message = format!(
                "held back: {} may be another client's, and would go to {remote}: {}",
                count(foreign.len(), "file"),
                foreign.join(", ")
            );
            let hint = format!(
                "another client has the same text, or a note of that name that this remote has \
                 deleted; take out the notes and index lines that do not belong here, or {agree}"
            );
            problems.push(Problem::new(ProblemKind::Unagreed, id, message).hint(hint));
        }
        if !imported.is_empty() {
            let message = format!(
                "{} would go to {remote}, where others may read them: {}",
                count(imported.len(), "imported file"),
                imported.join(", ")
            );
            problems.push(Problem::new(ProblemKind::Unagreed, id, message).hint(agree));
        }
        if !about_user.is_empty() {
            let notes = count(about_user.len(), "note");
            let names = listed(about_user);
            let message = format!("kept {notes} of type user off its remote: {names}");
            problems.push(Problem::remark(id, message));
        }
        problems
    }

    fn blocked(&self, kind: ProblemKind, path: &str, leak: &Leak, reason: &str) -> Problem {
        let message = format!("held back: {} {reason}", leak.place(path));
        let mut problem = Problem::about(kind, self.client, path, message);
        problem.line = leak.line;
        let allow = notes_command("allow", self.client, path);
        problem.hint(format!("take it out, or allow a false alarm with {allow}"))
    }

    /// What blocks the whole file, even if the remote has an earlier version of it.
    fn leak_as_a_whole(&self, path: &str, bytes: &[u8]) -> Option<Leak> {
        if !self.has_own_remote {
            return None;
        }
        let fingerprint = format!("user:{:.16}", Digest::of(path));
        let kind = if is_about_user(path, &fs::decode(bytes))
            && !self.allowed.fingerprints.contains(&fingerprint)
        {
            LeakKind::AboutUser
        } else if self.imported.may_contain(path) {
            LeakKind::UnconfirmedImport
        } else {
            return None;
        };
        Some(Leak {
            line: None,
            kind,
            fingerprint,
        })
    }

    fn all_leaks(&self, path: &str, bytes: &[u8]) -> Vec<Leak> {
        let mut leaks = self.leaks_in_text(path);
        for leak in &mut leaks {
            leak.line = None;
        }
        leaks.extend(self.leaks_in_text(&fs::decode(bytes)));
        leaks
    }

    fn leaks_in_text(&self, text: &str) -> Vec<Leak> {
        let mut leaks: Vec<Leak> = secrets::scan(text)
            .into_iter()
            .map(|secret| Leak {
                line: Some(secret.line),
                kind: LeakKind::Secret(secret.kind),
                fingerprint: secret.fingerprint,
            })
            .collect();
        if self.has_own_remote {
            let terms = self.terms.get_or_init(|| self.store.client_terms());
            let lines: Vec<&str> = text.lines().collect();
            for mention in terms.foreign_in(&self.client.id, text) {
                // The whole line is the fingerprint: allowing one line does not allow the name.
                let line = lines.get(mention.line - 1).copied().unwrap_or_default();
                leaks.push(Leak {
                    line: Some(mention.line),
                    kind: LeakKind::Mention(mention.explained()),
                    fingerprint: format!("{:.16}", Digest::of(line.trim())),
                });
            }
        }
        leaks.dedup();
        leaks
    }
}
