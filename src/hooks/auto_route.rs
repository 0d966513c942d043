//! At the start of a session: give the checkout the route that it should have, if its client is
//! certain, and move notes that were saved outside the route.

use super::{Call, container, window};
use crate::client::import;
use crate::error::Result;
use crate::fs::path::{argument, real, show};
use crate::owner::Ownership;
use crate::plan::{Action, Plan};
use crate::route::{self, Planner};
use crate::store::Client;

const RESTART: &str = "Restart Claude Code: it reads a route only at its start";

#[derive(Default)]
pub(super) struct AutoRoute {
    /// The checkout's client, once the plan is applied.
    pub client: Option<Client>,
    /// What the user should hear.
    pub messages: Vec<String>,
}

pub(super) fn plan(call: &Call) -> Result<(Plan, AutoRoute)> {
    // Most folders have no client, and must not pay for reading every account's settings.
    if call.ownership.client().is_none() && !matches!(call.ownership, Ownership::Removed(_)) {
        return Ok(Default::default());
    }
    let mut planner = Planner::new(&call.state)?;
    let checkout = &call.checkout;
    // The plan may be made twice, and the second time sees what another command did in between.
    let ownership = planner.owners.of(checkout)?;
    let in_container = container::shares_with_host(&checkout.root);
    let mut outcome = AutoRoute::default();

    if let Ownership::Removed(id) = &ownership {
        if !in_container
            && planner.store.was_removed(id)
            && route::unassign(&mut planner, checkout)?
        {
            let message = "this checkout's client was removed, so its route was removed too";
            outcome.messages.push(format!("{message}. {RESTART}"));
        }
        return Ok((planner.finish()?, outcome));
    }
    let Some(client) = ownership.client() else {
        return Ok((Plan::default(), outcome));
    };

    // A route that leaves this store was made by the user, or on another machine.
    let folders = checkout.destinations();
    let is_in_store = |folder: &_| planner.store.id_at(folder).is_some();
    if in_container || !folders.iter().map(AsRef::as_ref).all(is_in_store) {
        if ownership.assignment().is_some() {
            if folders != [real(&client.folder)] {
                let message = "this checkout's route is not its client's: see `memroute status`";
                outcome.messages.push(message.into());
            }
            outcome.client = Some(client.clone());
        }
        return Ok((Plan::default(), outcome));
    }

    outcome
        .messages
        .extend(route(&mut planner, call, &ownership, client));
    if ownership.assignment().is_some()
        && import::rescue(
            &mut planner.plan,
            &planner.store,
            &planner.accounts,
            checkout,
            client,
        )?
    {
        let message = format!(
            "moved notes that were saved outside the route to {}",
            client.name
        );
        outcome.messages.push(message);
    }
    outcome
        .messages
        .extend(notes_left_out(&mut planner, call, client)?);
    outcome.client = Some(client.clone());
    Ok((planner.finish()?, outcome))
}

/// Reminds the user of notes from before a hook routed the checkout. The path may have been another
/// client's then, so only the user imports them.
fn notes_left_out(planner: &mut Planner, call: &Call, client: &Client) -> Result<Option<String>> {
    let root = &call.checkout.root;
    let Some(record) = call.state.planned_assignment(root, &mut planner.plan)? else {
        return Ok(None);
    };
    if !record.import || !record.predating.iter().any(|file| file.exists()) {
        return Ok(None);
    }
    Ok(Some(format!(
        "this checkout has notes from before it was routed, which do not load with the route. If \
         they are {}'s, run `memroute assign {} {}` in a terminal of your own",
        client.name,
        client.name.argument(),
        argument(root)
    )))
}

/// Plans the route and its record, and returns what to tell the user.
fn route(
    planner: &mut Planner,
    call: &Call,
    ownership: &Ownership,
    client: &Client,
) -> Option<String> {
    let checkout = &call.checkout;
    match route::repair(planner, checkout, client) {
        Ok(false) => return None,
        Ok(true) => {}
        Err(error) => return Some(format!("this checkout cannot be routed: {error}")),
    }
    let subject = format!("the route of {} to {}", show(&checkout.root), client.name);
    planner.plan.step(Action::Repair, subject);
    // New rules or guards apply at once, and a worktree may have had its main checkout's route.
    if ownership.is_run_only() || window::resolve(&call.start).ok()? == Some(real(&client.folder)) {
        return None;
    }
    let reason = match ownership {
        Ownership::Claimed(_, reason) => format!("by {reason}, this checkout belongs to"),
        Ownership::Assigned(..) => "this checkout had lost its route to".into(),
        _ => "this checkout belongs to".into(),
    };
    Some(format!(
        "{reason} {}, and is now routed there. {RESTART}",
        client.name
    ))
}
