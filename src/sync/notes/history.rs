//! What changed in the clients' folders, when and where: the remotes' histories, and this laptop's
//! snapshots.
//!
//! Each repo's history is read once for all of its clients, from the newest commit, and only as
//! far as the limit needs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;
use serde::Serialize;

use crate::error::Result;
use crate::git::{Commit, Entry, ObjectId, Objects};
use crate::store::{Client, ClientId, ClientName, Store, laptop};
use crate::sync::folder::Snapshot;
use crate::sync::layout::snapshots_ref;
use crate::sync::listing::Listing;
use crate::sync::replica::Replica;
use crate::sync::session::LAPTOP_TRAILER;
use crate::sync::{NoteChange, NoteChangeKind};

/// What one commit changed in one client's folder.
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
    /// The client's folder before the change.
    #[serde(skip)]
    pub(super) before: Option<ObjectId>,
    #[serde(skip)]
    pub(super) after: Option<ObjectId>,
    /// The position of its repo in the history.
    #[serde(skip)]
    repo: usize,
    #[serde(skip)]
    order: (Reverse<Timestamp>, Source),
}

/// Where a revision was found. Revisions of the same second are listed in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    /// A snapshot on the current base.
    UnsentSnapshot,
    Remote,
    OlderSnapshot,
}

impl Revision {
    pub fn touches(&self, note: &str) -> bool {
        self.changes.iter().any(|change| change.note == note)
    }

    pub(super) fn has_id(&self, prefix: &str) -> bool {
        self.id.to_string().starts_with(prefix)
    }

    pub(super) fn deleted(&self) -> impl Iterator<Item = &str> {
        let changes = self.changes.iter();
        changes
            .filter(|change| change.kind == NoteChangeKind::Deleted)
            .map(|change| change.note.as_str())
    }
}

/// Which revisions to read.
pub struct HistoryFilter {
    /// For each client in it, only the revisions that touch this path.
    pub notes: BTreeMap<ClientId, String>,
    pub limit: usize,
}

impl HistoryFilter {
    pub const ALL: Self = Self {
        notes: BTreeMap::new(),
        limit: usize::MAX,
    };
}

pub struct History {
    repos: Vec<Replica>,
    /// Newest first.
    pub revisions: Vec<Revision>,
    /// Whether the limit left older revisions out.
    pub has_more: bool,
}

impl History {
    pub fn of(store: &Store, clients: &[Client], filter: &HistoryFilter) -> Result<Self> {
        let mut sources: Vec<(Replica, &[Client])> = Vec::new();
        for client in clients {
            if let Some(own) = Replica::own_of(store, &client.id)? {
                sources.push((own, std::slice::from_ref(client)));
            }
        }
        sources.push((Replica::read_only(&store.root, None)?, clients));

        let mut reader = Reader {
            store,
            filter,
            label: laptop::label(&store.state),
            revisions: Vec::new(),
            pushed: HashSet::new(),
        };
        // The remotes come first, because a snapshot shows only what never reached one.
        for (repo, (replica, clients)) in sources.iter().enumerate() {
            reader.read_remote(repo, replica, clients)?;
        }
        for (repo, (replica, clients)) in sources.iter().enumerate() {
            for client in *clients {
                reader.read_snapshots(repo, replica, client)?;
            }
        }
        let mut revisions = reader.revisions;
        revisions.sort_by_key(|revision| revision.order);
        let has_more = revisions.len() > filter.limit;
        revisions.truncate(filter.limit);
        Ok(Self {
            repos: sources.into_iter().map(|(replica, _)| replica).collect(),
            revisions,
            has_more,
        })
    }

    /// The path of each file that the client has ever had, as far as this laptop knows.
    pub fn paths_of(store: &Store, client: &Client) -> Result<Vec<String>> {
        let history = Self::of(store, std::slice::from_ref(client), &HistoryFilter::ALL)?;
        let revisions = history.revisions.into_iter();
        let changes = revisions.flat_map(|revision| revision.changes);
        Ok(changes.map(|change| change.note).collect())
    }

