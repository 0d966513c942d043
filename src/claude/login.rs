//! Claude Code's logins: the config folders on this machine, and the account that each one uses.

use std::path::{Path, PathBuf};

use std::process::Command;

use serde::Deserialize;

use super::layers::MAX_GLOBAL_BYTES;
use super::{CONFIG_DIR, Config};
use crate::error::{Context, Result};
use crate::fs::{self, path::real};

/// A token in this variable is used in place of the account that `.claude.json` names.
pub const OAUTH_TOKEN: &str = "CLAUDE_CODE_OAUTH_TOKEN";

/// Parts of a folder's name that mark it as a saved copy, which no Claude Code uses.
const COPY_MARKS: [&str; 5] = ["bak", "backup", "old", "orig", "copy"];

#[derive(Deserialize)]
struct GlobalFile {
    #[serde(rename = "oauthAccount")]
    account: Option<OauthAccount>,
}

#[derive(Deserialize)]
struct OauthAccount {
    #[serde(rename = "emailAddress")]
    email: Option<String>,
}

impl Config {
    /// The email address of the account that is logged in at this moment, if any.
    pub fn account_email(&self) -> Result<Option<String>> {
        let Some(bytes) = fs::read_at_most(&self.global_file, MAX_GLOBAL_BYTES)? else {
            return Ok(None);
        };
        let file: GlobalFile =
            serde_json::from_str(&fs::decode(&bytes)).cannot("read", &self.global_file)?;
        Ok(file.account.and_then(|account| account.email))
    }

    /// Makes the Claude Code that `command` starts use this config folder.
    pub fn select_for(&self, command: &mut Command) {
        if self.is_custom() {
            command.env(CONFIG_DIR, &self.dir);
        } else {
            command.env_remove(CONFIG_DIR);
        }
    }

    /// The config whose folder is `dir`, which must be a path without links.
    pub fn in_folder(dir: &Path) -> Result<Self> {
        let default = Self::at(None)?;
        if fs::spelling::same(&default.dir, dir) {
            Ok(default)
        } else {
            Self::at(Some(dir.to_owned()))
        }
    }
}

/// The config folders that people make for further logins: `~/.claude-NAME`, `~/.config/claude-NAME`,
/// and the subfolders of such a folder, as in `~/.claude-profiles/NAME`.
pub(super) fn find_config_dirs(home: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for (parent, prefix) in [
        (home.to_owned(), ".claude"),
        (home.join(".config"), "claude"),
    ] {
        for folder in fs::tree::children(&parent).unwrap_or_default() {
            let name = folder.file_name().unwrap_or_default().to_string_lossy();
            let mut words = name.split(|character: char| !character.is_alphabetic());
            if !name.starts_with(prefix)
                || name == ".claude"
                || words.any(|word| COPY_MARKS.contains(&word))
            {
                continue;
            }
            if folder.join(".claude.json").is_file() || folder.join("projects").is_dir() {
                found.push(real(&folder));
            } else {
                let profiles = fs::tree::children(&folder).unwrap_or_default().into_iter();
                let profiles = profiles.filter(|profile| profile.join(".claude.json").is_file());
                found.extend(profiles.map(|profile| real(&profile)));
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_config_folders_but_not_their_backups_or_other_tools() {
        let scratch = tempfile::tempdir().unwrap();
        let home = real(scratch.path());
        for file in [
            ".claude/projects/x",
            ".claude.json",
            ".claude-acme/projects/x",
            ".claude-gold/.claude.json",
            ".claude-profiles/globex/.claude.json",
            ".claude-router/config.json",
            ".claude.bak2/projects/x",
            ".config/claude-initech/.claude.json",
        ] {
            fs::write(&home.join(file), b"{}").unwrap();
        }
        let mut found = find_config_dirs(&home);
        found.sort();
        let expected = [
            ".claude-acme",
            ".claude-gold",
            ".claude-profiles/globex",
            ".config/claude-initech",
        ];
        assert_eq!(found, expected.map(|folder| home.join(folder)));
    }
}
