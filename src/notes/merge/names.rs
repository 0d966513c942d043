//! The names in a merged folder, and the names of clashing copies.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use sha2::{Digest, Sha256};

use crate::notes::{fold_name, split_extension};

const MARK: &str = ".clash-";
const HASH_DIGITS: usize = 8;
/// The longest file name that common disks take.
const MAX_NAME_BYTES: usize = 255;

/// The path that `path` is a clashing copy of: `x.md` for `x.clash-1a2b3c4d.md`.
pub fn clash_of(path: &str) -> Option<String> {
    let (stem, rest) = path.rsplit_once(MARK)?;
    let (hash, extension) = rest.split_at_checked(HASH_DIGITS)?;
    let is_copy = hash.bytes().all(|byte| byte.is_ascii_hexdigit())
        && !stem.is_empty()
        && (extension.is_empty() || extension.starts_with('.'))
        && !extension.contains('/');
    is_copy.then(|| format!("{stem}{extension}"))
}

/// An endless supply of names for a copy of `original`, decided by the copy's content.
pub fn copies(original: &str, content: &[u8]) -> impl FnMut() -> String + use<> {
    let original = clash_of(original).unwrap_or_else(|| original.to_owned());
    let mut digest = Sha256::digest(content);
    move || {
        let (folder, name) = original.split_at(original.rfind('/').map_or(0, |slash| slash + 1));
        let (stem, extension) = split_extension(name);
        let room = MAX_NAME_BYTES.saturating_sub(MARK.len() + HASH_DIGITS + extension.len());
        let stem = &stem[..stem.floor_char_boundary(room)];
        let hash = hex::encode(&digest[..HASH_DIGITS / 2]);
        digest = Sha256::digest(digest);
        format!("{folder}{stem}{MARK}{hash}{extension}")
    }
}

/// Who holds each name, on a disk that ignores case and Unicode form.
pub struct Names(HashMap<String, String>);

impl Names {
    pub fn new<'a>(paths: impl Iterator<Item = &'a str>) -> Self {
        let mut paths: Vec<&str> = paths.collect();
        paths.sort_unstable();
        let mut names = Self(HashMap::with_capacity(paths.len()));
        names.claim_folders(&paths);
        for path in paths {
            names.claim(path);
        }
        names
    }

    /// Takes a name, or returns the path that holds it.
    pub fn claim(&mut self, path: &str) -> Option<String> {
        match self.0.entry(fold_name(path)) {
            Entry::Occupied(holder) => Some(holder.get().clone()),
            Entry::Vacant(free) => {
                free.insert(path.to_owned());
                None
            }
        }
    }

    /// Takes the names of the folders above `paths`, which no file can share.
    pub fn claim_folders(&mut self, paths: &[impl AsRef<str>]) {
        for path in paths.iter().map(AsRef::as_ref) {
            for (slash, _) in path.match_indices('/') {
                self.claim(&path[..slash]);
            }
        }
    }
}
