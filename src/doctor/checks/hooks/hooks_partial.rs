//! The `hooks-partial` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::MachineFacts;
use crate::doctor::violation::{Concern, Severity, Violation};
use crate::error::Result;
use crate::route::hook_entry;

pub static CHECK: Check = Check {
    id: "hooks-partial",
    severity: Severity::Warning,
    summary: "the hooks that sync notes are in another config folder, but not in this one",
    explanation: "Each `CLAUDE_CONFIG_DIR` has its own user settings. With this one, notes do not \
        sync automatically.\n\n\
        `memroute hooks install` covers every config folder that memroute has seen.",
    detectors: &[Detector::Machine(on_machine)],
};

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    if !machine.has_sync_hooks() {
        return Ok(vec![]);
    }
    Ok(machine
        .user_layers()
        .filter(|layer| !hook_entry::has_any(layer.value()))
        .map(|layer| Violation::in_layer(Concern::Machine, layer, "/hooks"))
        .map(|violation| violation.suggest_command("memroute hooks install"))
        .collect())
}
