//! Making a plan's changes in their order, without waiting for the disk after each one.
//!
//! The changes are cut into batches. All new contents of a batch are written beside their files and
//! flushed together, so no file is empty after a power cut. The files are then put in place one by
//! one, and their folders are flushed. A file system keeps its own renames in order, but two disks
//! have no common order, so a batch stays on one disk.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rayon::prelude::*;

use super::Change;
use crate::error::{ErrorKind, Result};
use crate::fs::{self, Disk, StagedFile};

/// This limits the drafts that a kill leaves behind, until the next command removes them.
const MAX_CHANGES: usize = 512;
/// For fewer changes, another thread costs more than it saves.
pub(super) const MIN_CHANGES_PER_THREAD: usize = 32;

/// Applies `changes` until one fails, and adds each that was made to `done`.
pub(super) fn apply_all(mut changes: &[&Change], done: &mut Vec<Change>) -> Result<()> {
    while !changes.is_empty() {
        let drafts = stage_batch(changes)?;
        let (batch, rest) = changes.split_at(drafts.len());
        let staged = || drafts.iter().flatten();
        let files: Vec<PathBuf> = staged().map(|draft| draft.path().to_owned()).collect();
        let folders: BTreeSet<PathBuf> = staged().map(|draft| draft.folder().to_owned()).collect();

        fs::flush_all(&files)?;
        let placed = place(batch, drafts, done);
        let flushed = fs::flush_all(&Vec::from_iter(folders));
        placed.and(flushed)?;
        changes = rest;
    }
    Ok(())
}

/// Stages the first changes, at least one, and returns a draft or `None` for each.
fn stage_batch(changes: &[&Change]) -> Result<Vec<Option<StagedFile>>> {
    let disk = Disk::of(changes[0].path());
    let is_move = |change: &&Change| matches!(change, Change::MoveFolder { .. });
    let followers = changes
        .windows(2)
        .take(MAX_CHANGES - 1)
        // A draft cannot be written into a folder that has yet to arrive, or is about to leave.
        .take_while(|pair| !pair.iter().any(is_move) && Disk::of(pair[1].path()) == disk)
        .count();
    let mut drafts = vec![changes[0].stage()?];
    let staged: Vec<_> = changes[1..=followers]
        .par_iter()
        .with_min_len(MIN_CHANGES_PER_THREAD)
        .map(|change| change.stage())
        .collect();
    // The changes before one that fails may clear its way. If not, it fails again as the next batch.
    drafts.extend(staged.into_iter().map_while(Result::ok));
    Ok(drafts)
}

fn place(batch: &[&Change], drafts: Vec<Option<StagedFile>>, done: &mut Vec<Change>) -> Result<()> {
    for (&change, draft) in batch.iter().zip(drafts) {
        let outcome = change.apply(draft);
        let is_made = match &outcome {
            Ok(()) => true,
            // A write can still fail after the file is in its place.
            Err(error) => error.kind != ErrorKind::Outdated && change.is_made(),
        };
        if is_made {
            done.push(change.clone());
        }
        outcome?;
    }
    Ok(())
}
