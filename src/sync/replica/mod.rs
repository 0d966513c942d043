//! One local repo, the store's or a client's own, with what is known of its remote.
//!
//! `remote` keeps that knowledge true through fetches and pushes, and `head` through moves of HEAD.

mod head;
mod purged;
mod remote;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::remote_state::RemoteState;
use super::session::Session;
use super::{layout, pending_writes};
use crate::error::{Error, Result};
use crate::fs::path::{argument, show};
use crate::git::config::{self, NamedRemote};
use crate::git::{self, Entry, ObjectId, Objects, RemoteUrl, Scratch};
use crate::store::{ClientId, MANIFEST_FILE, Store};

pub struct Replica {
    pub objects: Objects,
    pub state: RemoteState,
    pub remote: Option<NamedRemote>,
    /// The client whose own repo this is; `None` for the store's.
    pub owner: Option<ClientId>,
    /// The store's folder.
    root: PathBuf,
    /// What a dry run has fetched into.
    downloads: Vec<Scratch>,
    /// The bases when git's index was last known to suit the live folders.
    indexed_bases: BTreeMap<ClientId, ObjectId>,
}

impl Replica {
    /// Creates the repo if there is none, and finishes what a killed sync left.
    pub fn open(session: &Session, root: &Path, owner: Option<&ClientId>) -> Result<Self> {
        if session.options.dry_run {
            return Self::read_only(root, owner);
        }
        let git_dir = layout::git_dir(root, owner);
        if !git_dir.exists() {
            let dot_git = root.join(".git");
            if owner.is_none() && git_dir != dot_git {
                let message = format!("the store's git directory {} is gone", show(&git_dir));
                let hint = format!(
                    "put it back, or delete {} to start a new one",
                    argument(&dot_git)
                );
                return Err(Error::new(message).hint(hint));
            }
            Objects::create(&git_dir)?;
        }
        let mut replica = Self::with(Objects::open(&git_dir)?, root, owner)?;
        // Fetching lost objects again keeps the bases. If it fails, the sync does without them.
        if RemoteState::has_lost_objects(&replica.objects) {
            let transport = replica.transport(session).ok();
            if git::repair(&replica.objects, transport.as_ref(), None).unwrap_or(true) {
                replica.reopen()?;
            }
        }
        pending_writes::release_all(root, &replica.state.pending_writes)?;
        replica.remove_stale_locks()?;
        Ok(replica)
    }

    pub fn read_only(root: &Path, owner: Option<&ClientId>) -> Result<Self> {
        Self::with(
            Objects::read_only(&layout::git_dir(root, owner))?,
            root,
            owner,
        )
    }

    /// The repo that the client syncs through, for reading.
    pub fn of(store: &Store, client: &ClientId) -> Result<Self> {
        match Self::own_of(store, client)? {
            Some(own) => Ok(own),
            None => Self::read_only(&store.root, None),
        }
    }

    /// The client's own repo, for reading, if it has a remote of its own.
    pub fn own_of(store: &Store, client: &ClientId) -> Result<Option<Self>> {
        if store.manifest.remote_of(client).is_none() {
            return Ok(None);
        }
        Ok(Some(Self::read_only(&store.root, Some(client))?))
    }

    fn with(objects: Objects, root: &Path, owner: Option<&ClientId>) -> Result<Self> {
        let mut state = RemoteState::load(&objects)?;
        // A killed sync may have moved HEAD without recording that it had.
        if state.next_head.is_some() && state.next_head == objects.head() {
            state.head = state.next_head;
        }
        // A HEAD that has lost its commit was not moved by a checkout, so no live file changed.
        if objects.head().is_none() {
            state.head = None;
        }
        Ok(Self {
            remote: config::remote(&objects.git_dir.join("config"))?,
            indexed_bases: state.bases.clone(),
            objects,
            state,
            owner: owner.cloned(),
            root: root.to_owned(),
            downloads: Vec::new(),
        })
    }

    /// Reads the repo again, after something other than this value has changed it.
    pub fn reopen(&mut self) -> Result<()> {
        let objects = Objects::open(&self.objects.git_dir)?;
        *self = Self::with(objects, &self.root, self.owner.as_ref())?;
        Ok(())
    }

    pub fn save(&self) -> Result<()> {
        self.state.save(&self.objects)
    }

    /// The remote's URL without credentials. It is empty if there is no remote.
    pub fn url(&self) -> String {
        let remote = self.remote.as_ref();
        remote.map_or_else(String::new, |remote| RemoteUrl::public(&remote.url))
    }

    /// What stands for the client's folder in a commit. For many clients, use [`Self::entries_in`].
    pub fn entry_in(&self, commit: Option<ObjectId>, client: &ClientId) -> Result<Option<Entry>> {
        let tree = self.objects.tree_of(commit)?;
        match self.owner {
            Some(_) => Ok(tree.map(Entry::Folder)),
            None => self.objects.entry(tree, client.as_str()),
        }
    }

    /// What a commit has under each name that could be a client's.
    pub fn entries_in(&self, commit: Option<ObjectId>) -> Result<BTreeMap<ClientId, Entry>> {
        let tree = self.objects.tree_of(commit)?;
        let mut entries = BTreeMap::new();
        if let Some(owner) = &self.owner {
            entries.extend(tree.map(|tree| (owner.clone(), Entry::Folder(tree))));
            return Ok(entries);
        }
        for (name, entry) in self.objects.entries(tree)? {
            if let Ok(name) = String::from_utf8(name)
                && let Ok(client) = ClientId::try_from(name)
            {
                entries.insert(client, entry);
            }
        }
        Ok(entries)
    }

    /// The tree of each client that has a folder in a commit.
    fn folders_in(&self, commit: Option<ObjectId>) -> Result<BTreeMap<ClientId, ObjectId>> {
        let entries = self.entries_in(commit)?.into_iter();
        Ok(entries
            .filter_map(|(client, entry)| Some((client, entry.folder()?)))
            .collect())
    }

    pub fn notes_in(
        &self,
        commit: Option<ObjectId>,
        client: &ClientId,
    ) -> Result<Option<ObjectId>> {
        Ok(self.entry_in(commit, client)?.and_then(Entry::folder))
    }

    /// The blob of the manifest in a commit.
    pub fn manifest_in(&self, commit: Option<ObjectId>) -> Result<Option<ObjectId>> {
        let tree = self.objects.tree_of(commit)?;
        Ok(self
            .objects
            .entry(tree, MANIFEST_FILE)?
            .and_then(Entry::file))
    }

    /// `tree` with some files at other versions, to be the client's base. No commit holds such a
    /// tree, so a ref keeps it from garbage collection.
    pub fn mixed_base(
        &self,
        client: &ClientId,
        tree: Option<ObjectId>,
        files: &[(&str, Option<Entry>)],
    ) -> Result<Option<ObjectId>> {
        let mixed = self.objects.patch(tree, files)?;
        if mixed != tree {
            self.objects
                .set_own_reference(&layout::base_ref(client), mixed)?;
        }
        Ok(mixed)
    }
}
