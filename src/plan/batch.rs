//! Making a plan's changes in their order, without waiting for the disk after each one.
//!
//! The changes are cut into batches. All new contents of a batch are written beside their files and
//! flushed together, so no file is empty after a power cut. The files are then put in place one by
//! one, and their folders are flushed. A file system keeps its own renames in order, but two disks
//! have no common order, so a batch stays on one disk.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Change;
use crate::error::{ErrorKind, Result};
use crate::fs::{self, Disk, StagedFile};
use crate::parallel;

/// This limits the drafts that a kill leaves behind, until the next command removes them.
const MAX_CHANGES: usize = 4096;

/// Applies `changes` until one fails, and adds each that was made to `done`.
pub(super) fn apply_all<'a>(changes: &[&'a Change], done: &mut Vec<&'a Change>) -> Result<()> {
    // A draft cannot be written into a folder that has yet to arrive, or is about to leave.
    let is_move = |change: &Change| matches!(change, Change::MoveFolder { .. });
    for changes in changes.chunk_by(|one, next| !is_move(one) && !is_move(next)) {
        let disks = parallel::map(changes, |change| Disk::of(change.path()));
        let mut rest = changes;
        for on_one_disk in disks.chunk_by(PartialEq::eq) {
            let first;
            (first, rest) = rest.split_at(on_one_disk.len());
            apply_on_one_disk(first, done)?;
        }
    }
    Ok(())
}

fn apply_on_one_disk<'a>(mut changes: &[&'a Change], done: &mut Vec<&'a Change>) -> Result<()> {
    while !changes.is_empty() {
        let drafts = stage_batch(&changes[..changes.len().min(MAX_CHANGES)])?;
        let (batch, rest) = changes.split_at(drafts.len());
        let staged = || drafts.iter().flatten();
        let files: Vec<PathBuf> = staged().map(|draft| draft.path().to_owned()).collect();
        let folders: BTreeSet<&Path> = staged().map(StagedFile::folder).collect();
        let folders: Vec<PathBuf> = folders.into_iter().map(Path::to_owned).collect();

        fs::flush_all(&files)?;
        let placed = place(batch, drafts, done);
        let flushed = fs::flush_all(&folders);
        placed.and(flushed)?;
        changes = rest;
    }
    Ok(())
}

/// Stages the first changes, at least one, and returns a draft or `None` for each.
fn stage_batch(changes: &[&Change]) -> Result<Vec<Option<StagedFile>>> {
    let mut drafts = vec![changes[0].stage()?];
    let staged = parallel::map(&changes[1..], |change| change.stage());
    // The changes before one that fails may clear its way. If not, it fails again as the next batch.
    drafts.extend(staged.into_iter().map_while(Result::ok));
    Ok(drafts)
}

fn place<'a>(
    batch: &[&'a Change],
    drafts: Vec<Option<StagedFile>>,
    done: &mut Vec<&'a Change>,
) -> Result<()> {
    for (&change, draft) in batch.iter().zip(drafts) {
        let outcome = change.apply(draft);
        let is_made = match &outcome {
            Ok(()) => true,
            // A write can still fail after the file is in its place.
            Err(error) => error.kind != ErrorKind::Outdated && change.is_made(),
        };
        if is_made {
            done.push(change);
        }
        outcome?;
    }
    Ok(())
}
