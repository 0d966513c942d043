//! The `override-alone` check.

use crate::claude::Key;
use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{CheckoutFacts, RouteFault};
use crate::doctor::route_keys::KeyFault;
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "override-alone",
    severity: Severity::Error,
    summary: "CLAUDE_COWORK_MEMORY_PATH_OVERRIDE is the only key, and Claude Code ignores it here \
        from 2.1.251",
    explanation: "Many guides tell you to set `CLAUDE_COWORK_MEMORY_PATH_OVERRIDE` in \
        `settings.local.json`. From 2.1.251, Claude Code silently ignores it there. The old notes \
        do not load, and new notes go to the default folder.\n\n\
        `--fix` completes the route of an assigned checkout. For any other checkout, `memroute \
        assign` takes over the route, its folder and the notes that went to the default folder.",
    detectors: &[Detector::Checkout(in_checkout)],
};

fn in_checkout(checkout: &CheckoutFacts) -> Result<Vec<Violation>> {
    if checkout.route_fault != Some(RouteFault::Keys(KeyFault::Alone(Key::Override))) {
        return Ok(vec![]);
    }
    Ok(vec![checkout.in_route(&Key::Override.pointer())])
}
