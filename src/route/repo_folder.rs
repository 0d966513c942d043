//! Which subfolder of its client's folder holds a checkout's own notes.

use super::Checkout;
use crate::error::Result;
use crate::store::{RepoFolder, State};

/// The name on record for the repo, or else a new one.
///
/// The record wins so that a clone keeps its notes when its remote is added or renamed.
pub fn repo_folder(state: &State, checkout: &Checkout) -> Result<RepoFolder> {
    let identity = checkout.remotes()?.identity;
    for root in [checkout.project_root(), &checkout.root] {
        // A damaged record is replaced when the checkout is routed.
        let Ok(Some(record)) = state.assignment(root) else {
            continue;
        };
        let is_same_clone =
            record.created_at.is_some() && record.created_at == checkout.created_at();
        if let Some(folder) = record.repo_folder
            && (is_same_clone || record.identity == identity)
        {
            return Ok(folder);
        }
    }
    Ok(RepoFolder::new(identity.as_ref(), checkout.project_root()))
}
