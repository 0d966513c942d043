//! The `verify-failed` check.

use crate::claude::RouteEffect;
use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::CheckoutFacts;
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;
use crate::fs::path::argument;
use crate::route::verify;
use crate::store::Client;

pub static CHECK: Check = Check {
    id: "verify-failed",
    severity: Severity::Error,
    summary: "Claude Code itself names a folder that is not the client's",
    explanation: "By memroute's rules the route works, but the installed Claude Code disagrees. A \
        new release has probably changed the rules.\n\n\
        Do not work for a client with that version. Update memroute, or go back to a Claude Code \
        that passes `memroute verify`, and report the version.",
    detectors: &[Detector::Assigned(in_assigned)],
};

fn in_assigned(checkout: &CheckoutFacts, client: &Client) -> Result<Vec<Violation>> {
    let context = checkout.context;
    let Some(program) = context.program_to_ask(client) else {
        return Ok(vec![]);
    };
    let root = &checkout.checkout.root;
    let mut violations = Vec::new();
    for (account, layers) in checkout.layers_by_account() {
        let is_trusted = account
            .projects()
            .is_ok_and(|projects| projects.trusts(root));
        // A route that is known to fail is reported by the check that knows why.
        let is_known_to_fail = matches!(
            context.targets.effect(&layers, &client.folder),
            RouteEffect::Misrouted { .. }
        );
        if !is_trusted || is_known_to_fail {
            continue;
        }
        let answer = verify::ask(program, account, root, verify::DEFAULT_LIMIT)?;
        if !verify::agrees(&answer, &client.folder) {
            let message = match &answer.folder {
                Some(folder) => format!(
                    "Claude Code itself says that it uses {}",
                    context.redactor.folder(folder)
                ),
                None => "Claude Code itself says that memory is off".into(),
            };
            violations.push(
                checkout
                    .at_root()
                    .message(message)
                    .suggest_command(format!("memroute status {}", argument(root))),
            );
        }
    }
    Ok(violations)
}
