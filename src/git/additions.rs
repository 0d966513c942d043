//! What one tree adds to another, which is what a push has to carry.

use std::collections::HashMap;

use super::{Entry, ObjectId, Objects};
use crate::error::{Context, Result};

/// A few small trees that hold each other can spell more paths than memory has room for.
const MAX_NEW_PATHS: usize = 500_000;
const MAX_DEPTH: usize = 64;

impl Objects {
    /// The entries of `new`, at any depth, that `old` lacks at that path.
    pub(super) fn additions(
        &self,
        old: Option<ObjectId>,
        new: Option<ObjectId>,
    ) -> Result<Vec<Entry>> {
        let (mut folders, mut paths, mut added) = (vec![(old, new, 0)], 0, Vec::new());
        while let Some((old, new, depth)) = folders.pop() {
            let (before, entries) = (
                HashMap::<_, _>::from_iter(self.entries(old)?),
                self.entries(new)?,
            );
            paths += entries.len();
            if paths > MAX_NEW_PATHS || depth > MAX_DEPTH {
                return Err("the remote has too many paths for git's index")
                    .cannot("update", &self.git_dir);
            }
            for (name, entry) in entries
                .into_iter()
                .filter(|(name, entry)| before.get(name) != Some(entry))
            {
                let earlier = before.get(&name).and_then(|it| it.folder());
                folders.extend(entry.folder().map(|tree| (earlier, Some(tree), depth + 1)));
                added.push(entry);
            }
        }
        Ok(added)
    }
}
