//! A memory folder on the disk: a client's, or one that Claude Code or the user made.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::error::{Context, Result};
use crate::fs::{self, path::slashed};
use crate::notes::{INDEX_FILE, is_markdown};

#[derive(Debug, Clone)]
pub struct MemoryFolder {
    pub path: PathBuf,
    /// Every file but the index, sorted.
    pub notes: Vec<NoteFile>,
    pub has_index: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NoteFile {
    pub path: PathBuf,
    /// The path within the folder, as the index links to it.
    pub name: String,
}

impl MemoryFolder {
    /// A missing folder is an empty one.
    pub fn list(path: &Path) -> Result<Self> {
        let mut folder = Self {
            path: path.to_owned(),
            notes: Vec::new(),
            has_index: false,
        };
        for file in fs::tree::files(path)? {
            let name = slashed(file.strip_prefix(path).unwrap_or(&file));
            if name == INDEX_FILE {
                folder.has_index = true;
            } else if !fs::is_temporary(name.rsplit('/').next().unwrap_or(&name)) {
                folder.notes.push(NoteFile { path: file, name });
            }
        }
        Ok(folder)
    }

    pub fn is_empty(&self) -> bool {
        self.notes.is_empty() && !self.has_index
    }

    /// The index, if there is one, and the notes.
    pub fn files(&self) -> impl Iterator<Item = NoteFile> {
        let index = self.has_index.then(|| NoteFile {
            path: self.index_file(),
            name: INDEX_FILE.into(),
        });
        index.into_iter().chain(self.notes.iter().cloned())
    }

    pub fn index_file(&self) -> PathBuf {
        self.path.join(INDEX_FILE)
    }

    pub fn index_text(&self) -> Result<String> {
        Ok(fs::read_text(&self.index_file())?.unwrap_or_default())
    }
}

impl NoteFile {
    pub fn is_markdown(&self) -> bool {
        is_markdown(&self.name)
    }

    pub fn text(&self) -> Result<String> {
        Ok(fs::read_text(&self.path)?.unwrap_or_default())
    }

    pub fn modified(&self) -> Result<Timestamp> {
        let time = std::fs::metadata(&self.path)
            .and_then(|it| it.modified())
            .cannot("read", &self.path)?;
        time.try_into().cannot("read", &self.path)
    }
}
