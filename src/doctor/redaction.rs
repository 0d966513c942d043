//! Fits the findings to a report for one client.
//!
//! Checks already name clients and folders through the [`Redactor`]. This is the second line of
//! defence, for paths and for errors from lower layers.

use super::context::AuditContext;
use super::facts::CheckoutSummary;
use super::finding::Finding;
use super::violation::{Advice, Concern, Remedy};
use crate::redact::Redactor;
use crate::store::Audience;

/// Returns a redactor that also hides what only the audit knows to be another client's.
pub fn redactor(context: &AuditContext, checkouts: &[CheckoutSummary]) -> Redactor {
    let mut hidden = Vec::new();
    for summary in checkouts {
        if summary
            .likely_client
            .as_ref()
            .is_some_and(|client| !context.audience.admits(client))
        {
            hidden.push(summary.checkout.root.clone());
        }
    }
    // People name their other config folders after clients.
    for account in &context.accounts[1..] {
        if !account.config().dir.ends_with(".claude") {
            hidden.push(account.config().dir.clone());
        }
    }
    Redactor::new(&context.store, &context.audience).hiding(hidden)
}

pub fn apply(findings: Vec<Finding>, redactor: &Redactor, audience: &Audience) -> Vec<Finding> {
    let Audience::Only(client) = audience else {
        return findings;
    };
    let own = Concern::Client(client.clone());
    let mut kept = Vec::new();
    for finding in findings {
        if finding.concern == own || finding.concern == Concern::Machine {
            kept.push(redact(finding, redactor));
        } else if finding
            .also_affects
            .as_ref()
            .is_some_and(|affected| affected.admits(client))
        {
            kept.push(without_details(finding, own.clone()));
        }
    }
    kept
}

/// Reduces another client's finding to the fact that it exists.
fn without_details(finding: Finding, concern: Concern) -> Finding {
    let advice = "run `memroute doctor` for all clients, in a terminal of your own";
    Finding {
        concern,
        path: None,
        line: None,
        checkout: None,
        message: finding.check.summary.into(),
        remedy: Remedy {
            fix: None,
            advice: vec![Advice::Do(advice.into())],
        },
        ..finding
    }
}

fn redact(mut finding: Finding, redactor: &Redactor) -> Finding {
    // A run for one client makes no decision for the user, and changes nothing that others share.
    let needs_full_run = finding.offer().is_some() || finding.concern == Concern::Machine;
    if needs_full_run && finding.remedy.fix.is_some() {
        finding.remedy.fix = None;
        if finding.remedy.advice.is_empty() {
            let advice = "run `memroute doctor --fix` for all clients, in a terminal of your own";
            finding.remedy.advice.push(Advice::Do(advice.into()));
        }
    }
    if !redactor.allows(&finding.message) {
        finding.message = finding.check.summary.into();
    }
    finding
        .remedy
        .advice
        .retain(|advice| redactor.allows(advice.text()));
    finding.checkout = finding.checkout.filter(|path| redactor.allows_path(path));
    finding.path = finding.path.filter(|path| redactor.allows_path(path));
    if finding.path.is_none() {
        finding.line = None;
    }
    finding
}
