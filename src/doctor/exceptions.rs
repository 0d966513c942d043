//! Plans `doctor --accept` and `--reopen`, which record that a finding is deliberate or is not.

use std::fmt;
use std::path::PathBuf;

use super::audit::AuditRequest;
use super::audit::audit;
use super::check::Check;
use super::checks;
use super::finding::Finding;
use super::finding::exception;
use crate::error::{Error, Result};
use crate::fs::path::show;
use crate::owner::Checkout;
use crate::plan::{Action, Plan};
use crate::store::{Audience, Exception, State, Store};

/// A finding as the user names it: by its check, and by its path or that of its checkout.
pub struct NamedFinding {
    pub check: &'static Check,
    pub path: PathBuf,
    /// Whether the finding appears only with `--verify`.
    pub verify: bool,
}

impl NamedFinding {
    pub fn plan_accept(&self, state: &State) -> Result<Plan> {
        let mut store = Store::open(state)?;
        let mut plan = Plan::default();
        if !store
            .preferences
            .accepted
            .insert(exception(self.check, &self.path))
        {
            plan.remark("that finding is already accepted");
            return Ok(plan);
        }
        if self.matching_exceptions(state)?.is_empty() {
            return Err(Error::new(format!("doctor has no finding {self}")).hint(
                "give the path as the report shows it, without the line number, or the path of the checkout",
            ));
        }
        plan.step(Action::Accept, self.to_string());
        store.save_preferences(&mut plan)?;
        Ok(plan)
    }

    pub fn plan_reopen(&self, state: &State) -> Result<Plan> {
        // The finding may have been accepted by its other path, or may not be found any more.
        let mut exceptions = self.matching_exceptions(state)?;
        exceptions.push(exception(self.check, &self.path));

        let mut store = Store::open(state)?;
        let accepted = &mut store.preferences.accepted;
        if !exceptions
            .iter()
            .any(|exception| accepted.contains(exception))
        {
            return Err(Error::new(format!("{self} is not accepted"))
                .hint("`memroute doctor --all` lists the accepted findings"));
        }
        accepted.retain(|exception| !exceptions.contains(exception));
        let mut plan = Plan::default();
        plan.step(Action::Remove, format!("the acceptance of {self}"));
        store.save_preferences(&mut plan)?;
        Ok(plan)
    }

    /// Returns every exception that would accept one of the findings with this name.
    fn matching_exceptions(&self, state: &State) -> Result<Vec<Exception>> {
        // The surrounding checkout is quick to audit, and may lie outside the remembered roots.
        let nearest_folder = self.path.ancestors().find(|folder| folder.is_dir());
        if let Some(folder) = nearest_folder.filter(|folder| folder.parent().is_some()) {
            let nearby = self.exceptions_under(state, vec![Checkout::containing(folder).root])?;
            if !nearby.is_empty() {
                return Ok(nearby);
            }
        }
        self.exceptions_under(state, Vec::new())
    }

    fn exceptions_under(&self, state: &State, roots: Vec<PathBuf>) -> Result<Vec<Exception>> {
        let request = AuditRequest {
            roots,
            only: Vec::new(),
            audience: Audience::Everyone,
            verify: self.verify || checks::needs_verify(self.check),
        };
        let audit = audit(state, &request)?;
        let named = exception(self.check, &self.path);
        Ok(audit
            .findings
            .iter()
            .chain(&audit.accepted)
            .filter(|finding| finding.exceptions().any(|exception| exception == named))
            .flat_map(Finding::exceptions)
            .collect())
    }
}

impl fmt::Display for NamedFinding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} for {}", self.check.id, show(&self.path))
    }
}
