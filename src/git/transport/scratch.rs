//! A temporary repo to fetch into, for a dry run and for a first look at a remote.

use std::path::Path;

use git2::ObjectFormat;
use tempfile::TempDir;

use super::connection::Connection;
use super::{Fetched, Transport, TransportError, TransportErrorKind};
use crate::error::{Context, Result};
use crate::fs::{self, path::utf8};
use crate::git::Objects;

/// A temporary repo with the remote's history. It is deleted when this value is dropped.
pub struct Scratch {
    pub objects: Objects,
    pub fetched: Fetched,
    _folder: TempDir,
}

/// What a fetch into a scratch repo need not download.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reuse {
    LocalObjects,
    Nothing,
}

impl Scratch {
    /// The scratch repo uses the remote's kind of object id, whatever the local repo uses.
    pub(super) fn fetch(
        transport: &Transport,
        branch: Option<&str>,
        reuse: Reuse,
    ) -> Result<Self, TransportError> {
        let fetch = |format| Self::fetch_with_format(transport, branch, reuse, format);
        fetch(transport.objects.format()).or_else(|failure| match failure.kind {
            TransportErrorKind::OtherFormat(format) => fetch(format),
            _ => Err(failure),
        })
    }

    fn fetch_with_format(
        transport: &Transport,
        branch: Option<&str>,
        reuse: Reuse,
        format: ObjectFormat,
    ) -> Result<Self, TransportError> {
        let folder = tempfile::tempdir().cannot("write to", &std::env::temp_dir())?;
        let git_dir = folder.path().join("git");
        Objects::create_with_format(&git_dir, format)?;
        let local = transport.objects;
        if reuse == Reuse::LocalObjects && local.format() == format && local.git_dir.exists() {
            let line = format!("{}\n", utf8(&local.git_dir.join("objects"))?);
            let alternates = git_dir.join("objects").join("info").join("alternates");
            fs::write(&alternates, line.as_bytes())?;
        }
        let objects = Objects::open(&git_dir)?;
        let fetched = Connection::new(transport, &objects).fetch(branch)?;
        Ok(Self {
            objects,
            fetched,
            _folder: folder,
        })
    }

    /// Gives the fetched objects to the repo in `git_dir`, so that its next fetch downloads nothing.
    ///
    /// That repo is made if it does not exist, and converted if the remote's kind of object id
    /// differs from its own.
    pub fn move_into(&self, git_dir: &Path) -> Result<()> {
        let format = self.objects.format();
        if !git_dir.exists() {
            Objects::create_with_format(git_dir, format)?;
        }
        let target = Objects::open(git_dir)?;
        if target.format() != format {
            target.convert(format)?;
        }
        Objects::open(git_dir)?.copy_objects_from(&self.objects)
    }
}
