//! Comparing paths in the way that their disk does.
//!
//! On most disks of macOS and Windows, and on some of Linux, `Web` and `web` are one folder. On
//! macOS so are the two ways to encode `é`. On other disks they are two folders, which may be two
//! clients'. So the disk is asked, but only about names that differ in nothing else.
//!
//! | To | Call |
//! |---|---|
//! | compare two paths | [`same`], [`is_within`] or [`relative`] |
//! | look a path up | [`PathMap`] |
//! | match names against a pattern | [`Naming::key`] |
//! | get the one spelling of a path that exists | [`real`](super::path::real) |
//!
//! Paths that both come from `real` and exist can be compared with `==`. One that was stored, typed,
//! joined from a name, or written down by Claude Code cannot.

mod map;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

pub use map::PathMap;
use unicode_normalization::UnicodeNormalization;

use crate::text::{self, fold_case, fold_name};

/// Whether `canonicalize` gives each name as the disk has it. On Linux it keeps what it was given.
const SYSTEM_RESPELLS: bool = cfg!(any(windows, target_vendor = "apple"));

/// Which differences between two names a folder ignores.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Naming {
    /// Most disks of Linux.
    #[default]
    Exact,
    /// A case-sensitive disk of macOS.
    IgnoresForm,
    /// Windows.
    IgnoresCase,
    /// Most disks of macOS.
    IgnoresBoth,
}

impl Naming {
    /// The naming in `folder`, or in the nearest folder above it that tells. Nothing is written.
    pub fn of(folder: &Path) -> Self {
        let ignores_case = folder.ancestors().find_map(ignores_case);
        // Most folders have no name that could tell about Unicode form, so the system decides that.
        match ignores_case.unwrap_or(SYSTEM_RESPELLS) {
            true if cfg!(windows) => Self::IgnoresCase,
            true => Self::IgnoresBoth,
            false if cfg!(target_vendor = "apple") => Self::IgnoresForm,
            false => Self::Exact,
        }
    }

    /// The text that all spellings of `name` have in common.
    pub fn key(self, name: &str) -> Cow<'_, str> {
        match self {
            Self::Exact => name.into(),
            Self::IgnoresForm => name.nfc().collect(),
            Self::IgnoresCase => fold_case(name).into(),
            Self::IgnoresBoth => fold_name(name).into(),
        }
    }
}

/// Whether two paths name one place, which need not exist. Links are not followed.
pub fn same(one: &Path, other: &Path) -> bool {
    relative(one, other).is_some_and(|rest| rest.as_os_str().is_empty())
}

/// Whether `path` is `folder` or lies below it.
pub fn is_within(path: &Path, folder: &Path) -> bool {
    relative(path, folder).is_some()
}

/// Whether the last part of `path` is `name`.
pub fn is_named(path: &Path, name: impl AsRef<OsStr>) -> bool {
    same(path, &path.with_file_name(name))
}

/// The last part of `path`, as a key that all of its spellings share.
pub fn folded_name(path: &Path) -> String {
    fold_name(&path.file_name().unwrap_or_default().to_string_lossy())
}

/// The way from `folder` down to `path`, if `path` is `folder` or lies below it.
pub fn relative<'a>(path: &'a Path, folder: &Path) -> Option<&'a Path> {
    relative_by(path, folder, is_one_entry)
}

/// Like [`relative`], where `is_one_entry` says whether a folder takes two spellings for one name.
fn relative_by<'a>(
    path: &'a Path,
    folder: &Path,
    is_one_entry: impl Fn(&Path, &OsStr, &OsStr) -> bool,
) -> Option<&'a Path> {
    let mut rest = path.components();
    let mut respelled = Vec::new();
    for (depth, wanted) in folder.components().enumerate() {
        let found = rest.next()?;
        if found == wanted {
            continue;
        }
        if !same_on_some_disk(found.as_os_str(), wanted.as_os_str()) {
            return None;
        }
        // Windows ignores case in the name of a server or share.
        if !matches!(wanted, Component::Prefix(_)) {
            respelled.push((depth, found.as_os_str(), wanted.as_os_str()));
        }
    }
    let all_agree = respelled.into_iter().all(|(depth, found, wanted)| {
        let parent: PathBuf = folder.components().take(depth).collect();
        is_one_entry(&parent, found, wanted)
    });
    all_agree.then_some(rest.as_path())
}

/// Whether two names differ at most by case and Unicode form.
pub fn same_on_some_disk(one: &OsStr, other: &OsStr) -> bool {
    if one.is_ascii() && other.is_ascii() {
        return one.eq_ignore_ascii_case(other);
    }
    match (one.to_str(), other.to_str()) {
        (Some(one), Some(other)) => fold_name(one) == fold_name(other),
        _ => one == other,
    }
}

