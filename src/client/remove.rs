//! Removing a client: from every laptop or from this one.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::claude::{Config, Settings};
use crate::error::{Error, Result};
use crate::fs::{self, path::show};
use crate::plan::Action;
use crate::route::{Account, Checkout, Planner};
use crate::store::{Client, State};

/// Unroutes the client's checkouts and moves its folder to `aside`. No note is deleted.
/// It gives the reasons for the checkouts that keep their route.
pub fn remove_client(
    planner: &mut Planner,
    client: &Client,
    here_only: bool,
    aside: &Path,
) -> Result<Vec<Error>> {
    let (mut checkouts, mut skipped) = (Vec::new(), Vec::new());
    for checkout in checkouts_of(planner, client)? {
        let file = checkout.local_file();
        match fs::read(&file).and_then(|bytes| Settings::editable(&file, bytes.as_deref())) {
            Ok(_) => checkouts.push(checkout),
            Err(error) => skipped.push(error),
        }
    }
    let was_present = planner.store.client(&client.id).is_some();
    if here_only {
        planner
            .store
            .preferences
            .removed_here
            .insert(client.id.clone());
    } else if let Some(entry) = planner.store.manifest.clients.get_mut(&client.id) {
        entry.removed = true;
        entry.rules.clear();
    }
    if planner.store.preferences.rules.remove(&client.id).is_some() || here_only {
        planner.store.save_preferences(&mut planner.plan)?;
    }
    planner.unroute(&checkouts)?;
    // Its repos stay on record: other laptops may still work for it, and notes must not name them.
    planner.keep_released_repos();
    if was_present {
        let scope = if here_only {
            "this laptop"
        } else {
            "this laptop, and from the others at their next sync"
        };
        planner
            .plan
            .step(Action::Remove, format!("{} from {scope}", client.name));
    }
    if client.folder.is_dir() {
        planner.plan.move_folder(&client.folder, aside);
        planner
            .plan
            .step(Action::Move, format!("its notes to {}", show(aside)));
    }
    Ok(skipped)
}

/// Those on record, and those that only their route gives away: moved checkouts and copies.
fn checkouts_of(planner: &mut Planner, client: &Client) -> Result<Vec<Checkout>> {
    let state = planner.store.state.clone();
    let leads_here =
        |it: &Checkout| it.routed_client(&planner.store.root).as_ref() == Some(&client.id);
    let mut found = planner.routed_to(&client.folder)?;
    let mut outlived = Vec::new();
    for assignment in state
        .assignments()?
        .into_iter()
        .filter(|it| it.client.as_ref() == Some(&client.id))
    {
        let checkout = Checkout::at(&assignment.checkout);
        found.extend(checkout.worktrees()?.into_iter().filter(leads_here));
        match planner.owners.of(&checkout)?.client_id() == Some(&client.id)
            || !checkout.root.is_dir()
        {
            true => found.push(checkout),
            // The path holds someone else's repo by now.
            false if !leads_here(&checkout) => outlived.push(checkout.root),
            false => {}
        }
    }
    outlived
        .iter()
        .try_for_each(|root| planner.plan.remove(&state.assignment_file(root)))?;
    // A copied settings file does not take a checkout from its own client.
    let is_others = |it: &Checkout| {
        let ownership = planner.owners.of(it);
        ownership.is_ok_and(|ownership| {
            ownership
                .client()
                .is_some_and(|owner| owner.id != client.id)
        })
    };
    found.retain(|it| !is_others(it));
    found.sort_by(|left, right| left.root.cmp(&right.root));
    found.dedup();
    Ok(found)
}

/// The project folders of the client's checkouts and their subfolders, with any default memory folder.
pub fn transcripts_of(state: &State, client: &Client) -> Result<BTreeSet<PathBuf>> {
    let mut checkouts: Vec<PathBuf> = Vec::new();
    checkouts.extend(
        state
            .assignments()?
            .into_iter()
            .filter(|it| {
                [&it.client, &it.former_client]
                    .iter()
                    .any(|id| id.as_ref() == Some(&client.id))
            })
            .map(|it| it.checkout),
    );
    let mut found = BTreeSet::new();
    for account in Account::all(state)? {
        let slugs: Vec<String> = checkouts
            .iter()
            .map(|checkout| Config::slug(checkout))
            .collect();
        for folder in fs::tree::children(&account.config().projects_dir())? {
            let name = folder
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            let is_below = |owners: BTreeSet<PathBuf>| {
                owners
                    .iter()
                    .any(|it| checkouts.iter().any(|root| it.starts_with(root)))
            };
            if slugs.contains(&name)
                || (slugs.iter().any(|slug| name.starts_with(slug))
                    && is_below(account.projects()?.owners(&folder)?))
            {
                found.insert(folder);
            }
        }
    }
    Ok(found)
}
