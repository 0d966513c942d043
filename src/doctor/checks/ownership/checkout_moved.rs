//! The `checkout-moved` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::CheckoutFacts;
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;
use crate::fs::path::show;
use crate::owner::Ownership;

pub static CHECK: Check = Check {
    id: "checkout-moved",
    severity: Severity::Warning,
    summary: "the checkout has moved since it was assigned",
    explanation: "Its route moved with it and still works, but memroute's record has the old path.\n\n\
        `--fix` moves the assignment to the new path.",
    detectors: &[Detector::Unassigned(in_unassigned)],
};

fn in_unassigned(checkout: &CheckoutFacts) -> Result<Vec<Violation>> {
    let Ownership::Moved(_, before) = &checkout.ownership else {
        return Ok(vec![]);
    };
    let message = format!(
        "it was assigned at {}, and has moved",
        show(&before.checkout)
    );
    Ok(vec![
        checkout
            .at_root()
            .message(message)
            .fixed_by(checkout.route_remedy()),
    ])
}
