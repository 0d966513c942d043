//! The `allow-missing` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::CheckoutFacts;
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;
use crate::route::Route;
use crate::store::Client;

pub static CHECK: Check = Check {
    id: "allow-missing",
    severity: Severity::Warning,
    summary: "the allow rules for the client's folder are missing",
    explanation: "Without the route's `Read` and `Edit` rules, Claude Code up to 2.1.250 asks \
        before it saves each note. If nobody is there to answer, it saves none.\n\n\
        `--fix` puts them back.",
    detectors: &[Detector::Assigned(in_assigned)],
};

fn in_assigned(checkout: &CheckoutFacts, _: &Client) -> Result<Vec<Violation>> {
    let Some(rule) = checkout
        .missing_rules
        .iter()
        .find(|rule| rule.list != "deny")
    else {
        return Ok(vec![]);
    };
    let message = format!("the route lacks `{}` in `{}`", rule.text, rule.list);
    Ok(vec![
        checkout
            .in_route(Route::list_pointer(&rule.list).as_str())
            .message(message),
    ])
}
