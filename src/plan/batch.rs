//! Making a plan's changes in their order, without waiting for the disk after each one.
//!
//! The changes are cut into batches. All new contents of a batch are written beside their files and
//! flushed together, so no file is empty after a power cut. The files are then put in place one by
//! one, and their folders are flushed. A file system keeps its own renames in order, but two disks
//! have no common order, so a batch stays on one disk.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::Change;
use crate::error::{ErrorKind, Result};
use crate::fs::{self, Disk, StagedFile};

/// This limits the drafts that a kill leaves behind, until the next command removes them.
const MAX_CHANGES: usize = 512;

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
    let mut drafts = vec![changes[0].stage()?];
    for pair in changes.windows(2).take(MAX_CHANGES - 1) {
        let change = pair[1];
        // A draft cannot be written into a folder that has yet to arrive, or is about to leave.
        let is_near_move = pair
            .iter()
            .any(|change| matches!(change, Change::MoveFolder { .. }));
        if is_near_move || Disk::of(change.path()) != disk {
            break;
        }
        match change.stage() {
            Ok(draft) => drafts.push(draft),
            // The changes before it may clear the way. If not, it fails again as the next batch.
            Err(_) => break,
        }
    }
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
