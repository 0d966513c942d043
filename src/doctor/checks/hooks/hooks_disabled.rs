//! The `hooks-disabled` check.

use crate::claude::{Layer, Layers, Scope};
use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{CheckoutFacts, MachineFacts, enabled_switch};
use crate::doctor::violation::{Concern, Severity, Violation};
use crate::error::Result;
use crate::store::Client;

pub static CHECK: Check = Check {
    id: "hooks-disabled",
    severity: Severity::Warning,
    summary: "hooks are switched off, so the guards do not run",
    explanation: "With `disableAllHooks`, or `allowManagedHooksOnly` in managed settings, Claude \
        Code runs neither the guards nor the automatic sync, and the model does not get the index \
        of the notes about one repo. Routes and deny rules still work.\n\n\
        Remove the key, or accept the finding.",
    detectors: &[
        Detector::Assigned(in_assigned),
        Detector::Machine(on_machine),
    ],
};

fn in_assigned(checkout: &CheckoutFacts, _: &Client) -> Result<Vec<Violation>> {
    match switch_in(&checkout.layers) {
        Some((layer, pointer)) if layer.scope.is_in_repo() => {
            Ok(vec![disabled(checkout.concern(), layer, pointer)])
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
        if let Some((layer, pointer)) = switch_in(&account.surroundings.without_repo()) {
            violations.push(disabled(Concern::Machine, layer, pointer));
        }
    }
    Ok(violations)
}

/// Returns the layer and the JSON pointer of the key that switches hooks off.
fn switch_in<'a>(layers: &'a Layers) -> Option<(&'a Layer, &'static str)> {
    for (pointer, weakest) in [
        ("/disableAllHooks", Scope::User),
        ("/allowManagedHooksOnly", Scope::Managed),
    ] {
        let obeyed = layers
            .strongest_first()
            .into_iter()
            .filter(|layer| layer.scope >= weakest);
        if let Some(layer) = enabled_switch(obeyed, pointer) {
            return Some((layer, pointer));
        }
    }
    None
}

fn disabled(concern: Concern, layer: &Layer, pointer: &str) -> Violation {
    let key = pointer.trim_start_matches('/');
    Violation::in_layer(concern, layer, pointer)
        .message(format!(
            "{key} switches off the guards, the automatic sync and the loading of each repo's notes"
        ))
        .advise("remove the key, or accept this finding")
}
