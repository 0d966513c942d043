//! The `purge-waiting` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{MachineFacts, SyncCategory};
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "purge-waiting",
    severity: Severity::Warning,
    summary: "a client was purged, and this laptop still has its notes or their history",
    explanation: "A remote never deletes anything for good. When another laptop purges a client, \
        this one only sets the notes aside and keeps its old history. A purge also waits if it was \
        interrupted, if the remote refused it, or if someone pushed the old history back.\n\n\
        Run `memroute client remove CLIENT --purge` here to complete it.",
    detectors: &[Detector::Machine(on_machine)],
};

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    Ok(machine.sync_violations(SyncCategory::PurgeWaiting))
}
