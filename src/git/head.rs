//! HEAD and the branch that it names. A sync needs neither, but keeps both true for the user's own
//! git commands. `index` does the same for the index.

use super::{ObjectId, Objects, config};
use crate::error::Result;
use crate::fs;

const REFLOG_MESSAGE: &str = "memroute sync";

impl Objects {
    pub fn head(&self) -> Option<ObjectId> {
        self.reference("HEAD")
    }

    /// The name of the branch that is checked out, or `None` on a detached HEAD.
    pub(super) fn head_branch(&self) -> Option<String> {
        let head = self.repo.find_reference("HEAD").ok()?;
        let target = str::from_utf8(head.symbolic_target_bytes()?).ok()?;
        Some(target.strip_prefix("refs/heads/")?.to_owned())
    }

    /// The branch of the remote that HEAD follows.
    pub fn upstream(&self) -> Result<Option<String>> {
        match self.head_branch() {
            Some(branch) => config::upstream(&self.git_dir.join("config"), &branch),
            None => Ok(None),
        }
    }

    /// Whether the user is in the middle of a merge, a rebase or the like.
    pub fn is_mid_operation(&self) -> bool {
        let signs = [
            "MERGE_HEAD",
            "CHERRY_PICK_HEAD",
            "REVERT_HEAD",
            "rebase-merge",
            "rebase-apply",
        ];
        signs.iter().any(|sign| self.git_dir.join(sign).exists())
    }

    /// Moves HEAD to `tip`, which is `branch` on `remote`, and touches neither index nor work tree.
    ///
    /// A commit that `tip` lacks stays reachable under `refs/memroute/displaced/`.
    pub fn move_head(&self, remote: &str, branch: &str, tip: ObjectId) -> Result<()> {
        let head = self.head();
        if let Some(head) = head {
            let displaced = format!("refs/memroute/displaced/{head}");
            if self.reference(&displaced) != Some(head) && !self.descends(Some(tip), head)? {
                self.set_own_reference(&displaced, Some(head))?;
            }
        }
        let tracking = format!("refs/remotes/{remote}/{branch}");
        let local = self
            .branch_to_move(branch)?
            .map(|name| format!("refs/heads/{name}"));
        self.attempt("update", |repo| {
            repo.reference(&tracking, tip.0, true, REFLOG_MESSAGE)?;
            let Some(local) = &local else {
                return repo.set_head_detached(tip.0);
            };
            if head.is_none() {
                repo.reference_symbolic("HEAD", local, true, REFLOG_MESSAGE)?;
            }
            repo.reference(local, tip.0, true, REFLOG_MESSAGE)?;
            Ok(())
        })?;
        if head.is_none() || local.is_none() {
            self.flush_later(&self.git_dir.join("HEAD"));
        }
        for name in local.iter().chain([&tracking]) {
            self.flush_later(&self.git_dir.join(name));
        }
        Ok(())
    }

    /// The local branch that follows `branch`. Any other branch is the user's and stays where it is,
    /// so HEAD is detached instead.
    fn branch_to_move(&self, branch: &str) -> Result<Option<String>> {
        if self.head().is_none() && self.reference(&format!("refs/heads/{branch}")).is_none() {
            return Ok(Some(branch.to_owned()));
        }
        match self.head_branch() {
            Some(local) if local == branch || self.upstream()?.as_deref() == Some(branch) => {
                Ok(Some(local))
            }
            _ => Ok(None),
        }
    }

    /// Removes the locks that [`Self::update_index`] and [`Self::move_head`] leave if they are killed.
    pub fn remove_head_locks(&self, remote: &str, branch: &str) -> Result<()> {
        let local = self.head_branch().unwrap_or_else(|| branch.to_owned());
        let local = format!("refs/heads/{local}");
        let tracking = format!("refs/remotes/{remote}/{branch}");
        for file in [&local, &tracking, "HEAD", "index"] {
            fs::remove(&self.git_dir.join(format!("{file}.lock")))?;
        }
        Ok(())
    }
}
