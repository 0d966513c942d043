//! The `route-incomplete` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{CheckoutFacts, RouteFault};
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "route-incomplete",
    severity: Severity::Warning,
    summary: "the route has lost one of its two keys, so other versions of Claude Code ignore it",
    explanation: "The remaining key works on the installed Claude Code. But some versions ignore \
        each key, and your editor, the desktop app or the next update may be one of them.\n\n\
        `--fix` puts the key back.",
    detectors: &[Detector::Checkout(in_checkout)],
};

fn in_checkout(checkout: &CheckoutFacts) -> Result<Vec<Violation>> {
    let Some(RouteFault::Incomplete(key)) = &checkout.route_fault else {
        return Ok(vec![]);
    };
    Ok(vec![checkout.in_route(&key.pointer())])
}
