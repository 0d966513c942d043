//! The `override-global` check.

use crate::claude::{Key, OVERRIDE, Scope};
use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::MachineFacts;
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "override-global",
    severity: Severity::Error,
    summary: "CLAUDE_COWORK_MEMORY_PATH_OVERRIDE is set for every folder",
    explanation: "From 2.1.251, an override in the shell, in user settings, in `~/.claude.json` or \
        in managed settings wins over every route. All clients then load and save notes in one \
        folder. On earlier versions this affects only unrouted repos and is a warning, unless the \
        override is in managed settings.\n\n\
        Remove it and restart Claude Code. Then sort the notes in that folder by hand, because \
        they may belong to any client. On a terminal, `--fix` offers to remove it from user \
        settings.",
    detectors: &[Detector::Machine(on_machine)],
};

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    let context = machine.context;
    let route_has_no_override = context
        .targets
        .versions()
        .iter()
        .any(|version| !version.era().obeys_repo_override);
    let mut violations = Vec::new();
    for (layer, folder) in machine.global_keys(Key::Override) {
        let Some(folder) = folder else { continue };
        let folder = context.redactor.folder(&folder);
        let place = if layer.scope == Scope::Shell {
            " in the shell"
        } else {
            ""
        };
        let violation = machine.at_key(layer, &Key::Override.pointer());
        violations.push(if route_has_no_override || layer.scope == Scope::Managed {
            violation.message(format!(
                "{OVERRIDE}{place} beats every route, and sends every client's memory to {folder}"
            ))
        } else {
            violation
                .message(format!(
                    "{OVERRIDE}{place} sends the memory of every unrouted repo to {folder}"
                ))
                .severity(Severity::Warning)
        });
    }
    Ok(violations)
}
