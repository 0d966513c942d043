//! The `notes-set-aside` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{MachineFacts, SyncCategory};
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "notes-set-aside",
    severity: Severity::Warning,
    summary: "a client was removed while this laptop had notes of it that were never synced",
    explanation: "The notes were moved into memroute's state folder, where nothing loads them.\n\n\
        Give them to the client, or delete them.",
    detectors: &[Detector::Machine(on_machine)],
};

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    Ok(machine.sync_violations(SyncCategory::SetAside))
}
