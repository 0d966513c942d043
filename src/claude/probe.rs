//! Starts the installed Claude Code, to ask it for its version or its memory folder.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Config, Version};
use crate::error::{Context, Result};
use crate::fs::path::{real, tidy};
use crate::fs::{record, user_dirs};
use crate::process;

const VERSION_TIMEOUT: Duration = Duration::from_secs(10);

/// `/cost` is answered without a request, so this needs no login and costs no token.
const ARGUMENTS: [&str; 9] = [
    "-p",
    "/cost",
    "--output-format",
    "stream-json",
    "--verbose",
    "--no-session-persistence",
    "--strict-mcp-config",
    "--settings",
    r#"{"disableAllHooks":true}"#,
];

/// The `claude` on PATH. Two values are equal while the program has not changed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Program {
    path: PathBuf,
    target: PathBuf,
    size: u64,
    modified: Option<SystemTime>,
    /// npm gives every file one modification time, so an update may show only here.
    created: Option<SystemTime>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Answer {
    pub version: Option<Version>,
    /// `None` when memory is off.
    pub folder: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct CachedVersion {
    program: Program,
    version: Version,
}

/// Returns the version of the `claude` on PATH. Starting it takes far longer than a hook may, so
/// the answer is cached until the program changes.
pub(super) fn installed_version() -> Option<Version> {
    let program = Program::find()?;
    let file = user_dirs::cache()
        .ok()?
        .join("memroute")
        .join("claude-version.json");
    if let Ok(Some(cached)) = record::load::<CachedVersion>(&file)
        && cached.program == program
    {
        return Some(cached.version);
    }
    let version = program.version().ok()?;
    // If the cache cannot be written, the next run is only slower.
    let _ = record::save(&file, &CachedVersion { program, version });
    Some(version)
}

impl Program {
    pub fn find() -> Option<Self> {
        let path = which::which("claude").ok()?;
        let metadata = path.metadata().ok()?;
        let (modified, created) = (metadata.modified().ok(), metadata.created().ok());
        Some(Self {
            target: real(&path),
            path,
            size: metadata.len(),
            modified,
            created,
        })
    }

    pub fn version(&self) -> Result<Version> {
        let output = process::run(
            Command::new(&self.path).arg("--version"),
            &[],
            VERSION_TIMEOUT,
        );
        let printed = output.cannot("run", &self.path)?.stdout;
        Version::find(&String::from_utf8_lossy(&printed))
            .ok_or("it printed no version")
            .cannot("run", &self.path)
    }

    /// Starts Claude Code in `folder`. That runs the folder's `apiKeyHelper` with no trust dialog,
    /// so the caller must have seen that the user trusts it.
    pub fn ask(&self, folder: &Path, config: &Config, timeout: Duration) -> Result<Answer> {
        let mut command = Command::new(&self.path);
        command
            .args(ARGUMENTS)
            .current_dir(folder)
            .env_remove("CLAUDECODE");
        config.select_for(&mut command);
        let output =
            process::run(&mut command, &[], timeout).cannot("ask Claude Code in", folder)?;
        let stdout = String::from_utf8_lossy(&output.stdout);
        let mut events = stdout
            .lines()
            .filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let Some(init) = events.find(|event| event["subtype"] == "init") else {
            let stderr = String::from_utf8_lossy(&output.stderr);
            return Err(stderr.lines().next().unwrap_or("it gave no answer"))
                .cannot("ask Claude Code in", folder);
        };
        Ok(Answer {
            version: init["claude_code_version"].as_str().and_then(Version::find),
            folder: init["memory_paths"]["auto"]
                .as_str()
                .map(|path| tidy(Path::new(path))),
        })
    }
}
