//! A memory folder on the disk: a client's, or one that Claude Code or the user made.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::FolderContents;
use crate::error::{Context, Error, Result};
use crate::fs;
use crate::fs::path::{show, slashed};
use crate::fs::spelling::PathMap;
use crate::notes::index::{self, Index};
use crate::notes::{INDEX_FILE, is_markdown, layout};

#[derive(Debug, Clone)]
pub struct MemoryFolder {
    pub path: PathBuf,
    /// Every file that is not an index, sorted. That includes images and other attachments.
    pub notes: Vec<NoteFile>,
    /// The indexes of the sections below it, such as `repos/api/MEMORY.md`, sorted.
    pub section_indexes: Vec<NoteFile>,
    pub has_index: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NoteFile {
    pub path: PathBuf,
    /// The path within the memory folder, with `/`.
    pub name: String,
}

/// Where in an index a note is listed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IndexPosition {
    Loaded,
    /// Past the part that Claude Code loads by itself.
    CutOff,
}

impl MemoryFolder {
    /// A missing folder is an empty one.
    pub fn list(path: &Path) -> Result<Self> {
        let mut folder = Self {
            path: path.to_owned(),
            notes: Vec::new(),
            section_indexes: Vec::new(),
            has_index: false,
        };
        let contents = FolderContents::list(path)?;
        // A name that cannot sync is still a note to export or import.
        let files = contents.files.into_iter().map(PathBuf::from);
        let mut files: Vec<PathBuf> = files.chain(contents.misnamed).collect();
        files.sort();
        for file in files {
            folder.add(NoteFile {
                name: slashed(&file),
                path: path.join(file.components().collect::<PathBuf>()),
            });
        }
        Ok(folder)
    }

    fn add(&mut self, file: NoteFile) {
        if file.name == INDEX_FILE {
            self.has_index = true;
        } else if layout::is_index(&file.name) {
            self.section_indexes.push(file);
        } else {
            self.notes.push(file);
        }
    }

    /// Whether it has no file at all.
    pub fn is_empty(&self) -> bool {
        self.files().next().is_none()
    }

    /// Whether it has no file but, at most, a blank index.
    pub fn holds_nothing(&self) -> Result<bool> {
        Ok(self.files_besides_index().next().is_none() && self.index_text()?.trim().is_empty())
    }

    /// Its own index, if it has one, and then those of its sections.
    pub fn indexes(&self) -> impl Iterator<Item = NoteFile> {
        let own = self.has_index.then(|| NoteFile {
            path: self.index_file(),
            name: INDEX_FILE.into(),
        });
        own.into_iter().chain(self.section_indexes.iter().cloned())
    }

    /// The indexes and the notes.
    pub fn files(&self) -> impl Iterator<Item = NoteFile> {
        self.indexes().chain(self.notes.iter().cloned())
    }

    pub fn files_besides_index(&self) -> impl Iterator<Item = &NoteFile> {
        self.notes.iter().chain(&self.section_indexes)
    }

    pub fn index_file(&self) -> PathBuf {
        self.path.join(INDEX_FILE)
    }

    pub fn index_text(&self) -> Result<String> {
        Ok(fs::read_text(&self.index_file())?.unwrap_or_default())
    }

    /// The path of each file that some index lists. The path need not exist.
    pub fn listed_notes(&self) -> Result<HashMap<String, IndexPosition>> {
        let mut names = PathMap::default();
        for note in &self.notes {
            names.get_or_insert(&note.path, &note.name);
        }
        let mut positions = HashMap::new();
        for file in self.indexes() {
            let text = file.text()?;
            let (section, _) = layout::split(&file.name);
            let first_cut_line = Index::parse(&text).load().first_cut_line;
            for (name, line) in index::listed_files(&text) {
                let listed = format!("{section}{name}");
                // An index may spell a name in any way that the disk accepts.
                let note = names.get(&self.path.join(&listed));
                let path = note.map_or(listed, |name| (*name).clone());
                if first_cut_line.is_some_and(|cut| line >= cut) {
                    positions.entry(path).or_insert(IndexPosition::CutOff);
                } else {
                    positions.insert(path, IndexPosition::Loaded);
                }
            }
        }
        Ok(positions)
    }

    /// The note whose path within the folder is `name`.
    pub fn note(&self, name: &str) -> Result<NoteFile> {
        let found = self.notes.iter().find(|note| note.name == name);
        found.cloned().ok_or_else(|| {
            let path = show(&self.path.join(name));
            Error::new(format!("there is no note {path}"))
        })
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
            .and_then(|metadata| metadata.modified())
            .cannot("read", &self.path)?;
        time.try_into().cannot("read", &self.path)
    }
}
