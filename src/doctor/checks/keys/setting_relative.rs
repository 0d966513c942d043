//! The `setting-relative` check.

use crate::claude::Key;
use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{CheckoutFacts, MachineFacts};
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "setting-relative",
    severity: Severity::Error,
    summary: "autoMemoryDirectory is not an absolute path, so Claude Code ignores it",
    explanation: "`autoMemoryDirectory` must be an absolute path, or start with `~/`. With any \
        other value, memory goes to the default folder. This is also true in a committed \
        `.claude/settings.json`, so a value such as `./memory` does not share notes with your \
        team.\n\n\
        `--fix` writes the client's folder into the route of an assigned checkout. On a terminal, \
        it offers to remove the key from other files.",
    detectors: &[
        Detector::Checkout(in_checkout),
        Detector::Machine(on_machine),
    ],
};

fn in_checkout(checkout: &CheckoutFacts) -> Result<Vec<Violation>> {
    Ok(checkout.relative_values(Key::Setting))
}

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    Ok(machine.relative_values(Key::Setting))
}
