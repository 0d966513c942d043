//! The `claims-conflict` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::CheckoutFacts;
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;
use crate::owner::Ownership;
use crate::text::listed;

pub static CHECK: Check = Check {
    id: "claims-conflict",
    severity: Severity::Warning,
    summary: "the checkout has no route, and matches more than one client",
    explanation: "This happens if two clients cloned one template, if a fork has one client's \
        `origin` and another's `upstream`, if one client's repo is cloned into another's folder, \
        or if two rules overlap. memroute does not guess, so it does not route the checkout.\n\n\
        Name the client with `memroute assign`, which wins over every remote and rule, or narrow \
        the rules.",
    detectors: &[Detector::Unassigned(in_unassigned)],
};

fn in_unassigned(checkout: &CheckoutFacts) -> Result<Vec<Violation>> {
    let Ownership::Contested(claims) = &checkout.ownership else {
        return Ok(vec![]);
    };
    let reasons = listed(
        claims
            .iter()
            .map(|(client, reason)| format!("to {} by {reason}", client.name)),
    );
    let mut violation = checkout
        .at_root()
        .message(format!("it is not routed, because it would go {reasons}"))
        .fixed_by(checkout.route_remedy());
    // Each of those clients hears that there is a conflict, but not with whom.
    let audience = &checkout.context.audience;
    if claims.iter().any(|(client, _)| audience.admits(&client.id)) {
        violation = violation.also_affects(audience.clone());
    }
    Ok(vec![violation])
}
