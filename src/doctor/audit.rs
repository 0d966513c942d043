//! Runs the checks, and collects their findings.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rayon::prelude::*;

use super::check::{Check, Detector};
use super::context::AuditContext;
use super::discovery::{Discovery, FoundCheckout};
use super::facts::{CheckoutFacts, CheckoutSummary, MachineFacts, NotesFacts};
use super::finding::Finding;
use super::violation::{Concern, Severity, Violation};
use super::{checks, lost_store, overlap, redaction};
use crate::claude::Version;
use crate::error::{Error, Result};
use crate::owner::Checkout;
use crate::redact::Redactor;
use crate::route::Account;
use crate::store::{Audience, Client, State, Store};

#[derive(Debug, Clone)]
pub struct AuditRequest {
    /// The folders to search. If empty, every checkout that memroute or Claude Code knows.
    pub roots: Vec<PathBuf>,
    /// The checks to run. If empty, all of them.
    pub only: Vec<&'static Check>,
    pub audience: Audience,
    /// Whether to ask the installed Claude Code too.
    pub verify: bool,
}

impl AuditRequest {
    fn selects(&self, check: &Check) -> bool {
        self.only.is_empty() || self.only.iter().any(|selected| selected.id == check.id)
    }

    /// `unchecked` is always reported, because a check that could not look must not seem to pass.
    fn reports(&self, check: &Check) -> bool {
        self.selects(check) || check.id == checks::UNCHECKED.id
    }
}

pub struct Audit {
    /// The worst first, with everything removed that the audience may not see.
    pub findings: Vec<Finding>,
    /// The findings that the user has accepted.
    pub accepted: Vec<Finding>,
    pub checkouts: usize,
    /// How many of the checkouts have a client.
    pub assigned: usize,
    /// The Claude Code that routes were checked for. `None` stands for every known version.
    pub version: Option<Version>,
    /// The folders that were searched.
    pub roots: BTreeSet<PathBuf>,
    pub store: Store,
    pub redactor: Redactor,
}

/// Audits the machine. Changes nothing.
pub fn audit(state: &State, request: &AuditRequest) -> Result<Audit> {
    let verify = request.verify || request.only.iter().any(|check| checks::needs_verify(check));
    let mut context = AuditContext::load(state, &request.audience, verify)?;
    let discovery = Discovery::run(&context, &request.roots)?;
    lost_store::recover(&mut context, &discovery)?;

    let runner = Runner::new(&context, request);
    let (summaries, by_checkout): (Vec<_>, Vec<_>) = discovery
        .checkouts
        .par_iter()
        .map(|found| runner.check_checkout(found))
        .unzip();
    let (mut findings, in_notes) = rayon::join(
        || runner.check_machine(&MachineFacts::observe(&context, &discovery, &summaries)),
        || runner.check_notes(),
    );
    findings.extend(in_notes);
    findings.extend(by_checkout.into_iter().flatten());
    overlap::reduce_across_machine(&mut findings, state);

    findings.retain(|finding| request.reports(finding.check));

    let redactor = redaction::redactor(&context, &summaries);
    let (accepted, mut open): (Vec<_>, Vec<_>) = findings
        .into_iter()
        .partition(|finding| finding.is_accepted(&context.store.preferences.accepted));
    overlap::join_offers(&mut open);
    let for_report = |findings| sorted(redaction::apply(findings, &redactor, &context.audience));
    let assigned = summaries
        .iter()
        .filter_map(|summary| summary.client.as_ref())
        .filter(|client| context.audience.admits(client))
        .count();
    Ok(Audit {
        findings: for_report(open),
        accepted: for_report(accepted),
        checkouts: match context.audience {
            Audience::Everyone => summaries.len(),
            Audience::Only(_) => assigned,
        },
        assigned,
        version: context.targets.version,
        roots: discovery.roots.clone(),
        store: context.store,
        redactor,
    })
}

/// Also removes duplicates: the shell and managed settings are checked once per config folder.
fn sorted(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by(|left, right| left.sort_key().cmp(&right.sort_key()));
    findings.dedup_by(|left, right| left.sort_key() == right.sort_key());
    findings
}

impl Audit {
    pub fn count(&self, severity: Severity) -> usize {
        self.findings
            .iter()
            .filter(|finding| finding.severity == severity)
            .count()
    }

    /// Returns whether there is no error and no warning.
    pub fn is_fine(&self) -> bool {
        self.count(Severity::Notice) == self.findings.len()
    }

