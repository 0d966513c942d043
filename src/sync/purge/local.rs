//! Taking a client out of the store's repo on this laptop.

use super::Purge;
use crate::error::{Error, Result};
use crate::fs::path::show;
use crate::git::{Objects, Rewriter};
use crate::sync::layout;
use crate::sync::pending_writes::{PendingWrites, release_all};
use crate::sync::replica::Replica;

impl Purge<'_> {
    /// Deletes the client's snapshots and all that nothing reaches. With `may_rewrite`, it first
    /// takes the client out of every ref's history, and afterwards checks that no commit has it.
    pub(super) fn erase_locally(&mut self, may_rewrite: bool) -> Result<()> {
        self.retire_copies_of_strays()?;
        let client = self.client;
        let replica = &mut self.exchange.replica;
        if replica.objects.is_mid_operation() {
            let git_dir = show(&replica.objects.git_dir);
            return Err(
                Error::new(format!("a merge or rebase is under way in {git_dir}"))
                    .hint("finish or abort it with git"),
            );
        }
        let has_snapshots = replica
            .objects
            .reference(&layout::snapshots_ref(client))
            .is_some();
        for name in [layout::snapshots_ref(client), layout::base_ref(client)] {
            replica.objects.set_own_reference(&name, None)?;
        }
        replica.state.set_base(client, None);
        replica.state.created_at.remove(client);
        for push in &mut replica.state.unconfirmed {
            push.bases.remove(client);
        }
        if may_rewrite {
            // The snapshots go first, since the history that is rewritten next tells what a stray is.
            for folder in self.strays.folders() {
                let name = layout::snapshots_ref(folder);
                let Some(tip) = replica.objects.reference(&name) else {
                    continue;
                };
                let (strays, folder) = (self.strays.clone(), folder.clone());
                let mut rewriter = Rewriter::keeping_all_folders(&replica.objects)?.with_edit(
                    move |objects, tree| strays.remove_from_folder(objects, &folder, tree),
                );
                let rewritten = rewriter.rewrite(tip)?;
                rewriter.save()?;
                replica.objects.set_own_reference(&name, rewritten)?;
            }
            let head = replica.objects.head();
            let references = layout::history_references(&replica.objects)?;
            replica
                .objects
                .rewrite_references(&references, &mut self.rewriter)?;
            if replica.state.head == head {
                replica.state.head = replica.objects.head();
            }
            if let Some(tip) = replica.state.tip {
                replica.state.tip = self.rewriter.rewrite(tip)?;
            }
            replica
                .objects
                .remove_from_index(&self.exchange.target.store.root, client.as_str())?;
        }
        replica.save()?;
        replica.objects.prune_everything()?;
        if !may_rewrite {
            return Ok(());
        }

        // libgit2 would still find the deleted objects through the old value.
        let objects = Objects::open(&replica.objects.git_dir)?;
        let mut unchecked = objects.stored_commits()?;
        let snapshots = layout::snapshot_commits(&objects)?;
        let clean = self.rewriter.clean_commits();
        unchecked.retain(|commit| !clean.contains(commit) && !snapshots.contains(commit));
        if self.strays.are_in(&objects, &unchecked)?
            || objects.any_has_folder(unchecked, client.as_str())?
        {
            let message = format!("git still keeps old commits in {}", show(&objects.git_dir));
            return Err(Error::new(message).hint(
                "remove the store's other worktrees and any `.keep` file in objects/pack; a partial or \
                 shared clone has to be cloned again",
));
        }
        self.outcome.rewrote_here =
            has_snapshots || !self.strays.is_empty() || !self.rewriter.replaced().is_empty();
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
