//! The `hooks-stale` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::MachineFacts;
use crate::doctor::violation::{Concern, Severity, Violation};
use crate::error::Result;
use crate::route::hook_entry;

pub static CHECK: Check = Check {
    id: "hooks-stale",
    severity: Severity::Warning,
    summary: "the hooks that sync notes are incomplete or out of date",
    explanation: "User settings have hooks from `memroute hooks install`, but not the ones that \
        this version of memroute writes. Notes may not sync automatically.\n\n\
        `memroute hooks install` updates them.",
    detectors: &[Detector::Machine(on_machine)],
};

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    Ok(machine
        .user_layers()
        .filter(|layer| hook_entry::has_any(layer.value()))
        .filter(|layer| !hook_entry::are_settled(layer.value(), &hook_entry::USER_HOOKS))
        .map(|layer| Violation::in_layer(Concern::Machine, layer, "/hooks"))
        .map(|violation| violation.suggest_command("memroute hooks install"))
        .collect())
}
