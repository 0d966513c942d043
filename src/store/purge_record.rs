//! What this laptop remembers of a purge: what was deleted and when, and where the client's
//! checkouts were. It holds no note and no name of a note.

use std::collections::BTreeSet;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{ClientId, State, inventory};
use crate::error::Result;
use crate::fs;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PurgeRecord {
    pub client: ClientId,
    /// When a purge ended that left no note and no history of the client on this laptop.
    pub completed: Option<Timestamp>,
    /// Whether a purge has also deleted Claude Code's files.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub with_transcripts: bool,
    pub deletions: Vec<Deletion>,
    /// The paths that have only been the client's. Once the journal has lost them, they are the way
    /// to find Claude Code's files.
    pub checkouts: BTreeSet<PathBuf>,
    /// The paths that have also been someone else's.
    pub shared_checkouts: BTreeSet<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Deletion {
    pub time: Timestamp,
    pub what: String,
}

impl PurgeRecord {
    pub fn new(client: &ClientId) -> Self {
        Self {
            client: client.clone(),
            completed: None,
            with_transcripts: false,
            deletions: Vec::new(),
            checkouts: BTreeSet::new(),
            shared_checkouts: BTreeSet::new(),
        }
    }

    pub fn file(state: &State, client: &ClientId) -> PathBuf {
        let name = format!("{}.json", client.key());
        state.path(inventory::PURGES).join(name)
    }

    pub fn load(state: &State, client: &ClientId) -> Option<Self> {
        state.load(&Self::file(state, client))
    }

    pub fn all(state: &State) -> Result<Vec<Self>> {
        let files = fs::tree::children(&state.path(inventory::PURGES))?;
        Ok(files.iter().filter_map(|file| state.load(file)).collect())
    }

    pub fn save(&self, state: &State) -> Result<()> {
        state.save(&Self::file(state, &self.client), self)
    }

    /// Records that something has just been deleted.
    pub fn add(&mut self, state: &State, what: impl Into<String>) -> Result<()> {
        self.deletions.push(Deletion {
            time: Timestamp::now(),
            what: what.into(),
        });
        self.save(state)
    }
}
