//! The index lines that syncs have brought to this laptop since a session last started for a client.
//!
//! Claude Code loads its index before the start hook has pulled, so the hook hands these lines over.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{ClientId, State, inventory};
use crate::error::Result;
use crate::fs::{self, Digest, Lock};

#[derive(Default, Serialize, Deserialize)]
pub struct Arrivals {
    /// Digests, so that no note's text is kept outside its client's folder.
    lines: BTreeSet<String>,
}

impl Arrivals {
    /// The lines of `index` that have arrived.
    pub fn lines_in<'a>(&self, index: &'a str) -> Vec<&'a str> {
        let has_arrived = |line: &&str| self.lines.contains(&digest(line));
        index.lines().filter(has_arrived).collect()
    }
}

pub fn file(state: &State, client: &ClientId) -> PathBuf {
    state.client_path(inventory::ARRIVALS, client)
}

fn lock(state: &State) -> Result<Lock> {
    Lock::acquire(&state.path(inventory::ARRIVALS_LOCK))
}

fn digest(line: &str) -> String {
    format!("{:.16}", Digest::of(line.trim()))
}

/// Records the lines that a sync is about to add. The sync goes on if this fails.
pub fn record(state: &State, client: &ClientId, old_index: &str, new_index: &str) {
    let known: HashSet<&str> = old_index.lines().map(str::trim).collect();
    let is_new = |line: &&str| !line.trim().is_empty() && !known.contains(line.trim());
    let added: Vec<String> = new_index.lines().filter(is_new).map(digest).collect();
    if added.is_empty() {
        return;
    }
    if let Ok(_lock) = lock(state) {
        let file = file(state, client);
        let mut arrivals: Arrivals = state.load(&file).unwrap_or_default();
        arrivals.lines.extend(added);
        let _ = state.save(&file, &arrivals);
    }
}

/// Returns what has arrived, if anything, and forgets it.
pub fn take(state: &State, client: &ClientId) -> Result<Option<Arrivals>> {
    let file = file(state, client);
    if !file.exists() {
        return Ok(None);
    }
    let _lock = lock(state)?;
    let arrivals = state.load(&file);
    fs::remove(&file)?;
    Ok(arrivals)
}
