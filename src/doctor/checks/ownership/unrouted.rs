//! The `unrouted` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::CheckoutFacts;
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;
use crate::owner::Ownership;

pub static CHECK: Check = Check {
    id: "unrouted",
    severity: Severity::Warning,
    summary: "the checkout belongs to a client, but has no route",
    explanation: "The checkout has the remote of a repo that you assigned, here or on another \
        laptop, or a rule matches it. A checkout that you unassigned is never reported, and \
        neither is one that matches no client.\n\n\
        `--fix` routes it, with its worktrees and submodules. Earlier notes stay in the default \
        folder until you import them, because the path may have belonged to another client. If the \
        remote does not tell owners apart, as with CodeCommit, you must name the client.",
    detectors: &[Detector::Unassigned(in_unassigned)],
};

fn in_unassigned(checkout: &CheckoutFacts) -> Result<Vec<Violation>> {
    let message = match &checkout.ownership {
        Ownership::Claimed(client, reason) => format!(
            "it has no route, and {} says that it belongs to {}",
            reason.brief(),
            client.name
        ),
        Ownership::Possible(client, _) => format!(
            "it has no route, and its remote looks like a repo of {}, but may be another one",
            client.name
        ),
        _ => return Ok(vec![]),
    };
    Ok(vec![
        checkout
            .at_root()
            .message(message)
            .fixed_by(checkout.route_remedy()),
    ])
}
