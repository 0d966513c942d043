//! One settings file, as Claude Code reads it.

use std::path::Path;

use encoding_rs::{Encoding, UTF_16BE};

use super::Version;
use super::schema::{BadValue, BadValues};
use crate::error::Error;
use crate::fs::json::{Document, Flaw, Position};
use crate::fs::{self, path::show};

pub const LOCAL_FILE: &str = ".claude/settings.local.json";
pub const PROJECT_FILE: &str = ".claude/settings.json";

#[derive(Debug, Clone)]
pub enum Settings {
    Absent,
    /// Some version loads it. [`Self::flaw`] says whether a given one does.
    Loaded(Document, BadValues),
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
        Self::load_with(file, Self::strict)
    }

    pub(super) fn load_with(file: &Path, parse: fn(&[u8]) -> Self) -> Self {
        match fs::read(file) {
            Ok(None) => Self::Absent,
            Ok(Some(bytes)) => match parse(&bytes) {
                Self::Dropped(flaw) => {
                    unsupported_json(file, &bytes).map_or(Self::Dropped(flaw), Self::Unreadable)
                }
                loaded => loaded,
            },
            Err(_) if is_placeholder(file) => Self::Absent,
            Err(error) => Self::Unreadable(error),
        }
    }

    /// Reads a file that Claude Code ignores whole if one value is wrong.
    pub fn strict(bytes: &[u8]) -> Self {
        match parse_checked(bytes) {
            Ok((document, bad_values)) => Self::Loaded(document, bad_values),
            Err(flaw) => Self::Dropped(flaw),
        }
    }

    /// Reads a file that Claude Code loads whatever its values are.
    pub(super) fn lenient(bytes: &[u8]) -> Self {
        match Document::parse(bytes) {
            Ok(document) => Self::Loaded(document, BadValues::default()),
            Err(flaw) => Self::Dropped(flaw),
        }
    }

    /// Why this version ignores the whole file, if it does.
    pub fn flaw(&self, version: Version) -> Option<Flaw> {
        match self {
            Self::Loaded(document, bad_values) => {
                Some(locate(bad_values.first_for(version)?, document))
            }
            Self::Dropped(flaw) => Some(flaw.clone()),
            Self::Absent | Self::Unreadable(_) => None,
        }
    }

    /// Parses a file in order to edit it. Fails if Claude Code would ignore the file.
    pub fn editable(file: &Path, bytes: Option<&[u8]>) -> Result<Document, Error> {
        let bytes = bytes.unwrap_or_default();
        let (document, _) = parse_checked(bytes).map_err(|flaw| {
            unsupported_json(file, bytes).unwrap_or_else(|| Self::dropped(file, &flaw))
        })?;
        Ok(document)
    }

    pub fn dropped(file: &Path, flaw: &Flaw) -> Error {
        Error::new(format!("Claude Code ignores all of {}: {flaw}", show(file)))
            .hint("correct the file, then run the command again")
    }

    pub fn document(&self) -> Option<&Document> {
        match self {
            Self::Loaded(document, _) => Some(document),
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

/// Fails if every version ignores the file.
fn parse_checked(bytes: &[u8]) -> Result<(Document, BadValues), Flaw> {
    if Encoding::for_bom(bytes).is_some_and(|(encoding, _)| encoding == UTF_16BE) {
        return Err(Flaw {
            position: Position { line: 1, column: 1 },
            cause: "big-endian UTF-16, where UTF-8 is expected".into(),
        });
    }
    let document = Document::parse(bytes)?;
    let bad_values = BadValues::of(document.value());
    match bad_values.first_for_all() {
        Some(bad) => Err(locate(bad, &document)),
        None => Ok((document, bad_values)),
    }
}

fn locate(bad: &BadValue, document: &Document) -> Flaw {
    Flaw {
        position: document.position(bad.pointer.as_str()),
        cause: bad.describe(),
    }
}
