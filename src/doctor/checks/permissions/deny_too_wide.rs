//! The `deny-too-wide` check.

use crate::claude::rules;
use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{CheckoutFacts, PermissionRule};
use crate::doctor::violation::{Concern, Severity, Violation};
use crate::error::Result;
use crate::fs::path::home;
use crate::route::listed_rules;
use crate::store::Client;

pub static CHECK: Check = Check {
    id: "deny-too-wide",
    severity: Severity::Warning,
    summary: "one of your deny rules covers a client's own folder, so its notes cannot be opened \
        or saved",
    explanation: "A deny rule wins over every allow rule, so `Read(~/.local/**)` keeps Claude Code \
        out of a store in `~/.local`. Only rules of the form `FOLDER/**` are recognised.\n\n\
        Narrow the rule, or move the store with `memroute store move`.",
    detectors: &[Detector::Assigned(in_assigned)],
};

fn in_assigned(checkout: &CheckoutFacts, client: &Client) -> Result<Vec<Violation>> {
    let is_too_wide = |rule: &str| {
        rules::covers(rule, &client.folder, home().ok())
            && !checkout.stale_rules.iter().any(|stale| stale.text == rule)
    };
    let mut violations = Vec::new();
    for layer in checkout.layers.strongest_first() {
        let Some(rule) = listed_rules(layer.value(), "deny").find(|rule| is_too_wide(rule)) else {
            continue;
        };
        let concern = if layer.scope.is_in_repo() {
            checkout.concern()
        } else {
            Concern::Machine
        };
        let pointer = PermissionRule::new(("deny", rule)).pointer(layer.value());
        violations.push(
            Violation::in_layer(concern, layer, &pointer)
                .advise("narrow the rule, or run `memroute store move DIR`"),
        );
    }
    Ok(violations)
}
