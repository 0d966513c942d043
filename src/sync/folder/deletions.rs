//! How sync treats a deleted note.
//!
//! The *base* is the version of the folder on the remote that the live folder derives from (see
//! [`crate::sync`]). A note counts as deleted when the base has it and the live folder does not.
//!
//! | The note is missing because | Sync does this | Where |
//! |---|---|---|
//! | someone deleted it | pushes the deletion, with no question | `local_changes` |
//! | a memroute command deleted it | the same, whatever else is missing | `marks` |
//! | the folder was lost, made again, or only partly checked out | puts the note back | `recovery` |
//! | most notes are gone, or the folder looks like an old backup | holds the deletion | here |
//!
//! A *hold* covers all the deletions of that moment, and the edits that take lines away. New
//! notes and added lines still sync. The hold is written down, because the signs that caused it
//! fade as the user works on. It ends when `sync --allow-delete` sends the changes, or when
//! `notes restore --deleted` or the user takes them back.
//!
//! When the deletion reaches another laptop, `remote_changes` merges it. The file goes, and its
//! index line goes if the deleter removed that too. The note stays if that laptop has edited the
//! file or the line, because an edit wins over a deletion (`notes::merge`). It also stays if the
//! laptop's copy is blocked by a leak (`leak_check`), and the deletion waits until it is not.
//!
//! The paths that a sync deleted are written down, so that `notes restore --deleted` can bring all
//! of them back from the history (`sync::notes`).

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::fs::{self, record};
use crate::git::ObjectId;
use crate::notes::layout::is_index;
use crate::notes::merge::clash_of;
use crate::store::{Client, ClientId};
use crate::sync::listing::Listing;
use crate::sync::pending_writes::FileUpdate;
use crate::sync::{Paths, Problem, ProblemKind, layout};
use crate::text::{count, fold_name};

/// Fewer changes than this are everyday tidying, even where they are most of a small folder.
pub const MANY: usize = 3;

/// What the live folder lacks, compared with its base.
#[derive(Debug, Default)]
pub struct Losses {
    /// The notes that are gone, without those that were renamed or that a command deleted.
    pub deleted_notes: Paths,
    /// The files that lost a line, each with its live content.
    pub shortened: Vec<(String, ObjectId)>,
    /// Whether one of those files also has an older modification time than before.
    pub has_backdated_file: bool,
    /// How many files were written again with the content that they already had.
    pub rewritten_files: usize,
    /// How many files the folder has.
    pub live_files: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum HoldReason {
    MostNotesGone,
    EarlierState,
}

impl Losses {
    /// Decides whether the losses wait for the user. `past` gives every earlier version of the
    /// folder, and is called only where the answer depends on them.
    pub fn reason_to_hold<Past: Iterator<Item = Listing>>(
        &self,
        base: &Listing,
        past: impl FnOnce() -> Result<Past>,
    ) -> Result<Option<HoldReason>> {
        let deleted = self.deleted_notes.len();
        if deleted * 2 > notes_in(base).count() && (deleted >= MANY || self.live_files == 0) {
            return Ok(Some(HoldReason::MostNotesGone));
        }
        let is_earlier_state = self.has_backdated_file
            || (deleted > 0 && self.was_copied_over())
            || ((deleted >= MANY || self.was_copied_over())
                && past()?.any(|earlier| self.goes_back_to(&earlier, base)));
        Ok(is_earlier_state.then_some(HoldReason::EarlierState))
    }

    /// Whether something wrote files in bulk, as `cp -r` does. Editing leaves other files alone.
    fn was_copied_over(&self) -> bool {
        let written = self.rewritten_files + self.shortened.len();
        self.rewritten_files > 0
            && !self.shortened.is_empty()
            && written >= MANY.min(self.live_files)
    }

    fn goes_back_to(&self, earlier: &Listing, base: &Listing) -> bool {
        // The deleted notes are exactly those that were added since then.
        let lost_the_newest = self.deleted_notes.len() >= MANY
            && notes_in(base).all(|note| earlier.has(note) != self.deleted_notes.contains(note));
        let has_old_content = self.was_copied_over()
            && (self.shortened.iter()).any(|(path, blob)| earlier.get(path) == Some(*blob));
        lost_the_newest || has_old_content
    }
}

/// Whether deleting the file would delete a note, and not an index or the copy from a clash.
pub fn counts_as_note(path: &str) -> bool {
    !is_index(path) && clash_of(path).is_none()
}

fn notes_in(listing: &Listing) -> impl Iterator<Item = &String> {
    listing.files.keys().filter(|path| counts_as_note(path))
}

/// The deletions and edits that wait for the user.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hold {
    pub reason: HoldReason,
    pub paths: Paths,
}

impl Hold {
    pub fn file(root: &Path, client: &ClientId) -> PathBuf {
        layout::workspace(root, client).join("hold.json")
    }

    /// A damaged record counts as none, which leaves the signs in the folder to decide.
    pub fn load(root: &Path, client: &ClientId) -> Option<Self> {
        record::load(&Self::file(root, client)).ok().flatten()
    }

    pub fn save(hold: Option<&Self>, root: &Path, client: &ClientId) -> Result<()> {
        let file = Self::file(root, client);
        let Some(hold) = hold else {
            return fs::remove(&file);
        };
        layout::create_workspace(root, client)?;
        record::save(&file, hold)
    }

