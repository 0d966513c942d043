//! The one error type: what happened, to which file, and how to mend it.

use std::fmt;
use std::path::Path;

use crate::fs::path::show;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// The command could not run.
    Failed,
    /// A file changed between planning and applying, so planning again may succeed.
    Outdated,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub hints: Vec<String>,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            kind: ErrorKind::Failed,
            message: message.into(),
            hints: Vec::new(),
        }
    }

    pub fn outdated(path: &Path) -> Self {
        let error = Self::new(format!("{} keeps changing", show(path)));
        Self {
            kind: ErrorKind::Outdated,
            ..error
        }
        .hint("run the command again")
    }

    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Names the file and the attempt behind a lower layer's error.
pub trait Context<T> {
    fn cannot(self, verb: &str, path: &Path) -> Result<T>;
}

impl<T, E: fmt::Display> Context<T> for Result<T, E> {
    fn cannot(self, verb: &str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::new(format!("cannot {verb} {}: {cause}", show(path))))
    }
}
