//! Which subfolder of its client's folder holds a checkout's own notes.

use super::{Planner, Site};
use crate::error::Result;
use crate::fs::record;
use crate::git::Identity;
use crate::owner::Checkout;
use crate::plan::Change;
use crate::store::assignment::Assignment;
use crate::store::{Client, RepoFolder, State, inventory};

/// The name on record for the repo, or else a new one.
///
/// The record wins so that a clone keeps its notes when its remote is added or renamed.
pub fn repo_folder(state: &State, checkout: &Checkout) -> Result<RepoFolder> {
    Ok(recorded_or_new(
        state,
        checkout,
        checkout.remotes()?.identity.as_ref(),
    ))
}

fn recorded_or_new(state: &State, checkout: &Checkout, identity: Option<&Identity>) -> RepoFolder {
    for root in [checkout.project_root(), &checkout.root] {
        // A damaged record is replaced when the checkout is routed.
        let Ok(Some(record)) = state.assignment(root) else {
            continue;
        };
        let is_same_clone =
            record.created_at.is_some() && record.created_at == checkout.created_at();
        if let Some(folder) = record.repo_folder
            && (is_same_clone || record.identity.as_ref() == identity)
        {
            return folder;
        }
    }
    RepoFolder::new(identity, checkout.project_root())
}

/// The name to record for a checkout that is being assigned to `client`.
///
/// Two repos without a remote may have folders of the same name. The second then gets a longer name,
/// so that neither loads the other's notes.
pub fn choose_repo_folder(planner: &Planner, site: &Site, client: &Client) -> Result<RepoFolder> {
    let checkout = &site.checkout;
    let identity = site.remotes.identity.as_ref();
    let name = recorded_or_new(&planner.store.state, checkout, identity);
    if identity.is_some_and(Identity::is_portable)
        || !planner.plan.will_have_folder(&name.path_in(client))
    {
        return Ok(name);
    }
    let root = checkout.project_root();
    let is_other_repo = |record: &Assignment| {
        let is_clone = identity.is_some() && record.identity.as_ref() == identity;
        !is_clone
            && record.checkout.is_dir()
            && Checkout::at(&record.checkout).project_root() != root
    };
    let is_taken = all_assignments(planner)?.iter().any(|record| {
        record.client.as_ref() == Some(&client.id)
            && record.repo_folder.as_ref() == Some(&name)
            && is_other_repo(record)
    });
    Ok(if is_taken {
        name.told_apart_by(root)
    } else {
        name
    })
}

/// The readable assignments on the disk, and those that the plan writes.
fn all_assignments(planner: &Planner) -> Result<Vec<Assignment>> {
    let state = &planner.store.state;
    let files = state.assignment_files()?.into_iter();
    let mut all: Vec<Assignment> = files.filter_map(|(_, loaded)| loaded.ok()).collect();
    let folder = state.path(inventory::ASSIGNMENTS);
    for change in planner.plan.changes() {
        if let Change::File(change) = change
            && change.path.starts_with(&folder)
            && let Some(content) = &change.after
        {
            all.push(record::parse(&change.path, &content.bytes)?);
        }
    }
    Ok(all)
}
