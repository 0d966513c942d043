//! The `setting-global` check.

use crate::claude::{Key, SETTING, Scope};
use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::MachineFacts;
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "setting-global",
    severity: Severity::Error,
    summary: "autoMemoryDirectory is set for every folder",
    explanation: "In user settings, `autoMemoryDirectory` sends the notes of all unrouted repos to \
        one folder. A client's new clone then loads other clients' notes until you assign it. \
        That is a warning. In managed settings the key wins over every route, which is an error.\n\n\
        Remove the key. On a terminal, `--fix` offers to remove it from user settings. memroute \
        never imports such a shared folder by itself.",
    detectors: &[Detector::Machine(on_machine)],
};

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    let mut violations = Vec::new();
    for (layer, folder) in machine.global_keys(Key::Setting) {
        let Some(folder) = folder else { continue };
        let folder = machine.context.redactor.folder(&folder);
        let violation = machine.at_key(layer, &Key::Setting.pointer());
        violations.push(if layer.scope == Scope::Managed {
            violation.message(format!(
                "{SETTING} beats every route, and sends every client's memory to {folder}"
            ))
        } else {
            violation
                .message(format!(
                    "{SETTING} sends the memory of every unrouted repo to {folder}"
                ))
                .severity(Severity::Warning)
        });
    }
    Ok(violations)
}
