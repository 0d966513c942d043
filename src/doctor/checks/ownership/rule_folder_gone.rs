//! The `rule-folder-gone` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::MachineFacts;
use crate::doctor::violation::{Concern, Severity, Violation};
use crate::error::Result;
use crate::fs::path::home;

pub static CHECK: Check = Check {
    id: "rule-folder-gone",
    severity: Severity::Warning,
    summary: "a rule names a folder that is not there",
    explanation: "The rule matches nothing on this laptop. If the folder was renamed, new clones \
        in it get no route, or get one from a wider rule of another client.\n\n\
        Remove the rule, and add one for the folder's new path. Rules below the home folder sync, \
        so if the folder exists only on another laptop, accept the finding here. It is only for \
        information if the client has no checkout on this laptop.",
    detectors: &[Detector::Machine(on_machine)],
};

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    let mut violations = Vec::new();
    for (client, pattern) in machine.context.store.rules() {
        let Some(folder) = pattern.folder(home()?) else {
            continue;
        };
        if folder.exists() || !machine.discovery.covers(&folder) {
            continue;
        }
        let mut assignments = machine.context.records.assignments.values();
        let works_here = assignments.any(|record| record.client.as_ref() == Some(&client.id));
        let severity = if works_here {
            Severity::Warning
        } else {
            Severity::Notice
        };
        violations.push(
            Violation::at(Concern::Client(client.id), &folder)
                .message(format!(
                    "the rule {pattern} names this folder, which is not there"
                ))
                .severity(severity)
                .suggest_command(format!("memroute rule remove {}", pattern.argument())),
        );
    }
    Ok(violations)
}
