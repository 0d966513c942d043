//! Planning one checkout's route: its local file, git's exclusion of that file, and its assignment.

use serde_json::Value;

use super::record::{self, DecidedBy};
use super::site::RouteFile;
use super::wanted::{as_wanted, assumed_footprint, key_pointers, rule_list};
use super::{Planner, Route, Site, exclude, hook_entry};
use crate::claude::Settings;
use crate::error::Result;
use crate::owner::Checkout;
use crate::owner::local_route::is_memroutes;
use crate::plan::{Footprint, SettingsEdit, Wanted};
use crate::store::assignment::Assignment;
use crate::store::{Client, ClientId, Store};

/// Gives a checkout the route and the record of the client that it is known to belong to, and
/// returns whether that changes anything. It moves no notes and asks nothing. A refusal leaves the
/// plan as it was.
pub fn repair(planner: &mut Planner, checkout: &Checkout, client: &Client) -> Result<bool> {
    let mut site = if planner.owners.of(checkout)?.is_run_only() {
        Site::without_file(planner, checkout)?
    } else {
        Site::observe(planner, checkout, client)?
    };
    let has_moved = record::follow_move(planner, &mut site)?;
    let mut assignment = record::assignment_for(planner, &site, client)?;
    if site.is_routed_without_record() {
        let files = record::files_in_default_folders(&planner.accounts, checkout)?;
        assignment.left_behind.extend(files);
    } else if site.before.is_none() && checkout.root == checkout.project_root() {
        // An open window may touch these files, which must not make them look like this client's.
        assignment.predating = record::files_in_default_folders(&planner.accounts, checkout)?;
    }
    let changed = write(planner, &site, assignment, client)?;
    record::learn_repo(&mut planner.store, &site, client, DecidedBy::Memroute);
    Ok(changed || has_moved)
}

/// Rewrites a route for a store that has moved. A record that was made for another repo stays so.
pub fn repoint(
    planner: &mut Planner,
    checkout: &Checkout,
    client: &Client,
    assignment: &Assignment,
) -> Result<bool> {
    if assignment.run_only {
        return Ok(false);
    }
    let mut site = Site::observe(planner, checkout, client)?;
    if site.current().is_none() && !is_memroutes(site.settings()) {
        return Ok(false);
    }
    site.is_same_repo = true;
    write(planner, &site, assignment.clone(), client)
}

/// Plans the route and records `assignment`. Returns whether that changes anything.
pub fn write(
    planner: &mut Planner,
    site: &Site,
    mut assignment: Assignment,
    client: &Client,
) -> Result<bool> {
    let mut changed = !planner.plan.will_have_folder(&client.folder);
    let mut pending = None;
    if let Some(file) = &site.file {
        let mut edit = edit_settings(planner, site, file, &client.id, assignment.guards)?;
        let rendered = edit.render()?;
        // Git must ignore the file before it exists.
        let exclusion = exclude::add(&file.local, &mut planner.plan)?;
        changed |= rendered.is_some() || exclusion.is_some();
        // The other workspaces of a jj repo may rely on the line, so `unassign` is not told of it.
        if !file
            .local
            .seen_by
            .as_ref()
            .is_some_and(|(repo, _)| repo.is_jj)
        {
            assignment.exclusion = exclusion.or(assignment.exclusion);
        }
        assignment.settings = match (&rendered, site.current()) {
            (None, Some(current)) => current.settings.clone(),
            _ => edit.footprint.clone(),
        };
        pending = Some((edit, rendered));
    }
    // The record is written before the route that it describes, in case the command is killed.
    if site.before.as_ref() != Some(&assignment) {
        planner.store.state.ensure_gitignore(&mut planner.plan)?;
        planner.store.state.record(&assignment, &mut planner.plan)?;
        changed = true;
    }
    planner.plan.create_folder(&client.folder);
    if let Some((edit, rendered)) = pending {
        edit.write(rendered, &mut planner.plan)?;
    }
    Ok(changed)
}

fn edit_settings(
    planner: &mut Planner,
    site: &Site,
    file: &RouteFile,
    client: &ClientId,
    guards: bool,
) -> Result<SettingsEdit> {
    let path = &file.local.path;
    // Worktrees may share one file through a link, which this plan has then edited already.
    let bytes = planner.plan.read(path)?;
    let document = if bytes == file.bytes {
        file.document.clone()
    } else {
        Settings::editable(path, bytes.as_deref())?
    };
    let settings = document.value().clone();
    let route = Route::to(&planner.store, client, guards)?;

    let mut footprint = recorded_footprint(site, client);
    if footprint.is_none() && holds_other_route(&planner.store, site, &settings, client) {
        footprint = Some(Footprint {
            // What lies behind a link is not memroute's to delete.
            created_file: *path == site.checkout.local_file(),
            ..assumed_footprint()
        });
    }
    let is_first_edit = footprint.is_none();
    let mut edit = SettingsEdit::new(path, bytes, document, footprint);
    if is_first_edit {
        edit.footprint.users_own = users_own(&settings, &route);
    }
    for (list, rule) in route.stale_rules(&settings) {
        edit.remove_items(&rule_list(list), |item| item == rule)?;
    }
    for wanted in route.keys().into_iter().chain(route.rules().map(as_wanted)) {
        edit.ensure(&wanted)?;
    }
    hook_entry::settle(&mut edit, &route.hooks())?;
    Ok(edit)
}

/// What memroute is on record as having put into the file.
fn recorded_footprint(site: &Site, client: &ClientId) -> Option<Footprint> {
    let current = site.current().filter(|current| !current.run_only)?;
    let mut footprint = current.settings.clone();
    // `unassign` must not bring back the user's own route to the former client.
    if current.client.as_ref() != Some(client) && !footprint.users_own.is_empty() {
        footprint.users_own.clear();
        footprint.original = None;
    }
    Some(footprint)
}

/// Whether the file holds a route that `unassign` must not put back.
fn holds_other_route(store: &Store, site: &Site, settings: &Value, client: &ClientId) -> bool {
    let folders = site.destinations();
    let mut clients = folders.iter().filter_map(|folder| store.id_at(folder));
    is_memroutes(settings) || clients.any(|routed| routed != *client)
}

/// The user's own keys and rules that the route replaces or repeats. `unassign` keeps them.
fn users_own(settings: &Value, route: &Route) -> Vec<Wanted> {
    let mut own = Vec::new();
    for key in key_pointers() {
        if let Some(value) = settings.pointer(key.as_str()) {
            own.push(Wanted::Key(key, value.clone()));
        }
    }
    own.extend(
        route
            .rules()
            .map(as_wanted)
            .filter(|rule| rule.is_in(settings)),
    );
    own
}
