//! Reading git's configuration files, and editing the remotes in them.

use std::path::Path;

use crate::error::{Context, Result};

pub const ORIGIN: &str = "origin";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NamedRemote {
    pub name: String,
    pub url: String,
}

/// `origin`, or else the only remote. Among several others there is no telling which is the user's.
pub fn remote(file: &Path) -> Result<Option<NamedRemote>> {
    let all = config_values(file, "remote.", ".url")?;
    let chosen = match all.as_slice() {
        [only] => Some(only),
        _ => all.iter().find(|(name, _)| name == ORIGIN),
    };
    Ok(chosen.cloned().map(|(name, url)| NamedRemote { name, url }))
}

/// The branch of the remote that a local branch follows.
pub fn upstream(file: &Path, branch: &str) -> Result<Option<String>> {
    let merged = config_values(file, "branch.", ".merge")?
        .into_iter()
        .find(|(name, _)| name == branch);
    Ok(merged.and_then(|(_, upstream)| Some(upstream.strip_prefix("refs/heads/")?.to_owned())))
}

/// The bytes of a configuration file, with `origin` at `url` and all else as it was.
pub fn with_origin(file: &Path, bytes: &[u8], url: &str) -> Result<Vec<u8>> {
    let edit = || -> Result<Vec<u8>, Box<dyn std::error::Error + Send + Sync>> {
        // libgit2 edits only files.
        let folder = tempfile::tempdir()?;
        let copy = folder.path().join("config");
        std::fs::write(&copy, bytes)?;
        let mut config = git2::Config::open(&copy)?;
        config.set_str("remote.origin.url", url)?;
        if config.get_entry("remote.origin.fetch").is_err() {
            config.set_str("remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*")?;
        }
        Ok(std::fs::read(&copy)?)
    };
    edit().cannot("edit", file)
}

pub fn set_origin(file: &Path, url: &str) -> Result<()> {
    crate::fs::write(
        file,
        &with_origin(file, &crate::fs::read(file)?.unwrap_or_default(), url)?,
    )
}

/// Sets a boolean in a configuration file to true.
pub fn turn_on(file: &Path, key: &str) -> Result<()> {
    git2::Config::open(file)
        .and_then(|mut config| config.set_bool(key, true))
        .cannot("edit", file)?;
    crate::fs::flush_all(&[file.to_owned()])
}

/// The key and value of each entry in a git configuration file, with those of the files that it
/// includes. Sections and names are in lower case. A missing file has no entries.
pub(super) fn config_entries(file: &Path) -> Result<Vec<(String, String)>> {
    let mut found = Vec::new();
    if !file.is_file() {
        return Ok(found);
    }
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let config = git2::Config::open(file).cannot("read", file)?;
    let mut entries = config.entries(None).cannot("read", file)?;
    while let Some(entry) = entries.next() {
        let entry = entry.cannot("read", file)?;
        if entry.has_value() {
            found.push((text(entry.name_bytes()), text(entry.value_bytes())));
        }
    }
    Ok(found)
}

/// The middle of a key that has the form `<prefix>SUBSECTION<suffix>`.
pub(super) fn subsection<'a>(key: &'a str, prefix: &str, suffix: &str) -> Option<&'a str> {
    key.strip_prefix(prefix)?.strip_suffix(suffix)
}

/// The subsection and value of each `<prefix>SUBSECTION<suffix>` in a git configuration file.
pub(super) fn config_values(
    file: &Path,
    prefix: &str,
    suffix: &str,
) -> Result<Vec<(String, String)>> {
    let mut values = Vec::new();
    for (key, value) in config_entries(file)? {
        if let Some(name) = subsection(&key, prefix, suffix) {
            values.push((name.to_owned(), value));
        }
    }
    Ok(values)
}
