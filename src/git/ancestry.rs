//! Walking a history from its newest commit, through merges, for a reader who may stop early.

use super::{Commit, ObjectId, Objects};
use crate::error::Result;

impl Objects {
    /// Every commit that is reachable from `tip`, each before its parents. The commits that a
    /// merge brought in come between the merge and its first parent.
    pub fn ancestry(&self, tip: Option<ObjectId>) -> impl Iterator<Item = Result<Commit>> {
        self.lineage(tip).flat_map(|commit| {
            match commit.and_then(|commit| self.with_merged_commits(commit)) {
                Ok(commits) => commits.into_iter().map(Ok).collect(),
                Err(error) => vec![Err(error)],
            }
        })
    }

    pub fn parents(&self, commit: ObjectId) -> Result<Vec<ObjectId>> {
        self.attempt("read", |repo| {
            let commit = repo.find_commit(commit.0)?;
            Ok(commit.parent_ids().map(ObjectId).collect())
        })
    }

    fn with_merged_commits(&self, commit: Commit) -> Result<Vec<Commit>> {
        let parents = self.parents(commit.id)?;
        let mut commits = vec![commit];
        if parents.len() > 1 {
            let (first, others) = parents.split_at(1);
            for id in self.commits_between(first, others)?.into_iter().rev() {
                commits.push(self.commit(id)?);
            }
        }
        Ok(commits)
    }
}
