//! What this laptop knows of one remote. It is kept in the git directory, beside the objects that
//! it names.
//!
//! Without it there is no base, and a sync keeps everything that either side has.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};

use crate::error::{ErrorKind, Result};
use crate::fs::{self, record};
use crate::git::{ObjectId, Objects};
use crate::store::ClientId;

/// The last tip or push. It keeps their history from git's garbage collection.
pub const TIP_REF: &str = "refs/memroute/remote";
const FILE: &str = "memroute-ledger.json";

/// A tree for each client's folder, where `None` is an empty folder.
pub type Bases = BTreeMap<ClientId, Option<ObjectId>>;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RemoteState {
    /// The URL that `tip` came from, with any credentials.
    pub url: Option<String>,
    pub branch: Option<String>,
    /// The remote's tip when it was last seen.
    pub tip: Option<ObjectId>,
    /// On a client's own remote, the oldest commit that no unrelated repo could have.
    pub first_commit: Option<ObjectId>,
    /// HEAD when it was last seen, to notice that someone else moved it.
    pub head: Option<ObjectId>,
    /// Where a sync is moving HEAD.
    pub next_head: Option<ObjectId>,
    /// Whether git's index hides notes that are behind HEAD.
    pub hides_files: bool,
    /// The manifest that the live one derives from.
    pub manifest: Option<ObjectId>,
    /// The tree that each live folder derives from.
    pub bases: BTreeMap<ClientId, ObjectId>,
    /// When each live folder was created, to tell a new folder from one that was emptied.
    #[serde(rename = "born")]
    pub created_at: BTreeMap<ClientId, Timestamp>,
    /// Pushes that may have landed, or may yet.
    pub unconfirmed: Vec<Push>,
    /// The drafts of pending writes that `bases` counts on, by their paths in the store.
    #[serde(alias = "delivery", deserialize_with = "list_or_optional")]
    pub pending_writes: Vec<PathBuf>,
    /// The remote's default branch, if that holds something other than these notes.
    pub ignored_branch: Option<String>,
    /// A branch that other laptops may still use, and that is yet to be told of the change.
    pub left_branch: Option<String>,
    /// The same for a remote that the store has left.
    pub left_remote: Option<LeftRemote>,
    /// Every remote that the store has left, without credentials. Each still has its history.
    pub former_remotes: Vec<String>,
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
    pub bases: Bases,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LeftRemote {
    /// With any credentials.
    pub url: String,
    pub branch: Option<String>,
    /// How many syncs have failed to reach it.
    pub failures: u32,
}

impl RemoteState {
    /// The state, without what refers to objects that the repo has lost.
    pub fn load(objects: &Objects) -> Result<Self> {
        let mut state = match Self::read(&objects.git_dir) {
            Ok(Some(state)) if state.tip.is_none_or(|tip| objects.has(tip)) => state,
            Ok(None) if objects.reference(TIP_REF).is_none() => Self::default(),
            Err(error) if error.kind != ErrorKind::Damaged => return Err(error),
            Ok(Some(stored)) => Self {
                url: stored.url,
                branch: stored.branch,
                left_remote: stored.left_remote,
                former_remotes: stored.former_remotes,
                ..Self::without_history(objects)
            },
            _ => Self::without_history(objects),
        };
        state.bases.retain(|_, tree| objects.has(*tree));
        state.manifest.take_if(|blob| !objects.has(*blob));
        Ok(state)
    }

    /// The state of a repo that has synced before, and knows no commit from then. The live files
    /// need not derive from HEAD as those of a fresh clone do, so HEAD counts as seen.
    fn without_history(objects: &Objects) -> Self {
        Self {
            head: objects.head(),
            hides_files: true,
            ..Self::default()
        }
    }

    /// Whether the stored state names objects that the repo lacks.
    pub fn has_lost_objects(objects: &Objects) -> bool {
        let Ok(Some(state)) = Self::read(&objects.git_dir) else {
            return false;
        };
        let mut named = state.tip.iter().chain(state.bases.values());
        named.any(|id| id.format() == objects.format() && !objects.has(*id))
    }

    /// The state as it is stored, for a caller that does not open the repo.
    pub fn read(git_dir: &Path) -> Result<Option<Self>> {
        record::load(&git_dir.join(FILE))
    }

    /// The objects reach the disk first, so that a power cut cannot leave the state without them.
    pub fn save(&self, objects: &Objects) -> Result<()> {
        if objects.read_only {
            return Ok(());
        }
        objects.flush()?;
        let file = objects.git_dir.join(FILE);
        fs::write(&file, &record::to_bytes(&file, self)?)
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

    /// Takes the bases of a push that is known to be on the remote.
    pub fn confirm(&mut self, push: &Push) {
        self.manifest = push.manifest.or(self.manifest);
        for (client, tree) in &push.bases {
            self.set_base(client, *tree);
        }
    }
}
