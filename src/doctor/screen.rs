//! Keeping a report to one client.
//!
//! Checks word their messages for the audience. This is the second line: whatever still holds another
//! client's name, repo or checkout, such as a path or an error from below, is withheld.

use std::path::{Path, PathBuf};

use aho_corasick::AhoCorasick;

use super::checks::Examined;
use super::context::Context;
use super::finding::Remedy;
use super::{Advice, Concern, Finding, Refusals};
use crate::error::{Error, Result};
use crate::fs::path::{argument, ends_before, show};
use crate::plan::Plan;
use crate::store::{Audience, ClientId, ClientTerms, Store};

const WITHHELD: &str = "(details withheld, as they name another client)";

/// `None` lets everything pass.
pub struct Screen(Option<Filter>);

struct Filter {
    client: ClientId,
    terms: ClientTerms,
    /// Other clients' folders and checkouts, and the config folders of other accounts, which people name after them.
    paths: Option<AhoCorasick>,
}

impl Screen {
    pub(super) fn new(cx: &Context, examined: &[Examined]) -> Self {
        let is_foreign =
            |client: Option<&ClientId>| client.is_some_and(|client| !cx.audience.admits(client));
        let recorded = cx
            .records
            .assignments
            .values()
            .filter(|it| is_foreign(it.last_client()))
            .map(|it| &it.checkout);
        let found = examined
            .iter()
            .filter(|it| is_foreign(it.likely.as_ref()))
            .map(|it| &it.checkout.root);
        let configs = cx.accounts[1..]
            .iter()
            .map(|it| &it.config().dir)
            .filter(|dir| !dir.ends_with(".claude"));
        Self::over(
            &cx.store,
            &cx.audience,
            recorded.chain(found).chain(configs).cloned(),
        )
    }

    /// For a command that audits nothing.
    pub fn of(store: &Store, audience: &Audience) -> Result<Self> {
        let mut foreign = if *audience == Audience::Everyone {
            Vec::new()
        } else {
            store.state.assignments()?
        };
        foreign.retain(|it| {
            it.last_client()
                .is_some_and(|client| !audience.admits(client))
        });
        Ok(Self::over(
            store,
            audience,
            foreign.into_iter().map(|it| it.checkout),
        ))
    }

    fn over(store: &Store, audience: &Audience, foreign: impl Iterator<Item = PathBuf>) -> Self {
        let Audience::Only(client) = audience else {
            return Self(None);
        };
        let folders = store
            .manifest
            .clients
            .keys()
            .filter(|id| *id != client)
            .map(|id| store.folder(id));
        let spell = |path: PathBuf| {
            [
                show(&path),
                argument(&path),
                path.to_string_lossy().into_owned(),
            ]
        };
        let paths = AhoCorasick::new(foreign.chain(folders).flat_map(spell)).ok();
        Self(Some(Filter {
            client: client.clone(),
            terms: store.client_terms(),
            paths,
        }))
    }

    /// Whether the text names no other client.
    pub fn admits(&self, text: &str) -> bool {
        let Some(Filter {
            client,
            terms,
            paths,
        }) = &self.0
        else {
            return true;
        };
        paths.as_ref().is_some_and(|paths| {
            paths
                .find_overlapping_iter(text)
                .all(|found| !ends_before(&text[found.end()..]))
        }) && terms.foreign_in(client, text).is_empty()
    }

    pub(super) fn pass(&self, findings: Vec<Finding>) -> Vec<Finding> {
        let Some(filter) = &self.0 else {
            return findings;
        };
        findings
            .into_iter()
            .filter_map(|finding| self.pass_one(finding, &filter.client))
            .collect()
    }

    fn pass_one(&self, mut finding: Finding, client: &ClientId) -> Option<Finding> {
        let own = Concern::Client(client.clone());
        if finding.concern != own && finding.concern != Concern::Machine {
            let is_affected = finding
                .affects
                .as_ref()
                .is_some_and(|audience| audience.admits(client));
            let advice = vec![Advice::Do(
                "run `memroute doctor` for all clients, in a terminal of your own".into(),
            )];
            let (message, remedy) = (finding.check.summary.into(), Remedy { fix: None, advice });
            return is_affected.then(|| Finding {
                concern: own,
                path: None,
                line: None,
                checkout: None,
                message,
                remedy,
                ..finding
            });
        }
        // What is offered, or mends the whole machine, is not this one client's to have done.
        if finding
            .remedy
            .fix
            .take_if(|fix| fix.question.is_some() || finding.concern != own)
            .is_some()
            && finding.remedy.advice.is_empty()
        {
            finding = finding
                .advise("run `memroute doctor --fix` for all clients, in a terminal of your own");
        }
        if !self.admits(&finding.message) {
            finding.message = finding.check.summary.into();
        }
        finding
            .remedy
            .advice
            .retain(|(Advice::Do(text) | Advice::Run(text))| self.admits(text));
        finding.checkout.take_if(|path| !self.admits_path(path));
        if finding
            .path
            .take_if(|path| !self.admits_path(path))
            .is_some()
        {
            finding.line = None;
        }
        Some(finding)
    }

    fn admits_path(&self, path: &Path) -> bool {
        self.admits(&show(path))
    }

    pub(super) fn pass_plan(&self, plan: &mut Plan, refusals: &mut Refusals) {
        let texts = plan
            .steps
            .iter_mut()
            .map(|step| &mut step.subject)
            .chain(&mut plan.remarks);
        texts
            .filter(|text| !self.admits(text))
            .for_each(|text| *text = WITHHELD.into());
        refusals
            .values_mut()
            .for_each(|error| *error = self.pass_error(error.clone()));
    }

    pub fn pass_error(&self, error: Error) -> Error {
        let is_fit = error
            .hints
            .iter()
            .chain([&error.message])
            .all(|text| self.admits(text));
        if is_fit {
            error
        } else {
            Error::new(format!("something could not be done {WITHHELD}"))
        }
    }
}
