//! The folders of Claude Code that lie outside its config folder.

use std::path::{Path, PathBuf};

use crate::fs::user_dirs;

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
