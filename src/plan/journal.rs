//! Applying plans, and the record of them that `undo` works from.
//!
//! An entry is written before its first change, so a command that was killed can be undone too.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Change, Plan, Step};
use crate::error::{Context, Error, ErrorKind, Result};
use crate::fs::path::real;
use crate::fs::{self, Lock, record};

const ATTEMPTS: usize = 8;
const MAX_ENTRY_BYTES: u64 = 2 << 30;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Author {
    /// The user, with this verb. Only these entries are undone.
    Command(String),
    Hook,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Entry {
    pub time: Timestamp,
    pub author: Author,
    pub steps: Vec<Step>,
    pub changes: Vec<Change>,
}

pub struct Journal {
    folder: PathBuf,
    lock_file: PathBuf,
}

impl Journal {
    pub fn new(folder: PathBuf, lock_file: PathBuf) -> Self {
        Self { folder, lock_file }
    }

    /// Keeps every plan from being applied until it is dropped.
    ///
    /// The last holder may have been killed, so the copies that it staged beside its files are removed.
    pub fn lock(&self) -> Result<Lock> {
        let lock = Lock::acquire(&self.lock_file)?;
        let file = self.underway_file();
        if file.exists() {
            // A list that is cut short was never acted on.
            let paths: Vec<PathBuf> =
                serde_json::from_slice(&Self::bytes(&file)?).unwrap_or_default();
            fs::sweep_staged(paths.iter().map(PathBuf::as_path));
            fs::remove(&file)?;
        }
        Ok(lock)
    }

    /// Names the files that a plan is changing, for as long as it is.
    fn underway_file(&self) -> PathBuf {
        self.lock_file.with_extension("underway")
    }

    /// Clears up after a killed command, and takes no lock if there was none.
    pub fn sweep(&self) -> Result<()> {
        if self.underway_file().exists() {
            self.lock().map(drop)
        } else {
            Ok(())
        }
    }

    /// The entries' files, newest first.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        let files = fs::tree::children(&self.folder)?.into_iter().rev();
        Ok(files
            .filter(|file| file.extension().is_some_and(|it| it == "json"))
            .collect())
    }

    pub fn entry(file: &Path) -> Result<Entry> {
        let damaged = |error: Error| {
            if error.hints.is_empty() {
                error.hint("delete that file to pass over it")
            } else {
                error
            }
        };
        record::parse(file, &Self::bytes(file)?).map_err(damaged)
    }

    pub fn bytes(file: &Path) -> Result<Vec<u8>> {
        Ok(fs::read_at_most(file, MAX_ENTRY_BYTES)?.unwrap_or_default())
    }

    /// Applies `draft`. If a file changed since it was read, `plan_again` gives the plan to go on with.
    ///
    /// Without an author nothing is recorded, as befits `undo` and a purge.
    pub fn apply<T>(
        &self,
        author: Option<Author>,
        mut draft: (Plan, T),
        mut plan_again: impl FnMut() -> Result<(Plan, T)>,
    ) -> Result<(Plan, T)> {
        if draft.0.is_empty() {
            return self.sweep().map(|()| draft);
        }
        let _lock = self.lock()?;
        let agreed = draft.0.questions.clone();
        let mut run = Run {
            file: self.next_file()?,
            time: Timestamp::now(),
            author,
            done: Vec::new(),
        };
        let mut attempts = 1..ATTEMPTS;
        loop {
            match run.attempt(&draft.0, &self.underway_file()) {
                Err(error) if error.kind == ErrorKind::Outdated && attempts.next().is_some() => {
                    draft = plan_again()?;
                    if draft
                        .0
                        .questions
                        .iter()
                        .any(|question| !agreed.iter().any(|known| known.id == question.id))
                    {
                        return Err(error);
                    }
                }
                result => return result.map(|()| draft),
            }
        }
    }

    /// Leaves an entry with no changes, so that the next `undo` does not silently take an older command. Hold the lock.
    pub fn record_irreversible(&self, verb: &str) -> Result<()> {
        let author = Author::Command(verb.into());
        record::save(
            &self.next_file()?,
            &Entry {
                time: Timestamp::now(),
                author,
                steps: Vec::new(),
                changes: Vec::new(),
            },
        )
    }

    /// Entries are numbered, because the clock can go back.
    fn next_file(&self) -> Result<PathBuf> {
        let number = |file: &PathBuf| file.file_stem()?.to_str()?.parse::<u64>().ok();
        let last = self.files()?.iter().find_map(number).unwrap_or(0);
        Ok(self
            .folder
            .join(format!("{:08}.json", last.saturating_add(1))))
    }
}

/// One command's changes, over all its attempts.
struct Run {
    file: PathBuf,
    time: Timestamp,
    author: Option<Author>,
    done: Vec<Change>,
}

impl Run {
    fn attempt(&mut self, plan: &Plan, underway_file: &Path) -> Result<()> {
        for change in plan.changes() {
            if let Change::File(change) = change {
                change.check_unchanged()?;
            }
        }
        let paths = plan
            .changes()
            .map(Change::path)
            .chain([self.file.as_path()]);
        let paths: Vec<_> = paths
            .flat_map(|path| [path.to_owned(), real(path)])
            .filter(|it| it.to_str().is_some())
            .collect();
        let list = serde_json::to_vec(&paths).cannot("write", underway_file)?;
        std::fs::write(underway_file, list).cannot("write", underway_file)?;
        self.make_changes(plan)?;
        fs::remove(underway_file)
    }

    fn make_changes(&mut self, plan: &Plan) -> Result<()> {
        self.record(plan, self.done.iter().chain(plan.changes()))?;
        for change in plan.changes() {
            let outcome = change.apply();
            // A write can still fail once the file is in its place.
            if outcome
                .as_ref()
                .err()
                .is_none_or(|error| error.kind != ErrorKind::Outdated && change.is_made())
            {
                self.done.push(change.clone());
            }
            if let Err(error) = outcome {
                // If this fails too, the longer entry stays, which `undo` can also work from.
                let _ = self.record(plan, self.done.iter());
                return Err(self.with_way_back(error));
            }
        }
        Ok(())
    }

    fn record<'a>(&self, plan: &Plan, changes: impl Iterator<Item = &'a Change>) -> Result<()> {
        let Some(author) = self.author.clone() else {
            return Ok(());
        };
        let entry = Entry {
            time: self.time,
            author,
            steps: plan.steps.clone(),
            changes: changes.cloned().collect(),
        };
        if entry.changes.is_empty() {
            fs::remove(&self.file)
        } else {
            record::save(&self.file, &entry)
        }
    }

    fn with_way_back(&self, error: Error) -> Error {
        match self.author.is_some() && !self.done.is_empty() {
            true => {
                error.hint("part of the work is done: run the command again, or `memroute undo`")
            }
            false => error,
        }
    }
}
