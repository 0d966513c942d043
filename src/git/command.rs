//! The one place that starts `git`.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Duration;

use crate::error::{Context, Result};

/// What git exports to its hooks. Inherited, these would aim a command at another repo.
const REPO_VARIABLES: [&str; 14] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

pub struct Git {
    command: Command,
    folder: PathBuf,
    input: Vec<u8>,
    limit: Duration,
}

impl Git {
    pub fn at(folder: &Path) -> Self {
        let mut command = Command::new("git");
        for name in REPO_VARIABLES {
            command.env_remove(name);
        }
        // A repo's own configuration could name a monitor program for git to run.
        command
            .current_dir(folder)
            .env("LC_ALL", "C")
            .args(["-c", "core.fsmonitor=false"]);
        Self {
            command,
            folder: folder.to_owned(),
            input: Vec::new(),
            limit: Duration::from_secs(60),
        }
    }

    #[must_use]
    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    #[must_use]
    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = input.into();
        self
    }

    #[must_use]
    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.command.env(name, value);
        self
    }

    #[must_use]
    pub fn limit(self, limit: Duration) -> Self {
        Self { limit, ..self }
    }

    /// Runs no hook and no housekeeping, and fails where it would ask for a password.
    #[must_use]
    pub fn unattended(self) -> Self {
        self.args([
            "-c",
            "core.hooksPath=/dev/null",
            "-c",
            "maintenance.auto=false",
        ])
        .env("GIT_TERMINAL_PROMPT", "0")
        .env("GIT_ASKPASS", "")
        .env("GCM_INTERACTIVE", "never")
        // ssh would ask on the terminal. This leaves the user's own ssh command and options alone.
        .env("SSH_ASKPASS_REQUIRE", "force")
        .env("SSH_ASKPASS", "false")
    }

    /// Runs it, however it ends.
    pub fn run(&mut self) -> std::io::Result<Output> {
        crate::process::run(&mut self.command, &self.input, self.limit)
    }

    /// Runs it. An exit code outside `accepted` is an error that quotes git.
    pub fn output(mut self, accepted: &[i32]) -> Result<Output> {
        let output = self.run().cannot("run git in", &self.folder)?;
        if output
            .status
            .code()
            .is_some_and(|code| accepted.contains(&code))
        {
            return Ok(output);
        }
        let complaint = String::from_utf8_lossy(&output.stderr);
        Err(complaint
            .lines()
            .next()
            .unwrap_or("it failed without a word"))
        .cannot("run git in", &self.folder)
    }
}
