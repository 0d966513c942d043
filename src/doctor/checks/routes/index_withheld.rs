//! The `index-withheld` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::CheckoutFacts;
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;
use crate::store::Client;

pub static CHECK: Check = Check {
    id: "index-withheld",
    severity: Severity::Error,
    summary: "blockReadsOutsideWorkingDirectories keeps the client's index from loading",
    explanation: "With `permissions.blockReadsOutsideWorkingDirectories` on, Claude Code loads no \
        notes if the route may have come with the repo. It assumes so if git tracks \
        `settings.local.json` or ever did, if that file is a link, or if the folder is not a \
        repo. It still saves notes in the client's folder.\n\n\
        Switch the setting off, or make `settings.local.json` a plain, untracked file in a repo.",
    detectors: &[Detector::Assigned(in_assigned)],
};

const POINTER: &str = "/permissions/blockReadsOutsideWorkingDirectories";

fn in_assigned(checkout: &CheckoutFacts, _: &Client) -> Result<Vec<Violation>> {
    for (_, layers) in checkout.layers_by_account() {
        let Some(layer) = layers.index_withheld_by(checkout.context.targets.newest())? else {
            continue;
        };
        let violation = if layer.scope.is_in_repo() {
            Violation::in_layer(checkout.concern(), layer, POINTER)
        } else {
            checkout
                .at_root()
                .message(format!("{}: it is on in {layer}", CHECK.summary))
        };
        let advice = "switch it off, or make settings.local.json a plain, untracked file in a repo";
        return Ok(vec![violation.advise(advice)]);
    }
    Ok(vec![])
}
