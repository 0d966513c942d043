//! The `notes-held` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{MachineFacts, SyncCategory};
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "notes-held",
    severity: Severity::Warning,
    summary: "sync holds something back",
    explanation: "Sync holds back a note that contains a secret, and a note that names another \
        client and would go to a client's own remote. It also waits if most of a client's notes \
        were deleted at once, or if you have not agreed to a remote. Everything else syncs.\n\n\
        Clean the note, or allow it with the command that the finding gives.",
    detectors: &[Detector::Machine(on_machine)],
};

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    Ok(machine.sync_violations(SyncCategory::Held))
}
