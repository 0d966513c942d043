//! Whether git would show a file: tracked, ignored or neither.
//!
//! Git has the last word. The two shortcuts here spare a process in the usual case, and each answers
//! only when git could not answer otherwise.

use std::path::{Path, PathBuf};

use ignore::gitignore::GitignoreBuilder;
use memchr::memmem;

use super::{Git, Repo};
use crate::error::{Context, Result};
use crate::fs::{
    self,
    path::{argument, slashed},
};
use crate::text::shell_word;

pub const IGNORE_ALL: &str = "*\n";
const MAX_INDEX_BYTES: u64 = 64 << 20;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum IgnoreStatus {
    Ignored,
    /// No pattern matches.
    Unlisted,
    /// A `!` pattern has the last word.
    Unignored {
        file: PathBuf,
        line: usize,
    },
}

/// Writes a `.gitignore` that covers its whole folder, unless there is one.
pub fn hide_all_beside(gitignore: &Path) -> Result<()> {
    if gitignore.exists() {
        Ok(())
    } else {
        fs::write(gitignore, IGNORE_ALL.as_bytes())
    }
}

/// The line for `info/exclude` that matches this file alone.
pub fn exclude_line(repo: &Repo, file: &Path) -> String {
    let escape = |character: char| match character {
        '\\' | '*' | '?' | '[' | ']' | ' ' => format!("\\{character}"),
        '\n' | '\r' => "?".into(),
        _ => character.into(),
    };
    let pattern: String = relative(repo, file).chars().map(escape).collect();
    // jj may share the file with a git checkout, which takes its own line out again.
    if repo.is_jj {
        pattern
    } else {
        format!("/{pattern}")
    }
}

/// Whether `info/exclude` has the [`exclude_line`] of this file.
pub fn has_exclude_line(repo: &Repo, file: &Path) -> Result<bool> {
    let bytes = fs::read(&repo.exclude_file())?.unwrap_or_default();
    Ok(holds_line(&bytes, &exclude_line(repo, file)))
}

pub fn holds_line(patterns: &[u8], wanted: &str) -> bool {
    let mut lines = patterns.split(|byte| *byte == b'\n');
    lines.any(|line| line.trim_ascii_end() == wanted.as_bytes())
}

fn relative(repo: &Repo, path: &Path) -> String {
    slashed(path.strip_prefix(&repo.root).unwrap_or(path))
}

/// Whether git tracks the file, or any file below the folder.
pub fn is_tracked(repo: &Repo, path: &Path) -> Result<bool> {
    let relative = relative(repo, path);
    if repo.is_jj {
        return jj_tracks(repo, &relative);
    }
    if index_lacks(repo, &relative) {
        return Ok(false);
    }
    let listed = Git::at(&repo.root)
        .args(["ls-files", "-z", "--", &format!(":(literal){relative}")])
        .output(&[0])?;
    Ok(!listed.stdout.is_empty())
}

/// jj lists the files that it tracks in protobuf: each path follows a field mark and its length.
/// Running jj instead would itself commit the file.
fn jj_tracks(repo: &Repo, relative: &str) -> Result<bool> {
    let file = repo.root.join(".jj/working_copy/tree_state");
    let state = fs::read_at_most(&file, MAX_INDEX_BYTES)?.unwrap_or_default();
    let mut entry = vec![b'\n'];
    let mut length = relative.len();
    while length >= 0x80 {
        entry.push(length as u8 | 0x80);
        length >>= 7;
    }
    entry.push(length as u8);
    entry.extend(relative.as_bytes());
    Ok(memmem::find(&state, &entry).is_some())
}

/// What the user can run so that git no longer tracks a file or a folder.
pub fn untrack_command(repo: &Repo, path: &Path) -> String {
    let relative = path.strip_prefix(&repo.root).unwrap_or(path);
    if repo.is_jj {
        // jj refuses to forget a file that it would add again at once.
        return format!(
            "jj -R {} --config {} file untrack {}",
            argument(&repo.root),
            shell_word("snapshot.auto-track=none()"),
            shell_word(&format!("root-file:{:?}", slashed(relative)))
        );
    }
    let flag = if path.is_dir() { " -r" } else { "" };
    format!(
        "git -C {} rm{flag} --cached {}",
        argument(&repo.root),
        argument(relative)
    )
}

