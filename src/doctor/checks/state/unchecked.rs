//! The `unchecked` check.

use std::collections::HashMap;
use std::path::Path;

use crate::claude::{Layer, Settings, policy};
use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{CheckoutFacts, MachineFacts};
use crate::doctor::violation::{Concern, Severity, Violation};
use crate::error::Result;
use crate::store::Audience;

pub static CHECK: Check = Check {
    id: "unchecked",
    severity: Severity::Warning,
    summary: "something could not be checked",
    explanation: "A folder, a file or a source of managed policy could not be read, or \
        a program gave no answer. What is in \
        there may be fine or may leak, so it does not count as a pass.\n\n\
        Remove the cause. If you know that it is harmless, such as a folder that holds no \
        checkout, accept the finding.",
    detectors: &[
        Detector::Checkout(in_checkout),
        Detector::Machine(on_machine),
    ],
};

fn in_checkout(checkout: &CheckoutFacts) -> Result<Vec<Violation>> {
    let layers = checkout
        .shared_layer()
        .into_iter()
        .chain([checkout.layers.local()]);
    Ok(layers
        .filter_map(|layer| unreadable_layer(checkout.concern(), layer))
        .collect())
}

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    let context = machine.context;
    let mut violations = machine.failures.clone();
    violations.extend(
        machine
            .layers()
            .filter_map(|layer| unreadable_layer(Concern::Machine, layer)),
    );
    violations.extend(unreadable_folders(machine));
    for (file, error) in &context.records.unreadable {
        violations.push(Violation::unchecked(Concern::Machine, file, error));
    }
    if let Err(error) = &context.owners.claims() {
        violations.push(
            Violation::unchecked(Concern::Machine, &context.store.manifest_file(), error)
                .advise("no rule works until you remove that one with `memroute rule remove`"),
        );
    }
    if let Err(error) = policy::check_registry_is_empty() {
        violations.push(Violation::unchecked(
            Concern::Machine,
            &context.accounts[0].config().managed_dir,
            &error,
        ));
    }
    if let Some(Err(error)) = &context.program {
        violations.push(Violation::unchecked(
            Concern::Machine,
            &context.accounts[0].config().dir,
            error,
        ));
    }
    Ok(violations)
}

fn unreadable_layer(concern: Concern, layer: &Layer) -> Option<Violation> {
    let Settings::Unreadable(error) = &layer.settings else {
        return None;
    };
    Some(Violation::unchecked(concern, layer.file.as_deref()?, error))
}

fn unreadable_folders(machine: &MachineFacts) -> Vec<Violation> {
    let clients: HashMap<&Path, _> = machine
        .checkouts
        .iter()
        .map(|summary| {
            (
                summary.checkout.root.as_path(),
                summary.likely_client.as_ref(),
            )
        })
        .collect();
    let mut violations = Vec::new();
    for (path, error) in &machine.discovery.unreadable {
        violations.push(
            match path.ancestors().find_map(|folder| clients.get(folder)) {
                Some(&client) => Violation::unchecked(client.into(), path, error),
                // A folder outside every checkout may hide a checkout of any client.
                None => Violation::unchecked(Concern::Unassigned, path, error)
                    .also_affects(Audience::Everyone),
            },
        );
    }
    violations
}
