//! The `notes-outside-repo` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{FolderProblem, MachineFacts};
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;
use crate::fs::path::show;

pub static CHECK: Check = Check {
    id: "notes-outside-repo",
    severity: Severity::Notice,
    summary: "notes were saved from the home folder, or from another folder that is not a repo and \
        has no route",
    explanation: "These notes load whenever Claude Code starts in that folder, whichever client \
        the work is for.\n\n\
        Read them. If they belong to one client, `memroute notes import` moves them there.",
    detectors: &[Detector::Machine(on_machine)],
};

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    let mut violations = Vec::new();
    for folder in &machine.default_folders {
        if let FolderProblem::OutsideRepo { owner } = &folder.problem {
            let message = format!(
                "{} saved from {} will load for any work started there",
                folder.amount(),
                show(owner)
            );
            violations.push(folder.import_by_hand(None).message(message));
        }
    }
    Ok(violations)
}
