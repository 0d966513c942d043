//! The `settings-dropped` check.

use std::path::Path;

use crate::claude::{Layer, OVERRIDE, SETTING, Scope};
use crate::doctor::check::{Check, Detector};
use crate::doctor::context::AuditContext;
use crate::doctor::facts::{CheckoutFacts, MachineFacts, dropped_because};
use crate::doctor::violation::{Concern, Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "settings-dropped",
    severity: Severity::Error,
    summary: "Claude Code ignores this whole file",
    explanation: "A comment, a trailing comma or a known key with a wrong value makes Claude Code \
        ignore the whole settings file, including any route, permission rules and hooks. For a \
        `.claude/settings.json` that holds no route, this is a warning. It is not reported in a \
        repo that nobody tried to route.\n\n\
        Correct the file at the line that the finding gives. memroute does not edit a file that \
        Claude Code would ignore.",
    detectors: &[
        Detector::Checkout(in_checkout),
        Detector::Machine(on_machine),
    ],
};

fn in_checkout(checkout: &CheckoutFacts) -> Result<Vec<Violation>> {
    let mut violations = Vec::new();
    for layer in checkout
        .shared_layer()
        .into_iter()
        .chain([checkout.layers.local()])
    {
        let Some(violation) = dropped(checkout.context, layer, checkout.concern()) else {
            continue;
        };
        let should_hold_route =
            layer.scope == Scope::Local && checkout.ownership.likely().is_some();
        if should_hold_route || mentions_a_key(&violation.path) {
            violations.push(violation);
        } else if checkout.assigned_client().is_some() {
            violations.push(violation.severity(Severity::Warning));
        }
    }
    Ok(violations)
}

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    Ok(machine
        .layers()
        .filter_map(|layer| dropped(machine.context, layer, Concern::Machine))
        .collect())
}

fn dropped(context: &AuditContext, layer: &Layer, concern: Concern) -> Option<Violation> {
    let flaw = dropped_because(context, layer)?;
    let message = format!(
        "{}: {} (column {})",
        CHECK.summary, flaw.cause, flaw.position.column
    );
    Some(
        Violation::at(concern, layer.file.as_deref()?)
            .on_line(flaw.position.line)
            .message(message)
            .advise("correct the file at that line"),
    )
}

/// Searches the text, because the file may not be valid JSON.
fn mentions_a_key(file: &Path) -> bool {
    let Ok(Some(text)) = crate::fs::read_text(file) else {
        return false;
    };
    let text = text.to_lowercase();
    [SETTING, OVERRIDE]
        .iter()
        .any(|key| text.contains(&key.to_lowercase()))
}
