//! Removing a client, from every laptop or from this one. No note is deleted: see [`super::purge`].

use super::purge::Unsynced;
use crate::claude::Settings;
use crate::client::assign;
use crate::error::{Error, Result};
use crate::fs::{self, path::show};
use crate::git::visibility;
use crate::notes::INDEX_FILE;
use crate::owner::local_route;
use crate::owner::{Checkout, Ownership};
use crate::personal;
use crate::plan::{Action, Plan, Topic};
use crate::route::{self, Planner};
use crate::store::{Client, Login, Store};
use crate::sync;

#[derive(Debug, Clone, Copy)]
pub struct RemoveOptions {
    /// The client stays on the other laptops.
    pub here_only: bool,
    /// A purge follows, which the user has agreed to already.
    pub before_purge: bool,
}

/// Whether the store has a remote, through which a removal reaches the user's other laptops.
pub fn reaches_other_laptops(store: &Store) -> Result<bool> {
    Ok(sync::status(store)?.remote.is_some())
}

/// Unroutes the client's checkouts and sets its folder aside.
///
/// Returns the reason for each checkout that keeps its route.
pub fn remove(
    planner: &mut Planner,
    client: &Client,
    options: RemoveOptions,
) -> Result<Vec<Error>> {
    let (editable, skipped) = split_editable(checkouts_of(planner, client)?);
    let is_changed = mark_removed(planner, client, options.here_only)?;
    route::unroute(planner, &editable)?;
    // Other laptops may still work for the client, and other clients' notes must not name its repos.
    planner.keep_released_repos();

    let Planner { store, plan, .. } = planner;
    if is_changed {
        let scope = if !options.here_only && reaches_other_laptops(store)? {
            "this laptop, and from the others at their next sync"
        } else {
            "this laptop"
        };
        plan.step(Action::Remove, format!("{} from {scope}", client.name));
    }
    let aside = store.state.free_removed_folder(&client.id);
    let has_folder = client.folder.is_dir();
    if has_folder {
        plan.move_folder(&client.folder, &aside);
    }
    if options.before_purge {
        if !options.here_only {
            forget_origins(plan, store, client)?;
        }
        return Ok(skipped);
    }
    if has_folder {
        plan.step(Action::Move, format!("its notes to {}", show(&aside)));
        let unsynced = Unsynced::of(store, client)?;
        if !unsynced.is_empty() {
            plan.remark(unsynced.describe(client));
        }
    }
    if !plan.steps.is_empty() {
        let question = format!("Remove {}?", client.name);
        plan.ask(Topic::RemoveClient.about(&client.id), question);
    }
    Ok(skipped)
}

/// The notes that the user has shared stay, but nothing says any more that they came from `client`.
fn forget_origins(plan: &mut Plan, store: &Store, client: &Client) -> Result<()> {
    let file = store.personal().folder.join(INDEX_FILE);
    let before = plan.text(&file)?;
    let after = personal::without_origins(&before, &client.id);
    if after != before {
        plan.write(&file, after)?;
    }
    Ok(())
}

/// Returns the checkouts whose settings can be edited, and for each of the others why not.
pub fn split_editable(checkouts: Vec<Checkout>) -> (Vec<Checkout>, Vec<Error>) {
    let mut editable = Vec::new();
    let mut errors = Vec::new();
    for checkout in checkouts {
        match check_editable(&checkout) {
            Ok(()) => editable.push(checkout),
            Err(error) => errors.push(error),
        }
    }
    (editable, errors)
}

fn check_editable(checkout: &Checkout) -> Result<()> {
    let file = checkout.local_file();
    let document = Settings::editable(&file, fs::read(&file)?.as_deref())?;
    if local_route::is_memroutes(document.value())
        && let Some((repo, file)) = checkout.local_file_in_repo()
        && visibility::is_tracked(&repo, &file)?
    {
        let message = format!(
            "the route stays in {}, because git tracks that file",
            fs::path::show(&file)
        );
        let command = visibility::untrack_command(&repo, &file);
        return Err(Error::new(message).hint(format!("run `{command}`, and try again")));
    }
    Ok(())
}

/// Returns false if the client was marked so already.
fn mark_removed(planner: &mut Planner, client: &Client, here_only: bool) -> Result<bool> {
    let Planner { store, plan, .. } = planner;
    let mut is_changed = store.client(&client.id).is_some();
    if here_only {
        store.preferences.removed_here.insert(client.id.clone());
    } else if let Some(entry) = store.manifest.clients.get_mut(&client.id) {
        is_changed = !entry.removed;
        entry.removed = true;
        entry.rules.clear();
    }
    store
        .state
        .save_login(&client.id, &Login::default(), plan)?;
    let had_rules = store.preferences.rules.remove(&client.id).is_some();
    if had_rules || here_only {
        store.save_preferences(plan)?;
    }
    Ok(is_changed)
}

/// The checkouts that are on record as the client's, and those that only their route gives away:
/// moved checkouts and copies.
fn checkouts_of(planner: &mut Planner, client: &Client) -> Result<Vec<Checkout>> {
    let state = planner.store.state.clone();
    let store = planner.store.clone();
    let is_routed_here =
        |checkout: &Checkout| checkout.routed_client(&store).as_ref() == Some(&client.id);
    let mut found = assign::routed_to(planner, &client.folder)?;
    for assignment in state.assignments()? {
        if assignment.client.as_ref() != Some(&client.id) {
            continue;
        }
        let checkout = Checkout::at(&assignment.checkout);
        found.extend(checkout.worktrees()?.into_iter().filter(is_routed_here));
        let ownership = planner.owners.of(&checkout)?;
        let is_in_force = matches!(&ownership, Ownership::Removed(id) if *id == client.id)
            || ownership.client_id() == Some(&client.id);
        if is_in_force || !checkout.root.is_dir() {
            found.push(checkout);
        } else if !is_routed_here(&checkout) {
            // The path holds someone else's repo today.
            planner
                .plan
                .remove(&state.assignment_file(&checkout.root))?;
        }
    }
    // A copied settings file does not take a checkout from its own client.
    found.retain(|checkout| match planner.owners.of(checkout) {
        Ok(ownership) => ownership
            .client_id()
            .is_none_or(|owner| *owner == client.id),
        Err(_) => true,
    });
    found.sort_by(|left, right| left.root.cmp(&right.root));
    found.dedup();
    Ok(found)
}
