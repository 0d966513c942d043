//! The `memory-tracked` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{GitExposure, MachineFacts};
use crate::doctor::violation::{Concern, Severity, Violation};
use crate::error::Result;
use crate::fs::path::show;
use crate::git::visibility;

pub static CHECK: Check = Check {
    id: "memory-tracked",
    severity: Severity::Error,
    summary: "a repo tracks notes as plain files",
    explanation: "The store, or Claude Code's default memory folders, are in a repo that has \
        committed them. That is usually a dotfiles repo, and those are often public. A store that \
        is a submodule is fine.\n\n\
        Stop tracking the folder, and check where the repo was pushed, because its history keeps \
        the notes. If the repo is private and meant to hold them, accept the finding.",
    detectors: &[Detector::Machine(on_machine)],
};

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    let mut violations = Vec::new();
    for exposed in &machine.exposed_folders {
        if exposed.exposure == GitExposure::Tracked {
            violations.push(
                Violation::at(Concern::Machine, &exposed.folder)
                    .message(format!(
                        "the repo {} tracks {}",
                        show(&exposed.repo.root),
                        exposed.description
                    ))
                    .suggest_command(visibility::untrack_command(&exposed.repo, &exposed.folder)),
            );
        }
    }
    Ok(violations)
}
