//! The `route-wrong-client` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{CheckoutFacts, RouteFault};
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;
use crate::store::{Audience, Client};

pub static CHECK: Check = Check {
    id: "route-wrong-client",
    severity: Severity::Error,
    summary: "a checkout is assigned to one client and routed to another",
    explanation: "Claude Code loads the other client's notes in this checkout, and saves this \
        client's facts among them. Copying `settings.local.json` from another checkout causes \
        this.\n\n\
        `--fix` restores the route of the assigned client. Then restart Claude Code there, and do \
        not resume a conversation from that period. Read the other client's newest notes: \
        `memroute notes move` moves one back. If the checkout really belongs to the other client \
        now, run `memroute assign` instead.",
    detectors: &[Detector::Assigned(in_assigned)],
};

fn in_assigned(checkout: &CheckoutFacts, client: &Client) -> Result<Vec<Violation>> {
    let Some(RouteFault::WrongClient { key, folder, other }) = &checkout.route_fault else {
        return Ok(vec![]);
    };
    let folder = checkout.context.redactor.folder(folder);
    Ok(vec![
        checkout
            .in_route(&key.pointer())
            .message(format!(
                "it is assigned to {}, but routed to {folder}",
                client.name
            ))
            .also_affects(Audience::Only(other.clone())),
    ])
}
