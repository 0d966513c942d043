//! The `setting-alone` check.

use crate::claude::Key;
use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{CheckoutFacts, RouteFault};
use crate::doctor::route_keys::KeyFault;
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "setting-alone",
    severity: Severity::Error,
    summary: "autoMemoryDirectory is the only key, and Claude Code up to 2.1.156 ignores it here",
    explanation: "Up to 2.1.156, Claude Code silently ignores `autoMemoryDirectory` in a repo's \
        settings, and keeps memory in the default folder. A route needs both keys to cover every \
        version.\n\n\
        `--fix` completes the route of an assigned checkout. For any other checkout, `memroute \
        assign` takes over the route.",
    detectors: &[Detector::Checkout(in_checkout)],
};

fn in_checkout(checkout: &CheckoutFacts) -> Result<Vec<Violation>> {
    if checkout.route_fault != Some(RouteFault::Keys(KeyFault::Alone(Key::Setting))) {
        return Ok(vec![]);
    }
    Ok(vec![checkout.in_route(&Key::Setting.pointer())])
}
