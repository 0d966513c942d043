//! The `memory-off` check.

use crate::claude::Scope;
use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{CheckoutFacts, Diversion, MachineFacts};
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;
use crate::store::Client;

pub static CHECK: Check = Check {
    id: "memory-off",
    severity: Severity::Warning,
    summary: "memory is switched off",
    explanation: "If `autoMemoryEnabled` is false, or `CLAUDE_CODE_DISABLE_AUTO_MEMORY` or \
        `CLAUDE_CODE_SIMPLE` or `CLAUDE_CODE_SAFE_MODE` is set, \
        Claude Code neither loads nor saves notes, whatever the \
        route says.\n\n\
        Remove the key or the variable. If a client wants memory off, accept the finding.",
    detectors: &[
        Detector::Assigned(in_assigned),
        Detector::Machine(on_machine),
    ],
};

fn in_assigned(checkout: &CheckoutFacts, _: &Client) -> Result<Vec<Violation>> {
    let Some(Diversion::MemoryOff { layer, key }) = &checkout.diversion else {
        return Ok(vec![]);
    };
    Ok(vec![
        Violation::in_layer(checkout.concern(), layer, &key.pointer())
            .message(format!("{key} switches memory off"))
            .advise("remove the key, or accept this finding"),
    ])
}

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    let context = machine.context;
    if context.store.clients().next().is_none() {
        return Ok(vec![]);
    }
    let mut violations = Vec::new();
    for account in &context.accounts {
        let layers = account.surroundings.without_repo();
        let resolution = layers.resolve(context.targets.newest());
        if resolution.folder.is_none()
            && let Some(winner) = resolution.winner()
        {
            let place = if winner.layer.scope == Scope::Shell {
                " in the shell"
            } else {
                ""
            };
            let message = format!("{}{place} switches memory off for every client", winner.key);
            violations.push(
                machine
                    .at_key(winner.layer, &winner.key.pointer())
                    .message(message),
            );
        }
    }
    Ok(violations)
}
