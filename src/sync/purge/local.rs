//! Taking a client out of the store's repo on this laptop.

use super::Purge;
use crate::error::{Error, Result};
use crate::fs::path::show;
use crate::git::Rewriter;
use crate::sync::layout;
use crate::sync::pending_writes::{PendingWrites, release_all};
use crate::sync::replica::Replica;

/// What becomes of the commits that hold the whole store.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SharedHistory {
    Keep,
    Rewrite,
}

impl Purge<'_> {
    /// Takes the client out of the store's repo. A failure goes into the outcome.
    pub(super) fn erase_here(&mut self, history: SharedHistory) {
        if let Err(error) = self.try_erase_here(history) {
            self.outcome.failures.push(error);
        }
    }

    fn try_erase_here(&mut self, history: SharedHistory) -> Result<()> {
        self.retire_copies_of_strays()?;
        let objects = &self.exchange.replica.objects;
        if objects.is_mid_operation() {
            let message = format!(
                "a merge or rebase is under way in {}",
                show(&objects.git_dir)
            );
            return Err(Error::new(message).hint("finish or abort it with git"));
        }
        let had_snapshots = self.forget_folder()?;
        if history == SharedHistory::Rewrite {
            // The snapshots go first, since the shared history tells a later run what a stray is.
            self.rewrite_snapshots()?;
            self.rewrite_shared_history()?;
        }
        self.exchange.replica.save()?;
        self.rewriter.close_packs()?;
        self.exchange.replica.objects.prune_everything()?;
        if history == SharedHistory::Rewrite {
            self.check_nothing_is_left()?;
            self.outcome.rewrote_here =
                had_snapshots || !self.strays.is_empty() || !self.rewriter.replaced().is_empty();
        }
        Ok(())
    }

    /// Drops the client's snapshots and its base. Returns whether it had snapshots.
    fn forget_folder(&mut self) -> Result<bool> {
        let (client, replica) = (self.client, &mut self.exchange.replica);
        let snapshots = layout::snapshots_ref(client);
        let had_snapshots = replica.objects.reference(&snapshots).is_some();
        for name in [snapshots, layout::base_ref(client)] {
            replica.objects.set_own_reference(&name, None)?;
        }
        replica.state.set_base(client, None);
        replica.state.created_at.remove(client);
        for push in &mut replica.state.unconfirmed {
            push.bases.remove(client);
        }
        Ok(had_snapshots)
    }

    /// Takes the strays out of the snapshots of other folders.
    fn rewrite_snapshots(&self) -> Result<()> {
        let objects = &self.exchange.replica.objects;
        for folder in self.strays.folders() {
            let name = layout::snapshots_ref(folder);
            let Some(tip) = objects.reference(&name) else {
                continue;
            };
            let (strays, folder) = (self.strays.clone(), folder.clone());
            let mut rewriter = Rewriter::keeping_all_folders(objects)?
                .with_edit(move |objects, tree| strays.remove_from_folder(objects, &folder, tree));
            let rewritten = rewriter.rewrite(tip)?;
            rewriter.save()?;
            objects.set_own_reference(&name, rewritten)?;
        }
        Ok(())
    }

    /// Moves every ref, and sync's records of them, onto commits without the client.
    fn rewrite_shared_history(&mut self) -> Result<()> {
        let Replica { objects, state, .. } = &mut self.exchange.replica;
        let old_head = objects.head();
        objects.rewrite_references(&layout::history_references(objects)?, &mut self.rewriter)?;
        if state.head == old_head {
            state.head = objects.head();
        }
        if let Some(tip) = state.tip {
            state.tip = self.rewriter.rewrite(tip)?;
        }
        objects.remove_from_index(&self.exchange.target.store.root, self.client.as_str())
    }

    /// Fails if the repo still stores a commit with the client, whether a ref reaches it or not.
    fn check_nothing_is_left(&self) -> Result<()> {
        let objects = &self.exchange.replica.objects;
        let snapshots = layout::snapshot_commits(objects)?;
        let clean = self.rewriter.clean_commits();
        let mut unchecked = objects.stored_commits()?;
        unchecked.retain(|commit| !clean.contains(commit) && !snapshots.contains(commit));
        if self.strays.are_in(objects, &unchecked)?
            || objects.any_has_folder(unchecked, self.client.as_str())?
        {
            let message = format!("git still keeps old commits in {}", show(&objects.git_dir));
            return Err(Error::new(message).hint(
                "remove the store's other worktrees and any `.keep` file in objects/pack; a \
                 partial or shared clone has to be cloned again",
            ));
        }
        Ok(())
    }

    /// The sync that took a stray out of a live folder left a copy in that folder's workspace.
    fn retire_copies_of_strays(&self) -> Result<()> {
        let store = &self.exchange.target.store;
        for id in self.strays.folders() {
            if let Some(host) = store
                .client_or_personal(id)
                .filter(|host| host.folder.is_dir())
            {
                release_all(&store.root, &Replica::of(store, id)?.state.pending_writes)?;
                PendingWrites::new(&store.root, &host).finish_and_retire()?;
            }
        }
        Ok(())
    }
}
