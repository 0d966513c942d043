//! Which files in a memory folder are notes. Sync, export, import and doctor all list them here.

use std::path::{Path, PathBuf};

use super::{MANIFEST_FILE, is_device_name};
use crate::error::{Context, Result};
use crate::fs;
use crate::notes::fold_name;
use crate::text::is_disruptive;

const MAX_DEPTH: usize = 16;
const MAX_NAME_BYTES: usize = 255;
const MAX_PATH_BYTES: usize = 512;

/// What a memory folder holds, without housekeeping files. No link is followed.
#[derive(Debug, Default)]
pub struct FolderContents {
    /// The notes and indexes, sorted. These paths are relative to the folder and use `/`.
    pub files: Vec<String>,
    /// Links and devices.
    pub links: Vec<String>,
    /// Files whose path cannot sync, relative to the folder.
    pub misnamed: Vec<PathBuf>,
}

impl FolderContents {
    /// Lists a folder. A missing folder is an empty one.
    pub fn list(root: &Path) -> Result<Self> {
        Ok(Self::list_at_most(root, usize::MAX)?.unwrap_or_default())
    }

    /// Returns `None` as soon as it has seen more than `limit` files and folders.
    pub fn list_at_most(root: &Path, limit: usize) -> Result<Option<Self>> {
        let mut contents = Self::default();
        let mut seen = 0;
        let mut folders = vec![String::new()];
        while let Some(folder) = folders.pop() {
            let place = root.join(&folder);
            let entries = fs::if_present(std::fs::read_dir(&place)).cannot("list", &place)?;
            for entry in entries.into_iter().flatten() {
                let entry = entry.cannot("list", &place)?;
                let name = entry.file_name();
                let kind = NameKind::of(&folder, name.as_encoded_bytes());
                if matches!(kind, NameKind::Temporary | NameKind::Reserved) {
                    continue;
                }
                seen += 1;
                if seen > limit {
                    return Ok(None);
                }
                let Some(file_type) = fs::if_present(entry.file_type()).cannot("list", &place)?
                else {
                    continue;
                };
                let path = [&*folder, &name.to_string_lossy()].concat();
                if !file_type.is_file() && !file_type.is_dir() {
                    contents.links.push(path);
                } else if kind == NameKind::Unsafe {
                    contents.add_misnamed(root, entry.path())?;
                } else if file_type.is_dir() {
                    folders.push(path + "/");
                } else {
                    contents.files.push(path);
                }
            }
        }
        contents.files.sort_unstable();
        contents.links.sort_unstable();
        contents.misnamed.sort_unstable();
        Ok(Some(contents))
    }

    /// Adds the file at `path`, or every file below it.
    fn add_misnamed(&mut self, root: &Path, path: PathBuf) -> Result<()> {
        let files = if path.is_dir() {
            fs::tree::files(&path)?
        } else {
            vec![path]
        };
        for file in files {
            if !fs::is_temporary(&file.file_name().unwrap_or_default().to_string_lossy()) {
                let relative = file.strip_prefix(root).unwrap_or(&file);
                self.misnamed.push(relative.to_owned());
            }
        }
        Ok(())
    }
}

/// What the name of a file or folder in a memory folder makes it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NameKind {
    Note,
    /// A save in progress, or a program's housekeeping file.
    Temporary,
    /// git or Claude Code would read it as configuration.
    Reserved,
    /// Some disk would take it for another path, or cannot hold it.
    Unsafe,
}

impl NameKind {
    /// Classifies `name` in `folder`, which is empty or a path of valid names that ends with `/`.
    pub fn of(folder: &str, name: &[u8]) -> Self {
        match str::from_utf8(name) {
            Ok(name) if fs::is_temporary(name) => Self::Temporary,
            Ok(name) if is_unsafe(folder, name) => Self::Unsafe,
            Ok(name) if is_reserved(name) => Self::Reserved,
            Ok(_) => Self::Note,
            Err(_) => Self::Unsafe,
        }
    }
}

/// Whether a path relative to a memory folder could be a note's.
pub fn is_note_path(path: &str) -> bool {
    let mut start = 0;
    for name in path.split('/') {
        if NameKind::of(&path[..start], name.as_bytes()) != NameKind::Note {
            return false;
        }
        start += name.len() + 1;
    }
    true
}

fn is_unsafe(folder: &str, name: &str) -> bool {
    matches!(name, "" | "." | "..")
        || name.contains(['/', '\\'])
        || name.contains(is_disruptive)
        || name.len() > MAX_NAME_BYTES
        || folder.len() + name.len() > MAX_PATH_BYTES
        || folder.matches('/').count() >= MAX_DEPTH
        || (folder.is_empty() && name.eq_ignore_ascii_case(MANIFEST_FILE))
        || (cfg!(windows) && is_invalid_on_windows(name))
}

fn is_invalid_on_windows(name: &str) -> bool {
    is_device_name(name)
        || name.contains([':', '*', '?', '"', '<', '>', '|'])
        || name.ends_with(['.', ' '])
}

/// Whether any disk would read the name as `.git`, `.gitmodules` or `.claude`.
fn is_reserved(name: &str) -> bool {
    if name.starts_with(|first: char| first.is_ascii_alphanumeric()) && !name.contains('~') {
        return false;
    }
    let name = fold_name(&name.replace(is_ignored_by_macos, ""));
    // Windows drops a stream name after `:`, and dots and spaces at the end.
    let name = name.split(':').next().unwrap_or_default();
    let name = name.trim_end_matches(['.', ' ']);
    let is_windows_short_name = name
        .split_once('~')
        .is_some_and(|(stem, _)| matches!(stem, "git" | "gitmod" | "claude"));
    is_windows_short_name || matches!(name, ".git" | ".gitmodules" | ".claude")
}

fn is_ignored_by_macos(character: char) -> bool {
    matches!(character, '\u{200c}'..='\u{200f}' | '\u{206a}'..='\u{206f}' | '\u{feff}')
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

    #[cfg(unix)]
    #[test]
    fn a_listing_tells_notes_from_everything_else() {
        let root = tempfile::tempdir().unwrap();
        let notes = ["MEMORY.md", "a.md", "repos/api/b.md"];
        let ignored = [
            ".consolidate-lock",
            "Icon\r",
            "repos/.DS_Store",
            ".claude/x",
        ];
        for path in notes.iter().chain(&ignored).chain(&["odd\\name/c.md"]) {
            fs::write_cache(&root.path().join(path), b"text").unwrap();
        }
        std::os::unix::fs::symlink("repos", root.path().join("link")).unwrap();

        let contents = FolderContents::list(root.path()).unwrap();
        assert_eq!(contents.files, notes);
        assert_eq!(contents.links, ["link"]);
        assert_eq!(contents.misnamed, [Path::new("odd\\name/c.md")]);
        assert!(
            FolderContents::list_at_most(root.path(), 3)
                .unwrap()
                .is_none()
        );
    }
}
