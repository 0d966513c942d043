//! The plan that reverses the user's last command.
//!
//! Most files go back to what the journal recorded, and a later edit makes `undo` refuse. Two kinds
//! of file change all the time, so they are merged instead: notes with their indexes ([`notes`]),
//! and the manifest ([`clients`]). What has left this laptop is read from git, never from a clock.

mod clients;
mod notes;

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::fs::path::{argument, show};
use crate::fs::record;
use crate::git::Repo;
use crate::plan::journal::{Author, Journal, JournalEntry};
use crate::plan::{Action, Change, FileChange, Plan};
use crate::store::assignment::Assignment;
use crate::store::{MANIFEST_FILE, State, Store, inventory};
use crate::sync::connect;

/// Plans the undo. The plan has no step if the last command cannot be undone.
///
/// Hold the sync lock until the plan is applied, so that what has synced does not change.
pub fn plan(state: &State) -> Result<Plan> {
    let (entry_file, verb, entry) = last_command(&state.journal())?;
    let mut plan = Plan::default();
    if entry.changes.is_empty() {
        plan.remark(format!(
            "`memroute {verb}` cannot be undone; run `memroute undo` again to go further back"
        ));
    } else {
        let time = entry.time.strftime("%F %R UTC");
        plan.step(Action::Undo, format!("`memroute {verb}` of {time}"));
        let undo = Undo {
            state,
            // A damaged store is no reason to refuse the undo that may repair it.
            store: Store::open(state).ok(),
            routed_since: routed_since(state, &entry_file)?,
            entry_file: &entry_file,
            entry: &entry,
        };
        undo.revert_all(&mut plan)?;
    }
    Journal::remove_entry(&entry_file, &mut plan)?;
    Ok(plan)
}

/// The command that is being undone, and what has happened since.
struct Undo<'a> {
    state: &'a State,
    store: Option<Store>,
    entry_file: &'a Path,
    entry: &'a JournalEntry,
    /// The assignments, still in force, that hooks made after the command.
    routed_since: Vec<Assignment>,
}

impl Undo<'_> {
    fn revert_all(&self, plan: &mut Plan) -> Result<()> {
        for assignment in &self.routed_since {
            let checkout = show(&assignment.checkout);
            plan.remark(format!(
                "a hook has since routed {checkout}, which stays routed"
            ));
        }
        let moved_notes = notes::MovedNotes::of(self);
        // Files come back before any is taken away, so that a kill leaves two copies, never none.
        moved_notes.restore(plan)?;
        let (removals, others): (Vec<_>, Vec<_>) = self
            .file_changes()
            .rev()
            .filter(|change| !moved_notes.covers(change) && !self.is_exempt(change))
            .partition(|change| change.after.is_none());
        for change in removals.into_iter().chain(others) {
            self.revert(change, plan)?;
        }
        moved_notes.take_out(plan)?;

        clients::tell_of_unsent_notes(self, plan)?;
        let staying = clients::revert(self, plan)?;
        for change in self.entry.changes.iter().rev() {
            match change {
                Change::CreateFolder { path } if !staying.contains(path) => plan.prune_folder(path),
                Change::PruneFolder { path } => plan.create_folder(path),
                Change::MoveFolder { from, to } => self.move_back(from, to, plan)?,
                Change::CreateFolder { .. } | Change::File(_) => {}
            }
        }
        if let Some(store) = &self.store {
            connect::hold_redirected(store, plan)?;
        }
        Ok(())
    }

    fn file_changes(&self) -> impl DoubleEndedIterator<Item = &FileChange> {
        self.entry.changes.iter().filter_map(|change| match change {
            Change::File(change) => Some(change),
            _ => None,
        })
    }

    /// Whether the file must not simply go back to what it was.
    fn is_exempt(&self, change: &FileChange) -> bool {
        let path = &change.path;
        // All worktrees of a repo share the line that hides their routes from git.
        let hides_later_route = self.routed_since.iter().any(|assignment| {
            Repo::at(&assignment.checkout).is_some_and(|repo| repo.exclude_file() == *path)
        });
        hides_later_route
            || path.ends_with(MANIFEST_FILE)
            || *path == self.state.preferences_file()
            || *path == self.state.path(inventory::DATA_GITIGNORE)
            || *path == self.state.path(inventory::FORMER_STORES)
    }

    fn revert(&self, change: &FileChange, plan: &mut Plan) -> Result<()> {
        let current = plan.content(&change.path)?;
        // A command that was killed did not reach every file.
        if current != change.after && current != change.before {
            return Err(self.changed_since(&change.path));
        }
        plan.set(&change.path, change.before.clone())
    }

    fn move_back(&self, from: &Path, to: &Path, plan: &mut Plan) -> Result<()> {
        if !to.exists() {
            return Ok(());
        }
        if to.join(MANIFEST_FILE).exists() {
            if let Some(assignment) = self.routed_since.first() {
                let checkout = show(&assignment.checkout);
                let message = format!("a hook has since routed {checkout} to the new place");
                return Err(Error::new(message).hint(format!(
                    "move the store back with `memroute store move {}`",
                    argument(from)
                )));
            }
            self.state.record_former_store(to, plan)?;
        }
        if std::fs::read_dir(from).is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(self.changed_since(from));
        }
        plan.move_folder(to, from);
        Ok(())
    }

    fn changed_since(&self, path: &Path) -> Error {
        let remedy = if path.ends_with(crate::claude::LOCAL_FILE) {
            "`memroute unassign` takes a route out and keeps later edits"
        } else if path.is_dir() {
            "move it away, then run `memroute undo` again"
        } else {
            "take that edit back, then run `memroute undo` again"
        };
        let message = format!(
            "{} has changed since, and undo would overwrite that",
            show(path)
        );
        Error::new(message).hint(remedy).hint(format!(
            "each file's earlier text is in {}",
            argument(self.entry_file)
        ))
    }
}

/// Returns the entry's file, the command's verb and the entry.
fn last_command(journal: &Journal) -> Result<(PathBuf, String, JournalEntry)> {
    for file in journal.files()? {
        let entry = Journal::entry(&file)?;
        if let Author::Command(verb) = entry.author.clone() {
            return Ok((file, verb, entry));
        }
    }
    Err(Error::new("there is nothing to undo"))
}

fn routed_since(state: &State, entry_file: &Path) -> Result<Vec<Assignment>> {
    let records = state.path(inventory::ASSIGNMENTS);
    let files = state.journal().files()?;
    let mut assignments = Vec::new();
    for later in files.iter().take_while(|file| *file != entry_file) {
        for change in Journal::entry(later)?.changes {
            if let Change::File(change) = change
                && change.before.is_none()
                && change.path.starts_with(&records)
                && let Ok(Some(assignment)) = record::load::<Assignment>(&change.path)
                && assignment.client.is_some()
            {
                assignments.push(assignment);
            }
        }
    }
    Ok(assignments)
}
