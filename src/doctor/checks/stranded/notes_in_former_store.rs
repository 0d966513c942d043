//! The `notes-in-former-store` check.

use crate::client::late_notes;
use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::MachineFacts;
use crate::doctor::fix::{Edit, Fix};
use crate::doctor::violation::{Concern, Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "notes-in-former-store",
    severity: Severity::Warning,
    summary: "notes were saved to the old place of the store, where they neither load nor sync",
    explanation: "A Claude Code that was open during `memroute store move` goes on saving to the \
        old place until you restart it.\n\n\
        `--fix` moves the notes into the store. So do the start hook and `memroute sync`.",
    detectors: &[Detector::Machine(on_machine)],
};

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    let mut violations = Vec::new();
    for late in late_notes::find(&machine.context.store)? {
        let violation = Violation::at(Concern::Client(late.client.id.clone()), &late.folder);
        violations.push(violation.fixed_by(Fix::safe(Edit::MoveLateNotes(late))));
    }
    Ok(violations)
}