    pub fn problem(&self, client: &Client, losses: &Losses, base: &Listing) -> Problem {
        let deleted = losses.deleted_notes.intersection(&self.paths).count();
        let shortened = losses.shortened.iter();
        let shortened = shortened
            .filter(|(path, _)| self.paths.contains(path))
            .count();
        let message = match self.reason {
            HoldReason::MostNotesGone if deleted > 0 => format!(
                "held back: the deletion of {deleted} of {}",
                count(notes_in(base).count(), "note")
            ),
            _ => {
                let mut effects = Vec::new();
                if deleted > 0 {
                    effects.push(format!("delete {}", count(deleted, "note")));
                }
                if shortened > 0 || deleted == 0 {
                    effects.push(format!("take lines out of {}", count(shortened, "file")));
                }
                let effects = effects.join(" and ");
                format!(
                    "held back: the folder went back to an earlier state, which would {effects}"
                )
            }
        };
        let name = client.name.argument();
        Problem::new(ProblemKind::Deletion, Some(&client.id), message).hint(format!(
            "take it back with `memroute notes restore --deleted --client {name}`, \
             or send it with `memroute sync {name} --allow-delete`"
        ))
    }
}

/// The notes that the last sync with any deletion removed from this laptop.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct ReceivedDeletions {
    pub paths: Paths,
}

impl ReceivedDeletions {
    /// The notes that `updates` delete without renaming them, if there are any.
    pub fn among(updates: &[FileUpdate]) -> Option<Self> {
        let written: HashSet<&Vec<u8>> = updates.iter().flat_map(|update| &update.new).collect();
        let kept = updates.iter().filter(|update| update.new.is_some());
        let names: HashSet<String> = kept.map(|update| fold_name(&update.path)).collect();
        let mut paths = Paths::new();
        for FileUpdate { path, old, new } in updates {
            if let (Some(old), None) = (old, new)
                && counts_as_note(path)
                && !written.contains(old)
                && !names.contains(&fold_name(path))
            {
                paths.insert(path.clone());
            }
        }
        (!paths.is_empty()).then_some(Self { paths })
    }

    fn file(root: &Path, client: &ClientId) -> PathBuf {
        layout::workspace(root, client).join("deleted.json")
    }

    pub fn load(root: &Path, client: &ClientId) -> Self {
        let loaded = record::load(&Self::file(root, client));
        loaded.ok().flatten().unwrap_or_default()
    }

    pub fn save(&self, root: &Path, client: &ClientId) -> Result<()> {
        let file = Self::file(root, client);
        fs::write_cache(&file, &record::to_bytes(&file, self)?)
    }

    /// Tells the user how to undo them, if they are many.
    pub fn remark(&self, client: &Client) -> Option<Problem> {
        if self.paths.len() < MANY {
            return None;
        }
        let notes = count(self.paths.len(), "note");
        let message = format!("{notes} were deleted here, because the remote deleted them");
        Some(Problem::remark(Some(&client.id), message).hint(format!(
            "to bring them back, run `memroute notes restore --deleted --client {}`",
            client.name.argument()
        )))
    }
}

#[cfg(test)]
mod tests {
    use super::HoldReason::{EarlierState, MostNotesGone};
    use super::*;

    fn blob(version: usize) -> ObjectId {
        format!("{version:040x}").try_into().unwrap()
    }

    /// An index, and a note for each letter.
    fn folder(notes: &str) -> Listing {
        let mut listing = Listing::default();
        listing.files.insert("MEMORY.md".into(), blob(notes.len()));
        for note in notes.chars() {
            listing.files.insert(format!("{note}.md"), blob(100));
        }
        listing
    }

    /// The losses from deleting these notes and their index lines.
    fn deleting(notes: &str) -> Losses {
        Losses {
            deleted_notes: notes.chars().map(|note| format!("{note}.md")).collect(),
            shortened: vec![("MEMORY.md".into(), blob(9 - notes.len()))],
            live_files: 10 - notes.len(),
            ..Losses::default()
        }
    }

    fn decide(losses: &Losses) -> Option<HoldReason> {
        let past = || Ok(["abcdefghi", "abcdefgh", "abcdef"].into_iter().map(folder));
        losses.reason_to_hold(&folder("abcdefghi"), past).unwrap()
    }

    #[test]
    fn ordinary_deletions_are_sent() {
        for notes in ["a", "i", "hi", "abc", "ahi", "fghi"] {
            assert_eq!(decide(&deleting(notes)), None, "{notes}");
        }
    }

    #[test]
    fn most_notes_or_exactly_the_newest_three_are_held() {
        assert_eq!(decide(&deleting("abcde")), Some(MostNotesGone));
        assert_eq!(decide(&deleting("ghi")), Some(EarlierState));
    }

    #[test]
    fn one_deletion_is_held_if_files_were_copied_over_the_folder() {
        let backdated = Losses {
            has_backdated_file: true,
            ..deleting("i")
        };
        let rewritten = |rewritten_files| Losses {
            rewritten_files,
            ..deleting("i")
        };
        assert_eq!(decide(&backdated), Some(EarlierState));
        assert_eq!(decide(&rewritten(8)), Some(EarlierState));
        assert_eq!(decide(&rewritten(1)), None);
    }
}
