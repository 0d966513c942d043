//! The `permission-stale` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::CheckoutFacts;
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;
use crate::store::Client;

pub static CHECK: Check = Check {
    id: "permission-stale",
    severity: Severity::Warning,
    summary: "a permission rule of another or an earlier route is still there",
    explanation: "An old allow rule may name another client, and with the sandbox on, rules are \
        sent to the API. An old deny rule may keep Claude Code out of the client's own folder.\n\n\
        `--fix` removes these rules. It keeps every rule that is not about the store.",
    detectors: &[Detector::Assigned(in_assigned)],
};

fn in_assigned(checkout: &CheckoutFacts, _: &Client) -> Result<Vec<Violation>> {
    let Some(rule) = checkout.stale_rules.first() else {
        return Ok(vec![]);
    };
    let violation = checkout.in_route(&rule.pointer(checkout.settings()));
    if checkout.has_outdated_route() {
        let message = "the route was written by an earlier memroute, and lacks the newer rules";
        return Ok(vec![violation.message(message)]);
    }
    Ok(vec![violation])
}
