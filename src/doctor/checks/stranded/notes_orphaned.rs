//! The `notes-orphaned` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{FolderProblem, MachineFacts};
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;
use crate::fs::path::show;

pub static CHECK: Check = Check {
    id: "notes-orphaned",
    severity: Severity::Warning,
    summary: "a default folder holds the notes of a repo that moved or is gone",
    explanation: "Claude Code names a default folder after the repo's path. When the repo moves, \
        its notes stop loading. The next repo that is cloned to the old path gets them, even if \
        it is another client's.\n\n\
        Read them, then give them to their client with `memroute notes import`, or delete the \
        folder.",
    detectors: &[Detector::Machine(on_machine)],
};

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    let mut violations = Vec::new();
    for folder in &machine.default_folders {
        if let FolderProblem::Orphaned { repo, client } = &folder.problem {
            let repo = repo.as_deref().map_or("a repo".into(), show);
            let message = format!("{} of {repo}, which moved or is gone", folder.amount());
            violations.push(folder.import_by_hand(client.as_ref()).message(message));
        }
    }
    Ok(violations)
}
