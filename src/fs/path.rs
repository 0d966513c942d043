//! Paths: resolving and showing them. [`spelling`] compares them.

use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use super::spelling;
use crate::error::{Error, Result};
use crate::text::path::find_home;
pub use crate::text::path::{argument, show, slashed};

/// The user's home folder, with links resolved.
pub fn home() -> Result<&'static Path> {
    static RESPELLED: LazyLock<Option<PathBuf>> =
        LazyLock::new(|| spelling::respelled(find_home()?));
    RESPELLED.as_deref().or(find_home()).ok_or_else(no_home)
}

fn no_home() -> Error {
    let variable = if cfg!(windows) { "USERPROFILE" } else { "HOME" };
    Error::new("cannot find the home folder").hint(format!("set {variable} to its absolute path"))
}

/// Resolves links in as much of the path as exists, and spells that part as the disk does.
pub fn real(path: &Path) -> PathBuf {
    real_by(path, &|existing| spelling::canonicalize(existing).ok())
}

/// Like [`real`], where `resolve` gives the real path of what exists.
pub fn real_by(path: &Path, resolve: &dyn Fn(&Path) -> Option<PathBuf>) -> PathBuf {
    let resolved = path
        .ancestors()
        .find_map(|start| Some(resolve(start)?.join(path.strip_prefix(start).ok()?)));
    tidy(resolved.as_deref().unwrap_or(path))
}

/// Removes `.`, `..` and a trailing separator, without looking at the disk.
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if tidied.has_root() => drop(tidied.pop()),
            other => tidied.push(other),
        }
    }
    tidied
}

/// Expands a leading `~`.
pub fn expand_home(path: &Path, home: &Path) -> PathBuf {
    path.strip_prefix("~")
        .map_or_else(|_| path.to_owned(), |rest| home.join(rest))
}

/// The path as text that a settings file can hold.
pub fn utf8(path: &Path) -> Result<&str> {
    let fault = match path.to_str() {
        None => "is not valid UTF-8",
        // `real` keeps this prefix only where Windows has no ordinary spelling of the path.
        Some(text) if text.starts_with(r"\\?\") => {
            "is too long or too odd for an ordinary Windows path"
        }
        Some(text) => return Ok(text),
    };
    Err(Error::new(format!(
        "{} {fault}, so Claude Code cannot work with it",
        show(path)
    ))
    .hint("rename the folder"))
}

/// Whether a path in a text ends where `rest` begins, and is not the start of a longer name.
pub fn ends_before(rest: &str) -> bool {
    !rest.starts_with(|next: char| next.is_alphanumeric() || "-_.".contains(next))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verbatim_windows_path_never_reaches_a_settings_file() {
        assert_eq!(utf8(Path::new(r"C:\Users\me")).unwrap(), r"C:\Users\me");
        assert!(utf8(Path::new(r"\\?\C:\Users\me")).is_err());
    }
}
