//! The `sync-failing` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{MachineFacts, SyncCategory};
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "sync-failing",
    severity: Severity::Warning,
    summary: "the last sync failed",
    explanation: "A remote could not be reached or refused the push, or a file cannot be synced. \
        No note is lost, but your other laptops do not have the newest ones.\n\n\
        Remove the cause, and run `memroute sync`.",
    detectors: &[Detector::Machine(on_machine)],
};

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    Ok(machine.sync_violations(SyncCategory::Failing))
}
