//! The `root-gone` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::MachineFacts;
use crate::doctor::violation::{Concern, Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "root-gone",
    severity: Severity::Notice,
    summary: "a folder that was audited before does not exist",
    explanation: "`doctor` remembers each root that you give it. This one was deleted or moved, or \
        is on a disk that is not mounted.\n\n\
        Give `doctor` the new place as a root. If the folder will not come back, accept the \
        finding.",
    detectors: &[Detector::Machine(on_machine)],
};

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    let advice = "give `doctor` its new place, or accept this finding";
    Ok(machine
        .discovery
        .lost_roots
        .iter()
        .map(|root| Violation::at(Concern::Unassigned, root).advise(advice))
        .collect())
}
