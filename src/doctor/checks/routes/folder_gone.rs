//! The `folder-gone` check.

use std::collections::BTreeSet;

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{CheckoutFacts, MachineFacts, RouteFault};
use crate::doctor::fix::{Edit, Fix};
use crate::doctor::violation::{Concern, Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "folder-gone",
    severity: Severity::Warning,
    summary: "the folder that the route leads to is gone",
    explanation: "The folder was moved, renamed or deleted. Claude Code silently creates it again, \
        and starts with no notes.\n\n\
        If the store has a history, `memroute sync` restores a client's folder. If not, `--fix` \
        creates an empty one, and `memroute notes import` brings the notes back from their new \
        place.",
    detectors: &[
        Detector::Checkout(in_checkout),
        Detector::Machine(on_machine),
    ],
};

fn in_checkout(checkout: &CheckoutFacts) -> Result<Vec<Violation>> {
    let Some(RouteFault::FolderGone { key, folder }) = &checkout.route_fault else {
        return Ok(vec![]);
    };
    let folder = checkout.context.redactor.folder(folder);
    let message = format!("the route leads to {folder}, which is gone");
    Ok(vec![checkout.in_route(&key.pointer()).message(message)])
}

/// A client's folder is reported once, however many checkouts lead to it.
fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    let store = &machine.context.store;
    let in_use: BTreeSet<_> = machine
        .checkouts
        .iter()
        .filter_map(|summary| summary.client.as_ref())
        .collect();
    let mut violations = Vec::new();
    for client in store.clients() {
        if !in_use.contains(&client.id) || client.folder.is_dir() {
            continue;
        }
        let violation = Violation::at(Concern::Client(client.id), &client.folder)
            .message("the client's folder is gone");
        violations.push(if store.root.join(".git").exists() {
            violation
                .advise("restore it from the store's history:")
                .suggest_command("memroute sync")
        } else {
            violation.fixed_by(Fix::safe(Edit::CreateFolder(client.folder)))
        });
    }
    Ok(violations)
}
