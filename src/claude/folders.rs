//! The folders of Claude Code that lie outside its config folder.

use std::path::{Path, PathBuf};

use crate::fs::{Digest, user_dirs};

/// The length of a [`hashed_slug`].
const HASH_CHARS: usize = 16;

/// Where Claude Code keeps the logs of MCP servers, in one folder for each project.
pub fn cache_dir(home: &Path) -> PathBuf {
    let caches = user_dirs::cache().unwrap_or_else(|_| home.join(".cache"));
    let folder = caches.join("claude-cli-nodejs");
    if cfg!(windows) {
        folder.join("Cache")
    } else {
        folder
    }
}

/// Where Claude Code may keep the output of background commands, in one folder for each project.
/// Which of them it uses depends on its version and on the shell that started it.
pub fn temp_dirs() -> Vec<PathBuf> {
    #[cfg(unix)]
    let name = format!("claude-{}", rustix::process::getuid().as_raw());
    #[cfg(not(unix))]
    let name = "claude";
    let mut parents = vec![std::env::temp_dir()];
    parents.extend(std::env::var_os("CLAUDE_CODE_TMPDIR").map(PathBuf::from));
    if cfg!(unix) {
        parents.push("/tmp".into());
    }
    parents.dedup();
    parents.iter().map(|parent| parent.join(&name)).collect()
}

/// What stands in place of a project's slug in the [`temp_dirs`] of Windows, where paths must be short.
pub fn hashed_slug(slug: &str) -> String {
    format!("{:.HASH_CHARS$}", Digest::of(slug.to_ascii_lowercase()))
}

/// Whether a name in the [`temp_dirs`] is that of a project: `-home-me-api`, or on Windows
/// `C--work-api` or a [`hashed_slug`].
pub fn names_project(name: &str) -> bool {
    let is_hash = name.len() == HASH_CHARS && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    name.starts_with('-') || name.get(1..3) == Some("--") || (cfg!(windows) && is_hash)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slug_is_hashed_as_claude_code_for_windows_does_it() {
        // 2.1.358 made this folder for `C:\users\me\work\my app`, in either case of the drive.
        let name = hashed_slug("C--users-me-work-my-app");
        assert_eq!(name, "d1ab94731b55ec6c");
        assert_eq!(names_project(&name), cfg!(windows));
    }
}
