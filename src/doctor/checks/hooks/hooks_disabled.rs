//! The `hooks-disabled` check.

use crate::claude::policy::Restriction;
use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{CheckoutFacts, MachineFacts};
use crate::doctor::violation::{Concern, Severity, Violation};
use crate::error::Result;
use crate::store::Client;

pub static CHECK: Check = Check {
    id: "hooks-disabled",
    severity: Severity::Warning,
    summary: "hooks are switched off, so the guards do not run",
    explanation: "With `disableAllHooks`, or with `allowManagedHooksOnly` or \
        `strictPluginOnlyCustomization` in managed settings, Claude \
        Code runs neither the guards nor the automatic sync, and the model does not get the index \
        of the notes about one repo. Routes and deny rules still work.\n\n\
        Remove the key, or accept the finding.",
    detectors: &[
        Detector::Assigned(in_assigned),
        Detector::Machine(on_machine),
    ],
};

fn in_assigned(checkout: &CheckoutFacts, _: &Client) -> Result<Vec<Violation>> {
    match checkout.layers.hook_restriction() {
        Some(restriction) if restriction.layer.scope.is_in_repo() => {
            Ok(vec![disabled(checkout.concern(), restriction)])
        }
        _ => Ok(vec![]),
    }
}

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    let mut assignments = machine.context.records.assignments.values();
    let has_routes = assignments.any(|assignment| assignment.client.is_some());
    if !has_routes && !machine.has_sync_hooks() {
        return Ok(vec![]);
    }
    let mut violations = Vec::new();
    for account in &machine.context.accounts {
        if let Some(restriction) = account.surroundings.without_repo().hook_restriction() {
            violations.push(disabled(Concern::Machine, restriction));
        }
    }
    Ok(violations)
}

fn disabled(concern: Concern, Restriction { key, layer }: Restriction) -> Violation {
    Violation::in_layer(concern, layer, &format!("/{key}"))
        .message(format!(
            "{key} switches off the guards, the automatic sync and the loading of each repo's notes"
        ))
        .advise("remove the key, or accept this finding")
}
