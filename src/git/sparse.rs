//! Which files git has put in the work tree, and which it has left out.

use std::path::Path;

use git2::IndexEntryExtendedFlag;
use jiff::Timestamp;

use super::Objects;

impl Objects {
    /// Whether this is a sparse checkout, or once was one.
    pub fn may_be_sparse(&self) -> bool {
        self.git_dir.join("info/sparse-checkout").exists()
    }

    /// When git last wrote its index, which it does after every checkout.
    pub fn index_written_at(&self) -> Option<Timestamp> {
        let metadata = self.git_dir.join("index").metadata().ok()?;
        metadata.modified().ok()?.try_into().ok()
    }

    /// Whether git's index says that it checked out each of `paths`, which are relative to the work
    /// tree. It does not after `clone --no-checkout`, nor for what a sparse checkout leaves out.
    pub fn has_checked_out(&self, mut paths: impl Iterator<Item = String>) -> bool {
        // libgit2 cannot read a sparse index, in which whole folders are left out.
        let Ok(index) = self.repo.index() else {
            return paths.next().is_none();
        };
        paths.all(|path| {
            index.get_path(Path::new(&path), 0).is_some_and(|entry| {
                !IndexEntryExtendedFlag::from_bits_truncate(entry.flags_extended).is_skip_worktree()
            })
        })
    }
}
