//! The `setting-nested` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{CheckoutFacts, MachineFacts};
use crate::doctor::route_keys::{Mistake, StrayKey};
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "setting-nested",
    severity: Severity::Error,
    summary: "autoMemoryDirectory works only at the top level of the file",
    explanation: "Inside `env` or `permissions`, `autoMemoryDirectory` is an unknown key, and \
        Claude Code silently ignores it.\n\n\
        In an assigned checkout, `--fix` removes it from `settings.local.json` and writes the \
        route.",
    detectors: &[
        Detector::Checkout(in_checkout),
        Detector::Machine(on_machine),
    ],
};

fn in_checkout(checkout: &CheckoutFacts) -> Result<Vec<Violation>> {
    Ok(nested(checkout.stray_keys()))
}

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    Ok(nested(machine.stray_keys()))
}

fn nested(strays: Vec<(StrayKey, Violation)>) -> Vec<Violation> {
    let mut violations = Vec::new();
    for (stray, violation) in strays {
        if let Mistake::SettingNested(parent) = stray.mistake {
            let message = format!("{} is inside `{parent}`, where it does nothing", stray.name);
            violations.push(violation.message(message));
        }
    }
    violations
}
