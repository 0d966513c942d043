//! What is recorded with a route: the checkout's assignment, and its repo in the manifest.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use jiff::Timestamp;

use super::{Account, Planner, Site, choose_repo_folder, exclude, wants_guards};
use crate::error::Result;
use crate::fs::path::show;
use crate::fs::spelling::{PathMap, same};
use crate::owner::{Checkout, Ownership, is_same_repo};
use crate::plan::Action;
use crate::store::assignment::Assignment;
use crate::store::{Client, MemoryFolder, Store};

/// The assignment that the checkout will have, with the choices that it or its repo made before.
pub fn assignment_for(planner: &Planner, site: &Site, client: &Client) -> Result<Assignment> {
    let checkout = &site.checkout;
    let mut assignment = Assignment::new(checkout.root.clone(), client.id.clone());
    assignment.identity.clone_from(&site.remotes.identity);
    assignment.created_at = checkout.created_at();
    assignment.is_worktree = checkout.is_linked_worktree();
    assignment.run_only = site.file.is_none();
    assignment.guards = wants_guards(site.settings());
    if let Some(current) = site.current() {
        assignment.exclusion.clone_from(&current.exclusion);
        assignment.repo_folder.clone_from(&current.repo_folder);
    } else if site.before.is_none() {
        assignment.exclusion = exclude::assumed(checkout);
    }
    if assignment.repo_folder.is_none() {
        assignment.repo_folder = Some(choose_repo_folder(planner, site, client)?);
    }

    let earlier = if let Some(before) = &site.before {
        assignment.former_client = before.last_client().cloned();
        assignment.follows_parent = before.follows_parent;
        before.clone()
    } else {
        assignment.follows_parent = checkout.is_submodule();
        match &site.ownership {
            Some(Ownership::Inherited(_, repos)) => (**repos).clone(),
            _ => return Ok(assignment),
        }
    };
    assignment.import = earlier.import;
    assignment.guards = earlier.guards;
    if earlier.last_client() == Some(&client.id) {
        assignment.former_client = earlier.former_client.filter(|former| *former != client.id);
        assignment.since = earlier.since;
        assignment.left_behind = earlier.left_behind;
        assignment.predating = earlier.predating;
    } else {
        assignment.left_behind = files_in_default_folders(&planner.accounts, checkout)?;
    }
    Ok(assignment)
}

/// Every file that Claude Code has saved for the checkout without a route, under any account.
pub fn files_in_default_folders(
    accounts: &[Account],
    checkout: &Checkout,
) -> Result<BTreeSet<PathBuf>> {
    let mut files = BTreeSet::new();
    for root in BTreeSet::from([checkout.project_root(), &checkout.root]) {
        for account in accounts {
            let folder = MemoryFolder::list(&account.config().default_folder(root))?;
            files.extend(folder.files().map(|file| file.path));
        }
    }
    Ok(files)
}

/// If the checkout was assigned at another path, moves that record to this one and returns true.
pub fn follow_move(planner: &mut Planner, site: &mut Site) -> Result<bool> {
    let (None, Some(ownership)) = (&site.before, &site.ownership) else {
        return Ok(false);
    };
    let Some(before) = record_elsewhere(planner, &site.checkout, ownership)? else {
        return Ok(false);
    };
    let mut moved = before.clone();
    moved.checkout.clone_from(&site.checkout.root);
    // Older notes in the default folder of this path may be anyone's.
    moved.since = Timestamp::now();
    site.is_same_repo = true;
    if same(&before.checkout, &moved.checkout) {
        site.is_same_repo = is_same_repo(&before, &site.checkout, &site.remotes);
        let files = files_in_default_folders(&planner.accounts, &site.checkout)?;
        add_other_spellings(&mut moved.left_behind, &files);
        add_other_spellings(&mut moved.predating, &files);
    }
    if let Some(exclusion) = &mut moved.exclusion
        && let Ok(relative) = exclusion.file.strip_prefix(&before.checkout)
    {
        exclusion.file = moved.checkout.join(relative);
    }
    let state = &planner.store.state;
    state.record(&moved, &mut planner.plan)?;
    planner
        .plan
        .remove(&state.assignment_file(&before.checkout))?;
    let (from, to) = (show(&before.checkout), show(&moved.checkout));
    planner
        .plan
        .step(Action::Move, format!("the assignment of {from} to {to}"));
    site.before = Some(moved);
    Ok(true)
}

