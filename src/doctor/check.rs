//! What a check is, and the list of them all.

use std::fmt;

use serde::Serialize;

pub use super::checks::TOPICS;
use crate::error::{Error, Result};

/// From the worst to the mildest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Memory leaks, or does not go where it was sent.
    Error,
    /// It may, or some of it is out of reach.
    Warning,
    /// Worth knowing. It does not fail the audit.
    Note,
}

impl fmt::Display for Severity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        })
    }
}

#[derive(Debug)]
pub struct Check {
    /// Stable: people put it in scripts and exceptions.
    pub id: &'static str,
    /// The worst that its findings have.
    pub severity: Severity,
    /// The message of a finding that has no details, or whose details the audience may not hear.
    pub summary: &'static str,
    /// Paragraphs of Markdown: why it matters, and how to mend it.
    pub explanation: &'static str,
}

pub struct Topic {
    pub title: &'static str,
    pub checks: &'static [&'static Check],
}

impl Check {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        TOPICS.iter().flat_map(|topic| topic.checks).copied()
    }

    pub fn named(id: &str) -> Result<&'static Self> {
        Self::all().find(|check| check.id == id).ok_or_else(|| {
            let nearest = Self::all().min_by_key(|check| strsim::osa_distance(check.id, id));
            let hint = nearest
                .map(|check| format!("the nearest is {}; ", check.id))
                .unwrap_or_default();
            Error::new(format!("there is no check named {id}"))
                .hint(format!("{hint}`memroute doctor --explain` lists them all"))
        })
    }
}
