//! Whether the route and the guards of each of the client's checkouts are in force.

use std::path::Path;

use serde::Serialize;

use crate::claude::traces::Origin;
use crate::claude::{RouteEffect, Surroundings, TargetVersions};
use crate::client::login;
use crate::client::transcripts::CheckoutHistory;
use crate::doctor::{self, AuditRequest, Finding, Severity};
use crate::error::Result;
use crate::fs::path::show;
use crate::owner::{Checkout, Owners};
use crate::route::hook_entry;
use crate::store::{Audience, Client, Store};

/// The checks of `doctor` that find a guard or a deny rule missing or switched off.
const GUARD_CHECKS: [&str; 7] = [
    "deny-gap",
    "deny-missing",
    "guards-missing",
    "hooks-disabled",
    "hooks-stale",
    "rules-disabled",
    "settings-dropped",
];

#[derive(Debug, Serialize)]
pub struct CheckoutReport {
    pub path: String,
    pub route: Protection,
    pub guards: Protection,
    /// The errors and warnings of `doctor`, accepted ones included.
    pub problems: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Protection {
    InForce,
    NotInForce,
    /// Only a Claude Code that `memroute run` starts has it.
    OnlyWithRun,
    Unchecked,
}

/// The client's checkouts that are on the disk, with or without a route.
pub(super) fn check(
    store: &Store,
    client: &Client,
    history: &CheckoutHistory,
) -> Result<Vec<CheckoutReport>> {
    let findings = findings(store, client)?;
    let owners = Owners::new(store);
    let targets = TargetVersions::current();
    let surroundings =
        Surroundings::observe(login::config_for(store, client)?).outside_claude_code();
    let mut roots = history.checkouts_from(Origin::Client);
    roots.extend(history.checkouts_from(Origin::Unclear));

    let mut reports = Vec::new();
    for root in roots.iter().filter(|root| root.is_dir()) {
        let checkout = Checkout::at(root);
        let ownership = owners.of(&checkout)?;
        if ownership
            .apparent_client()
            .is_some_and(|owner| *owner != client.id)
        {
            continue;
        }
        let own_findings: Vec<&Finding> = findings
            .iter()
            .filter(|finding| concerns(finding, root))
            .collect();
        let mut route = match targets.effect(&surroundings.at(root), &client.folder) {
            RouteEffect::Routed => Protection::InForce,
            RouteEffect::Misrouted { .. } => Protection::NotInForce,
            RouteEffect::Unchecked(_) => Protection::Unchecked,
        };
        let mut guards = guards(&checkout, &own_findings);
        if ownership.is_run_only() {
            route = Protection::OnlyWithRun;
            guards = Protection::OnlyWithRun;
        }
        reports.push(CheckoutReport {
            path: show(root),
            route,
            guards,
            problems: own_findings
                .iter()
                .map(|finding| finding.message.clone())
                .collect(),
        });
    }
    Ok(reports)
}

fn findings(store: &Store, client: &Client) -> Result<Vec<Finding>> {
    let request = AuditRequest {
        roots: Vec::new(),
        only: Vec::new(),
        audience: Audience::Only(client.id.clone()),
        verify: false,
    };
    let audit = doctor::audit(&store.state, &request)?;
    let mut findings = audit.findings;
    findings.extend(audit.accepted);
    findings.retain(|finding| finding.severity != Severity::Notice);
    Ok(findings)
}

/// A guard that is switched off for the whole machine is off in each checkout.
fn concerns(finding: &Finding, root: &Path) -> bool {
    match &finding.checkout {
        Some(checkout) => checkout == root,
        None => GUARD_CHECKS.contains(&finding.check.id),
    }
}

fn guards(checkout: &Checkout, findings: &[&Finding]) -> Protection {
    let has = |ids: &[&str]| {
        findings
            .iter()
            .any(|finding| ids.contains(&finding.check.id))
    };
    if !hook_entry::has_guards(&checkout.local_settings()) || has(&GUARD_CHECKS) {
        Protection::NotInForce
    } else if has(&["unchecked"]) {
        Protection::Unchecked
    } else {
        Protection::InForce
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::doctor::checks;

    #[test]
    fn every_guard_check_exists() {
        for id in GUARD_CHECKS {
            assert!(checks::all().any(|check| check.id == id), "{id}");
        }
    }
}
