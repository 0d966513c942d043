//! One entry of the report: a violation, and the check that found it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::check::Check;
use super::fix::{Fix, Offer};
use super::violation::{Concern, Remedy, Severity, Violation};
use crate::fs::path::real;
use crate::store::{Audience, Exception};

#[derive(Debug, Clone)]
pub struct Finding {
    pub check: &'static Check,
    pub severity: Severity,
    pub concern: Concern,
    /// `None` if the audience may not see it.
    pub path: Option<PathBuf>,
    pub line: Option<usize>,
    pub checkout: Option<PathBuf>,
    pub message: String,
    pub remedy: Remedy,
    pub(super) also_affects: Option<Audience>,
    pub(super) is_route_fault: bool,
}

impl Finding {
    pub(super) fn new(check: &'static Check, violation: Violation) -> Self {
        Self {
            check,
            severity: violation.severity.unwrap_or(check.severity),
            concern: violation.concern,
            path: Some(violation.path),
            line: violation.line,
            checkout: violation.checkout,
            message: violation.message.unwrap_or_else(|| check.summary.into()),
            remedy: violation.remedy,
            also_affects: violation.also_affects,
            is_route_fault: violation.is_route_fault,
        }
    }

    pub fn is_from(&self, check: &Check) -> bool {
        self.check.id == check.id
    }

    /// Returns the fix that `--fix` applies without asking.
    pub fn safe_fix(&self) -> Option<&Fix> {
        self.remedy.fix.as_ref().filter(|fix| fix.offer.is_none())
    }

    /// Returns what the user must agree to before `--fix` applies the fix.
    pub fn offer(&self) -> Option<&Offer> {
        self.remedy.fix.as_ref()?.offer.as_ref()
    }

    /// Orders findings for the report. Findings with equal keys are duplicates.
    pub(super) fn sort_key(&self) -> impl Ord {
        (
            self.severity,
            self.check.id,
            &self.concern,
            &self.path,
            self.line,
            &self.message,
        )
    }

    /// Returns the exceptions that would accept this finding: by its path, and by its checkout.
    pub(super) fn exceptions(&self) -> impl Iterator<Item = Exception> {
        let paths = self.path.iter().chain(&self.checkout);
        paths.map(|path| exception(self.check, &real(path)))
    }

    pub(super) fn is_accepted(&self, accepted: &BTreeSet<Exception>) -> bool {
        !accepted.is_empty()
            && self
                .exceptions()
                .any(|exception| accepted.contains(&exception))
    }
}

/// Exceptions are stored as JSON, so bytes of `path` that are not UTF-8 are replaced.
pub(super) fn exception(check: &Check, path: &Path) -> Exception {
    Exception {
        check: check.id.into(),
        path: path.to_string_lossy().as_ref().into(),
    }
}