/// Index versions 2 and 3 spell each path out, unless a split or sparse index keeps it elsewhere.
fn index_lacks(repo: &Repo, relative: &str) -> bool {
    let index = match fs::read_at_most(&repo.git_dir.join("index"), MAX_INDEX_BYTES) {
        Ok(Some(index)) => index,
        other => return other.is_ok(),
    };
    let holds = |bytes: &[u8]| memmem::find(&index, bytes).is_some();
    let spelled_out = index.starts_with(b"DIRC\0\0\0\x02") || index.starts_with(b"DIRC\0\0\0\x03");
    spelled_out && !holds(relative.as_bytes()) && !holds(b"link\0") && !holds(b"sdir\0")
}

/// What the ignore patterns say of a path in the work tree, whether it exists or not.
pub fn ignore_status(repo: &Repo, path: &Path) -> Result<IgnoreStatus> {
    let own_line = exclude_line(repo, path);
    if let Some(exclude) = plain_exclude(repo, path)
        && exclude.lines().any(|line| line == own_line)
    {
        return Ok(IgnoreStatus::Ignored);
    }
    ask_git(repo, path)
}

/// The file and line of a `!` pattern of the repo's own that has the last word on a path.
pub fn unignored_by(repo: &Repo, path: &Path) -> Result<Option<(PathBuf, usize)>> {
    if plain_exclude(repo, path).is_some() {
        return Ok(None);
    }
    match ask_git(repo, path)? {
        IgnoreStatus::Unignored { file, line } => Ok(Some((file, line))),
        IgnoreStatus::Ignored | IgnoreStatus::Unlisted => Ok(None),
    }
}

/// The text of `info/exclude`, if no `!` pattern in it or in a `.gitignore` could match the file.
fn plain_exclude(repo: &Repo, file: &Path) -> Option<String> {
    // Git reads these as bytes, so UTF-16 must not be decoded into patterns.
    let read = |path: &Path| {
        Some(String::from_utf8_lossy(&fs::read(path).ok()?.unwrap_or_default()).into_owned())
    };
    for folder in file
        .ancestors()
        .skip(1)
        .take_while(|folder| folder.starts_with(&repo.root))
    {
        if may_unignore(&read(&folder.join(".gitignore"))?, folder, file) {
            return None;
        }
    }
    read(&repo.exclude_file()).filter(|exclude| !may_unignore(exclude, &repo.root, file))
}

fn may_unignore(patterns: &str, folder: &Path, file: &Path) -> bool {
    let name = file
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    patterns
        .trim_start_matches('\u{feff}')
        .lines()
        .filter(|line| line.starts_with('!'))
        .any(|line| {
            // Most patterns end in text that the file's name does not end in, and need no compiling.
            let ending = line
                .trim_end()
                .rsplit(['/', '*', '?', ']', '\\', '!'])
                .next()
                .unwrap_or_default();
            if !name.ends_with(&ending.to_lowercase()) {
                return false;
            }
            // Classes, braces and escapes can mean different things to the library and to git.
            if line.contains(['[', '{', '\\']) {
                return true;
            }
            let mut builder = GitignoreBuilder::new(folder);
            let matcher = builder
                .case_insensitive(true)
                .and_then(|builder| builder.add_line(None, line))
                .and_then(|builder| builder.build());
            matcher.map_or(true, |matcher| matcher.matched(file, false).is_whitelist())
        })
}

/// The answer of `git check-ignore`.
pub fn ask_git(repo: &Repo, path: &Path) -> Result<IgnoreStatus> {
    let mut git = Git::at(&repo.root);
    if repo.is_jj {
        git = git
            .args(["--work-tree=.", "--git-dir"])
            .args([&repo.git_dir]);
    }
    let output = git
        .args(["check-ignore", "--no-index", "--verbose", "-z", "--stdin"])
        .input(format!("./{}\0", relative(repo, path)))
        .output(&[0, 1])?;
    let answer = String::from_utf8_lossy(&output.stdout);
    Ok(match answer.split('\0').collect::<Vec<_>>()[..] {
        [file, line, pattern, ..] if pattern.starts_with('!') => IgnoreStatus::Unignored {
            file: repo.root.join(file),
            line: line.parse().cannot("ask git about", path)?,
        },
        [_, _, _, ..] => IgnoreStatus::Ignored,
        _ => IgnoreStatus::Unlisted,
    })
}