fn is_one_entry(folder: &Path, one: &OsStr, other: &OsStr) -> bool {
    match (has_entry(folder, one), has_entry(folder, other)) {
        (true, true) => listed_name(folder, one) == listed_name(folder, other),
        (false, false) => {
            let naming = Naming::of(folder);
            naming.key(&one.to_string_lossy()) == naming.key(&other.to_string_lossy())
        }
        _ => false,
    }
}

/// If the place at `path` exists and the disk spells it otherwise, returns that spelling. `path`
/// must have its links resolved.
pub fn respelled(path: &Path) -> Option<PathBuf> {
    if !SYSTEM_RESPELLS {
        return respelled_by_listing(path);
    }
    let on_disk = text::path::canonicalize(path).ok()?;
    (on_disk != path && same(&on_disk, path)).then_some(on_disk)
}

/// Like `canonicalize`, and gives each name as the disk has it on every system.
pub fn canonicalize(path: &Path) -> std::io::Result<PathBuf> {
    let resolved = resolve_links(path)?;
    if SYSTEM_RESPELLS {
        return Ok(resolved);
    }
    Ok(respelled_by_listing(&resolved).unwrap_or(resolved))
}

/// The C library looks up each part of a path by itself, and so walks a path of ten parts ten times.
/// Linux can say in one walk that there is no link to resolve, which holds for most paths.
fn resolve_links(path: &Path) -> std::io::Result<PathBuf> {
    #[cfg(target_os = "linux")]
    if path.is_absolute() {
        use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};
        let flags = OFlags::PATH | OFlags::CLOEXEC;
        match openat2(CWD, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS) {
            Ok(_) => return Ok(super::path::tidy(path)),
            Err(missing @ rustix::io::Errno::NOENT) => return Err(missing.into()),
            Err(_) => {}
        }
    }
    text::path::canonicalize(path)
}

/// Goes up from the last name, and stops at the first one that has no other spelling. On a
/// case-sensitive disk that costs one failed lookup.
fn respelled_by_listing(path: &Path) -> Option<PathBuf> {
    let (folder, name) = (path.parent()?, path.file_name()?);
    let listed = match other_spelling(name) {
        Some(other) if !has_entry(folder, &other) => return None,
        Some(_) if has_entry(folder, name) => listed_name(folder, name),
        _ => name.to_owned(),
    };
    match respelled_by_listing(folder) {
        Some(folder) => Some(folder.join(listed)),
        None => (listed != name).then(|| folder.join(listed)),
    }
}

/// Whether `folder` finds an entry by another spelling. `None` if it has no entry to try that with.
fn ignores_case(folder: &Path) -> Option<bool> {
    let entries = folder.read_dir().ok()?.flatten();
    let mut names = entries.map(|entry| entry.file_name());
    let other = names.find_map(|name| other_case(name.to_str()?))?;
    Some(has_entry(folder, &other) && !listing(folder).contains(&other))
}

/// The name with its ASCII letters in another case, or else in another Unicode spelling.
fn other_spelling(name: &OsStr) -> Option<OsString> {
    let name = name.to_str()?;
    other_case(name).or_else(|| {
        let others = [
            name.to_uppercase(),
            name.to_lowercase(),
            name.nfc().collect(),
            name.nfd().collect(),
        ];
        Some(others.into_iter().find(|other| other != name)?.into())
    })
}

fn other_case(name: &str) -> Option<OsString> {
    if name.contains(|letter: char| letter.is_ascii_lowercase()) {
        Some(name.to_ascii_uppercase().into())
    } else if name.contains(|letter: char| letter.is_ascii_uppercase()) {
        Some(name.to_ascii_lowercase().into())
    } else {
        None
    }
}

fn has_entry(folder: &Path, name: &OsStr) -> bool {
    folder.join(name).symlink_metadata().is_ok()
}

/// The name under which `folder` lists the entry that `name` leads to.
fn listed_name(folder: &Path, name: &OsStr) -> OsString {
    let names = listing(folder);
    let listed = names
        .get(name)
        .or_else(|| names.iter().find(|listed| same_on_some_disk(listed, name)));
    listed.map_or(name, OsString::as_os_str).to_owned()
}

/// The names in a folder. They are kept until the folder changes, since a folder with thousands of
/// repos would otherwise be listed once for each of them.
fn listing(folder: &Path) -> Arc<BTreeSet<OsString>> {
    type Listing = (SystemTime, Arc<BTreeSet<OsString>>);
    static LISTINGS: Mutex<BTreeMap<PathBuf, Listing>> = Mutex::new(BTreeMap::new());
    let listings = || LISTINGS.lock().unwrap_or_else(PoisonError::into_inner);

    let Ok(modified) = folder.metadata().and_then(|metadata| metadata.modified()) else {
        return Arc::default();
    };
    if let Some((listed_at, names)) = listings().get(folder)
        && *listed_at == modified
    {
        return Arc::clone(names);
    }
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let names: Arc<BTreeSet<_>> = Arc::new(entries.map(|entry| entry.file_name()).collect());
    listings().insert(folder.to_owned(), (modified, Arc::clone(&names)));
    names
}
