//! The `route-hand-made` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{CheckoutFacts, RouteFault};
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "route-hand-made",
    severity: Severity::Notice,
    summary: "this route was made by hand, and memroute can take it over",
    explanation: "The route works on the installed Claude Code. But it has no deny rules or \
        guards, its notes do not sync, and with only one key it fails on other versions.\n\n\
        `memroute assign` moves the folder's notes into the store, and routes every known \
        checkout that uses that folder. On a terminal, `--fix` offers to do that.",
    detectors: &[Detector::Unassigned(in_unassigned)],
};

fn in_unassigned(checkout: &CheckoutFacts) -> Result<Vec<Violation>> {
    let Some(RouteFault::HandMade { key, folder }) = &checkout.route_fault else {
        return Ok(vec![]);
    };
    let folder = checkout.context.redactor.folder(folder);
    let message = format!("a hand-made route to {folder}, which memroute can take over");
    Ok(vec![checkout.in_route(&key.pointer()).message(message)])
}
