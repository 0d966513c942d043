//! The `devcontainer` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::CheckoutFacts;
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;
use crate::route::devcontainer::MissingMount;
use crate::store::Client;

pub static CHECK: Check = Check {
    id: "devcontainer",
    severity: Severity::Warning,
    summary: "the client's folder does not exist in this dev container, so notes saved there are \
        lost with the container",
    explanation: "The container shares the checkout and its route, but not the folder that the \
        route leads to. Claude Code silently creates that folder inside the container.\n\n\
        Mount only the client's folder, at the same path. The finding prints the entry, which \
        has `${localEnv:HOME}` in place of your home folder. Docker refuses to mount a folder \
        that is missing, so commit the entry only if your teammates have that folder too. Never \
        mount the whole store, which holds every client's notes. If you do not run Claude Code in \
        the container, accept the finding.",
    detectors: &[Detector::Assigned(in_assigned)],
};

fn in_assigned(checkout: &CheckoutFacts, client: &Client) -> Result<Vec<Violation>> {
    let Some(missing) = MissingMount::find(&checkout.checkout.root, &client.folder)? else {
        return Ok(vec![]);
    };
    let violation = Violation::at(checkout.concern(), &missing.definition).advise(missing.advice());
    Ok(vec![match missing.entry {
        Some(entry) => violation.suggest_command(entry),
        None => violation,
    }])
}
