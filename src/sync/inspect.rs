//! Looking at what a remote holds and who has written to it, for reports. Nothing here changes the
//! store, and what is fetched is thrown away.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::purge::Search;
use super::replica::Replica;
use super::session::LAPTOP_TRAILER;
use crate::error::{Error, Result};
use crate::git::{ObjectId, Scratch};
use crate::store::{ClientId, MANIFEST_FILE, Manifest, Store};

/// Whether to ask the remote, or to go by the last sync.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Freshness {
    AskRemote,
    LastSync,
}

/// One remote, as it is or as this laptop last saw it.
pub struct RemoteView {
    replica: Replica,
    /// The history of every branch and tag if the remote answered, and otherwise of the synced branch.
    commits: Vec<ObjectId>,
    tips: Vec<ObjectId>,
    /// The tip of the branch that the laptops sync with.
    tip: Option<ObjectId>,
    /// Holds the fetched objects, which `replica` borrows.
    _download: Option<Scratch>,
    /// Why the remote did not answer. The view is then that of the last sync.
    pub failure: Option<Error>,
}

/// When each writer of a remote last committed to it.
#[derive(Debug, Default)]
pub struct Writers {
    /// By the laptop's label.
    pub laptops: BTreeMap<String, Timestamp>,
    /// The authors of commits that memroute did not make, by name.
    pub people: BTreeMap<String, Timestamp>,
}

impl RemoteView {
    /// The store's remote, or with an `owner` that client's own. `None` if this laptop has no repo
    /// that is connected to it.
    pub fn of(
        store: &Store,
        owner: Option<&ClientId>,
        freshness: Freshness,
    ) -> Result<Option<Self>> {
        let replica = Replica::read_only(&store.root, owner)?;
        if replica.remote.is_none() {
            return Ok(None);
        }
        let mut tip = replica.state.tip;
        let mut tips = Vec::new();
        let mut download = None;
        let mut failure = None;
        if freshness == Freshness::AskRemote {
            match replica.borrow_everything(&store.state) {
                Ok((scratch, all_tips)) => {
                    tip = scratch.fetched.tip;
                    tips = all_tips;
                    download = Some(scratch);
                }
                Err(error) => failure = Some(error),
            }
        }
        tips.extend(tip);
        Ok(Some(Self {
            commits: replica.objects.commits_between(&[], &tips)?,
            replica,
            tips,
            _download: download,
            tip,
            failure,
        }))
    }

    /// The URL without credentials.
    pub fn url(&self) -> String {
        self.replica.url()
    }

    /// Whether the newest commit has notes of the client.
    pub fn has_notes(&self, client: &ClientId) -> Result<bool> {
        Ok(self.replica.notes_in(self.tip, client)?.is_some())
    }

    /// Whether any commit has notes of the client, in its folder or where they once lay.
    pub fn has_history(&self, store: &Store, client: &ClientId) -> Result<bool> {
        for commit in &self.commits {
            if self.replica.notes_in(Some(*commit), client)?.is_some() {
                return Ok(true);
            }
        }
        if self.replica.owner.is_some() {
            return Ok(false);
        }
        let objects = &self.replica.objects;
        let mut search = Search::new(client);
        search.read_laptop(store, objects)?;
        search.read_history(objects, &self.tips)?;
        search
            .strays(store, objects, self.tip)?
            .are_in(objects, &self.commits)
    }

    /// The manifest of the newest commit, if it has one that this version can read.
    pub fn manifest(&self) -> Option<Manifest> {
        let blob = self.replica.manifest_in(self.tip).ok()??;
        let bytes = self.replica.objects.read(blob).ok()?;
        Manifest::parse(MANIFEST_FILE.as_ref(), &bytes).ok()
    }

    pub fn writers(&self) -> Result<Writers> {
        let mut writers = Writers::default();
        for id in &self.commits {
            let commit = self.replica.objects.commit(*id)?;
            let last = match (commit.trailer(LAPTOP_TRAILER), &commit.author) {
                (Some(label), _) => writers.laptops.entry(label.to_owned()),
                (None, Some(author)) => writers.people.entry(author.clone()),
                (None, None) => continue,
            };
            let last = last.or_insert(commit.time);
            *last = commit.time.max(*last);
        }
        Ok(writers)
    }
}
