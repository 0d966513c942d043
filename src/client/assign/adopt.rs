//! Taking over a folder that the user routed to by hand.

use std::path::{Path, PathBuf};

use super::Choices;
use crate::claude::{PROJECT_FILE, Settings};
use crate::client::import::{self, Destination};
use crate::error::{Error, Result};
use crate::fs::path::{argument, home, real, show};
use crate::fs::spelling::{is_named, same};
use crate::git::discover::{self, Discovered};
use crate::git::{Repo, visibility};
use crate::notes::INDEX_FILE;
use crate::owner::Checkout;
use crate::owner::local_route::{destinations, is_memroutes};
use crate::plan::Topic;
use crate::route::{Planner, Site, choose_repo_folder, is_pooled};
use crate::store::{Client, MemoryFolder, Store};

const LEAVE_IT: &str = "to route the checkout and leave the folder as it is, pass --no-import";

/// Whether a folder that a checkout is routed to may hold another client's notes.
pub(super) fn is_someone_elses(
    planner: &Planner,
    folder: &Path,
    site: &Site,
    client: &Client,
    choices: Choices,
) -> bool {
    if let Some(id) = planner.store.id_at(folder) {
        return id != client.id;
    }
    if is_memroutes(site.settings()) && client.id.is_name_of(folder) {
        return false;
    }
    // A folder with another client's exact name is theirs, however alike the two names look.
    let mut clients = planner.store.clients();
    let is_taken = clients.any(|other| other != *client && is_named(folder, other.name.as_str()));
    let is_ours = choices.adopt || (client.is_namesake_of(folder) && !is_taken);
    !is_ours && !is_pooled(folder, &planner.accounts)
}

/// Plans importing the client's hand-made folder, and returns the other checkouts routed there.
pub(super) fn adopt(
    planner: &mut Planner,
    site: &Site,
    client: &Client,
    choices: Choices,
) -> Result<Vec<Checkout>> {
    point_out_committed_route(planner, &site.checkout, client);
    let mut others = Vec::new();
    for folder in site.destinations() {
        if planner.store.id_at(&folder).is_some()
            || is_someone_elses(planner, &folder, site, client, choices)
        {
            continue;
        }
        if is_pooled(&folder, &planner.accounts) {
            planner.plan.remark(format!(
                "{} is not imported: your settings pool every repo's notes there",
                show(&folder)
            ));
            continue;
        }
        // Another store, such as that of a laptop whose settings were copied, keeps its notes.
        let is_other_store = is_memroutes(site.settings()) && !choices.adopt;
        if !choices.no_import && !is_other_store {
            check_adoptable(&planner.store, &folder, &site.checkout, choices)?;
            others.extend(adopt_folder(planner, &folder, site, client)?);
        }
    }
    Ok(others)
}

fn adopt_folder(
    planner: &mut Planner,
    folder: &Path,
    site: &Site,
    client: &Client,
) -> Result<Vec<Checkout>> {
    let checkout = &site.checkout;
    let notes = MemoryFolder::list(folder)?;
    let mut others = Vec::new();
    for other in routed_to(planner, folder)? {
        // A stray key overrules neither an assignment nor another client's remote or rule.
        if other.project_root() != checkout.project_root()
            && planner.owners.of(&other).is_ok_and(|owner| {
                owner.awaits_assignment() && owner.likely().is_none_or(|id| *id == client.id)
            })
        {
            others.push(other);
        }
    }
    if !notes.is_empty() || !others.is_empty() {
        let (path, name) = (show(folder), &client.name);
        planner.plan.ask(
            Topic::Adopt.about(folder).and(&client.id),
            format!("Adopt {path} for {name}, with every checkout routed there?"),
        );
    }
    let mut to = Destination {
        client: client.clone(),
        repo: None,
    };
    // A folder that only this repo uses is about this repo, unless it was made for the client.
    if others.is_empty() && (folder.starts_with(&checkout.root) || !client.is_namesake_of(folder)) {
        to.repo = Some(choose_repo_folder(planner, site, client)?);
    }
    import::folder(&mut planner.plan, &planner.store, &notes, &to)?;
    Ok(others)
}

/// Whoever committed a route may have meant it for other repos too, so its notes are not moved.
fn point_out_committed_route(planner: &mut Planner, checkout: &Checkout, client: &Client) {
    let settings = Settings::load(&checkout.root.join(PROJECT_FILE));
    let Some(document) = settings.document() else {
        return;
    };
    for folder in destinations(document.value()) {
        if planner.store.id_at(&real(&folder)).is_none() && folder.join(INDEX_FILE).is_file() {
            planner.plan.remark(format!(
                "{PROJECT_FILE} sent notes to {}. If they are this client's, run \
                 `memroute notes import {} {}`",
                show(&folder),
                argument(&folder),
                client.name.argument()
            ));
        }
    }
}

fn check_adoptable(
    store: &Store,
    folder: &Path,
    checkout: &Checkout,
    choices: Choices,
) -> Result<()> {
    let not_notes = [home()?, &checkout.root, &store.root];
    if not_notes.iter().any(|path| path.starts_with(folder)) {
        return Err(Error::new(format!("{} holds more than notes", show(folder))).hint(LEAVE_IT));
    }
    import::check_holds_only_notes(&MemoryFolder::list(folder)?)
        .map_err(|error| error.hint(LEAVE_IT))?;
    if choices.adopt {
        return Ok(());
    }
    let Some(repo) = Repo::containing(folder) else {
        return Ok(());
    };
    let parent = folder.parent().unwrap_or(folder);
    if repo.root != folder && repo.root != parent && !visibility::is_tracked(&repo, folder)? {
        return Ok(());
    }
    let message = format!(
        "this checkout is routed to {}, which is in a git repo",
        show(folder)
    );
    Err(Error::new(message)
        .hint(format!(
            "to keep it and its history, run `memroute init --store {}` first",
            argument(parent)
        ))
        .hint("to copy its notes out of that repo, pass --adopt")
        .hint(LEAVE_IT))
}

/// The known checkouts that are routed to `folder` alone.
pub fn routed_to(planner: &Planner, folder: &Path) -> Result<Vec<Checkout>> {
    let mut checkouts = known_checkouts(planner)?;
    checkouts.retain(|checkout| {
        let folders = checkout.destinations();
        !folders.is_empty() && folders.iter().all(|routed| same(routed, folder))
    });
    Ok(checkouts)
}

/// Claude Code's projects, and the checkouts with a `.claude` folder under the roots of `doctor`.
pub fn known_checkouts(planner: &Planner) -> Result<Vec<Checkout>> {
    let mut known: Vec<PathBuf> = Vec::new();
    for account in &planner.accounts {
        known.extend(account.projects()?.paths().map(real));
    }
    for root in planner.store.state.seen().roots {
        for discovered in discover::walk(&real(&root), &[&planner.store.root]) {
            if let Discovered::ClaudeFolder(start) = discovered {
                known.push(start);
            }
        }
    }
    let checkouts = known.iter().map(|start| Checkout::containing(start));
    Ok(checkouts.collect())
}
