//! Which paths may be notes, and the notes in a tree. A tree may come from anyone.

use std::collections::BTreeMap;

use crate::error::{Error, Result};
use crate::fs::is_temporary;
use crate::git::{Entry, ObjectId, Objects};
use crate::notes::fold_name;
use crate::store::{MANIFEST_FILE, is_device_name};
use crate::sync::NoteChange;
use crate::text::is_disruptive;

pub const MAX_FILES: usize = 50_000;
const MAX_DEPTH: usize = 16;
const MAX_NAME_BYTES: usize = 255;
const MAX_PATH_BYTES: usize = 512;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NameKind {
    Fine,
    /// A save in progress, or an editor's litter.
    Litter,
    /// git or Claude Code would obey it.
    Reserved,
    /// Some disk would take it for another path, or cannot hold it.
    Unsafe,
}

/// Judges the last part of a path whose other parts are fine.
pub fn judge(folder: &str, name: &str) -> NameKind {
    let is_unsafe = matches!(name, "" | "." | "..")
        || name.contains(|it| it == '/' || it == '\\' || is_disruptive(it))
        || name.len() > MAX_NAME_BYTES
        || folder.len() + name.len() > MAX_PATH_BYTES
        || folder.matches('/').count() >= MAX_DEPTH
        || (folder.is_empty() && name.eq_ignore_ascii_case(MANIFEST_FILE))
        || (cfg!(windows)
            && (is_device_name(name)
                || name.contains([':', '*', '?', '"', '<', '>', '|'])
                || name.ends_with(['.', ' '])));
    match () {
        () if is_unsafe => NameKind::Unsafe,
        () if is_reserved(name) => NameKind::Reserved,
        () if is_temporary(name) => NameKind::Litter,
        () => NameKind::Fine,
    }
}

/// macOS skips some invisible characters in a name, and Windows has short names, streams and loose ends.
fn is_reserved(name: &str) -> bool {
    if name.starts_with(|it: char| it.is_ascii_alphanumeric()) && !name.contains('~') {
        return false;
    }
    let name = fold_name(&name.replace(
        |it| matches!(it, '\u{200c}'..='\u{200f}' | '\u{206a}'..='\u{206f}' | '\u{feff}'),
        "",
    ));
    let name = name
        .split(':')
        .next()
        .unwrap_or_default()
        .trim_end_matches(['.', ' ']);
    let is_short = name
        .split_once('~')
        .is_some_and(|(stem, _)| matches!(stem, "git" | "gitmod" | "claude"));
    is_short || matches!(name, ".git" | ".gitmodules" | ".claude")
}

/// Whether a path that the user typed could be a note's.
pub fn is_note_path(path: &str) -> bool {
    let starts = std::iter::once(0).chain(path.match_indices('/').map(|(slash, _)| slash + 1));
    starts
        .zip(path.split('/'))
        .all(|(start, name)| judge(&path[..start], name) == NameKind::Fine)
}

pub fn too_many() -> Error {
    Error::new(format!(
        "it has more than {MAX_FILES} files, which is the limit for a client"
    ))
}

#[derive(Debug, Clone, Default)]
pub struct Listing {
    pub files: BTreeMap<String, ObjectId>,
    /// Links, submodules and paths that must not reach the disk.
    pub refused: Vec<String>,
}

impl Listing {
    pub fn of(objects: &Objects, tree: Option<ObjectId>) -> Result<Self> {
        let (mut files, mut refused, mut seen) = (Vec::new(), Vec::new(), 0);
        let mut folders = vec![(String::new(), tree)];
        while let Some((folder, tree)) = folders.pop() {
            for (name, entry) in objects.entries(tree)? {
                // Folders count too: a few small trees that hold each other can spell billions of paths.
                seen += 1;
                if seen > MAX_FILES {
                    return Err(too_many());
                }
                let verdict =
                    str::from_utf8(&name).map_or(NameKind::Unsafe, |name| judge(&folder, name));
                let path = [&*folder, &String::from_utf8_lossy(&name)].concat();
                match (verdict, entry) {
                    (NameKind::Litter, _) => {}
                    (NameKind::Fine, Entry::File(blob)) => files.push((path, blob)),
                    (NameKind::Fine, Entry::Folder(tree)) => folders.push((path + "/", Some(tree))),
                    _ => refused.push(path),
                }
            }
        }
        Ok(Self {
            files: files.into_iter().collect(),
            refused,
        })
    }

    pub fn get(&self, path: &str) -> Option<ObjectId> {
        self.files.get(path).copied()
    }

    pub fn read(&self, objects: &Objects, path: &str) -> Result<Option<Vec<u8>>> {
        self.get(path).map(|blob| objects.read(blob)).transpose()
    }

    pub fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a str> {
        let changed = self
            .files
            .iter()
            .filter(|(path, blob)| other.get(path) != Some(**blob))
            .map(|(path, _)| path);
        changed
            .chain(
                other
                    .files
                    .keys()
                    .filter(|path| !self.files.contains_key(*path)),
            )
            .map(String::as_str)
    }

    pub fn change_to(&self, other: &Self, path: &str) -> NoteChange {
        NoteChange::new(path, self.get(path).is_some(), other.get(path).is_some())
    }

    /// The patch that gives each of `paths` its version here.
    pub fn versions_of<'a>(
        &self,
        paths: impl IntoIterator<Item = &'a str>,
    ) -> Vec<(&'a str, Option<Entry>)> {
        paths
            .into_iter()
            .map(|path| (path, self.get(path).map(Entry::File)))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_spelling_of_a_dangerous_path_is_a_note() {
        let git = [
            ".git/config",
            ".GIT/x",
            "a/.git",
            ".git./x",
            ".git /x",
            "GIT~1/x",
            ".g\u{200c}it/x",
            ".git::$I/x",
        ];
        let others = [
            "../x",
            "a/../x",
            "/x",
            "a//x",
            "a\\x",
            ".claude/settings.json",
            ".Claude/x",
            "CLAUDE~1/x",
            "a\nb",
        ];
        for path in git.into_iter().chain(others).chain([
            ".gitmodules",
            "memroute.json",
            &"a/".repeat(17)[..33],
        ]) {
            assert!(!is_note_path(path), "{path:?}");
        }
        for path in [
            "a.md",
            "team/a b.md",
            "ghi chú.md",
            ".gitkeep",
            "github.md",
            "claude.md",
            "a/memroute.json",
        ] {
            assert!(is_note_path(path), "{path:?}");
        }
    }
}
