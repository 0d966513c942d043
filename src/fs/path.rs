//! Paths: making them comparable, and showing them.

use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};
use std::sync::LazyLock;

use directories::BaseDirs;

use crate::error::{Error, Result};
use crate::text::{printable, shell_word};

static HOME: LazyLock<Result<PathBuf>> = LazyLock::new(|| Ok(real(user_dirs()?.home_dir())));

pub fn user_dirs() -> Result<BaseDirs> {
    BaseDirs::new().ok_or_else(|| Error::new("cannot find the home folder").hint("set HOME"))
}

/// The user's home folder, with links resolved.
pub fn home() -> Result<&'static Path> {
    HOME.as_deref().map_err(Clone::clone)
}

/// Resolves links in as much of the path as exists.
pub fn real(path: &Path) -> PathBuf {
    real_by(path, &|existing| dunce::canonicalize(existing).ok())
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

/// The path with `/` between its parts, as git and Markdown write it.
pub fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

fn below_home(path: &Path) -> Option<&Path> {
    path.strip_prefix(home().ok().filter(|home| home.parent().is_some())?)
        .ok()
}

/// The path for a message: on one line, with `~` for the home folder.
pub fn show(path: &Path) -> String {
    let short = below_home(path).map(|rest| tidy(&Path::new("~").join(rest)));
    printable(&short.as_deref().unwrap_or(path).to_string_lossy()).into_owned()
}

/// The path as one word of a command that the user may paste.
pub fn argument(path: &Path) -> String {
    match below_home(path).filter(|rest| cfg!(unix) && !rest.as_os_str().is_empty()) {
        Some(rest) => format!("~/{}", shell_word(&rest.to_string_lossy())),
        None => shell_word(&path.to_string_lossy()),
    }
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
