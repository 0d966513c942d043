//! One thing that is wrong, whom it concerns, and what to do about it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Check, Fix, Severity};
use crate::error::Error;
use crate::fs::path::real;
use crate::store::{Audience, ClientId, Exception};

/// In the order of the report, among equally bad ones.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Concern {
    /// Every client at once.
    Machine,
    Client(ClientId),
    /// It may be anyone's, so no one client hears of it.
    Unassigned,
}

impl From<Option<&ClientId>> for Concern {
    fn from(client: Option<&ClientId>) -> Self {
        client.cloned().map_or(Self::Unassigned, Self::Client)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Advice {
    Do(String),
    /// A line to paste.
    Run(String),
}

#[derive(Debug, Clone, Default)]
pub struct Remedy {
    pub fix: Option<Fix>,
    /// What to do by hand, where no fix is safe.
    pub advice: Vec<Advice>,
}

#[derive(Debug, Clone)]
pub struct Finding {
    pub check: &'static Check,
    pub severity: Severity,
    pub concern: Concern,
    /// Who else must learn that it exists, though not where.
    pub(super) affects: Option<Audience>,
    /// `None` where the audience may not see it.
    pub path: Option<PathBuf>,
    pub line: Option<usize>,
    pub checkout: Option<PathBuf>,
    /// It leaves the path out, so that a repeated finding folds.
    pub message: String,
    pub remedy: Remedy,
}

impl Check {
    /// A record can hold only text, so a path that is none is kept as it is shown.
    pub fn exception(&self, path: &Path) -> Exception {
        Exception {
            check: self.id.into(),
            path: path.to_string_lossy().as_ref().into(),
        }
    }

    pub(super) fn at(&'static self, concern: Concern, path: &Path) -> Finding {
        Finding {
            check: self,
            severity: self.severity,
            concern,
            affects: None,
            path: Some(path.to_owned()),
            line: None,
            checkout: None,
            message: self.summary.into(),
            remedy: Remedy::default(),
        }
    }
}

impl From<Fix> for Remedy {
    fn from(fix: Fix) -> Self {
        Self {
            fix: Some(fix),
            advice: Vec::new(),
        }
    }
}

impl Finding {
    pub(super) fn says(self, message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            ..self
        }
    }

    pub(super) fn on_line(self, line: usize) -> Self {
        Self {
            line: Some(line),
            ..self
        }
    }

    pub(super) fn lowered_to(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub(super) fn affecting(self, audience: Option<Audience>) -> Self {
        Self {
            affects: audience,
            ..self
        }
    }

    pub(super) fn mended_by(self, remedy: impl Into<Remedy>) -> Self {
        Self {
            remedy: remedy.into(),
            ..self
        }
    }

    pub(super) fn advise(mut self, deed: impl Into<String>) -> Self {
        self.remedy.advice.push(Advice::Do(deed.into()));
        self
    }

    pub(super) fn run(mut self, command: impl Into<String>) -> Self {
        self.remedy.advice.push(Advice::Run(command.into()));
        self
    }

    pub(super) fn because(self, error: &Error) -> Self {
        match (self.says(&error.message), &error.hints[..]) {
            (finding, []) => finding.advise("remove the cause, or accept this finding"),
            (finding, hints) => hints.iter().fold(finding, Self::advise),
        }
    }

    pub fn safe_fix(&self) -> Option<&Fix> {
        self.remedy
            .fix
            .as_ref()
            .filter(|fix| fix.question.is_none())
    }

    pub(super) fn rank(&self) -> impl Ord {
        (
            self.severity,
            self.check.id,
            &self.concern,
            &self.path,
            self.line,
            &self.message,
        )
    }

    /// The exceptions that would cover it: by its own path, and by its checkout.
    pub fn exceptions(&self) -> impl Iterator<Item = Exception> {
        self.path
            .iter()
            .chain(&self.checkout)
            .map(|path| self.check.exception(&real(path)))
    }

    pub(super) fn is_accepted(&self, accepted: &BTreeSet<Exception>) -> bool {
        !accepted.is_empty()
            && self
                .exceptions()
                .any(|exception| accepted.contains(&exception))
    }
}
