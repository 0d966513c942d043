//! The one error type: what happened, to which file, why, and what the user can do about it.
//!
//! Code that must tell errors apart looks at [`Error::kind`] and [`Error::path`]. The message and
//! the hints are only for people.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use crate::text::path::show;

pub type Result<T, E = Error> = std::result::Result<T, E>;

type Cause = Box<dyn std::error::Error + Send + Sync>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// A failure that no caller treats in a special way.
    Failed,
    /// The operating system refused an operation.
    Io(io::ErrorKind),
    /// A file changed between planning and applying, so planning again may succeed.
    Outdated,
    /// One of memroute's own files cannot be parsed. It may be replaced.
    Damaged,
    /// A later version of memroute wrote the file, so this version must leave it alone.
    NeedsNewerVersion,
}

#[derive(Debug, Clone)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub hints: Vec<String>,
    path: Option<Arc<PathBuf>>,
    source: Option<Arc<Cause>>,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            kind: ErrorKind::Failed,
            message: message.into(),
            hints: Vec::new(),
            path: None,
            source: None,
        }
    }

    /// The error for a file that is not as it was when the plan was made.
    pub fn outdated(path: &Path) -> Self {
        Self::new(format!("{} keeps changing", show(path)))
            .with_kind(ErrorKind::Outdated)
            .with_path(path)
            .hint("run the command again")
    }

    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    #[must_use]
    pub fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.kind = kind;
        self
    }

    #[must_use]
    pub fn with_path(mut self, path: &Path) -> Self {
        self.path = Some(Arc::new(path.to_owned()));
        self
    }

    /// Keeps the lower layer's error, which callers can downcast from `source()`.
    #[must_use]
    pub fn with_source(mut self, source: impl Into<Cause>) -> Self {
        self.source = Some(Arc::new(source.into()));
        self
    }

    /// The file or folder that the error is about, if it is about one.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref().map(PathBuf::as_path)
    }
}

/// Sources cannot be compared, and the message already includes the source's text.
impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind
            && self.message == other.message
            && self.hints == other.hints
            && self.path == other.path
    }
}

impl Eq for Error {}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        let source: &Cause = self.source.as_ref()?;
        Some(source.as_ref())
    }
}

/// Turns a lower layer's error into "cannot VERB PATH: CAUSE", and keeps it as the source.
pub trait Context<T> {
    fn cannot(self, verb: &str, path: &Path) -> Result<T>;
}

impl<T, E: Into<Cause>> Context<T> for Result<T, E> {
    fn cannot(self, verb: &str, path: &Path) -> Result<T> {
        self.map_err(|cause| {
            let cause: Cause = cause.into();
            let kind = match cause.downcast_ref::<io::Error>() {
                Some(error) => ErrorKind::Io(error.kind()),
                None => ErrorKind::Failed,
            };
            Error::new(format!("cannot {verb} {}: {cause}", show(path)))
                .with_kind(kind)
                .with_path(path)
                .with_source(cause)
        })
    }
}

#[cfg(test)]
mod tests {
    use std::error::Error as _;

    use super::*;

    #[test]
    fn an_io_error_keeps_its_kind_path_and_source() {
        let path = Path::new("/notes/a.md");
        let refused: io::Result<()> = Err(io::ErrorKind::PermissionDenied.into());
        let error = refused.cannot("read", path).unwrap_err();
        assert_eq!(error.kind, ErrorKind::Io(io::ErrorKind::PermissionDenied));
        assert_eq!(error.path(), Some(path));
        assert!(error.source().unwrap().is::<io::Error>());
    }
}
