//! What changed in a client's folder, when and where: the remotes' histories, and this laptop's snapshots.

use std::cmp::Reverse;
use std::collections::HashSet;

use jiff::Timestamp;
use serde::Serialize;

use crate::error::Result;
use crate::git::{Commit, Entry, ObjectId};
use crate::store::{Client, ClientId, ClientName, Store};
use crate::sync::NoteChange;
use crate::sync::folder::{Listing, Snapshot};
use crate::sync::layout::snapshots_ref;
use crate::sync::replica::Replica;
use crate::sync::session::{LAPTOP_TRAILER, laptop};

#[derive(Debug, Clone, Serialize)]
pub struct Revision {
    pub id: ObjectId,
    pub client: ClientName,
    pub time: Timestamp,
    /// A laptop's label, or the author of a commit that memroute did not make.
    pub laptop: String,
    pub this_laptop: bool,
    /// False for what is only in a snapshot.
    pub synced: bool,
    pub changes: Vec<NoteChange>,
    #[serde(skip)]
    repo: usize,
    /// The client's folder after the change, and before it.
    #[serde(skip)]
    pub(super) trees: [Option<ObjectId>; 2],
}

pub struct History {
    repos: Vec<Replica>,
    /// Newest first.
    pub revisions: Vec<Revision>,
}

/// Among revisions of one second, in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Age {
    Unsent,
    Pushed,
    Superseded,
}

struct Reader<'a> {
    client: &'a Client,
    label: Option<String>,
    found: Vec<(Timestamp, Age, Revision)>,
    /// Each version of each note that reached a remote.
    pushed: HashSet<(String, Option<ObjectId>)>,
}

impl History {
    pub fn of(store: &Store, client: &Client) -> Result<Self> {
        let mut repos: Vec<Replica> = Replica::own_of(store, &client.id)?.into_iter().collect();
        repos.push(Replica::read_only(&store.root, None)?);
        let mut reader = Reader {
            client,
            label: laptop(&store.state),
            found: Vec::new(),
            pushed: HashSet::new(),
        };
        repos
            .iter()
            .enumerate()
            .try_for_each(|(at, repo)| reader.read_remote(at, repo))?;
        repos
            .iter()
            .enumerate()
            .try_for_each(|(at, repo)| reader.read_snapshots(at, repo))?;
        reader
            .found
            .sort_by_key(|(time, age, _)| (Reverse(*time), *age));
        Ok(Self {
            repos,
            revisions: reader
                .found
                .into_iter()
                .map(|(.., revision)| revision)
                .collect(),
        })
    }

    /// A file in one of the revision's `trees`.
    pub(super) fn read(
        &self,
        revision: &Revision,
        tree: Option<ObjectId>,
        path: &str,
    ) -> Result<Option<Vec<u8>>> {
        self.repos[revision.repo].objects.read_at(tree, path)
    }
}

impl Revision {
    pub fn touches(&self, note: &str) -> bool {
        self.changes.iter().any(|change| change.note == note)
    }
}

impl Reader<'_> {
    fn read_remote(&mut self, repo: usize, replica: &Replica) -> Result<()> {
        let (id, mut latest): (&ClientId, _) = (&self.client.id, Timestamp::MAX);
        for commit in replica
            .objects
            .lineage(replica.state.tip.or(replica.objects.head()))
        {
            let commit = commit?;
            // A laptop with a wrong clock must not change the order.
            latest = latest.min(commit.time);
            let entry = replica.entry_in(Some(commit.id), id)?;
            let trees = [
                entry.and_then(Entry::folder),
                replica.notes_in(commit.parent, id)?,
            ];
            if entry.and_then(Entry::submodule).is_none() {
                let revision = self.revision(repo, replica, &commit, trees, |this, version| {
                    this.pushed.insert(version);
                    true
                })?;
                self.found.extend(revision.map(|revision| {
                    (
                        latest,
                        Age::Pushed,
                        Revision {
                            synced: true,
                            ..revision
                        },
                    )
                }));
            }
        }
        Ok(())
    }

    fn read_snapshots(&mut self, repo: usize, replica: &Replica) -> Result<()> {
        let (objects, id) = (&replica.objects, &self.client.id);
        let mut age = if repo == 0 {
            Age::Unsent
        } else {
            Age::Superseded
        };
        for commit in objects.lineage(objects.reference(&snapshots_ref(id))) {
            let commit = commit?;
            let snapshot = Snapshot::from(&commit);
            if snapshot.base != replica.state.base(id) {
                age = Age::Superseded;
            }
            // What arrived between two snapshots is in the base, and is no change made here.
            let earlier = commit
                .parent
                .map(|parent| objects.commit(parent))
                .transpose()?
                .as_ref()
                .map(Snapshot::from);
            let before = earlier
                .filter(|it| it.base == snapshot.base)
                .map_or(snapshot.base, |it| it.tree);
            let trees = [snapshot.tree, before.filter(|tree| objects.has(*tree))];
            let is_news =
                |this: &mut Self, version| age == Age::Unsent || !this.pushed.contains(&version);
            let revision = self.revision(repo, replica, &commit, trees, is_news)?;
            self.found
                .extend(revision.map(|revision| (commit.time, age, revision)));
        }
        Ok(())
    }

    fn revision(
        &mut self,
        repo: usize,
        replica: &Replica,
        commit: &Commit,
        trees: [Option<ObjectId>; 2],
        mut counts: impl FnMut(&mut Self, (String, Option<ObjectId>)) -> bool,
    ) -> Result<Option<Revision>> {
        if trees[0] == trees[1] {
            return Ok(None);
        }
        // A tree past the limits was never in the folder.
        let [Ok(after), Ok(before)] = trees.map(|tree| Listing::of(&replica.objects, tree)) else {
            return Ok(None);
        };
        let mut paths: Vec<&str> = before.differences(&after).collect();
        paths.retain(|path| counts(self, (path.to_string(), after.get(path))));
        paths.sort_unstable();
        let label = commit
            .author
            .as_deref()
            .or(commit.trailer(LAPTOP_TRAILER))
            .unwrap_or("unknown");
        Ok((!paths.is_empty()).then(|| Revision {
            id: commit.id,
            client: self.client.name.clone(),
            time: commit.time,
            laptop: label.to_owned(),
            this_laptop: self.label.as_deref() == Some(label),
            synced: false,
            changes: paths
                .iter()
                .map(|path| before.change_to(&after, path))
                .collect(),
            repo,
            trees,
        }))
    }
}
