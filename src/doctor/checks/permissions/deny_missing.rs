//! The `deny-missing` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::CheckoutFacts;
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;
use crate::store::Client;
use crate::text::count;

pub static CHECK: Check = Check {
    id: "deny-missing",
    severity: Severity::Error,
    summary: "deny rules are missing, so other clients' notes can be read here",
    explanation: "A route denies `Read` on memroute's state, and on everything in the store except \
        the client's own folder. Without those rules, one broad allow rule or one approval lets \
        Claude Code read another client's notes.\n\n\
        `--fix` puts them back.",
    detectors: &[Detector::Assigned(in_assigned)],
};

fn in_assigned(checkout: &CheckoutFacts, _: &Client) -> Result<Vec<Violation>> {
    let missing = checkout
        .missing_rules
        .iter()
        .filter(|rule| rule.list == "deny")
        .count();
    if missing == 0 || checkout.has_outdated_route() {
        return Ok(vec![]);
    }
    let message = format!(
        "the route lacks {}, so other clients' notes can be read here",
        count(missing, "deny rule")
    );
    Ok(vec![
        checkout.in_route("/permissions/deny").message(message),
    ])
}
