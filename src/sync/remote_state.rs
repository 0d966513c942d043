//! What this laptop knows of one remote. It lives in the git directory, beside the objects that it names.
//!
//! Without it there is no base, and a sync keeps everything that either side has.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};

use super::Versions;
use crate::error::Result;
use crate::fs::{self, record};
use crate::git::{ObjectId, Objects};
use crate::store::ClientId;

/// Keeps the tip's history from git's garbage collection.
pub const TIP_REF: &str = "refs/memroute/remote";
const FILE: &str = "memroute-ledger.json";

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RemoteState {
    pub branch: Option<String>,
    /// The remote's tip when it was last seen.
    pub tip: Option<ObjectId>,
    /// HEAD when it was last seen, to notice that someone else moved it.
    pub head: Option<ObjectId>,
    /// Where a sync is moving HEAD.
    pub next_head: Option<ObjectId>,
    /// The manifest that the live one derives from.
    pub manifest: Option<ObjectId>,
    /// The tree that each live folder derives from.
    pub bases: BTreeMap<ClientId, ObjectId>,
    /// When each live folder was made, to tell a folder made anew from one that was emptied.
    #[serde(rename = "born")]
    pub created_at: BTreeMap<ClientId, Timestamp>,
    /// Pushes that may have landed, or may yet.
    pub unconfirmed: Vec<Push>,
    /// The drafts of pending writes that `bases` counts on, by their paths in the store.
    #[serde(alias = "delivery", deserialize_with = "list_or_optional")]
    pub pending_writes: Vec<PathBuf>,
}

/// Reads a list of paths, or the single optional path that is stored as `delivery`.
fn list_or_optional<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<PathBuf>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Stored {
        List(Vec<PathBuf>),
        Optional(Option<PathBuf>),
    }
    Ok(match Stored::deserialize(input)? {
        Stored::List(paths) => paths,
        Stored::Optional(path) => Vec::from_iter(path),
    })
}

/// A commit, and the bases that hold once it is on the remote.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Push {
    pub commit: ObjectId,
    pub parent: Option<ObjectId>,
    pub manifest: Option<ObjectId>,
    pub bases: Versions,
}

impl RemoteState {
    pub fn load(objects: &Objects) -> Result<Self> {
        let file = objects.git_dir.join(FILE);
        let bytes = fs::read(&file)?.unwrap_or_default();
        let mut ledger = match record::parse::<Self>(&file, &bytes) {
            Err(error) if record::is_newer(&bytes) => return Err(error),
            Ok(ledger) if ledger.tip.is_none_or(|tip| objects.has(tip)) => ledger,
            // Once a sync has moved HEAD, the live files need not derive from it as a clone's do.
            _ if !bytes.is_empty() || objects.reference(TIP_REF).is_some() => Self {
                head: objects.head(),
                ..Self::default()
            },
            _ => Self::default(),
        };
        ledger.bases.retain(|_, tree| objects.has(*tree));
        ledger.manifest.take_if(|blob| !objects.has(*blob));
        Ok(ledger)
    }

    pub fn save(&self, objects: &Objects) -> Result<()> {
        let file = objects.git_dir.join(FILE);
        if objects.read_only {
            Ok(())
        } else {
            objects.flush()?;
            fs::write(&file, &record::to_bytes(&file, self)?)
        }
    }

    pub fn base(&self, client: &ClientId) -> Option<ObjectId> {
        self.bases.get(client).copied()
    }

    pub fn set_base(&mut self, client: &ClientId, tree: Option<ObjectId>) {
        match tree {
            Some(tree) => self.bases.insert(client.clone(), tree),
            None => self.bases.remove(client),
        };
    }

    pub fn confirm(&mut self, push: &Push) {
        self.manifest = push.manifest.or(self.manifest);
        push.bases
            .iter()
            .for_each(|(client, tree)| self.set_base(client, *tree));
    }
}
