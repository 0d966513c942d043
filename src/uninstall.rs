//! Taking memroute out of every checkout and every config folder of this laptop.
//!
//! Each repo gets its memory back. The store and the manifest stay as they are, so nothing changes
//! for the user's other laptops.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::client::assign::known_checkouts;
use crate::client::give_back::GiveBack;
use crate::client::remove::split_editable;
use crate::error::{Error, Result};
use crate::fs::path::{argument, show};
use crate::fs::tree;
use crate::hooks;
use crate::owner::local_route::is_memroutes;
use crate::owner::{Checkout, Ownership};
use crate::route::{self, Planner, record};
use crate::store::inventory;

/// Plans all of it, and returns the reason for each thing that could not be done.
pub fn uninstall(planner: &mut Planner) -> Result<Vec<Error>> {
    let state = planner.store.state.clone();
    let (mut checkouts, mut skipped) = split_editable(routed_checkouts(planner)?);
    let mut give_back = GiveBack::default();
    for checkout in &checkouts {
        give_back.add(planner, checkout)?;
        if let Ownership::Doubtful { .. } = planner.owners.of(checkout)? {
            planner.plan.remark(format!(
                "{} gets no notes: it was never assigned, and its route may have come with a copy",
                show(&checkout.root)
            ));
        }
        record::follow_checkout(planner, checkout)?;
    }
    skipped.append(&mut give_back.skipped);
    // The record of a checkout that was not found stays, so that it is known when it turns up.
    for root in not_found(planner, &checkouts)? {
        checkouts.retain(|checkout| checkout.root != root);
        skipped.push(
            Error::new(format!(
                "cannot find {}, which may still have its route",
                show(&root)
            ))
            .hint("if it has moved, run `memroute unassign --restore-notes` in it")
            .hint(format!(
                "if it was deleted, run `memroute unassign {}`",
                argument(&root)
            )),
        );
    }

    // The start hook goes first, or it would route the checkouts again.
    hooks::install::add_uninstall(&state, &mut planner.plan)?;
    route::unroute(planner, &checkouts)?;
    planner.keep_released_repos();
    // A record without a client would keep a later `setup` from routing the checkout.
    for checkout in &checkouts {
        planner
            .plan
            .remove(&state.assignment_file(&checkout.root))?;
    }
    for client in planner.store.manifest.clients.keys() {
        let folder = state.client_path(inventory::RUN_SETTINGS, client);
        for file in tree::files(&folder)? {
            planner.plan.remove(&file)?;
        }
        planner.plan.prune_folder(&folder);
    }
    Ok(skipped)
}

/// The assigned repos that are gone from their path, and that the plan has not followed to another.
fn not_found(planner: &mut Planner, checkouts: &[Checkout]) -> Result<Vec<PathBuf>> {
    let mut roots = Vec::new();
    for Checkout { root, .. } in checkouts {
        // Git and the superproject would have listed a worktree or a submodule that still exists.
        if !root.is_dir()
            && let Some(record) = planner
                .store
                .state
                .planned_assignment(root, &mut planner.plan)?
            && !record.is_worktree
            && !record.follows_parent
        {
            roots.push(root.clone());
        }
    }
    Ok(roots)
}

/// The assigned checkouts, wherever they have moved, and every other with a route of memroute's.
fn routed_checkouts(planner: &Planner) -> Result<Vec<Checkout>> {
    let mut routed = BTreeMap::new();
    let mut candidates = known_checkouts(planner)?;
    for checkout in planner.owners.checkouts_on_disk() {
        candidates.push(checkout.clone());
        candidates.extend(checkout.worktrees().unwrap_or_default());
        candidates.extend(checkout.submodules().unwrap_or_default());
    }
    for assignment in planner.store.state.assignments()? {
        let checkout = Checkout::at(&assignment.checkout);
        candidates.extend(checkout.worktrees()?);
        if assignment.client.is_some() {
            routed.insert(assignment.checkout, checkout);
        }
    }
    for checkout in candidates {
        let has_moved = || matches!(planner.owners.of(&checkout), Ok(Ownership::Moved(..)));
        if is_memroutes(&checkout.local_settings()) || has_moved() {
            routed.insert(checkout.root.clone(), checkout);
        }
    }
    Ok(routed.into_values().collect())
}
