//! Looking at a live folder without following links or reading a file.

use std::fs::{DirEntry, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::time::{Duration, SystemTime};

use rayon::prelude::*;

use super::listing::{MAX_FILES, NameKind, judge, too_many};
use crate::error::{Context, Result};
use crate::fs;

/// A file can be saved twice within one tick of the disk's clock, and look the same after both.
const FINE_TICK: Duration = Duration::from_millis(50);
const COARSE_TICK: Duration = Duration::from_secs(3);
/// Fewer files are not worth starting a thread.
const BATCH: usize = 128;

#[derive(Debug, Default)]
pub struct Scan {
    /// Sorted by path, each with its stamp if it is old enough to have one.
    pub files: Vec<(String, Option<Stamp>)>,
    /// Links and devices.
    pub others: Vec<String>,
    pub misnamed: Vec<String>,
}

/// A digest of what any save changes in a file's metadata.
#[derive(Debug, Clone, Copy, Hash)]
pub struct Stamp(u64);

impl Scan {
    pub fn of(root: &Path) -> Result<Self> {
        let (mut scan, now, mut seen) = (Self::default(), SystemTime::now(), 0);
        let mut folders = vec![String::new()];
        while let Some(folder) = folders.pop() {
            let place = root.join(&folder);
            let mut wanted = Vec::new();
            for entry in fs::if_present(std::fs::read_dir(&place))
                .cannot("list", &place)?
                .into_iter()
                .flatten()
            {
                let entry = entry.cannot("list", &place)?;
                let name = entry.file_name();
                let path = [&*folder, &name.to_string_lossy()].concat();
                match name
                    .to_str()
                    .map_or(NameKind::Unsafe, |name| judge(&folder, name))
                {
                    NameKind::Litter | NameKind::Reserved => continue,
                    NameKind::Unsafe => scan.misnamed.push(path),
                    NameKind::Fine => wanted.push((path, entry)),
                }
                seen += 1;
                if seen > MAX_FILES {
                    return Err(too_many());
                }
            }
            // Asking for metadata is most of what a sync of many unchanged notes does.
            let look = |(path, entry): (String, DirEntry)| {
                (
                    path,
                    entry
                        .metadata()
                        .map(|it| (it.file_type(), Stamp::of(&it, now))),
                )
            };
            let looked: Vec<_> = match wanted.len() > BATCH {
                true => wanted
                    .into_par_iter()
                    .with_min_len(BATCH)
                    .map(look)
                    .collect(),
                false => wanted.into_iter().map(look).collect(),
            };
            for (path, found) in looked {
                match fs::if_present(found).cannot("list", &place)? {
                    Some((kind, stamp)) if kind.is_file() => scan.files.push((path, stamp)),
                    Some((kind, _)) if kind.is_dir() => folders.push(path + "/"),
                    Some(_) => scan.others.push(path),
                    None => {}
                }
            }
        }
        scan.files
            .sort_unstable_by(|left, right| left.0.cmp(&right.0));
        Ok(scan)
    }

    pub fn has(&self, path: &str) -> bool {
        self.files
            .binary_search_by(|(known, _)| known.as_str().cmp(path))
            .is_ok()
    }
}

impl Stamp {
    fn of(metadata: &Metadata, now: SystemTime) -> Option<Self> {
        let (changed, inode) = last_change(metadata)?;
        let tick = if changed.subsec_nanos() == 0 {
            COARSE_TICK
        } else {
            FINE_TICK
        };
        let is_settled = now
            .duration_since(SystemTime::UNIX_EPOCH)
            .ok()?
            .checked_sub(changed)?
            > tick;
        is_settled.then(|| {
            Self(digest((
                changed,
                metadata.modified().ok(),
                metadata.len(),
                inode,
            )))
        })
    }
}

/// Unlike the time of modification, no program can set this one back.
#[cfg(unix)]
fn last_change(metadata: &Metadata) -> Option<(Duration, u64)> {
    use std::os::unix::fs::MetadataExt;
    Some((
        Duration::new(
            metadata.ctime().try_into().ok()?,
            metadata.ctime_nsec().try_into().ok()?,
        ),
        metadata.ino(),
    ))
}

#[cfg(not(unix))]
fn last_change(metadata: &Metadata) -> Option<(Duration, u64)> {
    Some((
        metadata
            .modified()
            .ok()?
            .duration_since(SystemTime::UNIX_EPOCH)
            .ok()?,
        digest(metadata.created().ok()),
    ))
}

pub(super) fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
