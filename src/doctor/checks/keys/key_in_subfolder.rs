//! The `key-in-subfolder` check.

use crate::claude::Scope;
use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::CheckoutFacts;
use crate::doctor::route_keys;
use crate::doctor::route_keys::PlacedKey;
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;
use crate::fs::path::real;

pub static CHECK: Check = Check {
    id: "key-in-subfolder",
    severity: Severity::Warning,
    summary: "a subfolder names a memory folder of its own",
    explanation: "A subfolder's settings apply only when Claude Code starts in that subfolder. \
        From 2.1.211 the route at the repo's root wins over them, and before that they win. So \
        where memory goes depends on the version, and on where you start. A subfolder that names \
        the same folder as the root is fine.\n\n\
        Remove the key, and route the repo with `memroute assign`. On a terminal, `--fix` offers \
        to remove it.",
    detectors: &[Detector::Checkout(in_checkout)],
};

fn in_checkout(checkout: &CheckoutFacts) -> Result<Vec<Violation>> {
    let folder_of_root = match checkout.ownership.client() {
        Some(client) => Some(&client.folder),
        None => checkout.routed_folders.first(),
    };
    let mut violations = Vec::new();
    for layer in &checkout.subfolder_layers {
        for PlacedKey { key, folder } in route_keys::placed(layer.value()) {
            let repeats_root = folder
                .zip(folder_of_root)
                .is_some_and(|(folder, of_root)| real(&folder) == real(of_root));
            // The same folder in a shared file would still be committed.
            if !repeats_root || layer.scope != Scope::Local {
                let message = format!("{key} in a subfolder applies only to some sessions");
                violations.push(
                    checkout
                        .in_other_file(layer, &key.pointer())
                        .message(message),
                );
            }
        }
    }
    Ok(violations)
}
