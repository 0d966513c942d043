//! The `store-forgotten` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::MachineFacts;
use crate::doctor::fix::{Edit, Fix};
use crate::doctor::violation::{Concern, Severity, Violation};
use crate::error::Result;
use crate::fs::path::argument;

pub static CHECK: Check = Check {
    id: "store-forgotten",
    severity: Severity::Error,
    summary: "routes lead to a store whose location memroute has lost",
    explanation: "memroute's state records where the store is, if that is not the default folder. \
        This record was lost. The routes still work, but the notes are not synced or guarded.\n\n\
        `--fix` uses that store again. If the routes lead to several stores, choose one with \
        `memroute init --store`.",
    detectors: &[Detector::Machine(on_machine)],
};

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    let stores = &machine.context.lost_stores;
    let mut violations = Vec::new();
    for root in stores {
        let violation = Violation::at(Concern::Machine, root);
        violations.push(if stores.len() == 1 {
            violation.fixed_by(Fix::safe(Edit::SavePreferences))
        } else {
            violation.suggest_command(format!("memroute init --store {}", argument(root)))
        });
    }
    Ok(violations)
}
