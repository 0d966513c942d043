//! The one place that starts `git`.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Duration;

use super::without_credentials;
use crate::error::{Context, Result};

/// Variables that git sets for its hooks. If memroute runs from a hook and passed them on, its
/// commands would act on the hook's repo.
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

/// Variables through which git or curl could learn who the user is.
const CREDENTIAL_VARIABLES: [&str; 6] = [
    "GIT_CONFIG_COUNT",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_PARAMETERS",
    "GIT_SSL_CERT",
    "GIT_SSL_KEY",
    "NETRC",
];

/// A git command that is being put together. It has a minute to run unless told otherwise.
pub struct Git {
    command: Command,
    folder: PathBuf,
    input: Vec<u8>,
    limit: Duration,
}

impl Git {
    /// A command that runs in `folder`, and finds its repo from there.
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

    /// An unattended command on a git directory, for work that needs no work tree.
    pub(super) fn in_git_dir(git_dir: &Path) -> Self {
        Self::at(git_dir)
            .unattended()
            .args(["--git-dir=.", "--work-tree=."])
    }

    #[must_use]
    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    /// Overrides the configuration with `KEY=VALUE`. It must come before the subcommand.
    #[must_use]
    pub fn setting(self, setting: impl AsRef<OsStr>) -> Self {
        self.args(["-c"]).args([setting])
    }

    /// Like [`Self::setting`], for a value that may hold a password. Other users of the machine
    /// can read a command's arguments, but not its environment.
    #[must_use]
    pub(super) fn setting_from_env(self, key: &str, value: &str) -> Self {
        let variable = format!("MEMROUTE_{}", key.replace(['.', '-'], "_").to_uppercase());
        self.args([format!("--config-env={key}={variable}")])
            .env(&variable, value)
    }

    /// Hides every configuration and credential from git, which gets `empty_folder` as its home.
    #[must_use]
    pub(super) fn without_credentials(mut self, empty_folder: &Path) -> Self {
        for name in CREDENTIAL_VARIABLES {
            self.command.env_remove(name);
        }
        self.env("HOME", empty_folder)
            .env("XDG_CONFIG_HOME", empty_folder)
            .env("GIT_DIR", empty_folder)
            .env("GIT_CONFIG_NOSYSTEM", "1")
    }

    #[must_use]
    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = input.into();
        self
    }

    #[must_use]
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    #[must_use]
    pub fn limit(self, limit: Duration) -> Self {
        Self { limit, ..self }
    }

    /// Runs no hook and no housekeeping, flushes the objects that it writes, and fails where it
    /// would ask for a password.
    #[must_use]
    pub fn unattended(self) -> Self {
        self.setting("core.hooksPath=/dev/null")
            .setting("maintenance.auto=false")
            .setting("core.fsync=objects")
            .setting("core.fsyncMethod=batch")
            // Git before 2.36 knows only this name.
            .setting("core.fsyncObjectFiles=true")
            .env("GIT_TERMINAL_PROMPT", "0")
            .env("GIT_ASKPASS", "")
            .env("GCM_INTERACTIVE", "never")
            // This stops ssh from asking on the terminal, and keeps the user's own ssh command.
            .env("SSH_ASKPASS_REQUIRE", "force")
            .env("SSH_ASKPASS", "false")
    }

    /// Runs the command, and returns its output whatever its exit code.
    pub fn run(&mut self) -> std::io::Result<Output> {
        crate::process::run(&mut self.command, &self.input, self.limit)
    }

    /// Runs the command. An exit code outside `accepted` is an error that quotes git.
    pub fn output(mut self, accepted: &[i32]) -> Result<Output> {
        let output = self.run().cannot("run git in", &self.folder)?;
        if output
            .status
            .code()
            .is_some_and(|code| accepted.contains(&code))
        {
            return Ok(output);
        }
        Err(complaint(&output.stderr)).cannot("run git in", &self.folder)
    }
}

/// Lines that git adds to many errors, and that never give the cause.
const BOILERPLATE: [&str; 9] = [
    "warning",
    "hint:",
    "could not read from remote repository",
    "please make sure you have the correct access rights",
    "and the repository exists",
    "failed to push some refs",
    "the remote end hung up unexpectedly",
    "cloning into",
    "debug1:",
];

/// The lines of a command's stderr that may say why it failed, without prefixes and credentials.
pub(super) fn error_lines(stderr: &[u8]) -> Vec<String> {
    let mut lines = Vec::new();
    for line in String::from_utf8_lossy(stderr).lines() {
        let mut line = line.trim();
        for prefix in ["remote:", "fatal:", "error:"] {
            line = line.trim_start_matches(prefix).trim_start();
        }
        let lowercase = line.to_ascii_lowercase();
        let has_words = line.contains(char::is_alphanumeric);
        if has_words && !BOILERPLATE.iter().any(|start| lowercase.starts_with(start)) {
            lines.push(format!("{:.300}", without_credentials(line)));
        }
    }
    lines
}

/// Why a command failed, in one line. The cause comes last, after any banner of a server.
pub(super) fn complaint(stderr: &[u8]) -> String {
    let lines = error_lines(stderr);
    if lines.is_empty() {
        return "git gave no reason".into();
    }
    lines[lines.len().saturating_sub(3)..].join(" ")
}
