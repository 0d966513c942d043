//! What a personal note must not hold: the name of any client or repo, or a secret.

use std::collections::BTreeSet;
use std::fmt;

use crate::error::Result;
use crate::fs::{self, Digest};
use crate::notes::layout::REPOS_FOLDER;
use crate::notes::mentions::NameSearch;
use crate::notes::merge::clash_of;
use crate::notes::secrets;
use crate::store::{ClientId, ClientTerms, Store};

/// Why a note cannot be a personal note. Its text may name a client, so it is for the user only.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Refusal {
    /// `line` is `None` for the file's name. `term` is in quotes, and may say where it comes from.
    Names {
        line: Option<usize>,
        term: String,
    },
    Secret {
        line: usize,
        kind: &'static str,
    },
    /// The user took it back, and an edit on another laptop has brought it back.
    Unshared,
    /// It is a link, or is not a Markdown file of text.
    NotText,
    TooLong,
    /// The other personal notes leave no room for it.
    NoRoom,
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        use super::load::{MAX_MESSAGES, MAX_NOTE_CHARS};
        match self {
            Self::Names { line: None, term } => write!(formatter, "its file name has {term}"),
            Self::Names {
                line: Some(line),
                term,
            } => write!(formatter, "line {line} names {term}"),
            Self::Secret { line, kind } => write!(formatter, "line {line} holds a secret ({kind})"),
            Self::Unshared => write!(
                formatter,
                "it was unshared and has come back; `memroute notes unshare` moves this version too"
            ),
            Self::NotText => write!(formatter, "it is not a Markdown file of text"),
            Self::TooLong => write!(formatter, "it is longer than {MAX_NOTE_CHARS} characters"),
            Self::NoRoom => write!(
                formatter,
                "it does not fit in the {} characters that personal notes have in all",
                MAX_MESSAGES * MAX_NOTE_CHARS
            ),
        }
    }
}

pub struct PersonalScreen {
    clients: ClientTerms,
    /// Repos by their bare names, such as `billing-engine`.
    repos: Vec<String>,
    repo_search: NameSearch,
    unshared: BTreeSet<String>,
}

/// What the manifest records of an unshared note. The name itself would outlive a purge.
pub(super) fn unshared_mark(name: &str) -> String {
    let original = clash_of(name);
    format!("{:.16}", Digest::of(original.as_deref().unwrap_or(name)))
}

impl PersonalScreen {
    pub fn new(store: &Store) -> Result<Self> {
        let mut repos = BTreeSet::new();
        for (id, entry) in &store.manifest.clients {
            for identity in entry.repos.iter().chain(&entry.ruled_repos) {
                repos.extend(identity.as_str().rsplit('/').next().map(String::from));
            }
            // A repo without a remote is known only by its folder of notes.
            for folder in fs::tree::children(&store.folder(id).join(REPOS_FOLDER))? {
                let name = folder.file_name().unwrap_or_default().to_string_lossy();
                repos.extend(name.rsplit("--").next().map(String::from));
            }
        }
        Ok(Self {
            clients: store.client_terms(),
            repo_search: NameSearch::new(&repos),
            repos: repos.into_iter().collect(),
            unshared: store.manifest.unshared.clone(),
        })
    }

    /// The first reason why the note may not reach every client, if there is one.
    pub fn refusal(&self, name: &str, text: &str) -> Option<Refusal> {
        if self.unshared.contains(&unshared_mark(name)) {
            return Some(Refusal::Unshared);
        }
        if let Some((_, term)) = self.first_name_in(name) {
            return Some(Refusal::Names { line: None, term });
        }
        if let Some((line, term)) = self.first_name_in(text) {
            let line = Some(line);
            return Some(Refusal::Names { line, term });
        }
        let secret = secrets::scan(text).into_iter().next()?;
        Some(Refusal::Secret {
            line: secret.line,
            kind: secret.kind,
        })
    }

    /// Returns the line and the name.
    fn first_name_in(&self, text: &str) -> Option<(usize, String)> {
        if let Some(mention) = self.clients.foreign_in(&ClientId::personal(), text).first() {
            return Some((mention.line, mention.explained()));
        }
        let mention = self.repo_search.find(text).into_iter().next()?;
        Some((mention.line, format!("\"{}\"", self.repos[mention.term])))
    }
}
