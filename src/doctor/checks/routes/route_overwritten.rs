//! The `route-overwritten` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{CheckoutFacts, RouteFault};
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "route-overwritten",
    severity: Severity::Error,
    summary: "the route does not lead to the client's folder",
    explanation: "The checkout is assigned, but its keys were changed to name another folder.\n\n\
        `--fix` points them at the client's folder again. Notes in the other folder stay there, \
        and `memroute notes import` brings them in. If you meant the change, run `memroute \
        unassign`.",
    detectors: &[Detector::Checkout(in_checkout)],
};

fn in_checkout(checkout: &CheckoutFacts) -> Result<Vec<Violation>> {
    let Some(RouteFault::Overwritten { key, folder }) = &checkout.route_fault else {
        return Ok(vec![]);
    };
    let folder = checkout.context.redactor.folder(folder);
    let message = format!("the route leads to {folder}, not to the client's folder");
    Ok(vec![checkout.in_route(&key.pointer()).message(message)])
}
