//! Changing a live folder so that no kill, power cut or simultaneous save loses anything.
//!
//! The writes of one sync form a *batch*: a folder in the client's workspace. For each path it
//! holds `N.old`, the content that the change was worked out from, and `N.slot`, the new content.
//! The slot trades places with the live file, and the path is done once the slot equals `old`.
//! Until then the slot and the live file are two descendants of `old`, whichever is where, and
//! their merge makes a new batch.
//!
//! A batch starts as a *draft*, which is ignored and later deleted. The sync flushes the draft,
//! saves the new base together with the draft's path, and then *releases* the draft by renaming
//! it. Every sync first releases the drafts that the saved state names, so a base never moves
//! without its files following. A released batch is applied, watched for a few seconds, and
//! then *retired* once the live folder is on the disk.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::layout;
use crate::error::{Context, Error, Result};
use crate::fs::{self, path::show, record, swap};
use crate::notes::index::{Index, with_entries_of};
use crate::notes::layout::{is_index, split};
use crate::notes::merge::{self, Files};
use crate::store::Client;

/// A program that opened a file before the trade still writes to the slot, so a batch is kept for
/// this long.
const WATCHED_FOR: SignedDuration = SignedDuration::from_secs(5);
const MAX_ATTEMPTS: usize = 64;
const DRAFT_EXTENSION: &str = "draft";
const RELEASED_EXTENSION: &str = "delivery";
const CONTENTS_FILE: &str = "contents.json";

/// A change to one file, where `None` means that there is no file.
pub struct FileUpdate {
    pub path: String,
    pub old: Option<Vec<u8>>,
    pub new: Option<Vec<u8>>,
}

impl FileUpdate {
    /// The updates that turn `old` into `new`. Deletions come first, to free their names, and
    /// indexes come after their notes.
    pub fn between(mut old: Files, mut new: Files) -> Vec<Self> {
        let paths: BTreeSet<String> = old.keys().chain(new.keys()).cloned().collect();
        let mut updates: Vec<Self> = paths
            .into_iter()
            .map(|path| Self {
                old: old.remove(&path),
                new: new.remove(&path),
                path,
            })
            .filter(|update| update.old != update.new)
            .collect();
        updates.sort_by_key(|update| (update.new.is_some(), is_index(&update.path)));
        updates
    }
}

/// The table of contents of a batch.
#[derive(Serialize, Deserialize)]
struct BatchContents {
    time: Timestamp,
    /// The position of a path is the `N` in the names of its files.
    paths: Vec<String>,
    /// For each index, the targets of the entries that the batch adds.
    #[serde(default)]
    new_entries: BTreeMap<String, BTreeSet<String>>,
}

/// A batch that is written and not yet released.
pub struct DraftBatch {
    pub folder: PathBuf,
    /// What must be flushed before anything relies on the batch.
    pub written: Vec<PathBuf>,
}

/// Whether finishing a batch made another one.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Done,
    MadeAnotherBatch,
}

/// The batches of one client.
pub struct PendingWrites<'a> {
    root: &'a Path,
    client: &'a Client,
}

/// Releases drafts, given by their paths in the store. Doing it again does nothing.
pub fn release_all(root: &Path, drafts: &[PathBuf]) -> Result<()> {
    let mut workspaces = Vec::new();
    for draft in drafts {
        let draft = root.join(draft);
        let renamed = fs::rename(&draft, &draft.with_extension(RELEASED_EXTENSION));
        if fs::if_present(renamed).cannot("move", &draft)?.is_some() {
            workspaces.extend(draft.parent().map(Path::to_owned));
        }
    }
    fs::flush_all(&workspaces)
}

impl<'a> PendingWrites<'a> {
    /// `root` is the store's folder.
    pub fn new(root: &'a Path, client: &'a Client) -> Self {
        Self { root, client }
    }

    /// Writes all that the updates need, so that a full disk stops them before the first is applied.
    pub fn draft(&self, updates: &[FileUpdate]) -> Result<DraftBatch> {
        let time = Timestamp::now();
        let workspace = layout::create_workspace(self.root, &self.client.id)?;
        let folder = workspace.join(format!("{:020}.{DRAFT_EXTENSION}", time.as_nanosecond()));
        fs::create_private_dir(&folder)?;
        let mut draft = DraftBatch {
            folder,
            written: Vec::new(),
        };
        if let Err(error) = self.fill(&mut draft, time, updates) {
            let _ = fs::tree::remove(&draft.folder);
            return Err(error);
        }
        draft.written.extend([draft.folder.clone(), workspace]);
        Ok(draft)
    }

