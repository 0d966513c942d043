//! The `guards-missing` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::CheckoutFacts;
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;
use crate::route::hook_entry;
use crate::store::Client;

pub static CHECK: Check = Check {
    id: "guards-missing",
    severity: Severity::Warning,
    summary: "the route's hooks are missing or out of date",
    explanation: "The guards are hooks. They block a prompt if the wrong client's memory is \
        loaded, and a tool call that reaches into another client's folder. Deny rules alone do \
        not stop either. Other hooks of the route give the model the notes about this repo.\n\n\
        `--fix` writes them. It leaves the guards out of a checkout that was assigned with \
        `--no-guards`.",
    detectors: &[Detector::Assigned(in_assigned)],
};

fn in_assigned(checkout: &CheckoutFacts, _: &Client) -> Result<Vec<Violation>> {
    let wanted = hook_entry::route_hooks(checkout.wants_guards());
    if hook_entry::are_settled(checkout.settings(), &wanted) {
        return Ok(vec![]);
    }
    Ok(vec![checkout.in_route("/hooks")])
}
