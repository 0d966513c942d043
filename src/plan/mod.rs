//! A plan is data: the changes to files that a command wants, and the words that describe them.
//!
//! A dry run prints the plan that a real run applies.

mod batch;
mod change;
pub mod journal;
mod question;
mod settings;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

pub use change::{Change, Content, FileChange};
pub use question::{Question, QuestionId, Topic};
use serde::{Deserialize, Serialize};
pub use settings::{Footprint, SettingsEdit, Wanted};

use crate::error::Result;
use crate::fs::record;

/// Changed paths, by the id of the client that they belong to.
pub type PathsByClient = BTreeMap<String, BTreeSet<PathBuf>>;

/// What a step does. Code that looks for a step goes by this, never by the step's words.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Accept,
    Add,
    Assign,
    Copy,
    Create,
    Move,
    Remove,
    Rename,
    #[serde(rename = "mend")]
    Repair,
    Restore,
    Retire,
    Unassign,
    Undo,
    Use,
}

/// One line of a plan, as the user reads it: `Assign` and `~/work/api to acme`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    pub action: Action,
    pub subject: String,
}

#[derive(Debug, Default)]
pub struct Plan {
    /// In the order of each file's first write, which is the order that survives a kill.
    changes: Vec<Change>,
    /// The position in `changes` of each file that is written or removed.
    written: BTreeMap<PathBuf, usize>,
    /// The files that were read and are not in `changes`.
    observed: HashMap<PathBuf, Option<Content>>,
    attributed: PathsByClient,
    new_folders: HashSet<PathBuf>,
    moves: Vec<(PathBuf, PathBuf)>,
    pub steps: Vec<Step>,
    /// What the user should know besides.
    pub remarks: Vec<String>,
    /// What the user can do once the plan is applied, such as undo it. A dry run leaves these out.
    pub hints: Vec<String>,
    /// What the user must agree to before the plan is applied.
    pub questions: Vec<Question>,
}

impl Plan {
    pub fn step(&mut self, action: Action, subject: impl Into<String>) {
        self.steps.push(Step {
            action,
            subject: subject.into(),
        });
    }

    pub fn remark(&mut self, remark: impl Into<String>) {
        let remark = remark.into();
        if !self.remarks.contains(&remark) {
            self.remarks.push(remark);
        }
    }

    pub fn hint(&mut self, hint: impl Into<String>) {
        let hint = hint.into();
        if !self.hints.contains(&hint) {
            self.hints.push(hint);
        }
    }

    /// Records that a file is a client's although it lies outside the store, so that a purge finds
    /// its copy in the journal.
    pub fn attribute(&mut self, path: &Path, client_id: &str) {
        let paths = self.attributed.entry(client_id.to_owned()).or_default();
        paths.insert(path.to_owned());
    }

    /// Adds a question that the user must agree to. A second one with the same id is dropped.
    pub fn ask(&mut self, id: QuestionId, text: impl Into<String>) {
        if !self.questions.iter().any(|question| question.id == id) {
            let text = text.into();
            self.questions.push(Question { id, text });
        }
    }

    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| !change.has_no_effect())
    }

    /// The files below `folder` that the plan writes, and does not remove.
    pub fn files_written_below<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a Path> {
        self.written
            .range(folder.to_owned()..)
            .take_while(move |(path, _)| path.starts_with(folder))
            .filter_map(|(path, position)| match &self.changes[*position] {
                Change::File(change) if change.after.is_some() => Some(path.as_path()),
                _ => None,
            })
    }

    pub fn is_empty(&self) -> bool {
        self.changes().next().is_none()
    }

    /// The file as it will be once the plan so far is applied.
    pub fn content(&mut self, path: &Path) -> Result<Option<Content>> {
        if let Some(change) = self.planned(path) {
            return Ok(change.after.clone());
        }
        if !self.observed.contains_key(path) {
            self.observed.insert(path.to_owned(), Content::read(path)?);
        }
        Ok(self.observed[path].clone())
    }

    pub fn read(&mut self, path: &Path) -> Result<Option<Vec<u8>>> {
        Ok(self.content(path)?.map(|content| content.bytes))
    }

    /// The file's text, to edit. A missing file is empty.
    pub fn text(&mut self, path: &Path) -> Result<String> {
        crate::fs::decode_to_edit(path, &self.read(path)?.unwrap_or_default())
    }

    /// Records what the caller saw when it read the file itself, so that a later change is noticed.
    pub fn assume(&mut self, path: &Path, bytes: Option<Vec<u8>>) {
        self.observed
            .entry(path.to_owned())
            .or_insert_with(|| bytes.map(Content::from));
    }

    pub fn write(&mut self, path: &Path, bytes: impl Into<Vec<u8>>) -> Result<()> {
        self.set(path, Some(Content::from(bytes.into())))
    }

    pub fn write_record<T: Serialize>(&mut self, path: &Path, body: &T) -> Result<()> {
        self.write(path, record::to_bytes(path, body)?)
    }

    /// Moves the planned change to a file ahead of all other changes.
    pub fn put_first(&mut self, path: &Path) {
        let Some(old_position) = self.written.get(path).copied() else {
            return;
        };
        self.changes[..=old_position].rotate_right(1);
        for position in self.written.values_mut() {
            if *position == old_position {
                *position = 0;
            } else if *position < old_position {
                *position += 1;
            }
        }
    }

    pub fn remove(&mut self, path: &Path) -> Result<()> {
        self.set(path, None)
    }

    /// Writes a file that arrives in a client's folder from elsewhere.
    pub fn import(&mut self, path: &Path, content: Content) -> Result<()> {
        self.set(path, Some(content))?;
        if let Some(change) = self.planned(path) {
            change.imported = true;
        }
        Ok(())
    }

    pub fn set(&mut self, path: &Path, after: Option<Content>) -> Result<()> {
        if let Some(change) = self.planned(path) {
            change.after = after;
            return Ok(());
        }
        let before = match self.observed.remove(path) {
            Some(observed) => observed,
            None => Content::read(path)?,
        };
        self.written.insert(path.to_owned(), self.changes.len());
        self.changes.push(Change::File(FileChange {
            path: path.to_owned(),
            before,
            after,
            imported: false,
        }));
        Ok(())
    }

    /// Makes a folder, and has `undo` remove it again if it is empty then.
    pub fn create_folder(&mut self, path: &Path) {
        if !self.will_have_folder(path) {
            self.new_folders.insert(path.to_owned());
            self.changes.push(Change::CreateFolder {
                path: path.to_owned(),
            });
        }
    }

    pub fn will_have_folder(&self, path: &Path) -> bool {
        let moved_from = self
            .moves
            .iter()
            .find_map(|(from, to)| Some(from.join(path.strip_prefix(to).ok()?)));
        self.new_folders.contains(path) || moved_from.as_deref().unwrap_or(path).is_dir()
    }

    /// Removes a folder if it is empty by then.
    pub fn prune_folder(&mut self, path: &Path) {
        if path.is_dir() {
            self.changes.push(Change::PruneFolder {
                path: path.to_owned(),
            });
        }
    }

    pub fn move_folder(&mut self, from: &Path, to: &Path) {
        self.moves.push((from.to_owned(), to.to_owned()));
        self.changes.push(Change::MoveFolder {
            from: from.to_owned(),
            to: to.to_owned(),
        });
    }

    fn planned(&mut self, path: &Path) -> Option<&mut FileChange> {
        match self.changes.get_mut(*self.written.get(path)?)? {
            Change::File(change) => Some(change),
            _ => None,
        }
    }
}
