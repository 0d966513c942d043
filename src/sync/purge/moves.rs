//! What this laptop knows of the notes that its commands have moved between folders.
//!
//! A note that is edited between two syncs has another text in each folder's history, so the
//! histories alone do not show that it is one note. The journal shows the moves. What the journal
//! lacks, [`record_move`] writes down: the texts that a note had in the folder that it left.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::fs::{self, Digest, path::slashed};
use crate::git::{Entry, ObjectId, Objects};
use crate::notes::layout::is_index;
use crate::plan::journal::Journal;
use crate::plan::{Change, Plan};
use crate::store::{ClientId, Store, inventory};
use crate::sync::layout;
use crate::sync::replica::Replica;

const RECORD_EXTENSION: &str = "moved";

/// Where a note lies in the store.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NotePath {
    pub folder: ClientId,
    /// The path in that folder.
    pub name: String,
}

impl NotePath {
    /// The note or index at `file`, in the store at one of `roots`.
    pub fn at(roots: &BTreeSet<PathBuf>, file: &Path) -> Option<Self> {
        roots.iter().rev().find_map(|root| {
            let path = slashed(file.strip_prefix(root).ok()?);
            let (folder, name) = path.split_once('/')?;
            Some(Self {
                folder: folder.parse().ok()?,
                name: name.to_owned(),
            })
        })
    }

    pub fn file_in(&self, store: &Store) -> PathBuf {
        store.folder(&self.folder).join(&self.name)
    }
}

/// A file whose text one journal entry removed in one place and wrote in another.
pub struct FileMove<'a> {
    pub from: &'a Path,
    pub to: &'a Path,
    bytes: &'a [u8],
}

impl<'a> FileMove<'a> {
    pub fn all_in(changes: &'a [Change]) -> Vec<Self> {
        let files = changes.iter().filter_map(|change| match change {
            Change::File(file) => Some(file),
            _ => None,
        });
        let written: HashMap<&[u8], &Path> = files
            .clone()
            .filter_map(|file| Some((file.bytes_after()?, file.path.as_path())))
            .collect();
        let mut moves = Vec::new();
        for file in files.filter(|file| file.after.is_none()) {
            if let Some(bytes) = file.bytes_before()
                && let Some(to) = written.get(bytes)
            {
                let from = &file.path;
                moves.push(Self { from, to, bytes });
            }
        }
        moves
    }
}

#[derive(Serialize, Deserialize)]
struct MoveRecord {
    versions: BTreeSet<ObjectId>,
}

/// Plans recording that the note at `from` goes to the client `to` with the text `arriving`. Call it
/// before the plan removes the note. It records nothing unless the note has another text on the
/// disk or had one at the last sync.
pub fn record_move(
    plan: &mut Plan,
    store: &Store,
    from: &NotePath,
    to: &ClientId,
    arriving: &[u8],
) -> Result<()> {
    if from.folder == *to || to.is_personal() {
        return Ok(());
    }
    let replica = Replica::read_only(&store.root, None)?;
    let objects = &replica.objects;
    let snapshot = objects.reference(&layout::snapshots_ref(&from.folder));
    let mut versions = BTreeSet::new();
    for tree in [objects.tree_of(snapshot)?, replica.state.base(&from.folder)] {
        versions.extend(objects.entry(tree, &from.name)?.and_then(Entry::file));
    }
    if let Some(bytes) = plan.read(&from.file_in(store))? {
        versions.insert(objects.hash(&bytes)?);
    }
    versions.remove(&objects.hash(arriving)?);
    if versions.is_empty() {
        return Ok(());
    }
    let digest = Digest::of(String::from_iter(versions.iter().map(ObjectId::to_string)));
    let folder = store.state.client_path(inventory::SYNC_STATE, to);
    let file = folder.join(format!("{digest:.16}.{RECORD_EXTENSION}"));
    plan.write_record(&file, &MoveRecord { versions })
}

/// The moves of one client's notes.
#[derive(Default)]
pub struct Moves {
    /// The texts that the notes had when they moved, or just before.
    pub versions: HashSet<ObjectId>,
    /// The places in other folders that notes of the client were last moved to.
    pub destinations: HashSet<NotePath>,
}

impl Moves {
    /// `objects` gives the kind of id.
    pub fn of(store: &Store, client: &ClientId, objects: &Objects) -> Result<Self> {
        let mut moves = Self::default();
        let records = store.state.client_path(inventory::SYNC_STATE, client);
        for file in fs::tree::children(&records)? {
            if file.extension() == Some(RECORD_EXTENSION.as_ref())
                && let Some(MoveRecord { versions }) = store.state.load(&file)
            {
                moves.versions.extend(versions);
            }
        }

        let roots = store.past_and_present_roots();
        let note_at = |file: &Path| NotePath::at(&roots, file).filter(|note| !is_index(&note.name));
        // The purge reports an entry that cannot be read.
        let oldest_first = store.state.journal().files()?.into_iter().rev();
        for entry in oldest_first.filter_map(|file| Journal::entry(&file).ok()) {
            for moved in FileMove::all_in(&entry.changes) {
                let (Some(from), Some(to)) = (note_at(moved.from), note_at(moved.to)) else {
                    continue;
                };
                if from.folder == *client || to.folder == *client {
                    moves.versions.insert(objects.hash(moved.bytes)?);
                }
                let is_clients = moves.destinations.remove(&from) || from.folder == *client;
                if is_clients && to.folder != *client {
                    moves.destinations.insert(to);
                }
            }
        }
        Ok(moves)
    }
}
