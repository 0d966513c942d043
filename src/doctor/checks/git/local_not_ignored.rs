//! The `local-not-ignored` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::CheckoutFacts;
use crate::doctor::fix::{Edit, Fix};
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;
use crate::fs::path::show;
use crate::git::visibility::{self, IgnoreStatus};

pub static CHECK: Check = Check {
    id: "local-not-ignored",
    severity: Severity::Warning,
    summary: "git does not ignore settings.local.json, so `git add .` would commit the route",
    explanation: "A route shows your paths and the client's name, and works only on this machine.\n\n\
        `--fix` adds the file to `.git/info/exclude`, which nobody else sees. If a `!` pattern \
        cancels that, remove the pattern.",
    detectors: &[Detector::Checkout(in_checkout)],
};

fn in_checkout(checkout: &CheckoutFacts) -> Result<Vec<Violation>> {
    let Some((repo, file)) = checkout.routing_file_in_repo.clone() else {
        return Ok(vec![]);
    };
    let status = visibility::ignore_status(&repo, &file)?;
    // A tracked file is a finding of `local-tracked`.
    if status == IgnoreStatus::Ignored || visibility::is_tracked(&repo, &file)? {
        return Ok(vec![]);
    }
    let violation = Violation::at(checkout.concern(), &checkout.checkout.local_file());
    Ok(match status {
        IgnoreStatus::Unignored { file, line } => {
            vec![violation.advise(format!("remove the `!` pattern at {}:{line}", show(&file)))]
        }
        _ => match checkout.ownership.client() {
            // Writing the route also records the line, so that `unassign` can take it out.
            Some(client) => vec![violation.fixed_by(checkout.route_to(client))],
            None => vec![violation.fixed_by(Fix::safe(Edit::Exclude(repo, file)))],
        },
    })
}
