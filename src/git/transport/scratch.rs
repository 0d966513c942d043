//! A temporary repo to fetch into, for a dry run and for a first look at a remote.

use std::path::Path;
use std::sync::Arc;

use git2::ObjectFormat;
use tempfile::TempDir;

use super::connection::Connection;
use super::encrypted::{self, Carrier};
use super::{Fetched, RemoteKey, Transport, TransportError, in_remote_format};
use crate::error::{Context, Result};
use crate::fs::{self, path::utf8};
use crate::git::Objects;

/// A temporary repo with the remote's history. It is deleted when this value is dropped.
///
/// It uses the remote's kind of object id, whatever the repo on this laptop uses.
pub struct Scratch {
    pub objects: Objects,
    pub fetched: Fetched,
    /// The outer history of an encrypted remote, if this repo was decrypted from it.
    pub(super) carrier: Option<Carrier>,
    /// The kind of object id of the repo on this laptop.
    local_format: ObjectFormat,
    shown_url: String,
    /// The folders of `objects` and `carrier`.
    folders: Vec<Arc<TempDir>>,
}

/// What a fetch into a scratch repo need not download.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reuse {
    LocalObjects,
    Nothing,
}

impl Scratch {
    /// Fetches a branch as the host stores it.
    pub(super) fn fetch(
        transport: &Transport,
        branch: Option<&str>,
        reuse: Reuse,
    ) -> Result<Self, TransportError> {
        let local = transport.objects;
        in_remote_format(local.format(), |format| {
            let can_reuse = local.format() == format && local.git_dir.exists();
            let alternate = (reuse == Reuse::LocalObjects && can_reuse).then_some(local);
            let (folder, objects) = temporary_repo(format, alternate)?;
            let mut connection = Connection::new(transport, &objects);
            if transport.is_encrypted() {
                connection = connection.shallow();
            }
            Ok(Self {
                fetched: connection.fetch(branch)?,
                objects,
                carrier: None,
                local_format: local.format(),
                shown_url: transport.shown_url(),
                folders: vec![folder],
            })
        })
    }

    /// Whether this is an encrypted remote as the host stores it.
    pub fn is_encrypted(&self) -> Result<bool> {
        encrypted::is_encrypted(&self.objects, self.fetched.tip)
    }

    /// Whether `key` is not the wrong one for this encrypted remote.
    pub fn opens_with(&self, key: &RemoteKey) -> bool {
        !encrypted::is_wrong_key(&self.objects, self.fetched.tip, key)
    }

    /// The history inside an encrypted remote, in a scratch repo of its own.
    pub fn decrypt(&self, key: &RemoteKey) -> Result<Self, TransportError> {
        in_remote_format(self.local_format, |format| {
            let carrier = Carrier {
                objects: Objects::open(&self.objects.git_dir)?,
                tip: self.fetched.tip,
            };
            let (folder, objects) = temporary_repo(format, None)?;
            let tip = carrier.unpack_into(&objects, key, &self.shown_url)?;
            Ok(Self {
                objects,
                fetched: Fetched {
                    tip,
                    ..self.fetched.clone()
                },
                carrier: Some(carrier),
                local_format: self.local_format,
                shown_url: self.shown_url.clone(),
                folders: [&self.folders[..], &[folder]].concat(),
            })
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
        Objects::open(git_dir)?.copy_objects_from(&self.objects)?;
        match &self.carrier {
            Some(carrier) => carrier.copy_into(git_dir),
            None => Ok(()),
        }
    }
}

/// Makes an empty repo that also sees the objects of `alternate`.
fn temporary_repo(
    format: ObjectFormat,
    alternate: Option<&Objects>,
) -> Result<(Arc<TempDir>, Objects)> {
    let folder = tempfile::tempdir().cannot("write to", &std::env::temp_dir())?;
    let git_dir = folder.path().join("git");
    Objects::create_with_format(&git_dir, format)?;
    if let Some(alternate) = alternate {
        let line = format!("{}\n", utf8(&alternate.git_dir.join("objects"))?);
        let file = git_dir.join("objects").join("info").join("alternates");
        fs::write_cache(&file, line.as_bytes())?;
    }
    Ok((Arc::new(folder), Objects::open(&git_dir)?))
}
