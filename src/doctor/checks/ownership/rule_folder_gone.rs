//! The `rule-folder-gone` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::MachineFacts;
use crate::doctor::violation::{Concern, Severity, Violation};
use crate::error::Result;
use crate::fs::path::home;
use crate::sync;

pub static CHECK: Check = Check {
    id: "rule-folder-gone",
    severity: Severity::Warning,
    summary: "a rule names a folder that is not there",
    explanation: "The rule matches nothing on this laptop. If the folder was renamed, new clones \
        in it get no route, or get one from a wider rule of another client.\n\n\
        Remove the rule, and add one for the folder's new path. Rules below the home folder sync, \
        so the folder may be on another laptop, which would lose the rule too. The finding is then \
        only for information, as it is if the client has no checkout on this laptop.",
    detectors: &[Detector::Machine(on_machine)],
};

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    let mut violations = Vec::new();
    let store = &machine.context.store;
    for (client, pattern) in store.rules() {
        let Some(folder) = pattern.folder(home()?) else {
            continue;
        };
        if folder.exists() || !machine.discovery.covers(&folder) {
            continue;
        }
        let records = || machine.context.records.assignments.values();
        let works_here = records().any(|record| record.client.as_ref() == Some(&client.id));
        let was_here = records().any(|record| record.checkout.starts_with(&folder));
        let violation = Violation::at(Concern::Client(client.id), &folder).message(format!(
            "the rule {pattern} names this folder, which is not there"
        ));
        let removal = format!("memroute rule remove {}", pattern.argument());
        let is_shared = pattern.is_portable() && sync::store_remote(store)?.is_some();
        violations.push(if is_shared && !was_here {
            let advice = format!("if no other laptop has it either, run `{removal}`");
            violation.severity(Severity::Notice).advise(advice)
        } else if works_here {
            violation.suggest_command(removal)
        } else {
            violation
                .severity(Severity::Notice)
                .suggest_command(removal)
        });
    }
    Ok(violations)
}
