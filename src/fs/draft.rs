//! Writing a file whole: first to a draft beside it, which then takes its place in one step.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

use super::path::real;
use super::swap::{DRAFT_ASIDE, move_unless_taken, put_back, trade_if};
use super::{Digest, create_private_dir, flush_all, flush_file, if_present, rename};
use crate::error::{Context, Result};

/// The next content of a file. If it is dropped unused, it leaves nothing behind.
pub struct Draft {
    staged: NamedTempFile,
    target: PathBuf,
}

impl Draft {
    /// Starts an empty draft. The file will keep its mode, and a link to it will stay a link.
    pub fn of(path: &Path) -> Result<Self> {
        let target = real(path);
        create_private_dir(folder_of(&target))?;
        let staged = stage(&target).cannot("write", path)?;
        copy_owner_and_mode(&target, staged.as_file()).cannot("write", path)?;
        Ok(Self { staged, target })
    }

    pub fn holding(path: &Path, bytes: &[u8]) -> Result<Self> {
        let draft = Self::of(path)?;
        draft.file().write_all(bytes).cannot("write", path)?;
        Ok(draft)
    }

    pub fn file(&self) -> &File {
        self.staged.as_file()
    }

    /// Like [`StagedFile::replace_if`], and waits until the file is on the disk.
    pub fn replace_if(self, expected: Option<&[u8]>) -> Result<bool> {
        self.place_durably(|staged| staged.replace_if(expected))
    }

    /// Ends the writing, for a caller that flushes many drafts at once.
    pub fn close(self) -> StagedFile {
        StagedFile {
            path: self.staged.into_temp_path(),
            target: self.target,
        }
    }

    fn place_durably<T>(self, place: impl FnOnce(StagedFile) -> Result<T>) -> Result<T> {
        let folder = folder_of(&self.target).to_owned();
        flush_file(self.file()).cannot("write", &self.target)?;
        let outcome = place(self.close())?;
        flush_all(&[folder])?;
        Ok(outcome)
    }
}

/// A draft that is written whole, and may not be on the disk yet.
pub struct StagedFile {
    path: TempPath,
    target: PathBuf,
}

impl StagedFile {
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The folder that holds both the draft and its file.
    pub fn folder(&self) -> &Path {
        folder_of(&self.target)
    }

    /// Replaces the file if it holds `expected` at that very moment, where `None` expects no
    /// file. Returns whether it did.
    pub fn replace_if(self, expected: Option<&[u8]>) -> Result<bool> {
        self.place(|staged, target| match expected {
            None if target.is_symlink() => Err(io::Error::other("it is a link to nothing")),
            None => move_unless_taken(staged, target),
            Some(expected) => trade_if(staged, target, expected),
        })
    }

    /// Calls `move_in` with the paths of the draft and the file, then removes what is left at the
    /// draft's path.
    fn place<T>(self, move_in: impl FnOnce(&Path, &Path) -> io::Result<T>) -> Result<T> {
        let outcome = move_in(&self.path, &self.target).cannot("write", &self.target)?;
        if_present(self.path.close()).cannot("write", &self.target)?;
        Ok(outcome)
    }
}

/// Replaces a file that only memroute writes, and waits until it is on the disk.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    Draft::holding(path, bytes)?.place_durably(|staged| staged.place(rename))
}

/// Like [`write`], without waiting for the disk. After a power cut the file may be old or empty.
pub fn write_cache(path: &Path, bytes: &[u8]) -> Result<()> {
    Draft::holding(path, bytes)?.close().place(rename)
}

/// Removes the file if it holds `expected` at that very moment. Returns whether it did.
pub fn remove_if(path: &Path, expected: &[u8]) -> Result<bool> {
    let attempt = || {
        let Some(aside) = if_present(beside(path, |aside| rename(path, aside)))? else {
            return Ok(false);
        };
        let aside = aside.into_temp_path();
        let is_expected = fs::read(&aside).is_ok_and(|found| found == expected);
        if !is_expected {
            move_unless_taken(&aside, path)?;
        }
        if_present(aside.close())?;
        io::Result::Ok(is_expected)
    };
    attempt().cannot("remove", path)
}

/// Removes the drafts that killed writes of these files left beside them, and puts back a file that
/// such a write had moved aside.
pub fn sweep_staged<'a>(files: impl Iterator<Item = &'a Path>) {
    let by_prefix: HashMap<(&Path, String), &Path> = files
        .map(|file| ((folder_of(file), prefix_for(file)), file))
        .collect();
    let folders: HashSet<&Path> = by_prefix.keys().map(|(folder, _)| *folder).collect();
    for folder in folders {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let Some(last_dash) = name.rfind('-') else {
                continue;
            };
            let _ = match by_prefix.get(&(folder, name[..=last_dash].to_owned())) {
                Some(file) if name.ends_with(DRAFT_ASIDE) => put_back(&entry.path(), file),
                Some(_) => fs::remove_file(entry.path()),
                None => continue,
            };
        }
    }
}

fn copy_owner_and_mode(from: &Path, to: &File) -> io::Result<()> {
    let Some(metadata) = if_present(from.metadata())? else {
        return Ok(());
    };
    // This fails unless the process is root, and only root can be replacing another user's file.
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        let _ = fchown(to, Some(metadata.uid()), Some(metadata.gid()));
    }
    // A disk without modes, such as exFAT, gives every file the same one and may refuse to set it.
    if to.metadata()?.permissions() != metadata.permissions() {
        to.set_permissions(metadata.permissions())?;
    }
    Ok(())
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// The start of a draft's name. It is short however long the file's own name is.
fn prefix_for(target: &Path) -> String {
    let name = target.file_name().unwrap_or_default();
    format!(".memroute-{:.12}-", Digest::of(name.as_encoded_bytes()))
}

fn stage(target: &Path) -> io::Result<NamedTempFile> {
    beside(target, |path| File::create_new(path))
}

/// Calls `make` with a random path beside `target`, which [`sweep_staged`] recognises.
fn beside<T>(
    target: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<NamedTempFile<T>> {
    tempfile::Builder::new()
        .prefix(&prefix_for(target))
        .suffix(".tmp")
        .make_in(folder_of(target), make)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs `change` on a file that holds `live`. Returns its answer, and the folder's contents.
    fn run(live: Option<&str>, change: impl Fn(&Path) -> Result<bool>) -> (bool, Vec<String>) {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("MEMORY.md");
        if let Some(live) = live {
            fs::write(&file, live).unwrap();
        }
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
    fn a_file_that_a_killed_write_had_moved_aside_comes_back() {
        for (live, expected) in [(None, "old"), (Some("new"), "new")] {
            let (_, contents) = run(live, |file| {
                let (_, draft) = stage(file).unwrap().keep().unwrap();
                fs::write(draft.with_extension(DRAFT_ASIDE), "old").unwrap();
                sweep_staged([file].into_iter());
                Ok(true)
            });
            assert_eq!(contents, [expected]);
        }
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
