//! The `local-tracked` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::CheckoutFacts;
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;
use crate::git::visibility;

pub static CHECK: Check = Check {
    id: "local-tracked",
    severity: Severity::Error,
    summary: "git tracks settings.local.json, so the route gets committed",
    explanation: "An ignore pattern has no effect on a file that is already tracked. The route \
        then reaches everyone who has the repo. It shows them your paths and the client's name, \
        and redirects their memory.\n\n\
        Stop tracking the file with `git rm --cached`, and commit that. memroute changes neither \
        git's index nor a tracked `settings.local.json`.",
    detectors: &[Detector::Checkout(in_checkout)],
};

fn in_checkout(checkout: &CheckoutFacts) -> Result<Vec<Violation>> {
    let Some((repo, file)) = &checkout.routing_file_in_repo else {
        return Ok(vec![]);
    };
    if !visibility::is_tracked(repo, file)? {
        return Ok(vec![]);
    }
    Ok(vec![
        Violation::at(checkout.concern(), &checkout.checkout.local_file())
            .suggest_command(visibility::untrack_command(repo, file)),
    ])
}