    fn fill(&self, draft: &mut DraftBatch, time: Timestamp, updates: &[FileUpdate]) -> Result<()> {
        let mut contents = BatchContents {
            time,
            paths: Vec::new(),
            new_entries: BTreeMap::new(),
        };
        for (number, FileUpdate { path, old, new }) in updates.iter().enumerate() {
            let live = self.client.folder.join(path);
            contents.paths.push(path.clone());
            if let Some(old) = old {
                draft.add(&format!("{number}.old"), old, &live)?;
            }
            let Some(new) = new else { continue };
            let slot = draft.add(&format!("{number}.slot"), new, &live)?;
            if let (Some(_), Ok(replaced)) = (old, live.metadata()) {
                // A disk without modes may refuse this, and then there is no mode to keep.
                let _ = std::fs::set_permissions(slot, replaced.permissions());
            }
            if is_index(path) {
                let known = targets(old.as_deref().unwrap_or_default());
                let added = &targets(new) - &known;
                if !added.is_empty() {
                    draft.add(&format!("{number}.index"), new, &live)?;
                    contents.new_entries.insert(path.clone(), added);
                }
            }
        }
        let bytes = record::to_bytes(&draft.folder.join(CONTENTS_FILE), &contents)?;
        draft.add(CONTENTS_FILE, &bytes, &self.client.folder)?;
        Ok(())
    }

    /// Drafts and releases updates that move no base. [`Self::finish`] applies them.
    pub fn enqueue(&self, updates: &[FileUpdate]) -> Result<()> {
        let draft = self.draft(updates)?;
        fs::flush_all(&draft.written)?;
        release_all(self.root, &[draft.folder])
    }

    /// Applies every released batch, and merges in what was saved to a file as it was replaced.
    pub fn finish(&self) -> Result<()> {
        for _ in 0..MAX_ATTEMPTS {
            let mut is_done = true;
            for batch in self.batches(RELEASED_EXTENSION)? {
                is_done &= self.finish_batch(&batch)? == Progress::Done;
            }
            if is_done {
                for draft in self.batches(DRAFT_EXTENSION)? {
                    fs::tree::remove(&draft)?;
                }
                return Ok(());
            }
        }
        Err(Error::outdated(&self.client.folder))
    }

    /// Like [`Self::finish`], but waits until no batch has to be watched, so that none keeps old text.
    pub fn finish_and_retire(&self) -> Result<()> {
        self.finish()?;
        if !self.batches(RELEASED_EXTENSION)?.is_empty() {
            std::thread::sleep(WATCHED_FOR.unsigned_abs());
            self.finish()?;
        }
        Ok(())
    }

    /// Drops every released batch, for a live folder that is not the one they were made for.
    pub fn discard(&self) -> Result<()> {
        for batch in self.batches(RELEASED_EXTENSION)? {
            retire(&batch)?;
        }
        Ok(())
    }

    /// Reads a live file. Fails if a link is at its path or above it.
    pub fn read_live(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let live = self.client.folder.join(path);
        for place in self.places_up_from(&live) {
            let metadata = fs::if_present(place.symlink_metadata()).cannot("read", place)?;
            let Some(metadata) = metadata else { continue };
            if metadata.is_symlink() {
                let message = format!("{} is a link, and a note has to go there", show(place));
                return Err(Error::new(message).hint("move it away, then run `memroute sync`"));
            }
            if metadata.is_dir() && place == live {
                return Ok(None);
            }
        }
        fs::read(&live)
    }

    fn batches(&self, extension: &str) -> Result<Vec<PathBuf>> {
        let mut found = fs::tree::children(&layout::workspace(self.root, &self.client.id))?;
        found.retain(|path| path.extension().is_some_and(|found| found == extension));
        Ok(found)
    }

    fn finish_batch(&self, batch: &Path) -> Result<Progress> {
        let Some(contents) = record::load::<BatchContents>(&batch.join(CONTENTS_FILE))? else {
            retire(batch)?;
            return Ok(Progress::Done);
        };
        let mut progress = Progress::Done;
        let mut needs_watching = !contents.new_entries.is_empty();
        for (number, path) in contents.paths.iter().enumerate() {
            let slot = batch.join(format!("{number}.slot"));
            let mut step = self.apply(path, &slot)?;
            if let (Progress::Done, Some(added)) = (step, contents.new_entries.get(path)) {
                step = self.keep_new_entries(path, &slot.with_extension("index"), added)?;
            }
            if step == Progress::MadeAnotherBatch {
                progress = step;
            }
            needs_watching |= slot.exists();
        }
        let age = Timestamp::now().duration_since(contents.time).abs();
        if !needs_watching || age > WATCHED_FOR {
            self.flush_folders_of(&contents.paths)?;
            retire(batch)?;
        }
        Ok(progress)
    }

