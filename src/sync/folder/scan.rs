//! The files of a live folder with their metadata. No link is followed and no file is read.

use std::fs::Metadata;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rayon::prelude::*;

use crate::error::{Context, Result};
use crate::fs;
use crate::store::FolderContents;
use crate::sync::listing::{MAX_FILES, too_many_files};

/// A file that is saved twice within one tick of the disk's clock can look the same after both.
const FINE_TICK: Duration = Duration::from_millis(50);
const COARSE_TICK: Duration = Duration::from_secs(3);
/// Fewer files are not worth starting a thread.
const FILES_PER_THREAD: usize = 128;

#[derive(Debug, Default)]
pub struct Scan {
    /// Sorted by path.
    pub files: Vec<(String, FileStat)>,
    /// Links and devices.
    pub links: Vec<String>,
    /// Files whose path cannot sync.
    pub misnamed: Vec<PathBuf>,
}

/// What a file's metadata says about its last save. Times are nanoseconds since 1970.
#[derive(Debug, Clone, Copy, Hash)]
pub struct FileStat {
    /// A digest that any save changes. It is `None` until the disk's clock has moved on, and
    /// always on Windows.
    pub fingerprint: Option<u64>,
    /// The modification time, which a backup tool sets back to that of the original.
    pub modified: u64,
    /// When the file was really written here, which no program can set.
    pub written: u64,
}

impl Scan {
    pub fn of(root: &Path) -> Result<Self> {
        let now = nanoseconds(SystemTime::now());
        let contents = FolderContents::list_at_most(root, MAX_FILES)?.ok_or_else(too_many_files)?;
        let stat = |path: String| {
            let file = root.join(&path);
            let metadata = fs::if_present(file.symlink_metadata()).cannot("read", &file)?;
            Ok(metadata.map(|metadata| (path, FileStat::of(&metadata, now))))
        };
        // Asking for metadata is most of what a sync of many unchanged notes does.
        let files: Result<Vec<_>> = if contents.files.len() > FILES_PER_THREAD {
            let paths = contents.files.into_par_iter();
            paths.with_min_len(FILES_PER_THREAD).map(stat).collect()
        } else {
            contents.files.into_iter().map(stat).collect()
        };
        Ok(Self {
            files: files?.into_iter().flatten().collect(),
            links: contents.links,
            misnamed: contents.misnamed,
        })
    }

    pub fn has(&self, path: &str) -> bool {
        self.files
            .binary_search_by(|(known, _)| known.as_str().cmp(path))
            .is_ok()
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|(path, _)| path.as_str())
    }
}

impl FileStat {
    /// Whether the file has been saved again since this was taken.
    pub fn is_outdated(self, file: &Path) -> bool {
        let modified = file
            .symlink_metadata()
            .and_then(|metadata| metadata.modified());
        modified.map(nanoseconds).ok() != Some(self.modified)
    }

    fn of(metadata: &Metadata, now: u64) -> Self {
        let modified = metadata.modified().map_or(0, nanoseconds);
        let (written, inode) = write_time_and_inode(metadata);
        let has_fine_clock = Duration::from_nanos(written).subsec_nanos() != 0;
        let tick = if has_fine_clock {
            FINE_TICK
        } else {
            COARSE_TICK
        };
        let is_settled = written != 0 && Duration::from_nanos(now.saturating_sub(written)) > tick;
        Self {
            fingerprint: is_settled.then(|| digest((written, modified, metadata.len(), inode))),
            modified,
            written,
        }
    }
}

#[cfg(unix)]
fn write_time_and_inode(metadata: &Metadata) -> (u64, u64) {
    use std::os::unix::fs::MetadataExt;
    let seconds = u64::try_from(metadata.ctime()).unwrap_or(0);
    let fraction = u64::try_from(metadata.ctime_nsec()).unwrap_or(0);
    let written = seconds
        .saturating_mul(1_000_000_000)
        .saturating_add(fraction);
    (written, metadata.ino())
}

/// Windows gives no change time, so any file may have been written just now, and each one is read.
#[cfg(not(unix))]
fn write_time_and_inode(_: &Metadata) -> (u64, u64) {
    (nanoseconds(SystemTime::now()), 0)
}

fn nanoseconds(time: SystemTime) -> u64 {
    let since_1970 = time
        .duration_since(SystemTime::UNIX_EPOCH)
        .unwrap_or_default();
    u64::try_from(since_1970.as_nanos()).unwrap_or(u64::MAX)
}

pub(super) fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
