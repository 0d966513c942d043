//! The `route-not-inherited` check.

use crate::claude::RouteEffect;
use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{CheckoutFacts, RouteFault};
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;
use crate::git::Repo;
use crate::owner::Ownership;
use crate::store::Client;

pub static CHECK: Check = Check {
    id: "route-not-inherited",
    severity: Severity::Error,
    summary: "a worktree or submodule lacks the route of its repo",
    explanation: "A worktree or submodule that was added after `memroute assign` has no route of \
        its own. A submodule never inherits its repo's route, and neither does a worktree of a \
        bare repo. Other worktrees inherit it from 2.1.211. Where the installed Claude Code \
        inherits the route this is a warning, because an older one, such as your editor's, would \
        not.\n\n\
        `--fix` routes it to the client of its repo.",
    detectors: &[Detector::Assigned(in_assigned)],
};

fn in_assigned(checkout: &CheckoutFacts, client: &Client) -> Result<Vec<Violation>> {
    let has_own_assignment = matches!(checkout.ownership, Ownership::Assigned(..));
    if checkout.route_fault != Some(RouteFault::Missing) || has_own_assignment {
        return Ok(vec![]);
    }
    let violation = checkout.in_route("");
    let is_worktree = checkout
        .checkout
        .repo
        .as_ref()
        .is_some_and(Repo::is_linked_worktree);
    Ok(vec![if checkout
        .context
        .targets
        .effect(&checkout.layers, &client.folder)
        == RouteEffect::Routed
    {
        violation
            .message("this worktree has no route of its own, which Claude Code up to 2.1.210 needs")
            .severity(Severity::Warning)
    } else if is_worktree {
        violation.message("this worktree lacks the route of its repo")
    } else {
        violation.message("this submodule lacks the route of its repo")
    }])
}
