//! The `route-unrecorded` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{CheckoutFacts, RouteFault};
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "route-unrecorded",
    severity: Severity::Warning,
    summary: "the route is right, but memroute has no record of it",
    explanation: "Without the record, `memroute store move` would not update this route. \
        memroute's state was lost, or this is a copy of another of the client's checkouts.\n\n\
        `--fix` rebuilds the record if the repo's remote or a rule agrees with the route. For a \
        repo without a remote, it does so only if the state was clearly lost and the route was \
        written in this same repo.",
    detectors: &[Detector::Unassigned(in_unassigned)],
};

fn in_unassigned(checkout: &CheckoutFacts) -> Result<Vec<Violation>> {
    if checkout.route_fault != Some(RouteFault::Unrecorded) {
        return Ok(vec![]);
    }
    Ok(vec![checkout.in_route("")])
}
