//! The audit of a whole machine: what is there, what is wrong with it, and the plan that mends it.

pub mod check;
mod checks;
mod context;
mod finding;
mod fix;
mod records;
mod screen;
mod standing;
mod survey;

use std::collections::BTreeSet;
use std::path::PathBuf;

pub use check::{Check, Severity};
pub use finding::{Advice, Concern, Finding};
pub use fix::{Fix, Refusals};
use rayon::prelude::*;
pub use screen::Screen;

use crate::claude::Version;
use crate::error::Result;
use crate::route::Checkout;
use crate::store::{Audience, ClientId, State, Store};
use context::Context;
use records::Records;
use standing::Standing;
use survey::Survey;

#[derive(Debug, Clone)]
pub struct Request {
    /// Without any, all that memroute and Claude Code know of.
    pub roots: Vec<PathBuf>,
    pub audience: Audience,
    /// Whether to ask the installed Claude Code too.
    pub verify: bool,
}

pub struct Audit {
    /// The worst first, and fit for the audience.
    pub findings: Vec<Finding>,
    /// The findings that the user has accepted.
    pub accepted: Vec<Finding>,
    pub checkouts: usize,
    /// How many of them have a client.
    pub assigned: usize,
    /// `None` stands for every known version.
    pub version: Option<Version>,
    /// The folders that were walked.
    pub roots: BTreeSet<PathBuf>,
    pub store: Store,
    pub screen: Screen,
}

/// Looks at the machine, and changes nothing.
pub fn audit(state: &State, request: &Request) -> Result<Audit> {
    let records = Records::load(state)?;
    let mut cx = Context::open(state, records, request)?;
    let survey = Survey::take(&cx, &request.roots)?;
    checks::state::recover_store(&mut cx, &survey)?;

    let mut examined: Vec<_> = survey
        .checkouts
        .par_iter()
        .map(|site| checks::examine(&cx, site))
        .collect();
    let mut findings = checks::across(&cx, &survey, &examined);
    findings.extend(
        examined
            .iter_mut()
            .flat_map(|it| std::mem::take(&mut it.findings)),
    );

    let screen = Screen::new(&cx, &examined);
    let exceptions = &cx.store.preferences.accepted;
    let (accepted, open): (Vec<_>, Vec<_>) = findings
        .into_iter()
        .partition(|it| it.is_accepted(exceptions));
    let [findings, accepted] = [open, accepted].map(|findings| in_order(screen.pass(findings)));
    let clients = examined.iter().map(|it| it.client.as_ref());
    let assigned = clients
        .flatten()
        .filter(|client| cx.audience.admits(client))
        .count();
    let checkouts = if cx.audience == Audience::Everyone {
        examined.len()
    } else {
        assigned
    };
    let (version, roots) = (cx.judge.version, survey.roots.clone());
    Ok(Audit {
        findings,
        accepted,
        checkouts,
        assigned,
        version,
        roots,
        store: cx.store,
        screen,
    })
}

/// The client that `--fix` would give a checkout without asking, by all the evidence.
pub fn evident_client(state: &State, checkout: &Checkout) -> Result<Option<ClientId>> {
    let request = Request {
        roots: Vec::new(),
        audience: Audience::Everyone,
        verify: false,
    };
    let cx = Context::open(state, Records::load(state)?, &request)?;
    Ok(Standing::read(&cx, checkout)?
        .client()
        .map(|client| client.id.clone()))
}

/// The shell and managed settings are seen once for each config folder, and reported once.
fn in_order(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by(|left, right| left.rank().cmp(&right.rank()));
    findings.dedup_by(|left, right| left.rank() == right.rank());
    findings
}

impl Audit {
    pub fn count(&self, severity: Severity) -> usize {
        self.findings
            .iter()
            .filter(|finding| finding.severity == severity)
            .count()
    }

    pub fn is_fine(&self) -> bool {
        self.findings
            .iter()
            .all(|finding| finding.severity == Severity::Note)
    }
}
