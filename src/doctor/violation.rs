//! What a check reports: where a problem is, whom it concerns, and what to do about it.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::fix::Fix;
use crate::claude::Layer;
use crate::error::Error;
use crate::store::{Audience, ClientId};

/// From the worst to the mildest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Memory leaks, or does not go to the client's folder.
    Error,
    /// Memory may leak, or some notes do not load.
    Warning,
    /// Worth knowing. It does not fail the audit.
    #[serde(rename = "note")]
    Notice,
}

impl fmt::Display for Severity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Notice => "notice",
        })
    }
}

/// The heading under which a finding is reported.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Concern {
    /// It affects every client, so it appears in each client's report.
    Machine,
    Client(ClientId),
    /// It may belong to anyone, so it appears in no single client's report.
    Unassigned,
}

impl From<Option<&ClientId>> for Concern {
    fn from(client: Option<&ClientId>) -> Self {
        client.cloned().map_or(Self::Unassigned, Self::Client)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Advice {
    /// An instruction in words.
    Do(String),
    /// A line to paste.
    Run(String),
}

impl Advice {
    pub fn text(&self) -> &str {
        match self {
            Self::Do(text) | Self::Run(text) => text,
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Remedy {
    /// What `--fix` can do.
    pub fix: Option<Fix>,
    /// What the user can do by hand. It is shown unless the fix is safe.
    pub advice: Vec<Advice>,
}

impl From<Fix> for Remedy {
    fn from(fix: Fix) -> Self {
        Self {
            fix: Some(fix),
            advice: Vec::new(),
        }
    }
}

/// One problem, as a check returns it. The audit adds the check to make a `Finding`.
#[derive(Debug, Clone)]
#[must_use]
pub struct Violation {
    pub concern: Concern,
    pub path: PathBuf,
    pub line: Option<usize>,
    pub checkout: Option<PathBuf>,
    /// `None` stands for the check's summary.
    pub message: Option<String>,
    /// `None` stands for the check's severity.
    pub severity: Option<Severity>,
    pub remedy: Remedy,
    /// Other clients who must learn that the problem exists, but not where it is.
    pub also_affects: Option<Audience>,
    /// Writing the checkout's route again removes the problem.
    pub is_route_fault: bool,
    /// The check could not look, so this is reported as `unchecked`.
    pub is_unchecked: bool,
}

impl Violation {
    pub fn at(concern: Concern, path: &Path) -> Self {
        Self {
            concern,
            path: path.to_owned(),
            line: None,
            checkout: None,
            message: None,
            severity: None,
            remedy: Remedy::default(),
            also_affects: None,
            is_route_fault: false,
            is_unchecked: false,
        }
    }

    /// A violation in a settings file, on the line of the JSON `pointer` if the file has it.
    pub fn in_layer(concern: Concern, layer: &Layer, pointer: &str) -> Self {
        let violation = Self::at(concern, layer.file.as_deref().unwrap_or(Path::new("")));
        match layer.settings.document() {
            Some(document) if !pointer.is_empty() && layer.get(pointer).is_some() => {
                violation.on_line(document.position(pointer).line)
            }
            _ => violation,
        }
    }

    /// Reports that `error` kept the check from looking at `path`.
    pub fn unchecked(concern: Concern, path: &Path, error: &Error) -> Self {
        let mut violation = Self::at(concern, path).explained_by(error);
        violation.is_unchecked = true;
        if error.hints.is_empty() {
            return violation.advise("remove the cause, or accept this finding");
        }
        violation
    }

    /// Takes the message and the advice from `error`.
    pub fn explained_by(self, error: &Error) -> Self {
        let violation = self.message(&error.message);
        error.hints.iter().fold(violation, Self::advise)
    }

    /// Replaces the check's summary. Leave the path out, so that repeated findings are folded.
    pub fn message(mut self, message: impl Into<String>) -> Self {
        self.message = Some(message.into());
        self
    }

    pub fn on_line(mut self, line: usize) -> Self {
        self.line = Some(line);
        self
    }

    pub fn severity(mut self, severity: Severity) -> Self {
        self.severity = Some(severity);
        self
    }

    pub fn also_affects(mut self, audience: Audience) -> Self {
        self.also_affects = Some(audience);
        self
    }

    /// Sets a [`Fix`], or a whole [`Remedy`] with its advice.
    pub fn fixed_by(mut self, remedy: impl Into<Remedy>) -> Self {
        self.remedy = remedy.into();
        self
    }

    pub fn advise(mut self, instruction: impl Into<String>) -> Self {
        self.remedy.advice.push(Advice::Do(instruction.into()));
        self
    }

    pub fn suggest_command(mut self, command: impl Into<String>) -> Self {
        self.remedy.advice.push(Advice::Run(command.into()));
        self
    }
}
