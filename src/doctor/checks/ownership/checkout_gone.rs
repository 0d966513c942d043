//! The `checkout-gone` check.

use std::collections::HashSet;
use std::path::Path;

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::MachineFacts;
use crate::doctor::fix::{Edit, Fix, Offer};
use crate::doctor::violation::{Concern, Severity, Violation};
use crate::error::Result;
use crate::fs::path::home;

pub static CHECK: Check = Check {
    id: "checkout-gone",
    severity: Severity::Warning,
    summary: "an assigned checkout is gone",
    explanation: "It was deleted, was moved outside the audited folders, or is on a disk that is \
        not mounted. The client's notes are not affected.\n\n\
        `--fix` forgets the assignment. It asks first if the disk may only be unmounted. If the \
        checkout comes back, the next audit finds its route.",
    detectors: &[Detector::Machine(on_machine)],
};

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    let moved: HashSet<_> = machine
        .checkouts
        .iter()
        .filter_map(|summary| summary.moved_from.as_ref())
        .collect();
    let mut violations = Vec::new();
    for assignment in machine.context.records.gone() {
        let path = &assignment.checkout;
        let Some(client) = &assignment.client else {
            continue;
        };
        if !machine.discovery.covers(path) || moved.contains(path) {
            continue;
        }
        let violation = Violation::at(Concern::Client(client.clone()), path);
        let forget = Edit::RemoveRecord(path.clone());
        violations.push(if may_be_unmounted(path) {
            violation
                .fixed_by(Fix::offered(
                    Offer::Forget {
                        checkout: path.clone(),
                    },
                    forget,
                ))
                .advise("mount its disk, or run `memroute doctor --fix` on a terminal to forget it")
        } else {
            violation.fixed_by(Fix::safe(forget))
        });
    }
    Ok(violations)
}

/// A missing path outside the home whose parent is missing or empty may be on another disk.
fn may_be_unmounted(path: &Path) -> bool {
    let siblings = path.parent().and_then(|parent| parent.read_dir().ok());
    let has_siblings = siblings.is_some_and(|mut entries| entries.next().is_some());
    !has_siblings && !home().is_ok_and(|home| path.starts_with(home))
}
