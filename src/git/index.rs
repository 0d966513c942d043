//! Keeping git's index and work tree true to HEAD when a sync moves HEAD.
//!
//! A sync writes the notes itself and needs no index. But the user may run git in the store, and
//! `git commit -a` there must neither revert what others pushed nor lose what the user had staged.
//! So only the paths that the move changes are touched. Where the file on disk is not brought up to
//! date, its entry gets git's `skip-worktree` bit, which keeps the old file out of any commit.

use std::collections::HashMap;
use std::path::Path;

use git2::build::CheckoutBuilder;
use git2::{
    Index, IndexEntry, IndexEntryExtendedFlag, IndexTime, Oid, Repository, Status, TreeEntry,
};

use super::{Git, ObjectId, Objects};
use crate::error::{Context, Error, Result};
use crate::fs::{self, path::show};
use crate::text::shell_word;

/// A few small trees that hold each other can spell more paths than memory has room for.
const MAX_PATHS: usize = 500_000;
const MAX_DEPTH: usize = 64;
const SKIP_WORKTREE: u16 = IndexEntryExtendedFlag::SKIP_WORKTREE.bits();

/// The folder that a repo's index describes, and who writes which of its files.
pub struct WorkTree<'a> {
    pub root: &'a Path,
    /// Whether sync itself writes the file at this path.
    pub is_synced: &'a dyn Fn(&str) -> bool,
    /// Whether another file from the remote may be written at this path.
    pub may_check_out: &'a dyn Fn(&str) -> bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Version {
    id: Oid,
    mode: u32,
}

impl Version {
    fn of(entry: &TreeEntry<'_>) -> Self {
        Self {
            id: entry.id(),
            mode: entry.filemode().cast_unsigned(),
        }
    }

    fn is_folder(self) -> bool {
        self.mode == 0o040_000
    }

    fn is_file(self) -> bool {
        matches!(self.mode, 0o100_644 | 0o100_755)
    }

    fn is_submodule(self) -> bool {
        self.mode == 0o160_000
    }
}

/// A path that differs between two commits.
struct PathChange {
    path: Vec<u8>,
    old: Option<Version>,
    new: Option<Version>,
}

impl PathChange {
    fn name(&self) -> String {
        String::from_utf8_lossy(&self.path).into_owned()
    }
}

impl Objects {
    /// Brings the index from HEAD to `tip`, with the files that sync does not write itself.
    ///
    /// Returns whether any synced file is hidden because it differs from `tip`. Fails, with nothing
    /// changed, if the user has changed one of the other files and the remote has too.
    pub fn update_index(&self, work_tree: &WorkTree, tip: ObjectId) -> Result<bool> {
        let (repo, mut index) = self.open_index(work_tree.root)?;
        let head = self.head().filter(|_| !index.is_empty());
        let (mut synced, mut others): (Vec<_>, Vec<_>) = self
            .changes_between(head, tip)?
            .into_iter()
            .partition(|change| (work_tree.is_synced)(&change.name()));
        match self.common_ancestor(head, Some(tip))? {
            fork if fork == head => {}
            // What the user has committed since the fork stays in the index.
            Some(fork) => {
                others = self.changes_between(Some(fork), tip)?;
                others.retain(|change| !(work_tree.is_synced)(&change.name()));
            }
            // A file that an unrelated history lacks was not deleted by anyone.
            None => others.retain(|change| change.new.is_some()),
        }
        others.retain(|change| staged(&index, &change.name()) != change.new);
        let mut due = Vec::new();
        for change in &others {
            if self.is_due(&repo, &index, work_tree, change, tip)? {
                due.push(change);
            }
        }

        synced.sort_by(|left, right| left.path.cmp(&right.path));
        stage_hidden(&mut index, synced.iter().chain(&others)).cannot("update", &self.git_dir)?;
        self.check_out(&repo, &mut index, work_tree.root, &due)?;
        let hides_files = self.reveal_current(&mut index, work_tree)?;
        index.write().cannot("update", &self.git_dir)?;
        self.flush_later(&self.git_dir.join("index"));
        Ok(hides_files)
    }

    /// Takes every entry below `folder` out of the index.
    pub fn remove_from_index(&self, root: &Path, folder: &str) -> Result<()> {
        let file = self.git_dir.join("index");
        if !file.exists() {
            return Ok(());
        }
        let (_, mut index) = self.open_index(root)?;
        // Only the holder of the sync lock gets here, so a lock is that of a purge that was killed.
        fs::remove(&self.git_dir.join("index.lock"))?;
        let entries: Vec<IndexEntry> = index.iter().collect();
        let prefix = format!("{folder}/");
        // Filling the index anew also drops its cache of trees, which would keep them from pruning.
        index.clear().cannot("update", &file)?;
        for entry in entries
            .iter()
            .filter(|entry| !entry.path.starts_with(prefix.as_bytes()))
        {
            index.add(entry).cannot("update", &file)?;
        }
        index.write().cannot("update", &file)
    }

