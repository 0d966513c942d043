//! Making sure that what was written survives a power cut.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

#[cfg(unix)]
use rustix::io::Errno;

use super::if_present;
use crate::error::{Context, Result};

/// Past this many paths, one flush of the whole file system is quicker than one for each.
#[cfg(target_os = "linux")]
const MANY_PATHS: usize = 32;

/// One file system.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Disk(#[cfg(unix)] u64, #[cfg(not(unix))] PathBuf);

impl Disk {
    /// The disk that holds `path`, or that will once it is made.
    #[cfg(unix)]
    pub fn of(path: &Path) -> Option<Self> {
        let existing = path.ancestors().find_map(|path| path.metadata().ok())?;
        Some(Self(std::os::unix::fs::MetadataExt::dev(&existing)))
    }

    #[cfg(not(unix))]
    pub fn of(path: &Path) -> Option<Self> {
        let real = super::path::real(path);
        Some(Self(real.ancestors().last()?.to_owned()))
    }
}

/// Waits until the contents of these files, and the names in these folders, are on the disk.
///
/// All paths must be on one disk. A path that does not exist is skipped.
pub fn flush_all(paths: &[PathBuf]) -> Result<()> {
    #[cfg(target_os = "linux")]
    if paths.len() > MANY_PATHS {
        return with_last_present(paths, |file| Ok(rustix::fs::syncfs(file)?));
    }
    for path in paths {
        if let Some(file) = open(path).cannot("write", path)? {
            ignore_unsupported(send_to_drive(&file)).cannot("write", path)?;
        }
    }
    if cfg!(target_vendor = "apple") {
        with_last_present(paths, flush_file)?;
    }
    Ok(())
}

/// Waits until the content of an open file is on the disk.
pub fn flush_file(file: &File) -> io::Result<()> {
    if cfg!(target_vendor = "apple") {
        full_or_plain(file.sync_all(), || send_to_drive(file))
    } else {
        file.sync_all()
    }
}

/// A network share refuses the `full` flush of macOS, and then a `plain` one is all that it offers.
fn full_or_plain(full: io::Result<()>, plain: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    match full {
        Err(error) if is_refusal(&error) => plain(),
        other => other,
    }
}

/// Whether the file system has no such flush, as opposed to a flush that failed.
fn is_refusal(error: &io::Error) -> bool {
    #[cfg(unix)]
    if let Some(Errno::NOTSUP | Errno::NOTTY) = Errno::from_io_error(error) {
        return true;
    }
    matches!(
        error.kind(),
        ErrorKind::InvalidInput | ErrorKind::Unsupported
    )
}

fn with_last_present(paths: &[PathBuf], flush: fn(&File) -> io::Result<()>) -> Result<()> {
    for path in paths.iter().rev() {
        if let Some(file) = open(path).cannot("write", path)? {
            return ignore_unsupported(flush(&file)).cannot("write", path);
        }
    }
    Ok(())
}

/// On macOS `sync_all` also empties the drive's own cache, which is slow and is needed only once.
#[cfg(target_vendor = "apple")]
fn send_to_drive(file: &File) -> io::Result<()> {
    Ok(rustix::fs::fsync(file)?)
}

#[cfg(not(target_vendor = "apple"))]
fn send_to_drive(file: &File) -> io::Result<()> {
    file.sync_all()
}

/// Windows flushes only a file that is open for writing, and has no way to flush a folder.
fn open(path: &Path) -> io::Result<Option<File>> {
    if cfg!(windows) && !path.metadata().is_ok_and(|file| is_writable_file(&file)) {
        return Ok(None);
    }
    if_present(File::options().read(true).write(cfg!(windows)).open(path))
}

fn is_writable_file(metadata: &std::fs::Metadata) -> bool {
    metadata.is_file() && !metadata.permissions().readonly()
}

/// Some network and shared-folder file systems cannot flush a folder.
fn ignore_unsupported(result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if is_refusal(&error) => Ok(()),
        other => other,
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_a_refused_full_flush_gives_way_to_a_plain_one() {
        let after = |errno: Errno| full_or_plain(Err(errno.into()), || Ok(()));
        for refusal in [Errno::NOTSUP, Errno::NOTTY, Errno::INVAL] {
            assert!(after(refusal).is_ok(), "{refusal}");
            assert!(full_or_plain(Err(refusal.into()), || Err(Errno::IO.into())).is_err());
        }
        for failure in [Errno::IO, Errno::NOSPC] {
            assert!(after(failure).is_err(), "{failure}");
        }
    }
}
