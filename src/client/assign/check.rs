//! After an `assign`: whether its routes are in force, and which repos they do not cover.

use rayon::prelude::*;

use super::Assigned;
use crate::claude::{Config, Launch, RouteEffect, Surroundings, TargetVersions};
use crate::error::{Error, Result};
use crate::fs::path::{argument, show};
use crate::git::visibility::{self, IgnoreStatus};
use crate::owner::{Checkout, Owners};
use crate::store::{Client, Store};

/// One error for each checkout that was skipped, whose route git would show, or whose route Claude
/// Code would not obey.
pub fn check_routes(client: &Client, assigned: &Assigned) -> Result<Vec<Error>> {
    let targets = TargetVersions::current();
    let surroundings = Surroundings::observe(Config::current()?)
        .outside_claude_code()
        .launched(Launch::Print);
    let check = |checkout: &Checkout| {
        if let Some((repo, file)) = checkout.local_file_in_repo()
            && visibility::ignore_status(&repo, &file)? != IgnoreStatus::Ignored
        {
            let message = format!("git does not ignore {}", show(&file));
            return Err(Error::new(message).hint("run `memroute undo`"));
        }
        let route = format!("the route of {}", show(&checkout.root));
        match targets.effect(&surroundings.at(&checkout.root), &client.folder) {
            RouteEffect::Routed => Ok(()),
            RouteEffect::Misrouted { why, .. } => {
                let root = argument(&checkout.root);
                Err(
                    Error::new(format!("{route} has no effect: {why}")).hint(format!(
                        "`memroute status --verbose {root}` shows every layer"
                    )),
                )
            }
            RouteEffect::Unchecked(why) => Err(Error::new(format!("{route} is unchecked: {why}"))),
        }
    };
    let checkouts = assigned.checkouts.par_iter().with_min_len(4);
    let mut faults = assigned.skipped.clone();
    faults.par_extend(checkouts.filter_map(|checkout| check(checkout).err()));
    Ok(faults)
}

/// The repos inside `checkouts` that the user has not assigned. They inherit no route.
///
/// A repo is searched only when its route is new. A plain folder is always searched.
pub fn unassigned_below(
    store: &Store,
    checkouts: &[Checkout],
    assigned: &Assigned,
) -> Result<Vec<Checkout>> {
    let owners = Owners::new(store);
    let mut unassigned = Vec::new();
    for checkout in checkouts {
        if !assigned.changed && checkout.repo.is_some() {
            continue;
        }
        for nested in checkout.repos_below() {
            if owners.of(&nested)?.awaits_assignment() {
                unassigned.push(nested);
            }
        }
    }
    Ok(unassigned)
}
