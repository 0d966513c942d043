//! `doctor --accept` and `--reopen`: the findings that the user means to live with.

use std::path::{Path, PathBuf};

use crate::cli::changing::Changing;
use crate::cli::{Outcome, place};
use crate::doctor::{Check, Finding, Request};
use crate::error::{Error, Result};
use crate::fs::path::show;
use crate::plan::{Action, Plan};
use crate::route::Checkout;
use crate::store::{Exception, State, Store};

/// The finding that the user names.
pub struct Subject<'a> {
    state: &'a State,
    check: &'static Check,
    path: PathBuf,
}

impl<'a> Subject<'a> {
    pub fn named(state: &'a State, check: &Path, path: &Path) -> Result<Self> {
        Ok(Self {
            state,
            check: Check::named(&check.to_string_lossy())?,
            path: place::absolute(path)?,
        })
    }

    pub fn accept(&self, changing: Changing, request: &Request) -> Result<Outcome> {
        changing.carry_out(self.state, "doctor --accept", || {
            let (mut store, mut plan) = (Store::open(self.state)?, Plan::default());
            if !store.preferences.accepted.insert(self.check.exception(&self.path)) {
                plan.remark("that finding is accepted already");
                return Ok((plan, ()));
            }
            if self.exceptions(request)?.is_empty() {
                return Err(Error::new(format!("doctor has no finding {self}"))
                    .hint("give the path as the report shows it, without the line number, or that of the checkout"));
            }
            plan.step(Action::Accept, self.to_string());
            store.save_preferences(&mut plan).map(|()| (plan, ()))
        })?;
        Ok(Outcome::Fine)
    }

    pub fn reopen(&self, changing: Changing, request: &Request) -> Result<Outcome> {
        changing.carry_out(self.state, "doctor --reopen", || {
            let (mut store, mut plan) = (Store::open(self.state)?, Plan::default());
            // It may have been accepted by its other path, and it may no longer be found.
            let mut meant = self.exceptions(request)?;
            meant.push(self.check.exception(&self.path));
            if store
                .preferences
                .accepted
                .extract_if(.., |it| meant.contains(it))
                .count()
                == 0
            {
                return Err(Error::new(format!("{self} is not accepted"))
                    .hint("`memroute doctor --all` lists what is"));
            }
            plan.step(Action::Remove, format!("the acceptance of {self}"));
            store.save_preferences(&mut plan).map(|()| (plan, ()))
        })?;
        Ok(Outcome::Fine)
    }

    /// Each exception that would cover the findings at that path. The checkout around it is audited first.
    fn exceptions(&self, request: &Request) -> Result<Vec<Exception>> {
        let nearby = self
            .path
            .ancestors()
            .find(|folder| folder.is_dir())
            .filter(|folder| folder.parent().is_some());
        let (own, verify) = (
            self.check.exception(&self.path),
            request.verify || self.check.id.starts_with("verify"),
        );
        for roots in [
            Vec::from_iter(nearby.map(|folder| Checkout::containing(folder).root)),
            Vec::new(),
        ] {
            let audit = super::examine(
                self.state,
                &Request {
                    roots,
                    verify,
                    ..request.clone()
                },
            )?;
            let findings = audit
                .findings
                .iter()
                .chain(&audit.accepted)
                .filter(|it| it.exceptions().any(|it| it == own));
            let found: Vec<Exception> = findings.flat_map(Finding::exceptions).collect();
            if !found.is_empty() {
                return Ok(found);
            }
        }
        Ok(Vec::new())
    }
}

impl std::fmt::Display for Subject<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} for {}", self.check.id, show(&self.path))
    }
}
