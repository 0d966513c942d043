//! The file in the store that lists clients, their repos and their rules. It holds no path of any machine.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{ClientId, ClientName, Pattern};
use crate::error::Result;
use crate::fs::record;
use crate::git::Identity;

pub const MANIFEST_FILE: &str = "memroute.json";

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    pub clients: BTreeMap<ClientId, ClientEntry>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClientEntry {
    pub name: ClientName,
    /// The URL of the client's own remote, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remote: Option<String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub repos: BTreeSet<Identity>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub rules: BTreeSet<Pattern>,
    /// Repos that a rule gave it. They claim a clone only where nothing else does.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub ruled_repos: BTreeSet<Identity>,
    /// Other clients' notes must not hold these either.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub former_names: BTreeSet<ClientName>,
    /// A tombstone. Without one, a late note from another laptop would bring the client back.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub removed: bool,
}

impl ClientEntry {
    pub fn named(name: ClientName) -> Self {
        Self {
            name,
            remote: None,
            repos: [].into(),
            rules: [].into(),
            ruled_repos: [].into(),
            former_names: [].into(),
            removed: false,
        }
    }

    fn merge(base: Option<&Self>, ours: &Self, theirs: &Self) -> Self {
        Self {
            name: merge_value(base.map(|it| &it.name), &ours.name, &theirs.name),
            remote: merge_value(base.map(|it| &it.remote), &ours.remote, &theirs.remote),
            repos: merge_set(base.map(|it| &it.repos), &ours.repos, &theirs.repos),
            rules: merge_set(base.map(|it| &it.rules), &ours.rules, &theirs.rules),
            ruled_repos: merge_set(
                base.map(|it| &it.ruled_repos),
                &ours.ruled_repos,
                &theirs.ruled_repos,
            ),
            former_names: merge_set(
                base.map(|it| &it.former_names),
                &ours.former_names,
                &theirs.former_names,
            ),
            removed: merge_value(base.map(|it| &it.removed), &ours.removed, &theirs.removed),
        }
    }
}

impl Manifest {
    pub fn parse(file: &Path, bytes: &[u8]) -> Result<Self> {
        record::parse(file, bytes)
    }

    /// A missing file is an empty manifest.
    pub fn parse_if_present(file: &Path, bytes: Option<&[u8]>) -> Result<Self> {
        bytes.map_or(Ok(Self::default()), |bytes| Self::parse(file, bytes))
    }

    /// The URL of a client's own remote.
    pub fn remote_of(&self, client: &ClientId) -> Option<&str> {
        self.clients.get(client)?.remote.as_deref()
    }

    /// Three-way, entry by entry, with the same result whichever side is ours.
    pub fn merge(base: &Self, ours: &Self, theirs: &Self) -> Self {
        let ids: BTreeSet<&ClientId> = ours.clients.keys().chain(theirs.clients.keys()).collect();
        let merge = |id: &ClientId| {
            let base = base.clients.get(id);
            let entry = match (ours.clients.get(id), theirs.clients.get(id)) {
                (Some(ours), Some(theirs)) => ClientEntry::merge(base, ours, theirs),
                (ours, theirs) => ours.or(theirs).filter(|kept| Some(*kept) != base)?.clone(),
            };
            Some((id.clone(), entry))
        };
        Self {
            clients: ids.into_iter().filter_map(merge).collect(),
        }
    }
}

/// Where both sides changed it the greater wins: a tombstone over none, and a remote over none.
fn merge_value<T: Ord + Clone>(base: Option<&T>, ours: &T, theirs: &T) -> T {
    match base {
        Some(base) if base == ours => theirs.clone(),
        Some(base) if base == theirs => ours.clone(),
        _ => ours.max(theirs).clone(),
    }
}

fn merge_set<T: Ord + Clone>(
    base: Option<&BTreeSet<T>>,
    ours: &BTreeSet<T>,
    theirs: &BTreeSet<T>,
) -> BTreeSet<T> {
    let kept = |item: &&T| {
        (ours.contains(item) && theirs.contains(item)) || !base.is_some_and(|it| it.contains(item))
    };
    ours.union(theirs).filter(kept).cloned().collect()
}
