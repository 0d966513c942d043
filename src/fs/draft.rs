//! Writing a file whole: beside its place first, and then into it in one step.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

use super::path::real;
use super::swap::{exchange, move_unless_taken};
use super::{Digest, create_private_dir, if_present, rename};
use crate::error::{Context, Result};

/// The next content of a file. Dropped unused, it leaves nothing behind.
pub struct Draft {
    staged: NamedTempFile,
    target: PathBuf,
}

impl Draft {
    /// An empty one. The file keeps its mode, and a link to it stays.
    pub fn of(path: &Path) -> Result<Self> {
        let target = real(path);
        create_private_dir(folder_of(&target))?;
        let start = || {
            let staged = stage(&target)?;
            if let Some(metadata) = if_present(target.metadata())? {
                // Only root may give a file away, and under `sudo` it must.
                #[cfg(unix)]
                {
                    use std::os::unix::fs::{MetadataExt, fchown};
                    let _ = fchown(staged.as_file(), Some(metadata.uid()), Some(metadata.gid()));
                }
                staged.as_file().set_permissions(metadata.permissions())?;
            }
            io::Result::Ok(staged)
        };
        Ok(Self {
            staged: start().cannot("write", path)?,
            target,
        })
    }

    pub fn holding(path: &Path, bytes: &[u8]) -> Result<Self> {
        let draft = Self::of(path)?;
        draft
            .file()
            .write_all(bytes)
            .cannot("write", path)
            .map(|()| draft)
    }

    pub fn file(&self) -> &File {
        self.staged.as_file()
    }

    /// Takes the file's place if that holds `expected` at the very moment, and says whether it did.
    pub fn replace_if(self, expected: Option<&[u8]>) -> Result<bool> {
        self.put(|staged, target| match expected {
            None if target.is_symlink() => Err(io::Error::other("it is a link to nothing")),
            None => move_unless_taken(staged, target),
            Some(expected) => exchange_if(staged, target, expected),
        })
    }

    fn put<T>(self, step: impl FnOnce(&Path, &Path) -> io::Result<T>) -> Result<T> {
        let (file, staged) = self.staged.into_parts();
        let outcome = file.sync_all().and_then(|()| {
            drop(file);
            let outcome = step(&staged, &self.target)?;
            if_present(staged.close())?;
            // What a caller writes next must not reach the disk before this does.
            #[cfg(unix)]
            File::open(folder_of(&self.target))?.sync_all()?;
            Ok(outcome)
        });
        outcome.cannot("write", &self.target)
    }
}

/// Replaces a file that only memroute writes.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    Draft::holding(path, bytes)?.put(rename)
}

/// Removes the file if it holds `expected` at the very moment, and says whether it did.
pub fn remove_if(path: &Path, expected: &[u8]) -> Result<bool> {
    let attempt = || {
        let aside: TempPath = stage(path)?.into_temp_path();
        if if_present(rename(path, &aside))?.is_none() {
            return Ok(false);
        }
        let is_expected = fs::read(&aside).is_ok_and(|found| found == expected);
        if !is_expected {
            move_unless_taken(&aside, path)?;
        }
        if_present(aside.close()).map(|_| is_expected)
    };
    attempt().cannot("remove", path)
}

/// A check and a rename would overwrite a save that lands in between. This looks at what it displaced.
fn exchange_if(staged: &Path, target: &Path, expected: &[u8]) -> io::Result<bool> {
    let mut placed = fs::read(staged)?;
    match exchange(staged, target) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
        Err(error) if error.kind() == ErrorKind::Unsupported => {
            return rename(staged, target).map(|()| true);
        }
        other => other?,
    }
    let mut displaced = fs::read(staged)?;
    if displaced == expected {
        return Ok(true);
    }
    // The save goes back, and so does each later one that this displaces in its turn.
    while if_present(exchange(staged, target))?.is_some() {
        let next = fs::read(staged)?;
        if next == placed {
            break;
        }
        (placed, displaced) = (displaced, next);
    }
    Ok(false)
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// A staged copy has no name that a user's file could have, and a short one whatever its file is called.
fn prefix_for(target: &Path) -> String {
    format!(
        ".memroute-{:.12}-",
        Digest::of(target.file_name().unwrap_or_default().as_encoded_bytes())
    )
}

fn stage(target: &Path) -> io::Result<NamedTempFile> {
    let create = |path: &Path| File::create_new(path);
    tempfile::Builder::new()
        .prefix(&prefix_for(target))
        .suffix(".tmp")
        .make_in(folder_of(target), create)
}

/// Removes the staged copies that killed writes of these files left beside them.
pub fn sweep_staged<'a>(files: impl Iterator<Item = &'a Path>) {
    let prefixes: HashSet<(&Path, String)> = files
        .map(|file| (folder_of(file), prefix_for(file)))
        .collect();
    for folder in prefixes
        .iter()
        .map(|(folder, _)| *folder)
        .collect::<HashSet<_>>()
    {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if name
                .rfind('-')
                .is_some_and(|end| prefixes.contains(&(folder, name[..=end].to_owned())))
            {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    /// Runs `change` on a file that holds `live`, and gives its answer and all that the folder holds afterwards.
    fn run(live: Option<&str>, change: impl Fn(&Path) -> Result<bool>) -> (bool, Vec<String>) {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("MEMORY.md");
        live.into_iter()
            .for_each(|live| fs::write(&file, live).unwrap());
        let is_done = change(&file).unwrap();
        let files = crate::fs::tree::children(folder.path()).unwrap();
        (
            is_done,
            files
                .iter()
                .map(|file| fs::read_to_string(file).unwrap())
                .collect(),
        )
    }

    #[test]
    fn only_what_was_expected_is_replaced_or_removed() {
        for expected in [None, Some("old")] {
            for live in [None, Some("old"), Some("saved meanwhile")] {
                let untouched = (false, Vec::from_iter(live.map(String::from)));
                let replaced = run(live, |file| {
                    Draft::holding(file, b"new")?.replace_if(expected.map(str::as_bytes))
                });
                assert_eq!(
                    replaced,
                    if live == expected {
                        (true, vec!["new".into()])
                    } else {
                        untouched.clone()
                    }
                );
                let removed = run(live, |file| remove_if(file, b"old"));
                assert_eq!(
                    removed,
                    if live == Some("old") {
                        (true, Vec::new())
                    } else {
                        untouched
                    }
                );
            }
        }
    }
}
