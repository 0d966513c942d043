//! The `notes-clash` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{MachineFacts, SyncCategory};
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "notes-clash",
    severity: Severity::Warning,
    summary: "two laptops changed the same words of a note",
    explanation: "Both versions are in the client's folder, and Claude Code may read either.\n\n\
        Keep what is right with `memroute notes resolve`.",
    detectors: &[Detector::Machine(on_machine)],
};

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    Ok(machine.sync_violations(SyncCategory::Clash))
}
