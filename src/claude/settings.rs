//! One settings file, as Claude Code reads it.

use std::path::Path;

use super::schema;
use crate::error::Error;
use crate::fs::json::{Document, Flaw};
use crate::fs::{self, path::show};

pub const LOCAL_FILE: &str = ".claude/settings.local.json";
pub const PROJECT_FILE: &str = ".claude/settings.json";

#[derive(Debug, Clone)]
pub enum Settings {
    Absent,
    Loaded(Document),
    /// Claude Code ignores the whole file, and does not say so.
    Dropped(Flaw),
    /// memroute could not read it, so what Claude Code makes of it is unknown.
    Unreadable(Error),
}

impl Settings {
    pub fn load(file: &Path) -> Self {
        match fs::read(file) {
            Ok(None) => Self::Absent,
            Ok(Some(bytes)) => Self::parse(&bytes).map_or_else(Self::Dropped, Self::Loaded),
            Err(error) => Self::Unreadable(error),
        }
    }

    pub fn parse(bytes: &[u8]) -> Result<Document, Flaw> {
        let document = Document::parse(bytes)?;
        match schema::violation(document.value()) {
            Some((pointer, cause)) => Err(Flaw { position: document.position(&pointer), cause }),
            None => Ok(document),
        }
    }

    /// The file's settings, to edit. One that Claude Code would drop is left alone.
    pub fn editable(file: &Path, bytes: Option<&[u8]>) -> Result<Document, Error> {
        Self::parse(bytes.unwrap_or_default()).map_err(|flaw| Self::dropped(file, &flaw))
    }

    pub fn dropped(file: &Path, flaw: &Flaw) -> Error {
        Error::new(format!("Claude Code ignores all of {}: {flaw}", show(file)))
            .hint("mend the file, then run the command again")
    }

    pub fn document(&self) -> Option<&Document> {
        match self {
            Self::Loaded(document) => Some(document),
            _ => None,
        }
    }
}
