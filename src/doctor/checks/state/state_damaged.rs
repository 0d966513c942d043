//! The `state-damaged` check.

use jiff::Timestamp;

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{CheckoutFacts, MachineFacts};
use crate::doctor::fix::{Edit, Fix};
use crate::doctor::violation::{Concern, Severity, Violation};
use crate::error::Result;
use crate::owner::Ownership;
use crate::store::assignment::Assignment;
use crate::store::inventory;
use crate::text::shell_word;

pub static CHECK: Check = Check {
    id: "state-damaged",
    severity: Severity::Error,
    summary: "a file of memroute's state is damaged",
    explanation: "With a damaged record, memroute has only the route and the remote to tell which \
        client a checkout belongs to. With a damaged login, every client's prompts are blocked \
        until you set that login again.\n\n\
        `--fix` rebuilds the record from the checkout's route. A checkout with a damaged record \
        and no route stays unrouted until you assign it, because you may have unassigned it. If \
        `preferences.json` is damaged, you lose the accepted findings, the rules for paths \
        outside the home, and the list of clients that were removed from this laptop only. A file \
        that a newer memroute wrote is never changed.",
    detectors: &[
        Detector::Unassigned(in_unassigned),
        Detector::Machine(on_machine),
    ],
};

/// The lost record may have said that the checkout must have no route, so the new one says that.
fn in_unassigned(checkout: &CheckoutFacts) -> Result<Vec<Violation>> {
    if !matches!(checkout.ownership, Ownership::Damaged) {
        return Ok(vec![]);
    }
    let declined = Assignment {
        identity: checkout.checkout.remotes().unwrap_or_default().identity,
        created_at: checkout.checkout.created_at(),
        since: Timestamp::now(),
        ..Assignment::without_client(checkout.checkout.root.clone())
    };
    Ok(vec![checkout
        .at_root()
        .message("its record is damaged and it has no route, so it stays unrouted until you assign it")
        .fixed_by(Fix::safe(Edit::WriteRecord(declined.into())))])
}

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    let context = machine.context;
    let mut violations = Vec::new();
    // When the store is found again, saving its location replaces the damaged preferences.
    if context.has_damaged_preferences && context.lost_stores.len() != 1 {
        let file = context.store.state.preferences_file();
        violations.push(
            Violation::at(Concern::Machine, &file).fixed_by(Fix::safe(Edit::SavePreferences)),
        );
    }
    for file in &context.records.damaged {
        let removal = Fix::safe(Edit::RemoveDamagedFile(file.clone()));
        violations.push(Violation::at(Concern::Machine, file).fixed_by(removal));
    }
    let state = &context.store.state;
    for client in state.clients_with_login()? {
        if let Err(error) = state.login(&client) {
            let name = shell_word(&context.store.name_of(&client));
            let file = state.client_path(inventory::LOGIN, &client);
            violations.push(
                Violation::at(Concern::Client(client), &file)
                    .message(error.message)
                    .advise("set the login again with --config-dir or --account, or drop it:")
                    .suggest_command(format!("memroute client set {name} --no-login")),
            );
        }
    }
    Ok(violations)
}