    fn apply(&self, path: &str, slot: &Path) -> Result<Progress> {
        let live = self.client.folder.join(path);
        let old_file = slot.with_extension("old");
        swap::recover(slot, &live).cannot("write", &live)?;
        let old = fs::read(&old_file)?;
        for _ in 0..MAX_ATTEMPTS {
            let in_slot = fs::read(slot)?;
            if in_slot == old {
                return Ok(Progress::Done);
            }
            let current = self.read_live(path)?;
            if current == old {
                self.trade(slot, &live)?;
                continue;
            }
            let ours = one_file(path, current);
            let theirs = one_file(path, in_slot.clone());
            // A clash adds index lines. They come as a new index, which its own batch merges in.
            let merged = merge::folder(&one_file(path, old), &ours, &theirs, []).files;
            let updates = FileUpdate::between(ours, merged);
            let mut progress = Progress::Done;
            if !updates.is_empty() {
                self.enqueue(&updates)?;
                progress = Progress::MadeAnotherBatch;
            }
            // Making `old` equal to the slot marks the path as done.
            match in_slot {
                Some(bytes) => fs::write(&old_file, &bytes)?,
                None => fs::remove(&old_file)?,
            }
            return Ok(progress);
        }
        Err(Error::outdated(&live))
    }

    /// Adds the batch's entries to an index again, if a program read the index before the batch
    /// and saved it afterwards. Such a save has an entry of its own and none of the batch's.
    fn keep_new_entries(
        &self,
        index: &str,
        written_copy: &Path,
        added: &BTreeSet<String>,
    ) -> Result<Progress> {
        let (Some(written), Some(live)) = (fs::read(written_copy)?, self.read_live(index)?) else {
            return Ok(Progress::Done);
        };
        if live == written {
            return Ok(Progress::Done);
        }
        let live_targets = targets(&live);
        let is_stale_save =
            !live_targets.is_subset(&targets(&written)) && live_targets.is_disjoint(added);
        let (true, Ok(text)) = (is_stale_save, str::from_utf8(&live)) else {
            return Ok(Progress::Done);
        };
        let section = self.client.folder.join(split(index).0);
        let was_lost = |target: &str| added.contains(target) && section.join(target).exists();
        let repaired = with_entries_of(text, &fs::decode(&written), was_lost);
        if repaired == text {
            return Ok(Progress::Done);
        }
        self.enqueue(&[FileUpdate {
            path: index.to_owned(),
            old: Some(live),
            new: Some(repaired.into_bytes()),
        }])?;
        fs::remove(written_copy)?;
        Ok(Progress::MadeAnotherBatch)
    }

    fn trade(&self, slot: &Path, live: &Path) -> Result<()> {
        // An empty folder gives way to a file. One that holds anything stays, and this fails.
        if live.is_dir() {
            std::fs::remove_dir(live).cannot("replace the folder", live)?;
        }
        fs::create_private_dir(live.parent().unwrap_or(live))?;
        swap::trade(slot, live).cannot("write", live)?;
        if !live.exists() {
            for folder in self.places_up_from(live).skip(1) {
                if std::fs::remove_dir(folder).is_err() {
                    break;
                }
            }
        }
        Ok(())
    }

    fn flush_folders_of(&self, paths: &[String]) -> Result<()> {
        let mut folders = BTreeSet::from([self.client.folder.clone()]);
        for path in paths {
            let live = self.client.folder.join(path);
            folders.extend(self.places_up_from(&live).skip(1).map(Path::to_owned));
        }
        fs::flush_all(&Vec::from_iter(folders))
    }

    /// `live` and the folders above it, up to but not including the client's folder.
    fn places_up_from<'p>(&'p self, live: &'p Path) -> impl Iterator<Item = &'p Path> {
        live.ancestors()
            .take_while(|place| *place != self.client.folder)
    }
}

impl DraftBatch {
    /// Writes a file of the batch. An error names `live`, which is the file that the user knows.
    fn add(&mut self, name: &str, bytes: &[u8], live: &Path) -> Result<PathBuf> {
        let file = self.folder.join(name);
        std::fs::write(&file, bytes).cannot("write", live)?;
        self.written.push(file.clone());
        Ok(file)
    }
}

/// A half-removed batch would read as changes still to make, so it first becomes a draft again.
fn retire(batch: &Path) -> Result<()> {
    let spent = batch.with_extension(format!("spent.{DRAFT_EXTENSION}"));
    fs::rename(batch, &spent).cannot("move", batch)?;
    fs::tree::remove(&spent)
}

fn one_file(path: &str, content: Option<Vec<u8>>) -> Files {
    Files::from_iter(content.map(|bytes| (path.to_owned(), bytes)))
}

/// The files that an index links to.
fn targets(index: &[u8]) -> BTreeSet<String> {
    let index = Index::parse(&fs::decode(index));
    index.targets().into_iter().map(String::from).collect()
}