    pub(super) fn objects_of(&self, revision: &Revision) -> &Objects {
        &self.repos[revision.repo].objects
    }
}

struct Reader<'a> {
    store: &'a Store,
    filter: &'a HistoryFilter,
    /// This laptop's label.
    label: Option<String>,
    revisions: Vec<Revision>,
    /// Each version of each note that has been seen on a remote.
    pushed: HashSet<(ClientId, String, Option<ObjectId>)>,
}

/// Two versions of a client's folder, and the paths between them that a commit changed.
struct FolderDiff {
    before: Option<ObjectId>,
    after: Option<ObjectId>,
    /// Each change, with the blob that the path has afterwards.
    changes: Vec<(NoteChange, Option<ObjectId>)>,
}

impl FolderDiff {
    fn between(objects: &Objects, before: Option<ObjectId>, after: Option<ObjectId>) -> Self {
        let mut changes = Vec::new();
        // A tree that is past the limits was never in the live folder.
        if before != after
            && let (Ok(old), Ok(new)) = (Listing::of(objects, before), Listing::of(objects, after))
        {
            let mut paths: Vec<&str> = old.differences(&new).collect();
            paths.sort_unstable();
            for path in paths {
                changes.push((old.change_to(&new, path), new.get(path)));
            }
        }
        Self {
            before,
            after,
            changes,
        }
    }

    fn paths(&self) -> HashSet<String> {
        let changes = self.changes.iter();
        changes.map(|(change, _)| change.note.clone()).collect()
    }
}

impl Reader<'_> {
    fn read_remote(&mut self, repo: usize, replica: &Replica, clients: &[Client]) -> Result<()> {
        let objects = &replica.objects;
        let already_found = self.revisions.len();
        let mut time = Timestamp::MAX;
        for commit in objects.ancestry(replica.state.tip.or(objects.head())) {
            if self.revisions.len() - already_found > self.filter.limit {
                break;
            }
            let commit = commit?;
            // A laptop with a wrong clock must not change the order.
            time = time.min(commit.time);
            for (client, diff) in diffs_of(replica, &commit, clients)? {
                for (change, blob) in &diff.changes {
                    self.pushed
                        .insert((client.id.clone(), change.note.clone(), *blob));
                }
                self.add(repo, client, &commit, diff, (Reverse(time), Source::Remote));
            }
        }
        Ok(())
    }

    fn read_snapshots(&mut self, repo: usize, replica: &Replica, client: &Client) -> Result<()> {
        let objects = &replica.objects;
        let already_found = self.revisions.len();
        let has_own_remote = self.store.manifest.remote_of(&client.id).is_some();
        let mut source = if has_own_remote == replica.owner.is_some() {
            Source::UnsentSnapshot
        } else {
            Source::OlderSnapshot
        };
        for commit in objects.lineage(objects.reference(&snapshots_ref(&client.id))) {
            if self.revisions.len() - already_found > self.filter.limit {
                break;
            }
            let commit = commit?;
            let snapshot = Snapshot::from(&commit);
            if snapshot.base != replica.state.base(&client.id) {
                source = Source::OlderSnapshot;
            }
            // What arrived between two snapshots is in the new base, and is no change made here.
            let mut before = snapshot.base;
            if let Some(parent) = commit.parent {
                let earlier = Snapshot::from(&objects.commit(parent)?);
                if earlier.base == snapshot.base {
                    before = earlier.tree;
                }
            }
            let before = before.filter(|tree| objects.has(*tree));
            let mut diff = FolderDiff::between(objects, before, snapshot.tree);
            if source == Source::OlderSnapshot {
                diff.changes.retain(|(change, blob)| {
                    !self
                        .pushed
                        .contains(&(client.id.clone(), change.note.clone(), *blob))
                });
            }
            self.add(repo, client, &commit, diff, (Reverse(commit.time), source));
        }
        Ok(())
    }

    /// Adds a revision, if the diff has a change that the filter wants.
    fn add(
        &mut self,
        repo: usize,
        client: &Client,
        commit: &Commit,
        diff: FolderDiff,
        order: (Reverse<Timestamp>, Source),
    ) {
        let label = commit.author.as_deref().or(commit.trailer(LAPTOP_TRAILER));
        let label = label.unwrap_or("unknown");
        let revision = Revision {
            id: commit.id,
            client: client.name.clone(),
            time: commit.time,
            laptop: label.to_owned(),
            this_laptop: self.label.as_deref() == Some(label),
            synced: order.1 == Source::Remote,
            changes: diff.changes.into_iter().map(|(change, _)| change).collect(),
            before: diff.before,
            after: diff.after,
            repo,
            order,
        };
        let is_wanted = match self.filter.notes.get(&client.id) {
            Some(note) => revision.touches(note),
            None => !revision.changes.is_empty(),
        };
        if is_wanted {
            self.revisions.push(revision);
        }
    }
}

