//! The `notes-stranded` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{FolderProblem, MachineFacts, Recovery};
use crate::doctor::fix::{Edit, Fix};
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "notes-stranded",
    severity: Severity::Warning,
    summary: "a routed checkout has notes in its default folder, where they do not load",
    explanation: "The notes were saved before the checkout was routed, or while its route did not \
        work.\n\n\
        `--fix` moves those that were written during the current assignment, if no other path \
        shares the folder. Older notes may be a former client's: read them, then run `memroute \
        notes import`. Notes that you left there with `--no-import` are only a notice.",
    detectors: &[Detector::Machine(on_machine)],
};

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    let mut violations = Vec::new();
    for folder in &machine.default_folders {
        let FolderProblem::Stranded(recovery) = &folder.problem else {
            continue;
        };
        let violation = match recovery {
            Recovery::AssignFirst => folder
                .violation()
                .advise("`memroute assign` in the checkout imports them"),
            Recovery::Move(checkout, client) => {
                let edit = Edit::MoveStrandedNotes((**checkout).clone(), client.clone());
                folder.violation().fixed_by(Fix::safe(edit))
            }
            Recovery::Review(client) => folder.import_by_hand(client.as_ref()),
            Recovery::LeftOnPurpose => folder.import_by_hand(None).severity(Severity::Notice),
        };
        violations.push(violation.message(format!(
            "this routed checkout has {} in its default folder, which it does not load",
            folder.amount()
        )));
    }
    Ok(violations)
}
