//! One change to the disk, which knows what it expects to find there.

use std::fs::{File, Metadata};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::{Context, Error, Result};
use crate::fs::{self, Draft, StagedFile};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "change", rename_all = "snake_case")]
pub enum Change {
    File(FileChange),
    CreateFolder { path: PathBuf },
    PruneFolder { path: PathBuf },
    MoveFolder { from: PathBuf, to: PathBuf },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FileChange {
    pub path: PathBuf,
    pub before: Option<Content>,
    pub after: Option<Content>,
    /// The file is a note or an index in a client's folder, and its new text came from elsewhere.
    pub imported: bool,
}

/// A file's bytes, with the mode and age that it keeps when it is moved or brought back.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Content {
    #[serde(with = "readable")]
    pub bytes: Vec<u8>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    mode: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    modified: Option<Timestamp>,
}

impl PartialEq for Content {
    fn eq(&self, other: &Self) -> bool {
        self.bytes == other.bytes
    }
}

impl From<Vec<u8>> for Content {
    fn from(bytes: Vec<u8>) -> Self {
        Self {
            bytes,
            mode: None,
            modified: None,
        }
    }
}

impl Content {
    pub(super) fn read(path: &Path) -> Result<Option<Self>> {
        let Some(bytes) = fs::read(path)? else {
            return Ok(None);
        };
        let mut content = Self::from(bytes);
        if let Ok(metadata) = std::fs::metadata(path) {
            content.mode = mode(&metadata);
            if let Ok(modified) = metadata.modified() {
                content.modified = modified.try_into().ok();
            }
        }
        Ok(Some(content))
    }

    fn restore_metadata(&self, file: &File) -> std::io::Result<()> {
        #[cfg(unix)]
        if let Some(mode) = self.mode {
            file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(mode))?;
        }
        if let Some(modified) = self.modified
            && let Ok(modified) = modified.try_into()
        {
            file.set_modified(modified)?;
        }
        Ok(())
    }
}

#[cfg(unix)]
fn mode(metadata: &Metadata) -> Option<u32> {
    Some(std::os::unix::fs::MetadataExt::mode(metadata) & 0o777)
}

#[cfg(not(unix))]
fn mode(_: &Metadata) -> Option<u32> {
    None
}

impl Change {
    /// The file or folder that it changes.
    pub fn path(&self) -> &Path {
        match self {
            Self::File(FileChange { path, .. })
            | Self::CreateFolder { path }
            | Self::PruneFolder { path }
            | Self::MoveFolder { to: path, .. } => path,
        }
    }

    pub(super) fn has_no_effect(&self) -> bool {
        matches!(self, Self::File(change) if change.before == change.after)
    }

    /// Whether it is a change to a file that already has its new content.
    pub(super) fn is_made(&self) -> bool {
        let Self::File(change) = self else {
            return false;
        };
        Content::read(&change.path).is_ok_and(|current| current == change.after)
    }

    /// Writes a file's new content beside it. Other changes have nothing to stage.
    pub(super) fn stage(&self) -> Result<Option<StagedFile>> {
        let Self::File(FileChange {
            path,
            before,
            after: Some(after),
            ..
        }) = self
        else {
            return Ok(None);
        };
        let draft = Draft::holding(path, &after.bytes)?;
        if before.is_none() {
            after.restore_metadata(draft.file()).cannot("write", path)?;
        }
        Ok(Some(draft.close()))
    }

    /// Makes the change. `staged` is what [`Self::stage`] returned.
    pub(super) fn apply(&self, staged: Option<StagedFile>) -> Result<()> {
        match self {
            Self::File(change) => change.apply(staged),
            Self::CreateFolder { path } => fs::create_private_dir(path),
            Self::PruneFolder { path } => {
                // This fails for a folder that holds anything, and such a folder is meant to stay.
                let _ = std::fs::remove_dir(path);
                Ok(())
            }
            Self::MoveFolder { from, to } => fs::tree::rename(from, to),
        }
    }
}

impl FileChange {
    pub fn bytes_before(&self) -> Option<&[u8]> {
        self.before.as_ref().map(|content| content.bytes.as_slice())
    }

    pub fn bytes_after(&self) -> Option<&[u8]> {
        self.after.as_ref().map(|content| content.bytes.as_slice())
    }

    pub(super) fn check_unchanged(&self) -> Result<()> {
        // A journal entry can be larger than any other file that a plan changes.
        let expected_length = self.bytes_before().map_or(0, <[u8]>::len) as u64;
        let current = fs::read_at_most(&self.path, fs::MAX_FILE_BYTES.max(expected_length))?;
        if current.as_deref() == self.bytes_before() {
            Ok(())
        } else {
            Err(Error::outdated(&self.path))
        }
    }

    fn apply(&self, staged: Option<StagedFile>) -> Result<()> {
        let before = self.bytes_before();
        self.check_unchanged()?;
        let is_done = match staged {
            Some(staged) => staged.replace_if(before)?,
            None => fs::remove_if(&self.path, before.unwrap_or_default())?,
        };
        if is_done {
            Ok(())
        } else {
            Err(Error::outdated(&self.path))
        }
    }
}

/// Bytes as `{"text": …}` where they are UTF-8, so that a note can be read out of the journal.
mod readable {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    #[derive(Serialize, Deserialize)]
    #[serde(rename_all = "lowercase")]
    enum Spelling {
        Text(String),
        Hex(String),
    }

    pub fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        let spelling = match std::str::from_utf8(bytes) {
            Ok(text) => Spelling::Text(text.into()),
            Err(_) => Spelling::Hex(hex::encode(bytes)),
        };
        spelling.serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
        match Spelling::deserialize(deserializer)? {
            Spelling::Text(text) => Ok(text.into_bytes()),
            Spelling::Hex(digits) => hex::decode(digits).map_err(serde::de::Error::custom),
        }
    }
}