/// The checkout's record under another spelling of its path, or else from before it moved.
fn record_elsewhere(
    planner: &Planner,
    checkout: &Checkout,
    ownership: &Ownership,
) -> Result<Option<Assignment>> {
    if let Some(before) = planner.owners.records()?.in_former_spelling(&checkout.root) {
        return Ok(Some(before.clone()));
    }
    match ownership {
        Ownership::Moved(_, before) => Ok(Some((**before).clone())),
        _ => Ok(None),
    }
}

/// Adds those of `files` that `marked` holds in another spelling.
fn add_other_spellings(marked: &mut BTreeSet<PathBuf>, files: &BTreeSet<PathBuf>) {
    let mut places = PathMap::default();
    for file in marked.iter() {
        places.get_or_insert(file, ());
    }
    marked.extend(files.iter().filter(|file| places.contains(file)).cloned());
}

/// [`follow_move`], for a checkout that is about to lose its route.
pub fn follow_checkout(planner: &mut Planner, checkout: &Checkout) -> Result<()> {
    // A copy of a moved checkout looks moved too, but only one of them can take over the record.
    if let Some(before) = record_elsewhere(planner, checkout, &planner.owners.of(checkout)?)?
        && planner
            .store
            .state
            .planned_assignment(&before.checkout, &mut planner.plan)?
            .is_some()
    {
        let mut site = Site::without_file(planner, checkout)?;
        follow_move(planner, &mut site)?;
    }
    Ok(())
}

/// Who said that a repo is a client's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DecidedBy {
    User,
    /// A rule, or other evidence. Such a repo claims a clone only where nothing else does.
    Memroute,
}

/// Tells the manifest of the repo, so that its other clones are the client's too, on every laptop.
pub fn learn_repo(store: &mut Store, site: &Site, client: &Client, mut by: DecidedBy) {
    store.learn_own_account(&client.id, &site.remotes);
    let Some(entry) = store.manifest.clients.get_mut(&client.id) else {
        return;
    };
    let Some(identity) = &site.remotes.identity else {
        return;
    };
    // A library that two clients both have as a submodule belongs to neither.
    if !identity.names_one_repo() || site.checkout.is_submodule() {
        return;
    }
    let recorded = site.current().and_then(|current| current.identity.as_ref());
    match recorded {
        // The repo is on record under another of its names.
        Some(old) if old != identity => {
            if entry.repos.contains(old) {
                by = DecidedBy::User;
            }
            // A name without the port or user would claim other repos too.
            if !site.remotes.is_surely(old) {
                entry.repos.remove(old);
                entry.ruled_repos.remove(old);
            }
        }
        _ if by == DecidedBy::Memroute && site.current().is_some() => return,
        _ => {}
    }
    if by == DecidedBy::User {
        entry.repos.insert(identity.clone());
    } else if !entry.repos.contains(identity) {
        entry.ruled_repos.insert(identity.clone());
    }
}

/// A repo stops being a client's when its last checkout here leaves that client, so that a mistake
/// routes no later clone.
pub(super) fn forget_released_repos(planner: &mut Planner) -> Result<()> {
    if planner.released.is_empty() {
        return Ok(());
    }
    let state = &planner.store.state;
    let files = state.assignment_files()?.into_iter();
    // A checkout that is merely gone says nothing about whose the repo is.
    let (released, kept): (Vec<_>, Vec<_>) = files
        .filter_map(|(_, record)| record.ok())
        .filter(|record| record.checkout.is_dir())
        .partition(|record| planner.released.contains(&record.checkout));
    let held: HashSet<_> = kept
        .iter()
        .map(|record| (&record.client, &record.identity))
        .collect();
    for old in &released {
        let (Some(client), Some(identity)) = (&old.client, &old.identity) else {
            continue;
        };
        let planned = state.planned_assignment(&old.checkout, &mut planner.plan)?;
        if planned.is_some_and(|planned| planned.client != old.client)
            && !held.contains(&(&old.client, &old.identity))
            && Checkout::at(&old.checkout).remotes()?.may_be(identity)
            && let Some(entry) = planner.store.manifest.clients.get_mut(client)
        {
            entry.repos.remove(identity);
            entry.ruled_repos.remove(identity);
        }
    }
    Ok(())
}
