//! The `subagent-memory` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::MachineFacts;
use crate::doctor::violation::{Concern, Severity, Violation};
use crate::error::Result;
use crate::store::MemoryFolder;

pub static CHECK: Check = Check {
    id: "subagent-memory",
    severity: Severity::Warning,
    summary: "subagents keep memory of user scope, which all clients share",
    explanation: "A subagent with `memory: user` keeps its notes under `agent-memory` in the \
        config folder, and loads them in every project. No route moves that folder.\n\n\
        Change the subagent to `memory: local`, and read what it has saved. If it never sees a \
        client's work, accept the finding.",
    detectors: &[Detector::Machine(on_machine)],
};

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    let mut violations = Vec::new();
    for account in &machine.context.accounts {
        let folder = account.config().dir.join("agent-memory");
        match MemoryFolder::list(&folder) {
            Ok(notes) if notes.is_empty() => {}
            Ok(_) => violations.push(
                Violation::at(Concern::Machine, &folder)
                    .advise("give those subagents `memory: local`, and read their notes"),
            ),
            Err(error) => violations.push(Violation::unchecked(Concern::Machine, &folder, &error)),
        }
    }
    Ok(violations)
}
