//! Taking a route out of a checkout, and nothing else that is in its settings.

use std::collections::HashSet;
use std::path::Path;

use serde_json::Value;

use super::wanted::{as_wanted, assumed_footprint, key_pointers, route_rules, rule_list};
use super::{LocalFile, Planner, Route, exclude, hook_entry, record};
use crate::claude::Settings;
use crate::error::Result;
use crate::fs::path::{real, show};
use crate::git::visibility;
use crate::owner::{Checkout, local_route};
use crate::plan::{Action, Footprint, SettingsEdit, Wanted};
use crate::store::assignment::Assignment;
use crate::store::{ClientId, Store};

/// Unroutes a repo with its worktrees and submodules, and returns whether any had a route.
pub fn unassign(planner: &mut Planner, checkout: &Checkout) -> Result<bool> {
    let ownership = planner.owners.of(checkout)?;
    let mut family = checkout.worktrees()?;
    let mut next = 0;
    while let Some(member) = family.get(next) {
        for submodule in member.submodules()? {
            if planner.owners.of(&submodule)?.apparent_client() == ownership.apparent_client() {
                family.push(submodule);
            }
        }
        next += 1;
    }
    for member in &family {
        record::follow_checkout(planner, member)?;
    }
    let changed = unroute(planner, &family)?;

    // A submodule that the user unassigns by itself stops following its superproject.
    let state = &planner.store.state;
    if let Some(mut record) = state.planned_assignment(&checkout.root, &mut planner.plan)?
        && record.follows_parent
    {
        record.follows_parent = false;
        state.record(&record, &mut planner.plan)?;
    }
    Ok(changed)
}

/// Unroutes exactly these checkouts, and returns whether any had a route. They may be gone from
/// the disk.
pub fn unroute(planner: &mut Planner, checkouts: &[Checkout]) -> Result<bool> {
    let state = planner.store.state.clone();
    let mut exclusions = Vec::new();
    let mut still_needed = HashSet::new();
    let mut released = Vec::new();
    for checkout in checkouts {
        let before = state.planned_assignment(&checkout.root, &mut planner.plan)?;
        let before = before.filter(|before| before.client.is_some());
        let local = LocalFile::of(checkout);
        let client = match &before {
            Some(before) if before.run_only => before.client.clone(),
            _ => withdraw(planner, checkout, &local.path, before.as_ref())?,
        };
        let Some(client) = client else {
            continue;
        };
        // If memroute made the file and Claude Code has added to it, git must go on ignoring it.
        if before
            .as_ref()
            .is_none_or(|before| before.settings.created_file)
            && planner.plan.read(&local.path)?.is_some()
        {
            still_needed.extend(local.seen_by.map(|(repo, _)| repo.exclude_file()));
        }
        let mut record = before.unwrap_or_else(|| Assignment {
            exclusion: exclude::assumed(checkout),
            ..Assignment::without_client(checkout.root.clone())
        });
        // A worktree that is gone leaves the line to the other worktrees of its repo.
        exclusions.extend(record.exclusion.take().filter(|_| checkout.root.is_dir()));

        let name = planner.store.name_of(&client);
        planner.plan.step(
            Action::Unassign,
            format!("{} from {name}", show(&checkout.root)),
        );
        record.client = None;
        record.former_client = Some(client);
        record.identity = checkout.remotes()?.identity.or(record.identity);
        record.created_at = checkout.created_at().or(record.created_at);
        record.is_worktree |= checkout.is_linked_worktree();
        record.run_only = false;
        record.settings = Footprint::default();
        released.push(record);
    }
    for exclusion in &exclusions {
        if !still_needed.contains(&exclusion.file) {
            exclude::remove(exclusion, &mut planner.plan)?;
        }
    }
    // The records change last, so that a killed run can be repeated.
    for record in &released {
        state.record(record, &mut planner.plan)?;
        planner.release(&record.checkout);
    }
    Ok(!released.is_empty())
}

/// Plans the edit of the local file, and returns the client that the checkout had. A file that git
/// tracks, or that holds nothing of the route, stays as it is.
fn withdraw(
    planner: &mut Planner,
    checkout: &Checkout,
    file: &Path,
    before: Option<&Assignment>,
) -> Result<Option<ClientId>> {
    let recorded = before.and_then(|before| before.client.clone());
    if let Some((repo, file)) = checkout.local_file_in_repo()
        && visibility::is_tracked(&repo, &file)?
    {
        if local_route::is_memroutes(&checkout.local_settings()) {
            planner.plan.remark(format!(
                "the route stays in {}, because git tracks that file. Run `{}`, and then `memroute \
                 unassign` there",
                show(&file),
                visibility::untrack_command(&repo, &file)
            ));
        }
        return Ok(recorded);
    }
    let store = &planner.store;
    let bytes = planner.plan.read(file)?;
    let document = Settings::editable(&checkout.local_file(), bytes.as_deref())?;
    let settings = document.value().clone();
    let Some(client) = recorded.or_else(|| client_of_written_route(&settings)) else {
        return Ok(None);
    };
    let mut footprint = before.map_or_else(assumed_footprint, |before| before.settings.clone());
    // A route that was made by hand for a removed client must not come back.
    if store.was_removed(&client) && !footprint.users_own.is_empty() {
        footprint.users_own.clear();
        footprint.original = None;
    }
    let users_own = footprint.users_own.clone();

    let mut edit = SettingsEdit::new(file, bytes, document, Some(footprint));
    let route = Route::to(store, &client, true)?;
    for (list, rule) in route_rules(&settings, &store.root)
        .into_iter()
        .chain(route.rules())
    {
        if !users_own.contains(&as_wanted((list, rule))) {
            edit.remove_items(&rule_list(list), |item| item == rule)?;
        }
    }
    for key in key_pointers() {
        // A key that the user has since pointed elsewhere is theirs.
        if !is_route_key(settings.pointer(key.as_str()), store, &client) {
            continue;
        }
        let is_this_key = |own: &&Wanted| matches!(own, Wanted::Key(pointer, _) if *pointer == key);
        match users_own.iter().find(is_this_key) {
            Some(replaced) => edit.ensure(replaced)?,
            None => edit.remove(&key)?,
        }
    }
    hook_entry::settle(&mut edit, &[])?;
    if *edit.value() != settings {
        edit.finish_withdrawal(&mut planner.plan)?;
    }
    Ok(Some(client))
}

/// The client that a route of memroute's names, in this store or in that of another laptop.
fn client_of_written_route(settings: &Value) -> Option<ClientId> {
    if !local_route::is_memroutes(settings) {
        return None;
    }
    let folders = local_route::destinations(settings);
    folders
        .iter()
        .find_map(|folder| folder.file_name()?.to_str()?.parse().ok())
}

fn is_route_key(value: Option<&Value>, store: &Store, client: &ClientId) -> bool {
    let Some(folder) = value.and_then(Value::as_str).map(Path::new) else {
        return false;
    };
    client.is_name_of(folder) || store.id_at(&real(folder)).is_some()
}
