//! Applying plans, and the record of them that `undo` works from.
//!
//! A run takes the lock, checks that every file is as the plan saw it, writes the entry, and then
//! makes the changes in order. Because the entry comes first, a command that was killed can be
//! undone too. If a file has changed under the plan, the run asks for a new plan and goes on with
//! the same entry. If a change fails, the entry is cut down to the changes that were made.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Change, FileChange, PathsByClient, Plan, Step, batch};
use crate::error::{Context, ErrorKind, Result};
use crate::fs::path::real;
use crate::fs::{self, Lock, record};
use crate::parallel;

const MAX_ATTEMPTS: usize = 8;
const MAX_ENTRY_BYTES: u64 = 2 << 30;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Author {
    /// The user, with this verb. Only these entries are undone.
    Command(String),
    /// memroute by itself, in a hook or before a sync.
    Hook,
    /// A purge took one client out of the entry, and left the other clients' files.
    Purge,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct JournalEntry {
    pub time: Timestamp,
    pub author: Author,
    /// Whose each changed path is. Entries of version 0.1.0 lack it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clients: Option<PathsByClient>,
    pub steps: Vec<Step>,
    pub changes: Vec<Change>,
}

/// Finds whose the changed paths are, or returns `None` if that cannot be known at the moment.
pub type Attribute = dyn Fn(&[Change]) -> Option<PathsByClient>;

pub struct Journal {
    pub folder: PathBuf,
    pub lock_file: PathBuf,
    /// Lists the files that a plan is changing, for as long as it is.
    pub underway_file: PathBuf,
    pub attribute: Box<Attribute>,
}

impl Journal {
    /// Keeps every plan from being applied until the lock is dropped.
    ///
    /// The last holder may have been killed, so this removes the temporary files that it left.
    pub fn lock(&self) -> Result<Lock> {
        let lock = Lock::acquire(&self.lock_file)?;
        if self.underway_file.exists() {
            // A list that is cut short was never acted on.
            let paths: Vec<PathBuf> =
                serde_json::from_slice(&read(&self.underway_file)?).unwrap_or_default();
            fs::sweep_staged(paths.iter().map(PathBuf::as_path));
            fs::remove(&self.underway_file)?;
        }
        Ok(lock)
    }

    /// Records that these files are about to be replaced, so that the next holder of the lock
    /// removes any temporary file that a kill leaves beside them. The caller holds the lock.
    pub fn mark_underway<'a>(&self, files: impl Iterator<Item = &'a Path>) -> Result<()> {
        let mut paths: Vec<PathBuf> = files.map(Path::to_owned).collect();
        let targets = parallel::map(&paths, |path| Some(real(path)).filter(|real| real != path));
        paths.extend(targets.into_iter().flatten());
        paths.retain(|path| path.to_str().is_some());
        let file = &self.underway_file;
        let list = serde_json::to_vec(&paths).cannot("write", file)?;
        std::fs::write(file, list).cannot("write", file)
    }

    /// Cleans up after a killed command, and takes no lock if there was none.
    pub fn sweep(&self) -> Result<()> {
        if self.underway_file.exists() {
            self.lock()?;
        }
        Ok(())
    }

    /// The entries' files, newest first.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        let mut files = fs::tree::children(&self.folder)?;
        files.retain(|file| file.extension() == Some("json".as_ref()));
        files.reverse();
        Ok(files)
    }

    pub fn entry(file: &Path) -> Result<JournalEntry> {
        record::parse(file, &read(file)?).map_err(|error| match error.kind {
            ErrorKind::Damaged => error.hint("delete that file to skip it"),
            _ => error,
        })
    }

    /// Plans removing an entry's file, however large it is.
    pub fn remove_entry(file: &Path, plan: &mut Plan) -> Result<()> {
        plan.assume(file, Some(read(file)?));
        plan.remove(file)
    }

    /// Applies `draft`, and returns the plan that was applied with the value that came with it.
    ///
    /// If a file has changed since it was read, `plan_again` makes a new plan, which may not ask
    /// anything that `draft` did not. Without an author no entry is written, which is for `undo`.
    pub fn apply<T>(
        &self,
        author: Option<Author>,
        draft: (Plan, T),
        mut plan_again: impl FnMut() -> Result<(Plan, T)>,
    ) -> Result<(Plan, T)> {
        let (mut plan, mut outcome) = draft;
        if plan.is_empty() {
            self.sweep()?;
            return Ok((plan, outcome));
        }
        let _lock = self.lock()?;
        let answered = plan.questions.clone();
        let mut run = Run {
            journal: self,
            file: self.next_file()?,
            time: Timestamp::now(),
            author,
            done: Vec::new(),
        };
        let mut attempts = 1;
        while let Err(error) = run.attempt(&plan) {
            if error.kind != ErrorKind::Outdated || attempts == MAX_ATTEMPTS {
                return Err(error);
            }
            attempts += 1;
            (plan, outcome) = plan_again()?;
            for question in &plan.questions {
                if !answered.iter().any(|known| known.id == question.id) {
                    return Err(error);
                }
            }
        }
        Ok((plan, outcome))
    }

    /// Writes an entry with no changes, so that the next `undo` does not silently take an older
    /// command. The caller holds the lock.
    pub fn record_irreversible(&self, verb: &str) -> Result<()> {
        let entry = JournalEntry {
            time: Timestamp::now(),
            author: Author::Command(verb.into()),
            clients: Some(PathsByClient::new()),
            steps: Vec::new(),
            changes: Vec::new(),
        };
        record::save(&self.next_file()?, &entry)
    }

    /// Entries are numbered, because the clock can go back.
    fn next_file(&self) -> Result<PathBuf> {
        let number = |file: &PathBuf| file.file_stem()?.to_str()?.parse::<u64>().ok();
        let last = self.files()?.iter().find_map(number).unwrap_or(0);
        let name = format!("{:08}.json", last.saturating_add(1));
        Ok(self.folder.join(name))
    }
}

