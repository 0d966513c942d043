//! The `unrouted` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::CheckoutFacts;
use crate::doctor::standing::Standing;
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "unrouted",
    severity: Severity::Warning,
    summary: "the checkout belongs to a client, but has no route",
    explanation: "The checkout has the remote of a repo that you assigned, here or on another \
        laptop, or a rule matches it. A checkout that you unassigned is never reported, and \
        neither is one that matches no client.\n\n\
        `--fix` routes it, with its worktrees and submodules. Earlier notes stay in the default \
        folder until you import them, because the path may have belonged to another client.",
    detectors: &[Detector::Unassigned(in_unassigned)],
};

fn in_unassigned(checkout: &CheckoutFacts) -> Result<Vec<Violation>> {
    let Standing::Claimed(client, reason) = &checkout.standing else {
        return Ok(vec![]);
    };
    let reason = reason
        .as_ref()
        .map_or("its repo".into(), |reason| reason.brief());
    let message = format!(
        "it has no route, and {reason} says that it belongs to {}",
        client.name
    );
    Ok(vec![
        checkout
            .at_root()
            .message(message)
            .fixed_by(checkout.route_remedy()),
    ])
}
