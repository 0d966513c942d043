//! The `repo-contested` check.

use std::collections::HashSet;

use crate::doctor::check::{Check, Detector};
use crate::doctor::context::AuditContext;
use crate::doctor::facts::{MachineFacts, SyncCategory};
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "repo-contested",
    severity: Severity::Warning,
    summary: "one repo is assigned to two clients",
    explanation: "Each checkout keeps its route, and a new clone gets none. This is a warning if \
        another laptop disagrees with this one. Otherwise it is a notice, because two clients may \
        have started from one template.\n\n\
        If it is a mistake, run `memroute assign` in the checkout that has the wrong client.",
    detectors: &[Detector::Machine(on_machine)],
};

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    let violations = machine.sync_violations(SyncCategory::Contested);
    if violations.is_empty() || laptops_disagree(machine.context) {
        return Ok(violations);
    }
    Ok(violations
        .into_iter()
        .map(|violation| violation.severity(Severity::Notice))
        .collect())
}

/// Returns whether a repo that is assigned here also belongs to a client with no checkout of it here.
fn laptops_disagree(context: &AuditContext) -> bool {
    let assigned_here: HashSet<_> = context
        .records
        .assignments
        .values()
        .filter_map(|assignment| assignment.client.as_ref().zip(assignment.identity.as_ref()))
        .collect();
    assigned_here.iter().any(|&(_, repo)| {
        context
            .store
            .manifest
            .clients
            .iter()
            .any(|(client, entry)| {
                !entry.removed
                    && entry.repos.contains(repo)
                    && !assigned_here.contains(&(client, repo))
            })
    })
}
