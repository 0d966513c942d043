//! The `route-beaten` check.

use crate::claude::Scope;
use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{CheckoutFacts, Diversion};
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;
use crate::fs::path::argument;
use crate::store::Client;

pub static CHECK: Check = Check {
    id: "route-beaten",
    severity: Severity::Error,
    summary: "the route is complete, but Claude Code would not obey it",
    explanation: "Another settings file of the repo decides where memory goes. For example, from \
        2.1.211 the main checkout's `settings.local.json` wins over that of a worktree.\n\n\
        `memroute status --verbose` shows every settings file, and which one decides.",
    detectors: &[Detector::Assigned(in_assigned)],
};

fn in_assigned(checkout: &CheckoutFacts, client: &Client) -> Result<Vec<Violation>> {
    let context = checkout.context;
    let Some(diversion) = &checkout.diversion else {
        return Ok(vec![]);
    };
    let violation = checkout.at_root().suggest_command(format!(
        "memroute status --verbose {}",
        argument(&checkout.checkout.root)
    ));
    // If the main checkout has the same client, the fault is reported and repaired there.
    let main = context
        .records
        .assignments
        .get(checkout.checkout.project_root());
    let main_has_same_client = main.is_some_and(|main| main.client.as_ref() == Some(&client.id));
    Ok(match diversion {
        Diversion::MemoryOff { .. } => vec![],
        Diversion::ToDefaultFolder => vec![violation],
        Diversion::ToFolder { layer, .. }
            if layer.scope == Scope::MainLocal && main_has_same_client =>
        {
            vec![]
        }
        Diversion::ToFolder { layer, key, folder } => {
            let folder = context.redactor.folder(folder);
            vec![violation.message(format!("{key} in {layer} sends memory to {folder}"))]
        }
    })
}
