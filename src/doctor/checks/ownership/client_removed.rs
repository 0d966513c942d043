//! The `client-removed` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::CheckoutFacts;
use crate::doctor::fix::{Edit, Fix};
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;
use crate::owner::Ownership;
use crate::owner::local_route::is_memroutes;

pub static CHECK: Check = Check {
    id: "client-removed",
    severity: Severity::Error,
    summary: "the checkout is assigned or routed to a client that was removed",
    explanation: "The client was removed, here or on another laptop. Claude Code would create its \
        folder again, and save notes there that are neither synced nor listed.\n\n\
        `--fix` removes the route. If the store has never had this client, nothing is changed, \
        because it may be the wrong store.",
    detectors: &[Detector::Unassigned(in_unassigned)],
};

fn in_unassigned(checkout: &CheckoutFacts) -> Result<Vec<Violation>> {
    let Ownership::Removed(client) = &checkout.ownership else {
        return Ok(vec![]);
    };
    let context = checkout.context;
    if !context.store.exists() {
        return Ok(vec![]);
    }
    let name = context.redactor.client_name(client);
    if !context.store.manifest.clients.contains_key(client) {
        let message = format!("it is assigned to {name}, a client that this store does not have");
        return Ok(vec![
            checkout
                .at_root()
                .message(message)
                .fixed_by(checkout.route_remedy()),
        ]);
    }
    let violation = checkout.at_root().message(format!(
        "it still belongs to {name}, a client that was removed"
    ));
    let assignment = context.records.assignments.get(&checkout.checkout.root);
    let is_recorded = assignment.is_some_and(|assignment| assignment.client.is_some());
    if !is_recorded && !is_memroutes(checkout.settings()) {
        return Ok(vec![
            violation.advise("remove the keys from its settings.local.json"),
        ]);
    }
    let unroute = Fix::safe(Edit::RemoveRoute(checkout.checkout.clone()));
    Ok(vec![violation.fixed_by(
        checkout.untrack_first().unwrap_or(unroute.into()),
    )])
}
