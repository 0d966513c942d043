//! HEAD and git's index. A sync needs neither, but keeps both true for the user's own git commands.

use super::{Git, ObjectId, Objects, config};
use crate::error::Result;
use crate::fs;

impl Objects {
    pub fn head(&self) -> Option<ObjectId> {
        self.reference("HEAD")
    }

    /// `None` on a detached HEAD.
    pub(super) fn head_branch(&self) -> Option<String> {
        let head = self.repo.find_reference("HEAD").ok()?;
        Some(
            str::from_utf8(head.symbolic_target_bytes()?)
                .ok()?
                .strip_prefix("refs/heads/")?
                .to_owned(),
        )
    }

    /// The branch of the remote that HEAD follows.
    pub fn upstream(&self) -> Result<Option<String>> {
        self.head_branch().map_or(Ok(None), |branch| {
            config::upstream(&self.git_dir.join("config"), &branch)
        })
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

    /// Moves HEAD to `tip`, which is `branch` on `remote`, and touches no file of the work tree.
    pub fn follow(&self, remote: &str, branch: &str, tip: ObjectId) -> Result<()> {
        let head = self.head();
        if let Some(head) = head
            && !self.descends(Some(tip), head)?
        {
            self.set_own_reference(&format!("refs/memroute/displaced/{head}"), Some(head))?;
        }

        let local = match self.head_branch() {
            _ if head.is_none() && self.reference(&format!("refs/heads/{branch}")).is_none() => {
                Some(branch.to_owned())
            }
            // Any other branch is the user's, and stays where it is.
            Some(local) if local == branch || self.upstream()?.as_deref() == Some(branch) => {
                Some(local)
            }
            _ => None,
        };
        self.attempt("update", |repo| {
            repo.reference(
                &format!("refs/remotes/{remote}/{branch}"),
                tip.0,
                true,
                "memroute sync",
            )?;
            let Some(local) = local.map(|name| format!("refs/heads/{name}")) else {
                return repo.set_head_detached(tip.0);
            };
            if head.is_none() {
                repo.reference_symbolic("HEAD", &local, true, "memroute sync")?;
            }
            repo.reference(&local, tip.0, true, "memroute sync")
                .map(drop)
        })
    }

    /// Removes the locks that [`Self::stage`] and [`Self::follow`] leave when they are killed.
    pub fn release_head(&self, remote: &str, branch: &str) -> Result<()> {
        let local = self.head_branch().unwrap_or_else(|| branch.to_owned());
        let refs = [
            format!("refs/heads/{local}"),
            format!("refs/remotes/{remote}/{branch}"),
        ];
        let mut files = refs.iter().map(String::as_str).chain(["HEAD", "index"]);
        files.try_for_each(|file| fs::remove(&self.git_dir.join(format!("{file}.lock"))))
    }

    /// Makes the index hold the commit's tree.
    pub fn stage(&self, commit: ObjectId) -> Result<()> {
        // Only for its limits, since the index spells every path out.
        self.additions(self.tree_of(self.head())?, self.tree_of(Some(commit))?)?;
        let in_process = self.attempt("update", |repo| {
            let mut index = repo.index()?;
            index.read_tree(&repo.find_commit(commit.0)?.tree()?)?;
            index.write()
        });
        // libgit2 cannot read a split or sparse index.
        in_process.or_else(|_| {
            let git = Git::at(&self.git_dir).unattended().args([
                "--git-dir=.",
                "--work-tree=.",
                "read-tree",
            ]);
            git.args(["--no-recurse-submodules", &commit.to_string()])
                .output(&[0])
                .map(drop)
        })
    }
}
