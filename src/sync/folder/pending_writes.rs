//! Changing a live folder so that neither a kill nor a save at the same moment loses anything.
//!
//! A delivery is a folder in the client's workspace. For each path it holds `old`, the content that
//! the change was worked out from, and a `slot` with the new content. The slot trades places with the
//! live file, and the path is done once the slot equals `old`. Until then the slot and the live file
//! are two descendants of `old`, whichever is where, and their merge makes a new delivery.

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::error::{Context, Error, Result};
use crate::fs::{self, path::show, record, swap};
use crate::notes::INDEX_FILE;
use crate::notes::index::{Index, with_lines};
use crate::notes::merge::{self, Files};
use crate::store::Client;
use crate::sync::layout;

/// A program that opened a file before the trade still writes to the slot, so slots are watched for a while.
const WATCHED_FOR: SignedDuration = SignedDuration::from_secs(5);
const MAX_ATTEMPTS: usize = 64;
const DRAFT: &str = "draft";
const READY: &str = "delivery";
const CONTENTS: &str = "contents.json";

/// `None` is no file.
pub struct Update {
    pub path: String,
    pub old: Option<Vec<u8>>,
    pub new: Option<Vec<u8>>,
}

impl Update {
    /// What turns `old` into `new`. Deletions free their names first, and the index follows its notes.
    pub fn between(mut old: Files, mut new: Files) -> Vec<Self> {
        let paths: HashSet<String> = old.keys().chain(new.keys()).cloned().collect();
        let updates = paths.into_iter().map(|path| Self {
            old: old.remove(&path),
            new: new.remove(&path),
            path,
        });
        let mut updates: Vec<Self> = updates.filter(|update| update.old != update.new).collect();
        updates.sort_by_cached_key(|update| {
            (
                update.new.is_some(),
                update.path == INDEX_FILE,
                update.path.clone(),
            )
        });
        updates
    }
}

#[derive(Serialize, Deserialize)]
struct Contents {
    time: Timestamp,
    paths: Vec<String>,
    /// The lines of the notes that arrive in the index.
    arriving: Vec<(String, String)>,
}

pub struct PendingWrites<'a> {
    pub root: &'a Path,
    pub client: &'a Client,
}

/// Lets a draft be delivered. Doing it again does nothing.
pub fn release(draft: &Path) -> Result<()> {
    fs::if_present(fs::rename(draft, &draft.with_extension(READY)))
        .cannot("move", draft)
        .map(drop)
}

