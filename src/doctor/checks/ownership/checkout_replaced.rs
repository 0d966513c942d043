//! The `checkout-replaced` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::CheckoutFacts;
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;
use crate::fs::path::argument;
use crate::owner::Ownership;
use crate::store::{Audience, ClientId};

pub static CHECK: Check = Check {
    id: "checkout-replaced",
    severity: Severity::Error,
    summary: "the path of an assigned checkout now holds another repo",
    explanation: "An assignment is for one repo, which memroute knows by its remote. This path now \
        has another remote or a new git directory, so the assignment is suspended. This is an \
        error while a route is there that may be wrong, and otherwise a warning.\n\n\
        Name its client with `memroute assign`, or release it with `memroute unassign`. `--fix` \
        routes it only if its remote or a rule gives one client, and it has no route to a \
        different one.",
    detectors: &[Detector::Unassigned(in_unassigned)],
};

fn in_unassigned(checkout: &CheckoutFacts) -> Result<Vec<Violation>> {
    let (Ownership::Replaced { before, .. } | Ownership::Reclaimed(_, before)) =
        &checkout.ownership
    else {
        return Ok(vec![]);
    };
    let Some(former) = &before.client else {
        return Ok(vec![]);
    };
    let violation = checkout
        .at_root()
        .also_affects(Audience::Only(former.clone()));
    if let Some(error) = checkout.checkout.lost_repo() {
        let violation = violation.explained_by(&error);
        return Ok(vec![violation.severity(Severity::Warning)]);
    }
    let former_name = checkout.context.redactor.client_name(former);
    let change = checkout.checkout.describe_change(before);
    let message = format!("it was assigned to {former_name}, but {change}");
    if let Ownership::Reclaimed(client, _) = &checkout.ownership {
        let violation = violation.message(message).severity(Severity::Warning);
        return Ok(vec![violation.fixed_by(checkout.route_to(client))]);
    }
    let violation = if checkout.routed_folders.is_empty() {
        violation.message(message).severity(Severity::Warning)
    } else {
        violation.message(message + ", and it still has a route")
    };
    Ok(vec![
        checkout.or_unassign(with_remedy(checkout, violation, former)),
    ])
}

fn with_remedy(checkout: &CheckoutFacts, violation: Violation, former: &ClientId) -> Violation {
    match checkout.context.store.client(former) {
        Some(former)
            if checkout.ownership.likely().is_none()
                && checkout.routed_folders == [former.folder.clone()] =>
        {
            let root = argument(&checkout.checkout.root);
            violation
                .advise("if it is the same repo, run:")
                .suggest_command(format!("memroute assign {} {root}", former.name.argument()))
        }
        _ => violation.fixed_by(checkout.route_remedy()),
    }
}