    /// Whether to write or delete a file that sync does not handle. If not, it stays as it is.
    fn is_due(
        &self,
        repo: &Repository,
        index: &Index,
        work_tree: &WorkTree,
        change: &PathChange,
        tip: ObjectId,
    ) -> Result<bool> {
        let name = change.name();
        let is_there = work_tree.root.join(&name).symlink_metadata().is_ok();
        let is_hidden = entry_at(index, &name).is_some_and(|entry| is_hidden(&entry));
        let is_plain = [change.old, change.new]
            .into_iter()
            .flatten()
            .all(Version::is_file);
        let is_edited = is_there
            && is_plain
            && !is_hidden
            && !change
                .new
                .is_some_and(|new| self.is_on_disk(work_tree.root, &name, new))
            && repo.status_file(Path::new(&name)).map_or(true, |status| {
                status.intersects(Status::WT_MODIFIED | Status::WT_NEW | Status::IGNORED)
            });
        if is_edited || staged(index, &name) != change.old {
            return Err(Error::new(format!(
                "{} has changed both here and on the remote, so HEAD was not moved; the notes are not affected",
                show(&work_tree.root.join(&name))
            ))
            .hint(format!(
                "copy that file elsewhere, run `git restore --source {tip:.12} --staged --worktree -- {}` \
                 in the store, and run `memroute sync`",
                shell_word(&name)
            )));
        }
        let is_small = match change.new {
            Some(new) if is_plain => self.size(ObjectId(new.id))? <= fs::MAX_FILE_BYTES,
            _ => true,
        };
        let is_behind_link = Path::new(&name).ancestors().skip(1).any(|folder| {
            !folder.as_os_str().is_empty() && work_tree.root.join(folder).is_symlink()
        });
        Ok(is_plain
            && is_small
            && !is_hidden
            && !is_behind_link
            && (work_tree.may_check_out)(&name))
    }

    fn check_out(
        &self,
        repo: &Repository,
        index: &mut Index,
        root: &Path,
        changes: &[&PathChange],
    ) -> Result<()> {
        let mut options = CheckoutBuilder::new();
        let mut written = Vec::new();
        for change in changes {
            if change.new.is_some() {
                options.path(change.path.clone()).cannot("write to", root)?;
                written.push(change.name());
            } else {
                fs::remove(&root.join(change.name()))?;
            }
        }
        if written.is_empty() {
            return Ok(());
        }
        for mut entry in Vec::from_iter(written.iter().filter_map(|name| entry_at(index, name))) {
            entry.flags_extended &= !SKIP_WORKTREE;
            index.add(&entry).cannot("update", &self.git_dir)?;
        }
        options
            .force()
            .disable_pathspec_match(true)
            .update_index(false)
            .refresh(false);
        repo.checkout_index(Some(index), Some(&mut options))
            .cannot("write to", root)
    }

    /// Stops hiding the synced files that match their entries. Returns whether any stay hidden.
    fn reveal_current(&self, index: &mut Index, work_tree: &WorkTree) -> Result<bool> {
        let mut hides_files = false;
        for mut entry in Vec::from_iter(index.iter().filter(is_hidden)) {
            let name = String::from_utf8_lossy(&entry.path).into_owned();
            if !(work_tree.is_synced)(&name) {
                continue;
            }
            if self.is_on_disk(work_tree.root, &name, version_of(&entry)) {
                entry.flags_extended &= !SKIP_WORKTREE;
                index.add(&entry).cannot("update", &self.git_dir)?;
            } else {
                hides_files = true;
            }
        }
        Ok(hides_files)
    }

    fn is_on_disk(&self, root: &Path, name: &str, version: Version) -> bool {
        let path = root.join(name);
        if version.is_submodule() {
            return path.is_dir();
        }
        let Ok(Some(bytes)) = fs::read(&path) else {
            return false;
        };
        version.is_file() && self.hash(&bytes).is_ok_and(|blob| blob.0 == version.id)
    }

    fn open_index(&self, root: &Path) -> Result<(Repository, Index)> {
        let open = || -> Result<(Repository, Index)> {
            let mut repo = Self::open(&self.git_dir)?.repo;
            repo.set_workdir(root, false).cannot("open", root)?;
            let index = repo.index().cannot("read", &self.git_dir.join("index"))?;
            Ok((repo, index))
        };
        if let Ok(opened) = open() {
            return Ok(opened);
        }
        let git = || {
            let git = Git::at(root)
                .unattended()
                .args(["--work-tree=.", "--git-dir"]);
            git.args([&self.git_dir])
        };
        if git().args(["ls-files", "--unmerged"]).output(&[0]).is_ok() {
            // libgit2 cannot read a split or sparse index, so git writes a plain one.
            git()
                .args(["-c", "core.splitIndex=false", "-c", "index.sparse=false"])
                .args(["update-index", "--no-split-index", "--force-write-index"])
                .output(&[0])?;
        } else {
            fs::remove(&self.git_dir.join("index"))?;
        }
        open()
    }

