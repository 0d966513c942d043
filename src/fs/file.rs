//! Reading and removing one file.

use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind};
use std::path::Path;

use super::path::show;
use super::retry::retry_while_busy;
use crate::error::{Context, Error, Result};

/// The most that is read of a note or a settings file.
pub const MAX_FILE_BYTES: u64 = 16 << 20;

/// Turns "there is no such file" into `None`.
pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        other => other.map(Some),
    }
}

/// Reads a file of at most [`MAX_FILE_BYTES`]. Returns `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    read_at_most(path, MAX_FILE_BYTES)
}

pub fn read_at_most(path: &Path, limit: u64) -> Result<Option<Vec<u8>>> {
    let Some(metadata) = if_present(fs::metadata(path)).cannot("read", path)? else {
        return Ok(None);
    };
    // Opening a pipe or a device could block for ever.
    if !metadata.is_file() {
        return Err("it is not a regular file").cannot("read", path);
    }
    if metadata.len() > limit {
        return Err(Error::new(format!(
            "{} is larger than the limit of {} MiB",
            show(path),
            limit >> 20
        )));
    }
    if_present(fs::read(path)).cannot("read", path)
}

/// Bytes as text, for reading only: a byte order mark picks the encoding and is dropped.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// Bytes as text that will be written back, so none may be lost on the way.
pub fn decode_to_edit(path: &Path, bytes: &[u8]) -> Result<String> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        return Err("it is not valid UTF-8").cannot("edit", path);
    }
    Ok(text.into_owned())
}

pub fn read_text(path: &Path) -> Result<Option<String>> {
    Ok(read(path)?.as_deref().map(decode))
}

/// Removes a file, if there is one.
pub fn remove(path: &Path) -> Result<()> {
    if_present(retry_while_busy(|| fs::remove_file(path)))
        .cannot("remove", path)
        .map(drop)
}

/// When a file or folder was made, on a disk that knows.
pub fn created_at(metadata: &fs::Metadata) -> Option<jiff::Timestamp> {
    metadata.created().ok()?.try_into().ok()
}

/// Makes the folder and any missing parents, readable by the user alone.
pub fn create_private_dir(path: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).cannot("create", path)
}
