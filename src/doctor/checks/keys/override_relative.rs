//! The `override-relative` check.

use crate::claude::Key;
use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{CheckoutFacts, MachineFacts};
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "override-relative",
    severity: Severity::Error,
    summary: "CLAUDE_COWORK_MEMORY_PATH_OVERRIDE is not an absolute path, so Claude Code ignores \
        it",
    explanation: "`CLAUDE_COWORK_MEMORY_PATH_OVERRIDE` must be an absolute path. `~` and `$HOME` \
        are not expanded in a settings file. Unlike `autoMemoryDirectory`, the override may not \
        start with `~/`.\n\n\
        `--fix` writes the client's folder into the route of an assigned checkout. On a terminal, \
        it offers to remove the key from other files.",
    detectors: &[
        Detector::Checkout(in_checkout),
        Detector::Machine(on_machine),
    ],
};

fn in_checkout(checkout: &CheckoutFacts) -> Result<Vec<Violation>> {
    Ok(checkout.relative_values(Key::Override))
}

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    Ok(machine.relative_values(Key::Override))
}
