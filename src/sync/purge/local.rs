//! Taking a client out of the store's repo on this laptop.

use super::Purge;
use crate::error::{Error, Result};
use crate::fs::path::show;
use crate::git::Objects;
use crate::sync::layout;

impl Purge<'_> {
    /// Deletes the client's snapshots and all that nothing reaches. With `may_rewrite`, it first
    /// takes the client out of every ref's history, and afterwards checks that no commit has it.
    pub(super) fn erase_locally(&mut self, may_rewrite: bool) -> Result<()> {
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
        if objects.any_has_folder(unchecked, client.as_str())? {
            let message = format!("git still keeps old commits in {}", show(&objects.git_dir));
            return Err(Error::new(message).hint(
                "remove the store's other worktrees and any `.keep` file in objects/pack; a partial or \
                 shared clone has to be cloned again",
));
        }
        self.outcome.rewrote_here = has_snapshots || !self.rewriter.replaced().is_empty();
        Ok(())
    }
}