    /// Records the roots and the config folder, so that the next audit covers them too.
    pub fn remember_roots(&self) -> Result<()> {
        let state = &self.store.state;
        let roots = self.roots.iter().filter(|root| root.to_str().is_some());
        state.record_seen(|seen| seen.roots.extend(roots.clone().cloned()))?;
        Account::remember_current(state)
    }
}

/// Calls the detectors of the selected checks.
struct Runner<'a> {
    context: &'a AuditContext,
    checks: Vec<&'static Check>,
}

impl<'a> Runner<'a> {
    fn new(context: &'a AuditContext, request: &AuditRequest) -> Self {
        // Any check can find that it cannot look, so asking for `unchecked` runs them all.
        let runs_all = request.selects(checks::UNCHECKED);
        let checks = checks::all()
            .filter(|check| runs_all || request.reports(check))
            .collect();
        Self { context, checks }
    }

    /// Offers each detector to `call`, which returns `None` for those that do not apply.
    fn run(
        &self,
        call: impl Fn(Detector) -> Option<Result<Vec<Violation>>>,
        on_error: impl Fn(&Error) -> Violation,
    ) -> Vec<Finding> {
        let mut findings = Vec::new();
        for &check in &self.checks {
            for outcome in check.detectors.iter().copied().filter_map(&call) {
                for violation in outcome.unwrap_or_else(|error| vec![on_error(&error)]) {
                    let check = if violation.is_unchecked {
                        checks::UNCHECKED
                    } else {
                        check
                    };
                    findings.push(Finding::new(check, violation));
                }
            }
        }
        findings
    }

    fn check_machine(&self, machine: &MachineFacts) -> Vec<Finding> {
        self.run(
            |detector| match detector {
                Detector::Machine(detect) => Some(detect(machine)),
                _ => None,
            },
            |error| Violation::unchecked(Concern::Machine, &self.context.store.root, error),
        )
    }

    fn check_checkout<'d>(&self, found: &'d FoundCheckout) -> (CheckoutSummary<'d>, Vec<Finding>) {
        let checkout = &found.checkout;
        let (summary, mut findings) = match CheckoutFacts::observe(self.context, found) {
            Ok(facts) => (facts.summary(checkout), self.run_in_checkout(&facts)),
            Err(error) => {
                let assignment = self.context.records.assignments.get(&checkout.root);
                let client = assignment.and_then(|assignment| assignment.client.as_ref());
                let violation = unchecked_checkout(client.into(), checkout, &error);
                let finding = Finding::new(checks::UNCHECKED, violation);
                (CheckoutSummary::unknown(checkout), vec![finding])
            }
        };
        overlap::reduce_in_checkout(&mut findings);
        for finding in &mut findings {
            finding.checkout = Some(checkout.root.clone());
        }
        (summary, findings)
    }

    fn run_in_checkout(&self, facts: &CheckoutFacts) -> Vec<Finding> {
        self.run(
            |detector| match (detector, facts.assigned_client()) {
                (Detector::Checkout(detect), _) => Some(detect(facts)),
                // These checks are about the route in the local file, which such a checkout lacks.
                _ if facts.ownership.is_run_only() && facts.assigned_client().is_some() => None,
                _ if !facts.local_file_loads => None,
                (Detector::Assigned(detect), Some(client)) => Some(detect(facts, client)),
                (Detector::Unassigned(detect), None) => Some(detect(facts)),
                _ => None,
            },
            |error| unchecked_checkout(facts.concern(), facts.checkout, error),
        )
    }

    fn check_notes(&self) -> Vec<Finding> {
        let context = self.context;
        let terms = context.store.client_terms();
        let mut clients: Vec<Client> = context.store.clients().collect();
        clients.retain(|client| context.audience.admits(&client.id));
        let check_folder = |client: &Client| {
            let unchecked = |error: &Error| {
                Violation::unchecked(Concern::Client(client.id.clone()), &client.folder, error)
            };
            match NotesFacts::observe(context, client, &terms) {
                Ok(notes) => self.run(
                    |detector| match detector {
                        Detector::Notes(detect) => Some(detect(&notes)),
                        _ => None,
                    },
                    unchecked,
                ),
                Err(error) => vec![Finding::new(checks::UNCHECKED, unchecked(&error))],
            }
        };
        clients.par_iter().flat_map_iter(check_folder).collect()
    }
}

/// A checkout whose client is unknown may be anyone's, so every client hears that one was missed.
fn unchecked_checkout(concern: Concern, checkout: &Checkout, error: &Error) -> Violation {
    let cause = checkout.lost_repo().unwrap_or_else(|| error.clone());
    let violation = Violation::unchecked(concern, &checkout.root, &cause);
    if violation.concern == Concern::Unassigned {
        violation.also_affects(Audience::Everyone)
    } else {
        violation
    }
}
