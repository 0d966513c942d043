//! Turns the fixes of an audit into one plan.

use std::collections::HashSet;

use super::audit::audit;
use super::audit::{Audit, AuditRequest};
use super::finding::Finding;
use super::fix::{Fix, Offer};
use crate::error::{Error, Result};
use crate::plan::{Action, Plan, Step};
use crate::route::Planner;

/// What a plan of fixes does, and what it leaves out.
#[derive(Debug, Clone, Default)]
pub struct FixOutcome {
    pub steps: Vec<Step>,
    /// Why each fix that could not be planned was left out.
    pub refusals: Vec<Error>,
}

impl FixOutcome {
    /// Returns whether a route changes, which Claude Code reads only when it starts.
    pub fn needs_restart(&self) -> bool {
        self.steps
            .iter()
            .any(|step| matches!(step.action, Action::Assign | Action::Repair))
    }
}

/// Plans `doctor --fix`, and plans it again if files changed before the plan was applied.
pub struct FixPlanner<'a> {
    request: &'a AuditRequest,
    first_audit: &'a Audit,
    agreed: HashSet<Offer>,
    has_planned: bool,
}

impl<'a> FixPlanner<'a> {
    pub fn new(request: &'a AuditRequest, first_audit: &'a Audit, agreed: HashSet<Offer>) -> Self {
        Self {
            request,
            first_audit,
            agreed,
            has_planned: false,
        }
    }

    /// The first call uses the audit that the user saw. Each later call audits again.
    pub fn plan(&mut self) -> Result<(Plan, FixOutcome)> {
        if self.has_planned {
            return audit(&self.first_audit.store.state, self.request)?.plan_fixes(&self.agreed);
        }
        self.has_planned = true;
        self.first_audit.plan_fixes(&self.agreed)
    }
}

impl Audit {
    /// Returns each offer once, with the first finding that makes it.
    pub fn offers(&self) -> impl Iterator<Item = (&Offer, &Finding)> {
        let mut seen = HashSet::new();
        self.findings
            .iter()
            .filter_map(|finding| Some((finding.offer()?, finding)))
            .filter(move |(offer, _)| seen.insert(*offer))
    }

    /// Returns the offers that `--yes` agrees to: those where a rule or a remote names the client.
    pub fn offers_taken_by_yes(&self) -> HashSet<Offer> {
        let offers = self.offers().map(|(offer, _)| offer);
        let taken = offers.filter(|offer| matches!(offer, Offer::RouteWithNotes(_)));
        taken.cloned().collect()
    }

    /// Plans the safe fixes, and those whose offer the user has `agreed` to.
    pub fn plan_fixes(&self, agreed: &HashSet<Offer>) -> Result<(Plan, FixOutcome)> {
        let mut fixes: Vec<&Fix> = self
            .findings
            .iter()
            .filter_map(|finding| finding.remedy.fix.as_ref())
            .filter(|fix| {
                fix.offer
                    .as_ref()
                    .is_none_or(|offer| agreed.contains(offer))
            })
            .collect();
        // What the user agreed to goes last, so that no safe fix overwrites it.
        fixes.sort_by_key(|fix| fix.offer.is_some());

        // A fix that fails may have added some of its edits, so planning starts over without it.
        let mut refusals = Vec::new();
        let mut plan = loop {
            let mut planner = Planner::with_store(self.store.clone())?;
            let attempted = fixes.len();
            fixes.retain(|fix| match fix.add_to(&mut planner) {
                Ok(()) => true,
                Err(error) => {
                    refusals.push(self.redactor.error(error));
                    false
                }
            });
            if fixes.len() == attempted {
                break planner.finish()?;
            }
        };

        let subjects = plan.steps.iter_mut().map(|step| &mut step.subject);
        for text in subjects.chain(&mut plan.remarks).chain(&mut plan.hints) {
            *text = self.redactor.text(text).to_owned();
        }
        let steps = plan.steps.clone();
        Ok((plan, FixOutcome { steps, refusals }))
    }
}
