//! Walking the whole of a history, through merges too.

use std::cmp::Ordering;

use git2::{Sort, Tree};

use super::{Entry, ObjectId, Objects};
use crate::error::Result;

/// A few small trees can nest into billions of paths, so a comparison stops after this many.
const MAX_CHANGED_ENTRIES: usize = 1_000_000;

/// A file that a commit added, changed or deleted.
pub struct BlobChange {
    pub path: String,
    pub before: Option<ObjectId>,
    pub after: Option<ObjectId>,
}

impl Objects {
    /// Every commit that is reachable from `tips` and not from `known`, each after its parents.
    pub fn commits_between(&self, known: &[ObjectId], tips: &[ObjectId]) -> Result<Vec<ObjectId>> {
        self.attempt("read", |repo| {
            let mut walk = repo.revwalk()?;
            walk.set_sorting(Sort::TOPOLOGICAL | Sort::REVERSE)?;
            for tip in tips {
                walk.push(tip.0)?;
            }
            for commit in known {
                walk.hide(commit.0)?;
            }
            walk.map(|id| id.map(ObjectId)).collect()
        })
    }

    /// The files in which a commit differs from its first parent.
    pub fn file_changes(&self, commit: ObjectId) -> Result<Vec<BlobChange>> {
        self.attempt("read", |repo| {
            let commit = repo.find_commit(commit.0)?;
            let before = commit.parents().next().map(|parent| parent.tree_id());
            let mut folders = vec![(String::new(), before, Some(commit.tree_id()))];
            let mut changes = Vec::new();
            let mut seen = 0;
            while let Some((folder, before, after)) = folders.pop() {
                let before = before.map(|id| repo.find_tree(id)).transpose()?;
                let after = after.map(|id| repo.find_tree(id)).transpose()?;
                for (name, old, new) in changed_entries(before.as_ref(), after.as_ref()) {
                    seen += 1;
                    if seen > MAX_CHANGED_ENTRIES {
                        return Err(git2::Error::from_str("a commit changes too many files"));
                    }
                    let path = format!("{folder}{name}");
                    let [old_tree, new_tree] = [old, new].map(|entry| Some(entry?.folder()?.0));
                    if old_tree != new_tree {
                        folders.push((format!("{path}/"), old_tree, new_tree));
                    }
                    let [before, after] = [old, new].map(|entry| entry?.file());
                    if before != after {
                        changes.push(BlobChange {
                            path,
                            before,
                            after,
                        });
                    }
                }
            }
            Ok(changes)
        })
    }
}

/// Each name that stands for something else in `after` than in `before`.
fn changed_entries(
    before: Option<&Tree<'_>>,
    after: Option<&Tree<'_>>,
) -> Vec<(String, Option<Entry>, Option<Entry>)> {
    let mut old = before.into_iter().flat_map(Tree::iter).peekable();
    let mut new = after.into_iter().flat_map(Tree::iter).peekable();
    let mut changed = Vec::new();
    loop {
        // Both trees are in git's order, so one pass pairs their entries.
        let order = match (old.peek(), new.peek()) {
            (Some(left), Some(right)) => left.cmp(right),
            (Some(_), None) => Ordering::Less,
            (None, _) => Ordering::Greater,
        };
        let left = old.next_if(|_| order.is_le());
        let right = new.next_if(|_| order.is_ge());
        let name = match (&left, &right) {
            (None, None) => return changed,
            (Some(left), Some(right)) if left.id() == right.id() => continue,
            (Some(entry), _) | (_, Some(entry)) => entry.name_bytes(),
        };
        changed.push((
            String::from_utf8_lossy(name).into_owned(),
            left.as_ref().map(Entry::of),
            right.as_ref().map(Entry::of),
        ));
    }
}
