//! The `key-case` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{CheckoutFacts, MachineFacts};
use crate::doctor::route_keys::{Mistake, StrayKey};
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "key-case",
    severity: Severity::Error,
    summary: "a memory key is in the wrong letter case, so Claude Code ignores it",
    explanation: "Keys are case-sensitive. `AutoMemoryDirectory` is an unknown key, and Claude \
        Code silently ignores it.\n\n\
        In an assigned checkout, `--fix` removes it from `settings.local.json` and writes the \
        route.",
    detectors: &[
        Detector::Checkout(in_checkout),
        Detector::Machine(on_machine),
    ],
};

fn in_checkout(checkout: &CheckoutFacts) -> Result<Vec<Violation>> {
    Ok(wrong_case(checkout.stray_keys()))
}

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    Ok(wrong_case(machine.stray_keys()))
}

fn wrong_case(strays: Vec<(StrayKey, Violation)>) -> Vec<Violation> {
    let mut violations = Vec::new();
    for (stray, violation) in strays {
        if let Mistake::WrongCase(key) = stray.mistake {
            violations
                .push(violation.message(format!("{} does nothing: the key is {key}", stray.name)));
        }
    }
    violations
}
