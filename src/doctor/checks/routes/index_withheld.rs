//! The `index-withheld` check.

use crate::claude::IndexBlocker;
use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{CheckoutFacts, MachineFacts};
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;
use crate::store::Client;

pub static CHECK: Check = Check {
    id: "index-withheld",
    severity: Severity::Error,
    summary: "a setting keeps the client's index from loading",
    explanation: "Claude Code names the client's folder, but loads no notes from it. \
        `CLAUDE_CODE_DISABLE_CLAUDE_MDS` switches the index off. `CLAUDE_MEMORY_STORES` replaces it \
        with a `team` folder that is meant to sync to a server. \
        `permissions.blockReadsOutsideWorkingDirectories` blocks it if the route may have come with \
        the repo: if git tracks `settings.local.json` or ever did, if that file is a link, or if \
        the folder is not a repo.\n\n\
        Remove the variable or the setting. For the last one, you can instead make \
        `settings.local.json` a plain, untracked file in a repo.",
    detectors: &[
        Detector::Assigned(in_assigned),
        Detector::Machine(on_machine),
    ],
};

fn in_assigned(checkout: &CheckoutFacts, _: &Client) -> Result<Vec<Violation>> {
    for (_, layers) in checkout.layers_by_account() {
        let Some(block) = layers.index_block(checkout.context.targets.newest())? else {
            continue;
        };
        let is_in_repo = block.layer.scope.is_in_repo();
        let advice = match block.blocker {
            IndexBlocker::OutsideReads => {
                "switch it off, or make settings.local.json a plain, untracked file in a repo"
            }
            _ if is_in_repo => "remove the key",
            // A variable outside the repo is reported once, for the machine.
            _ => continue,
        };
        let violation = if is_in_repo {
            Violation::in_layer(checkout.concern(), block.layer, &block.blocker.pointer())
        } else {
            checkout.at_root()
        };
        return Ok(vec![violation.message(block.to_string()).advise(advice)]);
    }
    Ok(vec![])
}

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    let context = machine.context;
    if context.store.clients().next().is_none() {
        return Ok(vec![]);
    }
    let mut violations = Vec::new();
    for account in &context.accounts {
        let layers = account.surroundings.without_repo();
        if let Some(block) = layers.index_block(context.targets.newest())? {
            let violation = machine.at_key(block.layer, &block.blocker.pointer());
            violations.push(violation.message(block.to_string()));
        }
    }
    Ok(violations)
}
