//! The `default-folder-shared` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{FolderProblem, MachineFacts};
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;
use crate::fs::path::show;
use crate::store::Audience;

pub static CHECK: Check = Check {
    id: "default-folder-shared",
    severity: Severity::Warning,
    summary: "one default folder holds the notes of two paths",
    explanation: "To name a default folder, Claude Code turns every character of the path except \
        ASCII letters and digits into `-`. So `a-b` and `a/b` share a folder, as do two Chinese \
        names of the same length, and each loads the other's notes.\n\n\
        Assign both, so that no more notes go there. memroute cannot tell whose the existing \
        notes are, and moves none. Sort them by hand, then run `memroute notes import`.",
    detectors: &[Detector::Machine(on_machine)],
};

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    let mut violations = Vec::new();
    for folder in &machine.default_folders {
        let FolderProblem::Shared { owner, reason } = &folder.problem else {
            continue;
        };
        let mut violation = folder.import_by_hand(None);
        // The other path may name a client that memroute does not know.
        if machine.context.audience == Audience::Everyone {
            violation = violation.message(format!(
                "{} of {} may also belong to another path: {reason}",
                folder.amount(),
                show(owner)
            ));
        }
        violations.push(violation);
    }
    Ok(violations)
}
