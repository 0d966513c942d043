//! The files that a sparse checkout leaves out of the work tree.

use std::path::Path;

use git2::IndexEntryExtendedFlag;

use super::Objects;

impl Objects {
    /// Whether git was told not to check out any of `paths`, which are relative to the work tree.
    pub fn skips_any(&self, paths: impl IntoIterator<Item = String>) -> bool {
        let Ok(index) = self.repo.index() else {
            // libgit2 cannot read a sparse index, in which whole folders are left out.
            return self.git_dir.join("info/sparse-checkout").exists();
        };
        paths.into_iter().any(|path| {
            index.get_path(Path::new(&path), 0).is_some_and(|entry| {
                IndexEntryExtendedFlag::from_bits_truncate(entry.flags_extended).is_skip_worktree()
            })
        })
    }
}
