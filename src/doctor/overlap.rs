//! Leaves one finding for each cause.
//!
//! Checks know nothing of each other, so one cause can set off several. A deleted
//! `settings.local.json`, for example, lacks the keys, the rules and the guards. This module is
//! the only place that relates one check to another.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::check::Check;
use super::checks::{hooks, notes, permissions, routes, state, sync};
use super::finding::Finding;
use super::fix::{Fix, Offer};
use super::violation::Severity;
use crate::store::State;

/// Checks for the parts of a route other than its two keys.
static ROUTE_DETAILS: [&Check; 5] = [
    &permissions::permission_one_slash::CHECK,
    &permissions::deny_missing::CHECK,
    &permissions::permission_stale::CHECK,
    &permissions::allow_missing::CHECK,
    &hooks::guards_missing::CHECK,
];

/// Takes the findings of one checkout, in the order of the list of checks.
pub fn reduce_in_checkout(findings: &mut Vec<Finding>) {
    // Writing the route again repairs all of it, so a detail is dropped after any other fault.
    let mut has_route_fault = false;
    findings.retain(|finding| {
        if !finding.is_route_fault {
            return true;
        }
        let is_detail = ROUTE_DETAILS.iter().any(|check| finding.is_from(check));
        let is_covered = is_detail && has_route_fault;
        has_route_fault = true;
        !is_covered
    });

    // `route-beaten` says that memory goes elsewhere. Any other error says why.
    let is_beaten = |finding: &Finding| finding.is_from(&routes::route_beaten::CHECK);
    let is_other_error =
        |finding: &Finding| finding.severity == Severity::Error && !is_beaten(finding);
    if findings.iter().any(is_other_error) {
        findings.retain(|finding| !is_beaten(finding));
    }
}

/// Takes all findings of an audit.
pub fn reduce_across_machine(findings: &mut Vec<Finding>, machine_state: &State) {
    let mut held_lines = HashSet::new();
    let mut rewritten_records = HashSet::new();
    for finding in findings.iter() {
        if finding.is_from(&sync::notes_held::CHECK) {
            held_lines.insert((finding.path.clone(), finding.line));
        }
        if finding.safe_fix().is_some_and(Fix::writes_record)
            && let Some(checkout) = &finding.checkout
        {
            rewritten_records.insert(Some(machine_state.assignment_file(checkout)));
        }
    }
    findings.retain(|finding| {
        if finding.is_from(&notes::note_names_client::CHECK) {
            // Sync already reports the line, because it holds the note back for it.
            !held_lines.contains(&(finding.path.clone(), finding.line))
        } else if finding.is_from(&state::state_damaged::CHECK) {
            // Another fix replaces the damaged record, so it must not be removed as well.
            !rewritten_records.contains(&finding.path)
        } else {
            true
        }
    });
}

/// Turns the offers to route a repo with its notes into one question for all of them.
pub fn join_offers(findings: &mut [Finding]) {
    let mut offered = Vec::new();
    for fix in findings
        .iter_mut()
        .filter_map(|finding| finding.remedy.fix.as_mut())
    {
        if let Some(Offer::RouteWithNotes(repos)) = &mut fix.offer {
            offered.push(repos);
        }
    }
    let all: BTreeSet<_> = offered
        .iter()
        .flat_map(|repos| repos.iter().cloned())
        .collect();
    let all = Arc::new(all);
    for repos in offered {
        *repos = all.clone();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Takes each finding's check, and whether writing the route repairs it.
    fn reduced(found: &[(&str, bool)]) -> Vec<&'static str> {
        let mut findings = Vec::new();
        for &(id, is_route_fault) in found {
            let mut violation = crate::doctor::violation::Violation::at(
                crate::doctor::Concern::Machine,
                "/x".as_ref(),
            );
            violation.is_route_fault = is_route_fault;
            findings.push(Finding::new(
                crate::doctor::checks::named(id).unwrap(),
                violation,
            ));
        }
        reduce_in_checkout(&mut findings);
        findings.iter().map(|finding| finding.check.id).collect()
    }

    #[test]
    fn a_missing_route_covers_its_rules_and_guards() {
        let found = [
            ("route-missing", true),
            ("route-beaten", false),
            ("deny-missing", true),
            ("guards-missing", true),
        ];
        assert_eq!(reduced(&found), ["route-missing"]);
    }

    #[test]
    fn what_a_new_route_would_not_repair_is_kept() {
        let found = [
            ("key-case", true),
            ("route-wrong-client", true),
            ("permission-one-slash", false),
        ];
        assert_eq!(reduced(&found), found.map(|(id, _)| id));
    }

    #[test]
    fn a_warning_does_not_explain_a_beaten_route() {
        let found = [("route-beaten", false), ("allow-missing", true)];
        assert_eq!(reduced(&found), found.map(|(id, _)| id));
    }
}
