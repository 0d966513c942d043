//! The `store-missing` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::MachineFacts;
use crate::doctor::violation::{Concern, Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "store-missing",
    severity: Severity::Error,
    summary: "the store does not exist",
    explanation: "Checkouts are assigned, but the store or its `memroute.json` is gone. It may be \
        on a disk that is not mounted. Claude Code would create the clients' folders again, and \
        start with no notes.\n\n\
        Mount the disk, give the store's location with `memroute init --store`, or fetch it with \
        `memroute init --remote`.",
    detectors: &[Detector::Machine(on_machine)],
};

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    if !machine.context.is_store_missing() {
        return Ok(vec![]);
    }
    let advice =
        "mount its disk, or run `memroute init --store DIR` or `memroute init --remote URL`";
    Ok(vec![
        Violation::at(Concern::Machine, &machine.context.store.root).advise(advice),
    ])
}
