//! Replacing the history of the store's remote.

use super::local::SharedHistory;
use super::{Purge, edit_manifest};
use crate::error::{Error, Result};
use crate::git::{ObjectId, Objects, RemoteUrl, TransportErrorKind};
use crate::store::Store;
use crate::sync::exchange::Direction;
use crate::sync::offboard::history_holds;

/// Each further attempt means that another laptop pushed between the fetch and the rewrite.
const MAX_ATTEMPTS: usize = 8;

impl Purge<'_> {
    /// Rewrites the remote's history, and then this laptop's. Failures go into the outcome.
    pub(super) fn erase_everywhere(&mut self) -> Result<()> {
        let url = self.exchange.replica.url();
        let rewritten = self
            .rewrite_branch()
            .and_then(|()| self.rewrite_other_references());
        if let Err(error) = rewritten {
            self.find_strays(&[])?;
            let is_in_branch = self.is_in_known_history()?;
            let verb = if is_in_branch {
                "are still"
            } else {
                "may still be"
            };
            self.fail_for_remote(verb, error);
            // While the remote has the old history, this laptop needs it too, to sync the other clients.
            self.erase_here(if is_in_branch {
                SharedHistory::Keep
            } else {
                SharedHistory::Rewrite
            });
            return Ok(());
        }
        let pruned = std::thread::scope(|scope| {
            let pruning = scope.spawn(|| prune_if_local(&url));
            self.erase_here(SharedHistory::Rewrite);
            pruning.join().expect("pruning does not panic")
        });
        if let Err(error) = pruned {
            self.fail_for_remote("may still be", error);
        }
        Ok(())
    }

    fn fail_for_remote(&mut self, verb: &str, mut error: Error) {
        let url = self.exchange.replica.url();
        error.message = format!(
            "the notes {verb} in the history of {url}: {}",
            error.message
        );
        self.outcome.failures.push(error);
    }

    fn is_in_known_history(&self) -> Result<bool> {
        let replica = &self.exchange.replica;
        let (objects, tips) = (&replica.objects, replica.state.tip.as_slice());
        Ok(history_holds(objects, tips, self.client)?
            || self
                .strays
                .are_in(objects, &objects.commits_between(&[], tips)?)?)
    }

    fn rewrite_branch(&mut self) -> Result<()> {
        let mut refusal: Option<(ObjectId, Error)> = None;
        if self.is_in_known_history()? {
            self.announce_rewrite()?;
        }
        for _ in 0..MAX_ATTEMPTS {
            self.sync_manifest()?;
            if self.outcome.rewritten_remote.is_none() {
                self.find_strays(&[])?;
            }
            let Some(tip) = self.exchange.replica.state.tip else {
                return Ok(());
            };
            if let Some((refused_tip, error)) = refusal.take()
                && refused_tip == tip
            {
                return Err(error);
            }
            // The tip has the manifest, so something of it is always left.
            let Some(rewritten) = self
                .rewriter
                .rewrite(tip)?
                .filter(|rewritten| *rewritten != tip)
            else {
                return Ok(());
            };
            if self.announce_rewrite()? {
                continue;
            }
            let replica = &self.exchange.replica;
            self.plan.check_consent(&replica.objects, &self.rewriter)?;
            self.rewriter.save()?;
            let branch = replica.state.branch.as_deref().unwrap_or_default();
            match replica
                .transport(self.exchange.session)?
                .push(branch, rewritten, Some(tip))
            {
                Ok(()) => self.outcome.rewritten_remote = Some(replica.url()),
                Err(failure) if failure.kind == TransportErrorKind::Rejected => {
                    let error = Error::new(failure.error.message).hint(format!(
                        "allow forced pushes to its branch {branch} for a moment"
                    ));
                    refusal = Some((tip, error));
                }
                Err(failure) => return Err(failure.error),
            }
        }
        Err(Error::new("others kept pushing first"))
    }

    /// After the forced push, this is also what confirms it, and what moves this laptop onto it.
    fn sync_manifest(&mut self) -> Result<()> {
        self.exchange.converge(Direction::BothWays);
        match self
            .exchange
            .problems
            .iter()
            .find(|problem| problem.kind.blocks())
        {
            Some(problem) => {
                let mut error = Error::new(&problem.message);
                error.hints.extend(problem.hint.clone());
                Err(error)
            }
            None => Ok(()),
        }
    }

    /// Puts into the manifest what other laptops need to follow the rewrite: the strays, which they
    /// would otherwise take for lost notes and send again, and the feature that keeps version 0.1.0
    /// out, which would lose its bases. Returns false if the manifest has both already.
    fn announce_rewrite(&mut self) -> Result<bool> {
        let store = &mut self.exchange.target.store;
        let _no_plans = store.state.journal().lock()?;
        let is_changed = edit_manifest(store, |manifest| {
            manifest.require_purge_feature();
            if let Some(entry) = manifest.clients.get_mut(self.client) {
                entry.strays.extend(self.strays.versions());
            }
        })?;
        if is_changed {
            *store = Store::open(&store.state)?;
        }
        Ok(is_changed)
    }

    fn rewrite_other_references(&mut self) -> Result<()> {
        let replica = &self.exchange.replica;
        let transport = replica.transport(self.exchange.session)?;
        let branch = replica.state.branch.as_deref().unwrap_or_default();
        let references = transport.fetch_other_references(&replica.objects, branch)?;
        if references.is_empty() {
            return Ok(());
        }
        let tips: Vec<ObjectId> = references.iter().map(|(_, target)| *target).collect();
        self.find_strays(&tips)?;

        let replica = &self.exchange.replica;
        let transport = replica.transport(self.exchange.session)?;
        let mut moves = Vec::new();
        for (name, target) in references {
            let rewritten = self.rewriter.rewrite(target)?;
            if rewritten != Some(target) {
                moves.push((name, target, rewritten));
            }
        }
        if moves.is_empty() {
            return Ok(());
        }
        self.plan.check_consent(&replica.objects, &self.rewriter)?;
        self.rewriter.save()?;
        // A ref that the host protects must not keep the others from being rewritten.
        let mut result = Ok(());
        for (name, target, rewritten) in moves {
            match transport.replace_reference(&name, rewritten, target) {
                Ok(()) => self.outcome.rewritten_remote = Some(replica.url()),
                Err(failure) => {
                    result = Err(Error::new(format!(
                        "{name} was not rewritten: {}",
                        failure.error
                    )))
                }
            }
        }
        result
    }
}

/// No host looks after a remote that is a folder on this machine, so the old commits are deleted
/// from here.
fn prune_if_local(url: &str) -> Result<()> {
    let url = RemoteUrl::parse(RemoteUrl::address(url)).ok();
    match url.and_then(|url| url.local_path()) {
        Some(git_dir) if git_dir.join("objects").is_dir() => {
            Objects::open(&git_dir)?.prune_everything()
        }
        _ => Ok(()),
    }
}
