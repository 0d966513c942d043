//! How far a client and its notes have got from this laptop, read from git's history and not from
//! any clock. `undo` asks this before it takes something back.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::layout::{DISPLACED_REFS, snapshots_ref};
use super::listing::Listing;
use super::remote_state::TIP_REF;
use super::replica::Replica;
use crate::error::Result;
use crate::git::{Entry, ObjectId, RemoteUrl};
use crate::store::{ClientId, Manifest, Store};

/// The furthest place that something has reached. A greater value is further away.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exposure {
    /// It is not in git.
    #[default]
    Nowhere,
    /// It is in a snapshot, which never leaves this laptop.
    Snapshot,
    /// It was in a push whose answer never came.
    MaybePushed { remote: String },
    /// It is in the history of this remote, whose URL has no credentials.
    Pushed { remote: String },
}

impl Exposure {
    /// The remote that has it, or may have it.
    pub fn remote(&self) -> Option<&str> {
        match self {
            Self::MaybePushed { remote } | Self::Pushed { remote } => Some(remote),
            Self::Nowhere | Self::Snapshot => None,
        }
    }
}

/// The exposure of one client and of every version of its notes.
pub struct Exposures {
    client: Exposure,
    /// The store's repo, and the client's own if there is one.
    repos: Vec<(Replica, Versions)>,
}

/// For each path in the client's folder, the exposure of each blob that has been there.
type Versions = HashMap<String, HashMap<ObjectId, Exposure>>;

impl Exposures {
    pub fn of(store: &Store, client: &ClientId) -> Result<Self> {
        Self::in_repos(store, client, &[None, Some(client)])
    }

    /// Reads the repos of `owners`, where `None` stands for the store.
    fn in_repos(store: &Store, client: &ClientId, owners: &[Option<&ClientId>]) -> Result<Self> {
        let mut exposures = Self {
            client: Exposure::Nowhere,
            repos: Vec::new(),
        };
        let entry = store.manifest.clients.get(client);
        let is_purged = entry.is_some_and(|entry| entry.purged.is_some());
        for &owner in owners {
            exposures.read(Replica::read_only(&store.root, owner)?, client, is_purged)?;
        }
        Ok(exposures)
    }

    /// How far the client has got: its entry in the manifest, or any of its notes.
    pub fn of_client(&self) -> Exposure {
        self.client.clone()
    }

    /// How far any version of the note at `path` in the client's folder has got.
    pub fn of_note(&self, path: &str) -> Exposure {
        let versions = self.repos.iter().filter_map(|(_, paths)| paths.get(path));
        let furthest = versions.flat_map(HashMap::values).max();
        furthest.cloned().unwrap_or_default()
    }

    /// How far the note at `path` has got with exactly this content.
    pub fn of_version(&self, path: &str, bytes: &[u8]) -> Result<Exposure> {
        let mut furthest = Exposure::Nowhere;
        for (replica, paths) in &self.repos {
            if let Some(blobs) = paths.get(path)
                && let Some(exposure) = blobs.get(&replica.objects.hash(bytes)?)
            {
                furthest = furthest.max(exposure.clone());
            }
        }
        Ok(furthest)
    }

    /// Reads the furthest places first, so that the first sight of a version is its exposure.
    fn read(&mut self, replica: Replica, client: &ClientId, is_purged: bool) -> Result<()> {
        let objects = &replica.objects;
        if !objects.git_dir.exists() {
            return Ok(());
        }
        let remote = match &replica.remote {
            Some(remote) => RemoteUrl::public(&remote.url),
            None => "a remote that the store had before".to_owned(),
        };
        let mut pushed = Vec::from_iter(replica.state.tip);
        if is_purged {
            // The remote had this history until another laptop rewrote it.
            let mut earlier = objects.all_references()?;
            earlier.retain(|(name, _)| name.starts_with(DISPLACED_REFS));
            let earlier = earlier.into_iter().map(|(_, tip)| tip);
            pushed.extend(objects.commits_of(earlier.chain(replica.state.head)));
        }
        // The refs speak for a record that was lost.
        let mut sent: Vec<ObjectId> = replica
            .state
            .unconfirmed
            .iter()
            .map(|push| push.commit)
            .collect();
        sent.extend(objects.reference(TIP_REF));
        if pushed.is_empty() && replica.remote.is_some() {
            sent.extend(objects.head());
        }
        sent.retain(|commit| objects.has(*commit));

        let mut folders = Vec::new();
        let mut manifests = HashSet::new();
        let histories = [
            (
                objects.commits_between(&[], &pushed)?,
                Exposure::Pushed {
                    remote: remote.clone(),
                },
            ),
            (
                objects.commits_between(&pushed, &sent)?,
                Exposure::MaybePushed { remote },
            ),
        ];
        for (commits, exposure) in histories {
            for commit in commits.into_iter().rev().map(Some) {
                folders.push((replica.notes_in(commit, client)?, exposure.clone()));
                if self.client < exposure
                    && let Some(blob) = replica.manifest_in(commit)?
                    && manifests.insert(blob)
                    && clients_in_manifest(&replica, blob).contains(client)
                {
                    self.client = exposure.clone();
                }
            }
        }
        for snapshot in objects.lineage(objects.reference(&snapshots_ref(client))) {
            folders.push((snapshot?.tree, Exposure::Snapshot));
        }

        let mut versions = Versions::new();
        let mut trees = HashSet::new();
        for (tree, exposure) in folders {
            if tree.is_none() || !trees.insert(tree) {
                continue;
            }
            // A tree past the limits was never in the folder.
            let files = Listing::of(objects, tree).unwrap_or_default().files;
            for (path, blob) in files {
                let blobs = versions.entry(path).or_default();
                blobs.entry(blob).or_insert_with(|| exposure.clone());
            }
            self.client = exposure.max(self.client.clone());
        }
        self.repos.push((replica, versions));
        Ok(())
    }
}

/// Tells whether a version of a client's file is in the history of the remote that the client
/// uses. Most are in its newest commit, so the rest of the history is read only when one is not.
pub struct PushedVersions<'a> {
    store: &'a Store,
    client: &'a ClientId,
    replica: Replica,
    history: Option<Exposures>,
}

impl<'a> PushedVersions<'a> {
    pub fn of(store: &'a Store, client: &'a ClientId) -> Result<Self> {
        Ok(Self {
            store,
            client,
            replica: Replica::of(store, client)?,
            history: None,
        })
    }

    pub fn has(&mut self, path: &str, bytes: &[u8]) -> Result<bool> {
        let objects = &self.replica.objects;
        let newest = self.replica.notes_in(self.replica.state.tip, self.client)?;
        if objects.entry(newest, path)? == Some(Entry::File(objects.hash(bytes)?)) {
            return Ok(true);
        }
        let history = match &mut self.history {
            Some(history) => history,
            unread => {
                let owner = self.replica.owner.as_ref();
                unread.insert(Exposures::in_repos(self.store, self.client, &[owner])?)
            }
        };
        let exposure = history.of_version(path, bytes)?;
        Ok(matches!(exposure, Exposure::Pushed { .. }))
    }
}

/// A manifest that cannot be read names no client.
fn clients_in_manifest(replica: &Replica, blob: ObjectId) -> BTreeSet<ClientId> {
    let bytes = replica.objects.read(blob).unwrap_or_default();
    let manifest = Manifest::parse("".as_ref(), &bytes).unwrap_or_default();
    manifest.clients.into_keys().collect()
}
