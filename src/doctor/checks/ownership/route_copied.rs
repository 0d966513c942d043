//! The `route-copied` check.

use crate::claude::Key;
use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{CheckoutFacts, RouteFault};
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;
use crate::store::Audience;

pub static CHECK: Check = Check {
    id: "route-copied",
    severity: Severity::Error,
    summary: "a checkout has the route of a client that it was not assigned to",
    explanation: "If you start a project by copying another, you also copy its `.claude` folder, \
        and with it the route to the first client's memory. memroute has no record of this \
        checkout, and its remote and the rules point to another client or to none.\n\n\
        `--fix` changes nothing without asking. Name the client with `memroute assign`, or remove \
        the route with `memroute unassign`. Then read the first client's newest notes.",
    detectors: &[Detector::Unassigned(in_unassigned)],
};

fn in_unassigned(checkout: &CheckoutFacts) -> Result<Vec<Violation>> {
    let Some(RouteFault::Copied { routed, likely }) = &checkout.route_fault else {
        return Ok(vec![]);
    };
    let violation = checkout
        .in_route(&Key::Setting.pointer())
        .also_affects(Audience::Only(routed.clone()));
    if let Some(error) = checkout.checkout.lost_repo() {
        return Ok(vec![violation.explained_by(&error)]);
    }
    let redactor = &checkout.context.redactor;
    let doubt = match likely {
        Some(likely) if likely != routed => {
            format!("it seems to belong to {}", redactor.client_name(likely))
        }
        _ => "nothing says that it is theirs".into(),
    };
    let violation = violation.message(format!(
        "it is routed to {}, but {doubt}: was it copied?",
        redactor.client_name(routed)
    ));
    Ok(vec![checkout.or_unassign(violation)])
}