    /// The files, links and submodules that differ. Folders that are equal are not read.
    fn changes_between(&self, old: Option<ObjectId>, new: ObjectId) -> Result<Vec<PathChange>> {
        let tree = |commit| Ok::<_, Error>(self.tree_of(commit)?.map(|tree| tree.0));
        let mut folders = vec![(Vec::new(), tree(old)?, tree(Some(new))?, 0)];
        let mut changes = Vec::new();
        let mut paths = 0;
        while let Some((folder, old, new, depth)) = folders.pop() {
            let differences = self.attempt("read", |repo| differences(repo, old, new))?;
            paths += differences.len();
            if paths > MAX_PATHS || depth > MAX_DEPTH {
                return Err("the remote has too many paths for git's index")
                    .cannot("update", &self.git_dir);
            }
            for PathChange {
                path: name,
                old,
                new,
            } in differences
            {
                let path = [&folder[..], &name].concat();
                let [old_folder, new_folder] = [old, new]
                    .map(|version| Some(version.filter(|version| version.is_folder())?.id));
                if old_folder.is_some() || new_folder.is_some() {
                    folders.push((
                        [&path[..], b"/"].concat(),
                        old_folder,
                        new_folder,
                        depth + 1,
                    ));
                }
                let [old, new] =
                    [old, new].map(|version| version.filter(|version| !version.is_folder()));
                if old != new {
                    changes.push(PathChange { path, old, new });
                }
            }
        }
        Ok(changes)
    }
}

/// Puts the new versions in the index. Each is hidden until its file is known to match.
fn stage_hidden<'a>(
    index: &mut Index,
    changes: impl Iterator<Item = &'a PathChange>,
) -> Result<(), git2::Error> {
    let mut additions = Vec::new();
    for change in changes {
        let name = change.name();
        match change.new {
            Some(version) => additions.push(hidden_entry(&change.path, version)),
            None if staged(index, &name).is_some() => index.remove(Path::new(&name), 0)?,
            None => {}
        }
    }
    // A file may take the place of a folder, so the additions come last.
    additions.iter().try_for_each(|entry| index.add(entry))
}

/// The names that differ directly in two trees.
fn differences(
    repo: &Repository,
    old: Option<Oid>,
    new: Option<Oid>,
) -> Result<Vec<PathChange>, git2::Error> {
    let mut before = HashMap::new();
    if let Some(old) = old {
        for entry in &repo.find_tree(old)? {
            before.insert(entry.name_bytes().to_vec(), Version::of(&entry));
        }
    }
    let mut changes = Vec::new();
    if let Some(new) = new {
        for entry in &repo.find_tree(new)? {
            let (old, new) = (before.remove(entry.name_bytes()), Some(Version::of(&entry)));
            if old != new {
                let path = entry.name_bytes().to_vec();
                changes.push(PathChange { path, old, new });
            }
        }
    }
    for (path, old) in before {
        let (old, new) = (Some(old), None);
        changes.push(PathChange { path, old, new });
    }
    Ok(changes)
}

/// The path may come from a remote, and libgit2's wrapper panics on one that is not relative.
fn entry_at(index: &Index, name: &str) -> Option<IndexEntry> {
    let is_relative = matches!(
        Path::new(name).components().next(),
        Some(std::path::Component::Normal(_))
    );
    if is_relative {
        index.get_path(Path::new(name), 0)
    } else {
        None
    }
}

fn staged(index: &Index, name: &str) -> Option<Version> {
    entry_at(index, name).as_ref().map(version_of)
}

fn version_of(entry: &IndexEntry) -> Version {
    Version {
        id: entry.id,
        mode: entry.mode,
    }
}

fn is_hidden(entry: &IndexEntry) -> bool {
    entry.flags_extended & SKIP_WORKTREE != 0
}

/// An entry without file times, so that git compares the content when it next looks.
fn hidden_entry(path: &[u8], version: Version) -> IndexEntry {
    IndexEntry {
        ctime: IndexTime::new(0, 0),
        mtime: IndexTime::new(0, 0),
        dev: 0,
        ino: 0,
        mode: version.mode,
        uid: 0,
        gid: 0,
        file_size: 0,
        id: version.id,
        flags: 0,
        flags_extended: SKIP_WORKTREE,
        path: path.to_vec(),
    }
}
