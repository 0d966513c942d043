//! What a check consists of.

use super::facts::{CheckoutFacts, MachineFacts, NotesFacts};
use super::violation::{Severity, Violation};
use crate::error::Result;
use crate::store::Client;

/// One thing that `doctor` looks for.
#[derive(Debug)]
pub struct Check {
    /// Never changes, because users put it in scripts and accepted findings.
    pub id: &'static str,
    /// The severity of its findings. A single finding can be milder.
    pub severity: Severity,
    /// The message of a finding that has none of its own, or whose own names another client.
    pub summary: &'static str,
    /// Paragraphs of Markdown for `--explain`: why it matters, and how to fix it.
    pub explanation: &'static str,
    pub(super) detectors: &'static [Detector],
}

/// A function that finds a check's violations, and what the audit calls it for.
///
/// If it returns an error, the audit reports an `unchecked` finding and goes on.
#[derive(Debug, Clone, Copy)]
pub(super) enum Detector {
    /// Called once.
    Machine(fn(&MachineFacts) -> Result<Vec<Violation>>),
    /// Called for each checkout.
    Checkout(fn(&CheckoutFacts) -> Result<Vec<Violation>>),
    /// Called for each checkout that has a client, unless Claude Code ignores its
    /// `settings.local.json`.
    Assigned(fn(&CheckoutFacts, &Client) -> Result<Vec<Violation>>),
    /// Called for each checkout that has no client, unless Claude Code ignores its
    /// `settings.local.json`.
    Unassigned(fn(&CheckoutFacts) -> Result<Vec<Violation>>),
    /// Called for the memory folder of each client.
    Notes(fn(&NotesFacts) -> Result<Vec<Violation>>),
}

/// A group of checks, which is one heading in `--explain` and in `docs/reference/checks.md`.
pub struct CheckGroup {
    pub title: &'static str,
    pub checks: &'static [&'static Check],
}