fn read(file: &Path) -> Result<Vec<u8>> {
    Ok(fs::read_at_most(file, MAX_ENTRY_BYTES)?.unwrap_or_default())
}

/// One command's changes, over all its attempts.
struct Run<'a> {
    journal: &'a Journal,
    file: PathBuf,
    time: Timestamp,
    author: Option<Author>,
    done: Vec<Change>,
}

impl Run<'_> {
    fn attempt(&mut self, plan: &Plan) -> Result<()> {
        let files: Vec<&FileChange> = plan
            .changes()
            .filter_map(|change| match change {
                Change::File(change) => Some(change),
                _ => None,
            })
            .collect();
        for outcome in parallel::map(&files, |change| change.check_unchanged()) {
            outcome?;
        }
        let paths = files.iter().map(|change| change.path.as_path());
        self.journal.mark_underway(paths.chain([&*self.file]))?;
        self.make_changes(plan)?;
        fs::remove(&self.journal.underway_file)
    }

    fn make_changes(&mut self, plan: &Plan) -> Result<()> {
        self.record(plan, self.done.iter().chain(plan.changes()))?;
        let changes: Vec<&Change> = plan.changes().collect();
        let mut made = Vec::new();
        let Err(error) = batch::apply_all(&changes, &mut made) else {
            return Ok(());
        };
        self.done.extend(made.into_iter().cloned());
        // If this fails too, the longer entry stays, and `undo` can work from that as well.
        let _ = self.record(plan, self.done.iter());
        if self.author.is_none() || self.done.is_empty() {
            return Err(error);
        }
        Err(error.hint("part of the work is done: run the command again, or `memroute undo`"))
    }

    fn record<'a>(&self, plan: &Plan, changes: impl Iterator<Item = &'a Change>) -> Result<()> {
        let Some(author) = self.author.clone() else {
            return Ok(());
        };
        let changes: Vec<Change> = changes.cloned().collect();
        if changes.is_empty() {
            return fs::remove(&self.file);
        }
        let mut clients = (self.journal.attribute)(&changes);
        if let Some(clients) = &mut clients {
            for (client, paths) in &plan.attributed {
                let known = clients.entry(client.clone()).or_default();
                known.extend(paths.iter().cloned());
            }
        }
        let entry = JournalEntry {
            time: self.time,
            author,
            clients,
            steps: plan.steps.clone(),
            changes,
        };
        record::save(&self.file, &entry)
    }
}
