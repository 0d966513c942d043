//! The `rules-disabled` check.

use crate::claude::policy::Restriction;
use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::MachineFacts;
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "rules-disabled",
    severity: Severity::Error,
    summary: "managed settings make Claude Code ignore the permission rules of every route",
    explanation: "With `allowManagedPermissionRulesOnly`, Claude Code ignores the deny rules that \
        keep it out of other clients' folders. The tool guard still refuses such calls, but it \
        does not see `@path` in a prompt.\n\n\
        Ask whoever manages this machine to remove the key, or accept the finding.",
    detectors: &[Detector::Machine(on_machine)],
};

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    let accounts = &machine.context.accounts;
    let has_routes = machine
        .checkouts
        .iter()
        .any(|checkout| checkout.client.is_some());
    // Managed settings are the same for every config folder.
    match accounts[0].surroundings.without_repo().rule_restriction() {
        Some(Restriction { key, layer }) if has_routes => {
            Ok(vec![machine.at_key(layer, &format!("/{key}"))])
        }
        _ => Ok(vec![]),
    }
}