/// What a commit on a remote changed for each of `clients`.
fn diffs_of<'a>(
    replica: &Replica,
    commit: &Commit,
    clients: &'a [Client],
) -> Result<Vec<(&'a Client, FolderDiff)>> {
    let parents = replica.objects.parents(commit.id)?;
    let after = folders_in(replica, Some(commit.id))?;
    let before = folders_in(replica, commit.parent)?;
    let mut diffs = Vec::new();
    for client in clients {
        let entry = after.get(client.id.as_str().as_bytes()).copied();
        // The notes moved to the client's own remote, which deletes nothing.
        if entry.and_then(Entry::submodule).is_some() {
            continue;
        }
        let new = entry.and_then(Entry::folder);
        let old = before.get(client.id.as_str().as_bytes()).copied();
        let old = old.and_then(Entry::folder);
        if parents.len() > 1 {
            let merged = diffs_of_merge(replica, &parents, &client.id, new)?;
            diffs.extend(merged.into_iter().map(|diff| (client, diff)));
        } else if old != new {
            diffs.push((client, FolderDiff::between(&replica.objects, old, new)));
        }
    }
    Ok(diffs)
}

/// What stands for each client's folder in a commit, by the client's id.
fn folders_in(replica: &Replica, commit: Option<ObjectId>) -> Result<BTreeMap<Vec<u8>, Entry>> {
    let tree = replica.objects.tree_of(commit)?;
    Ok(match &replica.owner {
        Some(owner) => {
            BTreeMap::from_iter(tree.map(|tree| (owner.as_str().into(), Entry::Folder(tree))))
        }
        None => replica.objects.entries(tree)?.into_iter().collect(),
    })
}

/// What a merge commit changed by itself. Taking over one side's change is not a change, but
/// dropping or altering that change is.
fn diffs_of_merge(
    replica: &Replica,
    parents: &[ObjectId],
    client: &ClientId,
    merged: Option<ObjectId>,
) -> Result<Vec<FolderDiff>> {
    let objects = &replica.objects;
    let mut sides = Vec::new();
    for parent in parents {
        sides.push(replica.notes_in(Some(*parent), client)?);
    }
    if sides.iter().all(|side| *side == merged) {
        return Ok(Vec::new());
    }
    let ancestor = objects.common_ancestor(parents.first().copied(), parents.get(1).copied())?;
    let ancestor = replica.notes_in(ancestor, client)?;
    let changed_on: Vec<HashSet<String>> = (sides.iter())
        .map(|side| FolderDiff::between(objects, ancestor, *side).paths())
        .collect();

    let mut reported = HashSet::new();
    let mut diffs = Vec::new();
    for (side, changed_here) in sides.iter().zip(&changed_on) {
        let mut diff = FolderDiff::between(objects, *side, merged);
        diff.changes.retain(|(change, _)| {
            let no_side_changed = !changed_on.iter().any(|paths| paths.contains(&change.note));
            (changed_here.contains(&change.note) || no_side_changed)
                && reported.insert(change.note.clone())
        });
        diffs.push(diff);
    }
    Ok(diffs)
}
