//! The `override-outside-env` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{CheckoutFacts, MachineFacts};
use crate::doctor::route_keys::{Mistake, StrayKey};
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "override-outside-env",
    severity: Severity::Error,
    summary: "CLAUDE_COWORK_MEMORY_PATH_OVERRIDE works only inside `env`",
    explanation: "The override is an environment variable. Anywhere else in a settings file it is \
        an unknown key, and Claude Code silently ignores it.\n\n\
        In an assigned checkout, `--fix` removes it from `settings.local.json` and writes the \
        route.",
    detectors: &[
        Detector::Checkout(in_checkout),
        Detector::Machine(on_machine),
    ],
};

fn in_checkout(checkout: &CheckoutFacts) -> Result<Vec<Violation>> {
    Ok(outside_env(checkout.stray_keys()))
}

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    Ok(outside_env(machine.stray_keys()))
}

fn outside_env(strays: Vec<(StrayKey, Violation)>) -> Vec<Violation> {
    strays
        .into_iter()
        .filter(|(stray, _)| stray.mistake == Mistake::OverrideOutsideEnv)
        .map(|(_, violation)| violation)
        .collect()
}
