//! One settings file, as Claude Code reads it.

use std::path::Path;

use encoding_rs::{Encoding, UTF_16BE};

use super::{Version, schema};
use crate::error::Error;
use crate::fs::json::{Document, Flaw, Position};
use crate::fs::{self, path::show};

pub const LOCAL_FILE: &str = ".claude/settings.local.json";
pub const PROJECT_FILE: &str = ".claude/settings.json";

#[derive(Debug, Clone)]
pub enum Settings {
    Absent,
    /// Some version loads it. [`Self::flaw`] says whether a given one does.
    Loaded(Document),
    /// Every version ignores the whole file.
    Dropped(Flaw),
    /// memroute could not read it, so what Claude Code makes of it is unknown.
    Unreadable(Error),
}

/// The sandbox on Linux puts `/dev/null` in the place of a settings file that does not exist, so
/// that no command can create it.
#[cfg(unix)]
fn is_placeholder(file: &Path) -> bool {
    use std::os::unix::fs::FileTypeExt;
    file.metadata()
        .is_ok_and(|metadata| metadata.file_type().is_char_device())
}

#[cfg(not(unix))]
fn is_placeholder(_: &Path) -> bool {
    false
}

impl Settings {
    pub fn load(file: &Path) -> Self {
        Self::load_with(file, Self::parse)
    }

    pub(super) fn load_with(file: &Path, parse: fn(&[u8]) -> Result<Document, Flaw>) -> Self {
        match fs::read(file) {
            Ok(None) => Self::Absent,
            Ok(Some(bytes)) => match parse(&bytes) {
                Ok(document) => Self::Loaded(document),
                Err(flaw) => {
                    unsupported_json(file, &bytes).map_or(Self::Dropped(flaw), Self::Unreadable)
                }
            },
            Err(_) if is_placeholder(file) => Self::Absent,
            Err(error) => Self::Unreadable(error),
        }
    }

    pub fn parse(bytes: &[u8]) -> Result<Document, Flaw> {
        if Encoding::for_bom(bytes).is_some_and(|(encoding, _)| encoding == UTF_16BE) {
            let cause = "big-endian UTF-16, where UTF-8 is expected".into();
            return Err(Flaw {
                position: Position { line: 1, column: 1 },
                cause,
            });
        }
        let document = Document::parse(bytes)?;
        schema_flaw(&document, None).map_or(Ok(document), Err)
    }

    /// Why this version ignores the whole file, if it does.
    pub fn flaw(&self, version: Version) -> Option<Flaw> {
        match self {
            Self::Loaded(document) => schema_flaw(document, Some(version)),
            Self::Dropped(flaw) => Some(flaw.clone()),
            Self::Absent | Self::Unreadable(_) => None,
        }
    }

    /// Parses a file in order to edit it. Fails if Claude Code would ignore the file.
    pub fn editable(file: &Path, bytes: Option<&[u8]>) -> Result<Document, Error> {
        let bytes = bytes.unwrap_or_default();
        Self::parse(bytes).map_err(|flaw| {
            unsupported_json(file, bytes).unwrap_or_else(|| Self::dropped(file, &flaw))
        })
    }

    pub fn dropped(file: &Path, flaw: &Flaw) -> Error {
        Error::new(format!("Claude Code ignores all of {}: {flaw}", show(file)))
            .hint("correct the file, then run the command again")
    }

    pub fn document(&self) -> Option<&Document> {
        match self {
            Self::Loaded(document) => Some(document),
            _ => None,
        }
    }
}

/// Returns an error for valid JSON that memroute's parser rejects, and that Claude Code may load.
fn unsupported_json(file: &Path, bytes: &[u8]) -> Option<Error> {
    let flaw = Document::parse(bytes)
        .err()
        .filter(|_| fs::json::is_well_formed(bytes))?;
    Some(Error::new(format!("cannot read {}: {flaw}", show(file))))
}

fn schema_flaw(document: &Document, version: Option<Version>) -> Option<Flaw> {
    let bad = schema::bad_value(document.value(), version)?;
    Some(Flaw {
        position: document.position(bad.pointer.as_str()),
        cause: bad.describe(),
    })
}
