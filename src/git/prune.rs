//! Deleting for good what no ref of a repo reaches, and moving refs onto a rewritten history first.

use std::path::{Path, PathBuf};

use super::housekeeping::LONG_TIMEOUT;
use super::transport::remove_carrier;
use super::{Git, ObjectId, Objects, Rewriter};
use crate::error::{Context, Result};
use crate::fs;

const STASH: &str = "refs/stash";
/// What git leaves behind in a git directory that can hold text from a commit, or name one.
const LEFTOVERS: [&str; 7] = [
    "AUTO_MERGE",
    "COMMIT_EDITMSG",
    "FETCH_HEAD",
    "ORIG_HEAD",
    "REBASE_HEAD",
    "lost-found",
    "rr-cache",
];

impl Objects {
    /// Every ref with its target, and HEAD if it is detached.
    pub fn all_references(&self) -> Result<Vec<(String, ObjectId)>> {
        let mut references = self.direct_references()?;
        if self.head_branch().is_none() {
            references.extend(self.head().map(|head| ("HEAD".to_owned(), head)));
        }
        Ok(references)
    }

    /// The commits that `references` lead to, through any tags.
    pub fn commits_of(&self, references: impl IntoIterator<Item = ObjectId>) -> Vec<ObjectId> {
        let commit_of = |id: ObjectId| {
            let commit = self
                .repo
                .find_object(id.0, None)
                .ok()?
                .peel_to_commit()
                .ok()?;
            Some(ObjectId(commit.id()))
        };
        references.into_iter().filter_map(commit_of).collect()
    }

    /// Moves `references`, and the entries of the stash, to their rewritten commits.
    pub fn rewrite_references(
        &self,
        references: &[(String, ObjectId)],
        rewriter: &mut Rewriter,
    ) -> Result<()> {
        let mut moves = Vec::new();
        for (name, target) in references {
            let rewritten = rewriter.rewrite(*target)?;
            if rewritten != Some(*target) {
                moves.push((name, rewritten));
            }
        }
        // The stash keeps all but its newest entry in its reflog.
        let mut stashes = Vec::new();
        let mut is_stash_changed = false;
        // Opening a reflog that does not exist would create it.
        let mut reflog = None;
        if self.attempt("read", |repo| repo.reference_has_log(STASH))? {
            reflog = Some(self.repo.reflog(STASH).cannot("read", &self.git_dir)?);
        }
        for entry in reflog.iter().flat_map(|reflog| reflog.iter().rev()) {
            let rewritten = rewriter.rewrite(ObjectId(entry.id_new()))?;
            is_stash_changed |= rewritten != Some(ObjectId(entry.id_new()));
            let message =
                String::from_utf8_lossy(entry.message_bytes().unwrap_or_default()).into_owned();
            stashes.extend(rewritten.map(|id| (id, entry.committer().to_owned(), message)));
        }
        rewriter.save()?;

        for (name, target) in moves {
            if name == "HEAD" && target.is_none() {
                fs::write(&self.git_dir.join("HEAD"), b"ref: refs/heads/main\n")?;
            } else {
                self.set_own_reference(name, target)?;
            }
        }
        if is_stash_changed {
            self.attempt("write to", |repo| {
                if stashes.is_empty() {
                    return repo.reflog_delete(STASH);
                }
                let mut reflog = repo.reflog(STASH)?;
                while !reflog.is_empty() {
                    reflog.remove(0, false)?;
                }
                for (id, author, message) in &stashes {
                    reflog.append(id.0, author, Some(message))?;
                }
                reflog.write()
            })?;
        }
        Ok(())
    }

    /// Deletes the reflogs, except that of the stash, and every object that nothing else reaches.
    pub fn prune_everything(&mut self) -> Result<()> {
        let references = self.direct_references()?;
        self.attempt("write to", |repo| {
            let symbolic = repo.references_glob("refs/remotes/*/HEAD")?.flatten();
            let symbolic =
                symbolic.map(|head| String::from_utf8_lossy(head.name_bytes()).into_owned());
            let names = references.into_iter().map(|(name, _)| name).chain(symbolic);
            for name in names.chain(["HEAD".to_owned()]) {
                if name != STASH && repo.reference_has_log(&name)? {
                    repo.reflog_delete(&name)?;
                }
            }
            Ok(())
        })?;
        self.with_packs_closed(Self::prune_objects)
    }

    fn prune_objects(&self) -> Result<()> {
        for name in LEFTOVERS {
            remove_file_or_folder(&self.git_dir.join(name))?;
        }
        self.remove_commit_graph()?;
        remove_carrier(&self.git_dir)?;
        let loose = self.loose_objects()?;
        let git = || Git::in_git_dir(&self.git_dir).limit(LONG_TIMEOUT);
        git()
            .args(["repack", "-a", "-d", "-q", "--no-write-bitmap-index"])
            .output(&[0])?;
        // What was loose and is not packed has no ref that reaches it. `git prune` would walk the
        // whole history again to find that out. Only a partial clone leaves more out of its pack.
        let is_promised = |pack: &PathBuf| pack.with_extension("promisor").exists();
        if !self.packs()?.iter().any(is_promised) {
            for (file, _) in loose {
                fs::remove(&file)?;
            }
        }
        git().args(["prune", "--expire=now"]).output(&[0])?;
        self.remove_unfinished_packs()
    }

    /// A killed git or libgit2 leaves a pack without an index, or under a temporary name.
    fn remove_unfinished_packs(&self) -> Result<()> {
        for file in fs::tree::children(&self.git_dir.join("objects").join("pack"))? {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            let is_finished = name.starts_with("pack-") && file.with_extension("idx").exists();
            if !is_finished && !name.starts_with("multi-pack-index") {
                remove_file_or_folder(&file)?;
            }
        }
        Ok(())
    }

    /// Every commit in the repo, whether anything reaches it or not.
    pub fn stored_commits(&self) -> Result<Vec<ObjectId>> {
        let listing = Git::in_git_dir(&self.git_dir)
            .limit(LONG_TIMEOUT)
            .args(["cat-file", "--batch-all-objects", "--unordered"])
            .args(["--batch-check=%(objecttype) %(objectname)"])
            .output(&[0])?;
        let listing = String::from_utf8_lossy(&listing.stdout);
        let ids = listing
            .lines()
            .filter_map(|line| line.strip_prefix("commit "));
        Ok(ids.filter_map(ObjectId::parse).collect())
    }

    pub fn is_shallow(&self) -> bool {
        self.repo.is_shallow()
    }
}

fn remove_file_or_folder(path: &Path) -> Result<()> {
    if path.is_dir() {
        fs::tree::remove(path)
    } else {
        fs::remove(path)
    }
}
