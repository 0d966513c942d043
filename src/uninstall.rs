//! Taking memroute out of every checkout and every config folder of this laptop.
//!
//! Each repo gets its memory back. The store and the manifest stay as they are, so nothing changes
//! for the user's other laptops.

use std::collections::BTreeMap;

use crate::client::assign::known_checkouts;
use crate::client::give_back::GiveBack;
use crate::client::remove::split_editable;
use crate::error::{Error, Result};
use crate::fs::tree;
use crate::hooks;
use crate::owner::Checkout;
use crate::owner::local_route::is_memroutes;
use crate::route::{self, Planner};
use crate::store::inventory;

/// Plans all of it, and returns the reason for each thing that could not be done.
pub fn uninstall(planner: &mut Planner) -> Result<Vec<Error>> {
    let state = planner.store.state.clone();
    let (checkouts, mut skipped) = split_editable(routed_checkouts(planner)?);
    let mut give_back = GiveBack::default();
    for checkout in &checkouts {
        give_back.add(planner, checkout)?;
    }
    skipped.append(&mut give_back.skipped);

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

/// The assigned checkouts, and every known checkout or worktree with a route of memroute's.
fn routed_checkouts(planner: &Planner) -> Result<Vec<Checkout>> {
    let mut routed = BTreeMap::new();
    let mut candidates = known_checkouts(planner)?;
    for assignment in planner.store.state.assignments()? {
        let checkout = Checkout::at(&assignment.checkout);
        candidates.extend(checkout.worktrees()?);
        if assignment.client.is_some() {
            routed.insert(assignment.checkout, checkout);
        }
    }
    for checkout in candidates {
        if is_memroutes(&checkout.local_settings()) {
            routed.insert(checkout.root.clone(), checkout);
        }
    }
    Ok(routed.into_values().collect())
}
