//! Whether the notes in a default folder are those of another repo, which had the path before.
//!
//! Notes that are older than the git directory prove nothing, because people clone a repo again
//! where it was. They are held back only if something else speaks for another repo too.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::Value;

use crate::error::Result;
use crate::fs::path::show;
use crate::fs::spelling::is_within;
use crate::fs::tree;
use crate::owner::{Checkout, Owners};
use crate::route::{Account, Planner};
use crate::store::assignment::Assignment;
use crate::store::{MemoryFolder, NoteFile};

const MAX_TRANSCRIPTS: usize = 10;
const MAX_TRANSCRIPT_BYTES: u64 = 4 << 20;
/// Fewer files than this may all have been renamed, or be on another branch.
const MIN_FILES: usize = 4;

/// Where the files in a checkout's default folder come from.
pub(super) enum Origin {
    ThisClone,
    /// Some are older than the clone, and nothing speaks for another repo.
    Unknown,
    /// Some are older than the clone, and this clause says what speaks for another repo.
    OtherRepo(String),
}

/// Judges `files`, which are in the default folder of `checkout` under `account`.
pub(super) fn origin(
    owners: &Owners,
    accounts: &[Account],
    account: &Account,
    checkout: &Checkout,
    files: impl Iterator<Item = NoteFile>,
) -> Result<Origin> {
    let (Some(_), Some(cloned_at)) = (&checkout.repo, checkout.created_at()) else {
        return Ok(Origin::ThisClone);
    };
    let older = files.filter_map(|file| modified_before(&file.path, cloned_at));
    let Some(last_written) = older.max() else {
        return Ok(Origin::ThisClone);
    };
    let root = checkout.project_root();
    let sign = if let Some(other) = moved_away(owners, accounts, checkout, last_written)? {
        format!("{} may have been at that path", show(&other))
    } else if was_about_other_files(&account.config().project_dir(root), root, cloned_at) {
        "the conversations of that time were about files that it does not have".into()
    } else {
        return Ok(Origin::Unknown);
    };
    Ok(Origin::OtherRepo(sign))
}

/// Marks the files that must not be imported as left behind in `assignments`, and tells the user of
/// any notes that are older than the checkout.
pub fn hold_back(
    planner: &mut Planner,
    checkout: &Checkout,
    assignments: &mut [Assignment],
) -> Result<()> {
    if assignments.iter().any(|record| !record.import) {
        return Ok(());
    }
    let root = checkout.project_root();
    for account in &planner.accounts {
        let folder = MemoryFolder::list(&account.config().default_folder(root))?;
        let is_left = |file: &NoteFile| {
            assignments
                .iter()
                .any(|record| record.left_behind.contains(&file.path))
        };
        let files = folder.files().filter(|file| !is_left(file));
        let (owners, accounts) = (&planner.owners, &planner.accounts);
        let sign = match origin(owners, accounts, account, checkout, files)? {
            Origin::ThisClone => continue,
            Origin::Unknown => None,
            Origin::OtherRepo(sign) => Some(sign),
        };
        let older = format!(
            "{} has notes that are older than the clone in {}",
            show(&folder.path),
            show(root)
        );
        let Some(sign) = sign else {
            planner.plan.remark(format!(
                "{older}. If that path held another repo then, assign it with --no-import"
            ));
            planner
                .plan
                .hint("to take the older notes back, run `memroute undo` first");
            continue;
        };
        planner.plan.remark(format!("{older}, and {sign}"));
        // The newer files stay too, because they may be old notes that were edited.
        for assignment in assignments.iter_mut() {
            assignment
                .left_behind
                .extend(folder.files().map(|file| file.path));
        }
    }
    Ok(())
}

/// An older checkout of another repo that is named like this one's folder, and is not known to have
/// been at its present path when the notes were `last_written`.
fn moved_away(
    owners: &Owners,
    accounts: &[Account],
    checkout: &Checkout,
    last_written: Timestamp,
) -> Result<Option<PathBuf>> {
    let remotes = checkout.remotes()?;
    for (other, identity) in owners.clones_named_like(checkout.project_root()) {
        if other.is_linked_worktree()
            || remotes.may_be(identity)
            || other.created_at() > checkout.created_at()
        {
            continue;
        }
        let was_in_place = accounts.iter().any(|account| {
            let files = tree::files(&account.config().project_dir(&other.root)).unwrap_or_default();
            files
                .iter()
                .any(|file| modified_before(file, last_written).is_some())
        });
        if !was_in_place {
            return Ok(Some(other.root.clone()));
        }
    }
    Ok(None)
}

/// Whether `root` lacks at least three in four of the files that Claude Code worked on there, in its
/// last conversations before `cloned_at`.
fn was_about_other_files(project_dir: &Path, root: &Path, cloned_at: Timestamp) -> bool {
    let mut transcripts = BTreeSet::new();
    for file in tree::children(project_dir).unwrap_or_default() {
        if file
            .extension()
            .is_some_and(|extension| extension == "jsonl")
            && let Some(time) = modified_before(&file, cloned_at)
        {
            transcripts.insert((time, file));
        }
    }
    let latest = transcripts.iter().rev().take(MAX_TRANSCRIPTS);
    let mut files: BTreeSet<PathBuf> = latest
        .flat_map(|(_, transcript)| files_worked_on(transcript))
        .collect();
    files.retain(|file| is_within(file, root) && !is_within(file, &root.join(".claude")));
    let present = files.iter().filter(|file| file.exists()).count();
    files.len() >= MIN_FILES && present * 4 <= files.len()
}

/// The files that the tool calls in a transcript name. One that cannot be read names none.
fn files_worked_on(transcript: &Path) -> Vec<PathBuf> {
    let Ok(file) = File::open(transcript) else {
        return Vec::new();
    };
    let mut files = Vec::new();
    for line in BufReader::new(file.take(MAX_TRANSCRIPT_BYTES))
        .lines()
        .map_while(Result::ok)
    {
        let entry: Value = serde_json::from_str(&line).unwrap_or_default();
        for block in entry["message"]["content"].as_array().into_iter().flatten() {
            files.extend(block["input"]["file_path"].as_str().map(PathBuf::from));
        }
    }
    files
}

/// When the file was last written, if that was before `limit`.
fn modified_before(file: &Path, limit: Timestamp) -> Option<Timestamp> {
    let time = Timestamp::try_from(file.metadata().ok()?.modified().ok()?).ok()?;
    (time < limit).then_some(time)
}
