//! The `route-other-machine` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{CheckoutFacts, RouteFault};
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "route-other-machine",
    severity: Severity::Error,
    summary: "the route leads to a folder of another machine or another store",
    explanation: "A route holds an absolute path. If the checkout or its `settings.local.json` \
        came from another laptop, that path is in a home folder that does not exist here. Claude \
        Code then fails to save notes, or creates a folder that is not synced.\n\n\
        `--fix` rewrites the route if the assignment, the repo's remote or a rule says which \
        client the checkout belongs to.",
    detectors: &[Detector::Checkout(in_checkout)],
};

fn in_checkout(checkout: &CheckoutFacts) -> Result<Vec<Violation>> {
    let Some(RouteFault::OtherMachine { key, folder }) = &checkout.route_fault else {
        return Ok(vec![]);
    };
    let folder = checkout.context.redactor.folder(folder);
    let message = format!("the route leads to {folder}, which belongs to another machine or store");
    Ok(vec![checkout.in_route(&key.pointer()).message(message)])
}
