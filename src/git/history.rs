//! Walking the whole of a history, through merges too.

use git2::Sort;

use super::{ObjectId, Objects};
use crate::error::Result;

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
}
