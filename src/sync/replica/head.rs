//! HEAD, which the user may move with git and which each sync moves to the remote's tip.
//!
//! A move by the user changes the live files, so the bases have to follow it. A move by a sync has
//! three steps: record `next_head`, update the index, and move the refs. After a kill, `next_head`
//! tells the next sync that git's locks are stale and that the index may already be there.

use std::collections::BTreeSet;

use super::Replica;
use crate::error::Result;
use crate::git::{ObjectId, WorkTree};
use crate::sync::listing::Listing;

impl Replica {
    pub(super) fn remove_stale_locks(&self) -> Result<()> {
        match (self.state.next_head, &self.remote, &self.state.branch) {
            (Some(_), Some(remote), Some(branch)) => {
                self.objects.remove_head_locks(&remote.name, branch)
            }
            _ => Ok(()),
        }
    }

    /// Whether the bases will change with the next fetch, to follow HEAD.
    pub fn has_unfollowed_head(&self) -> bool {
        self.remote.is_some() && self.objects.head() != self.state.head
    }

    /// Makes the bases follow HEAD if the user has moved it. Returns false if that has to wait for
    /// a fetch, because only a fetch can tell how much of the new HEAD the remote has.
    pub fn follow_moved_head(&mut self) -> Result<bool> {
        let head = self.objects.head();
        if head == self.state.head {
            return Ok(true);
        }
        let is_on_remote = self.objects.common_ancestor(self.state.tip, head)? == head;
        if !is_on_remote || !self.state.unconfirmed.is_empty() {
            return Ok(false);
        }
        self.rebase_onto_head()?;
        self.save()?;
        Ok(true)
    }

    /// A file that a checkout or a pull changed derives from the commit that was checked out. A
    /// commit that is not on the remote holds local edits, so only the part on the remote counts.
    pub(super) fn rebase_onto_head(&mut self) -> Result<()> {
        let head = self.objects.head();
        if head == self.state.head {
            return Ok(());
        }
        let from = self
            .objects
            .common_ancestor(self.state.head, self.state.tip)?;
        let to = self.objects.common_ancestor(head, self.state.tip)?;
        self.state.head = head;
        if from == to {
            return Ok(());
        }
        let old_folders = self.folders_in(from)?;
        let new_folders = self.folders_in(to)?;
        for client in BTreeSet::from_iter(old_folders.keys().chain(new_folders.keys())) {
            let old = old_folders.get(client).copied();
            let new = new_folders.get(client).copied();
            let base = self.state.base(client);
            if base == old {
                self.state.set_base(client, new);
            } else if old != new {
                let old = Listing::of(&self.objects, old)?;
                let new = Listing::of(&self.objects, new)?;
                let checked_out = new.versions_of(old.differences(&new));
                let base = self.mixed_base(client, base, &checked_out)?;
                self.state.set_base(client, base);
            }
        }
        if self.manifest_in(from)? != self.manifest_in(to)? {
            self.state.manifest = self.manifest_in(to)?;
        }
        Ok(())
    }

    /// Brings HEAD to the known tip, so that `git status` shows only what is unsynced.
    pub fn settle_head(&mut self, work_tree: &WorkTree) -> Result<()> {
        let Some(tip) = self.state.tip else {
            return Ok(());
        };
        let may_reveal_files = self.state.hides_files && self.state.bases != self.indexed_bases;
        if self.state.head == Some(tip) && self.state.next_head.is_none() && !may_reveal_files {
            return Ok(());
        }
        // A checkout during the sync must still be there for the next sync to notice.
        if self.objects.head() != self.state.head {
            self.state.next_head = None;
            return self.save();
        }
        if let Some(interrupted) = self.state.next_head
            && interrupted != tip
            && self.objects.descends(Some(tip), interrupted)?
        {
            self.move_head(work_tree, interrupted)?;
        }
        if self.state.next_head.replace(tip) != Some(tip) {
            self.save()?;
        }
        self.move_head(work_tree, tip)
    }

    fn move_head(&mut self, work_tree: &WorkTree, commit: ObjectId) -> Result<()> {
        let (Some(remote), Some(branch)) = (&self.remote, &self.state.branch) else {
            return Ok(());
        };
        let moved = self
            .objects
            .update_index(work_tree, commit)
            .and_then(|hides_files| {
                self.state.hides_files = hides_files;
                self.objects.move_head(&remote.name, branch, commit)
            });
        self.state.head = self.objects.head();
        self.state.next_head = None;
        self.indexed_bases.clone_from(&self.state.bases);
        self.save().and(moved)
    }
}
