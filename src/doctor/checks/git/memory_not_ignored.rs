//! The `memory-not-ignored` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{GitExposure, MachineFacts};
use crate::doctor::fix::{Edit, Fix};
use crate::doctor::violation::{Concern, Severity, Violation};
use crate::error::Result;
use crate::fs::path::show;

pub static CHECK: Check = Check {
    id: "memory-not-ignored",
    severity: Severity::Warning,
    summary: "notes are in a repo that does not ignore them",
    explanation: "The store, or Claude Code's default memory folders, are in a repo where one `git \
        add .` would commit them. That is usually a dotfiles repo, and those are often public.\n\n\
        `--fix` adds the folder to that repo's `.git/info/exclude`.",
    detectors: &[Detector::Machine(on_machine)],
};

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    let mut violations = Vec::new();
    for exposed in &machine.exposed_folders {
        let message = format!(
            "{} is in the repo {}, which does not ignore it",
            exposed.description,
            show(&exposed.repo.root)
        );
        let violation = Violation::at(Concern::Machine, &exposed.folder).message(message);
        match &exposed.exposure {
            GitExposure::Tracked => {}
            GitExposure::NotIgnored => {
                let exclude = Edit::Exclude(exposed.repo.clone(), exposed.folder.clone());
                violations.push(violation.fixed_by(Fix::safe(exclude)));
            }
            GitExposure::Unignored { file, line } => {
                violations.push(
                    violation.advise(format!("remove the `!` pattern at {}:{line}", show(file))),
                );
            }
        }
    }
    Ok(violations)
}
