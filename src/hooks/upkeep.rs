//! At the start of a session: the route that this checkout should have, and notes that were stranded.

use super::{Call, container};
use crate::client::import;
use crate::error::Result;
use crate::fs::path::{home, show};
use crate::plan::{Action, Plan};
use crate::route::{Ownership, Planner};
use crate::store::{Claim, Claims, Client};

const RESTART: &str = "Restart Claude Code: it reads a route only at its start";

/// The checkout's client, and what the user should hear.
#[derive(Default)]
pub(super) struct Upkeep {
    pub client: Option<Client>,
    pub messages: Vec<String>,
}

pub(super) fn plan(call: &Call) -> Result<(Plan, Upkeep)> {
    let mut planner = Planner::new(&call.state)?;
    let checkout = &call.checkout;
    let may_write = !container::shares_with_host(&checkout.root, home()?);
    let destinations = checkout.destinations();
    let mut upkeep = Upkeep::default();
    match Ownership::of(&call.state, checkout)? {
        Ownership::Assigned(id, _) | Ownership::Inherited(id, _) => match planner.store.client(&id)
        {
            // A route that leads out of this store is the user's doing, or another machine's.
            Some(client)
                if !may_write
                    || destinations
                        .iter()
                        .any(|it| planner.store.id_at(it).is_none()) =>
            {
                if destinations != [client.folder.clone()] {
                    upkeep.messages.push(
                        "this checkout's route is not its client's: see `memroute status`".into(),
                    );
                }
                upkeep.client = Some(client);
            }
            Some(client) => {
                upkeep.route(
                    &mut planner,
                    call,
                    &client,
                    "this checkout had lost its route to",
                );
                upkeep.rescue(&mut planner, call, client)?;
            }
            None if may_write && planner.store.was_removed(&id) => {
                upkeep.unroute(&mut planner, call)?
            }
            None => {}
        },
        _ if may_write
            && checkout
                .routed_client(&planner.store.root)
                .is_some_and(|id| planner.store.was_removed(&id)) =>
        {
            upkeep.unroute(&mut planner, call)?;
        }
        Ownership::Suspended(..) if !destinations.is_empty() => {}
        Ownership::Unknown | Ownership::Suspended(..) if may_write => {
            if let Claim::One(client, ground) = checkout.claim(&Claims::new(&planner.store)?)?
                && destinations.iter().all(|it| *it == client.folder)
            {
                upkeep.route(
                    &mut planner,
                    call,
                    &client,
                    &format!("by {ground}, this checkout belongs to"),
                );
                upkeep.client = Some(client);
            }
        }
        _ => {}
    }
    Ok((planner.finish()?, upkeep))
}

impl Upkeep {
    fn route(&mut self, planner: &mut Planner, call: &Call, client: &Client, why: &str) {
        let checkout = &call.checkout;
        match planner.mend(checkout, client) {
            Ok(false) => {}
            Ok(true) => {
                planner.plan.step(
                    Action::Mend,
                    format!("the route of {} to {}", show(&checkout.root), client.name),
                );
                // New rules or guards apply at once, and a worktree may have had its main checkout's route.
                if super::window::resolve(call)
                    .is_ok_and(|loaded| loaded.as_ref() != Some(&client.folder))
                {
                    self.messages.push(format!(
                        "{why} {}, and is now routed there. {RESTART}",
                        client.name
                    ));
                }
            }
            Err(error) => self
                .messages
                .push(format!("this checkout cannot be routed: {error}")),
        }
    }

    fn unroute(&mut self, planner: &mut Planner, call: &Call) -> Result<()> {
        if planner.unassign(&call.checkout)? {
            self.messages.push(format!(
                "this checkout's client was removed, and so is its route now. {RESTART}"
            ));
        }
        Ok(())
    }

    fn rescue(&mut self, planner: &mut Planner, call: &Call, client: Client) -> Result<()> {
        let Planner {
            plan,
            store,
            accounts,
            ..
        } = planner;
        if import::rescue(plan, store, accounts, &call.checkout, &client)? {
            self.messages.push(format!(
                "moved notes that were saved outside the route to {}",
                client.name
            ));
        }
        self.client = Some(client);
        Ok(())
    }
}