impl PendingWrites<'_> {
    /// Writes all that the updates need, so that a full disk stops them before the first.
    pub fn draft(&self, updates: &[Update]) -> Result<PathBuf> {
        let time = Timestamp::now();
        let name = format!("{:020}.{DRAFT}", time.as_nanosecond());
        let draft = layout::create_workspace(self.root, &self.client.id)?.join(name);
        fs::create_private_dir(&draft)?;
        let mut contents = Contents {
            time,
            paths: Vec::new(),
            arriving: Vec::new(),
        };
        for (number, Update { path, old, new }) in updates.iter().enumerate() {
            let live = self.client.folder.join(path);
            let staged = || {
                old.iter()
                    .try_for_each(|old| std::fs::write(draft.join(format!("{number}.old")), old))?;
                new.iter().try_for_each(|new| {
                    stage(
                        &draft.join(format!("{number}.slot")),
                        new,
                        old.as_ref().and(Some(&live)),
                    )
                })
            };
            staged()
                .cannot("write", &live)
                .inspect_err(|_| drop(fs::tree::remove(&draft)))?;
            contents.paths.push(path.clone());
            if let (INDEX_FILE, Some(new)) = (path.as_str(), new) {
                let known: HashSet<String> = entries(old.as_deref().unwrap_or_default())
                    .map(|it| it.0)
                    .collect();
                contents.arriving = entries(new)
                    .filter(|(target, _)| !known.contains(target))
                    .collect();
                std::fs::write(draft.join(INDEX_FILE), new).cannot("write", &live)?;
            }
        }
        record::save(&draft.join(CONTENTS), &contents).map(|()| draft)
    }

    pub fn send(&self, updates: &[Update]) -> Result<()> {
        release(&self.draft(updates)?)
    }

    /// Finishes every delivery, and takes in whatever was saved to a file as it was replaced.
    pub fn settle(&self) -> Result<()> {
        for _ in 0..MAX_ATTEMPTS {
            let mut is_settled = true;
            for delivery in self.with_extension(READY)? {
                is_settled &= self.settle_one(&delivery)?;
            }
            if is_settled {
                return self
                    .with_extension(DRAFT)?
                    .iter()
                    .try_for_each(|draft| fs::tree::remove(draft));
            }
        }
        Err(Error::outdated(&self.client.folder))
    }

    pub fn discard(&self) -> Result<()> {
        self.with_extension(READY)?
            .iter()
            .try_for_each(|delivery| retire(delivery))
    }

    fn with_extension(&self, extension: &str) -> Result<Vec<PathBuf>> {
        let mut found = fs::tree::children(&layout::workspace(self.root, &self.client.id))?;
        found.retain(|path| path.extension().is_some_and(|it| it == extension));
        Ok(found)
    }

    /// Returns false if it had to make another delivery.
    fn settle_one(&self, delivery: &Path) -> Result<bool> {
        let Some(contents) = record::load::<Contents>(&delivery.join(CONTENTS))? else {
            return retire(delivery).map(|()| true);
        };
        let (mut is_settled, mut is_watched) = (true, !contents.arriving.is_empty());
        for (number, path) in contents.paths.iter().enumerate() {
            let slot = delivery.join(format!("{number}.slot"));
            is_settled &= self.deliver(path, &slot)?;
            is_watched |= slot.exists();
        }
        is_settled = is_settled && self.keep_arrivals(delivery, &contents.arriving)?;
        if !is_watched || Timestamp::now().duration_since(contents.time).abs() > WATCHED_FOR {
            retire(delivery)?;
        }
        Ok(is_settled)
    }

    fn deliver(&self, path: &str, slot: &Path) -> Result<bool> {
        let (live, old_file) = (self.client.folder.join(path), slot.with_extension("old"));
        swap::recover(slot, &live).cannot("write", &live)?;
        let old = fs::read(&old_file)?;
        for _ in 0..MAX_ATTEMPTS {
            let waiting = fs::read(slot)?;
            if waiting == old {
                return Ok(true);
            }
            let current = self.read(path)?;
            if current == old {
                self.trade(slot, &live)?;
                continue;
            }
            let [base, ours, theirs] = [old, current, waiting.clone()].map(|content| {
                content
                    .map(|bytes| (path.to_owned(), bytes))
                    .into_iter()
                    .collect::<Files>()
            });
            // The lines for a clash come as a new index, which is merged with the live one in its turn.
            let merged = merge::folder(&base, &ours, &theirs, []).files;
            let updates = Update::between(ours, merged);
            if !updates.is_empty() {
                self.send(&updates)?;
            }
            waiting.map_or_else(
                || fs::remove(&old_file),
                |waiting| fs::write(&old_file, &waiting),
            )?;
            return Ok(updates.is_empty());
        }
        Err(Error::outdated(&live))
    }

    /// A program that read the index before a delivery, and saved it with a new entry after, never saw what came.
    fn keep_arrivals(&self, delivery: &Path, arriving: &[(String, String)]) -> Result<bool> {
        let delivered_file = delivery.join(INDEX_FILE);
        let Some(delivered) = fs::read(&delivered_file)?.filter(|_| !arriving.is_empty()) else {
            return Ok(true);
        };
        let Some(live) = self.read(INDEX_FILE)?.filter(|live| *live != delivered) else {
            return Ok(true);
        };
        let [before, now] =
            [&delivered, &live].map(|it| entries(it).map(|entry| entry.0).collect::<HashSet<_>>());
        let is_stale =
            !now.is_subset(&before) && arriving.iter().all(|(target, _)| !now.contains(target));
        let kept = arriving
            .iter()
            .filter(|(target, _)| is_stale && self.client.folder.join(target).exists());
        let lines: Vec<String> = kept.map(|(_, line)| line.clone()).collect();
        let Some(text) = str::from_utf8(&live).ok().filter(|_| !lines.is_empty()) else {
            return Ok(true);
        };
        let new = Some(with_lines(text, None, &lines).into_bytes());
        self.send(&[Update {
            path: INDEX_FILE.into(),
            old: Some(live),
            new,
        }])?;
        fs::remove(&delivered_file).map(|()| false)
    }

    /// The live file, reached through no link.
    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let live = self.client.folder.join(path);
        for place in live
            .ancestors()
            .take_while(|place| *place != self.client.folder)
        {
            let Some(metadata) = fs::if_present(place.symlink_metadata()).cannot("read", place)?
            else {
                continue;
            };
            if metadata.is_symlink() {
                let error = Error::new(format!(
                    "{} is a link, and a note has to go there",
                    show(place)
                ));
                return Err(error.hint("move it away, then run `memroute sync`"));
            }
            if metadata.is_dir() && place == live {
                return Ok(None);
            }
        }
        fs::read(&live)
    }

    fn trade(&self, slot: &Path, live: &Path) -> Result<()> {
        // A folder may hold the name. If it holds anything else, it stays and this fails.
        if live.is_dir() {
            std::fs::remove_dir(live).cannot("replace the folder", live)?;
        }
        fs::create_private_dir(live.parent().unwrap_or(live))?;
        swap::trade(slot, live).cannot("write", live)?;
        let above = live
            .ancestors()
            .skip(1)
            .take_while(|folder| *folder != self.client.folder);
        let _ = above
            .filter(|_| !live.exists())
            .try_for_each(std::fs::remove_dir);
        Ok(())
    }
}

/// A file that takes another's place keeps its mode, and is on the disk before that one goes.
fn stage(slot: &Path, bytes: &[u8], replaces: Option<&PathBuf>) -> std::io::Result<()> {
    let mut file = std::fs::File::create_new(slot)?;
    file.write_all(bytes)?;
    match replaces.and_then(|live| live.metadata().ok()) {
        Some(metadata) => file
            .set_permissions(metadata.permissions())
            .and_then(|()| file.sync_data()),
        None => Ok(()),
    }
}

/// Half removed, a delivery would read as changes still to make. So it first becomes a draft again.
fn retire(delivery: &Path) -> Result<()> {
    let spent = delivery.with_extension(format!("spent.{DRAFT}"));
    fs::rename(delivery, &spent).cannot("move", delivery)?;
    fs::tree::remove(&spent)
}

fn entries(index: &[u8]) -> impl Iterator<Item = (String, String)> {
    Index::parse(&fs::decode(index))
        .entries()
        .to_vec()
        .into_iter()
        .map(|entry| (entry.target, entry.text))
}
