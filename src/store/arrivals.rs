//! The index lines that syncs have brought to this laptop since Claude Code last started for a client.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{ClientId, State};
use crate::error::Result;
use crate::fs::{self, Digest, Lock};

/// Digests, so that no note's text is kept outside its client's folder.
#[derive(Default, Serialize, Deserialize)]
struct Arrivals {
    lines: BTreeSet<String>,
}

fn name(client: &ClientId) -> String {
    format!("arrivals/{client}.json")
}

pub fn file(state: &State, client: &ClientId) -> PathBuf {
    state.dir.join(name(client))
}

fn lock(state: &State) -> Result<Lock> {
    Lock::acquire(&state.dir.join("arrivals.lock"))
}

fn digest(line: &str) -> String {
    format!("{:.16}", Digest::of(line.trim()))
}

/// Notes the lines that a sync is about to add. The lines arrive whether or not this succeeds.
pub fn record(state: &State, client: &ClientId, old_index: &str, new_index: &str) {
    let known: HashSet<&str> = old_index.lines().map(str::trim).chain([""]).collect();
    let mut added = new_index
        .lines()
        .filter(|line| !known.contains(line.trim()))
        .peekable();
    if added.peek().is_some()
        && let Ok(_lock) = lock(state)
    {
        let mut arrivals: Arrivals = state.observation(&name(client)).unwrap_or_default();
        arrivals.lines.extend(added.map(digest));
        let _ = state.observe(&name(client), &arrivals);
    }
}

/// The lines of `index` that have arrived. From now on they count as seen.
pub fn take<'a>(state: &State, client: &ClientId, index: &'a str) -> Result<Vec<&'a str>> {
    let _lock = lock(state)?;
    let Some(Arrivals { lines }) = state.observation(&name(client)) else {
        return Ok(Vec::new());
    };
    fs::remove(&file(state, client))?;
    Ok(index
        .lines()
        .filter(|line| lines.contains(&digest(line)))
        .collect())
}
