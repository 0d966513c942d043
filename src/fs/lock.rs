//! Locks that keep two memroute processes from changing the same thing.

use std::fs::{File, TryLockError};
use std::path::Path;

use super::create_private_dir;
use crate::error::{Context, Result};

/// An exclusive lock among processes. The system releases it however the holder ends.
#[derive(Debug)]
pub struct Lock {
    _held: File,
}

impl Lock {
    pub fn acquire(path: &Path) -> Result<Self> {
        let file = open(path)?;
        file.lock().cannot("lock", path)?;
        Ok(Self { _held: file })
    }

    /// `None` if another process holds it.
    pub fn try_acquire(path: &Path) -> Result<Option<Self>> {
        let file = open(path)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => Ok(None),
            other => other
                .cannot("lock", path)
                .map(|()| Some(Self { _held: file })),
        }
    }
}

fn open(path: &Path) -> Result<File> {
    if let Some(folder) = path.parent() {
        create_private_dir(folder)?;
    }
    File::options()
        .create(true)
        .truncate(false)
        .write(true)
        .open(path)
        .cannot("lock", path)
}
