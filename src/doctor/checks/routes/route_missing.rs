//! The `route-missing` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{CheckoutFacts, RouteFault};
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;
use crate::owner::Ownership;
use crate::store::Client;

pub static CHECK: Check = Check {
    id: "route-missing",
    severity: Severity::Error,
    summary: "the route is missing, so memory does not go to the client",
    explanation: "The checkout is assigned, but its `.claude/settings.local.json` is gone or has \
        lost both keys. `git clean -x` causes this, and so does cloning again into the same \
        folder.\n\n\
        `--fix` writes the route again, and moves the notes that went to the default folder in \
        the meantime.",
    detectors: &[Detector::Assigned(in_assigned)],
};

fn in_assigned(checkout: &CheckoutFacts, _: &Client) -> Result<Vec<Violation>> {
    let has_own_assignment = matches!(checkout.ownership, Ownership::Assigned(..));
    if checkout.route_fault != Some(RouteFault::Missing) || !has_own_assignment {
        return Ok(vec![]);
    }
    Ok(vec![checkout.in_route("")])
}
