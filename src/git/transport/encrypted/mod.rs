//! Encrypted remotes, whose URL starts with `encrypted::`.
//!
//! The repo on this laptop stays plain, and its commits never reach the remote as commits. The
//! remote has a history of its own, the *outer* one, whose files are a [`Chain`] of encrypted git
//! bundles. Callers of [`Transport`] see only the *inner* history.
//!
//! The *carrier* is a small repo inside the git directory with a shallow copy of the outer history.
//! It is only a cache, and is deleted whenever it is in doubt. Its ref names the last outer commit
//! that was checked and unpacked.
//!
//! - A fetch updates the carrier, and unpacks the parts that are new.
//! - A push adds one part in one outer commit, under a lease on the carrier's commit. Now and then
//!   that part also replaces several older ones, which needs no forced push.
//! - A push that replaces the inner history, as a purge does, replaces the outer history too. Each
//!   laptop that sees this deletes its carrier, so that no old part stays on it.

mod bundle;
mod chain;
mod key;

use std::path::Path;

use git2::ObjectFormat;

pub use chain::{is_boilerplate, is_encrypted};
pub use key::{Keyring, RemoteKey};

use super::connection::Connection;
use super::{Fetched, Transport, TransportError, TransportErrorKind, in_remote_format};
use crate::error::{Error, Result};
use crate::fs;
use crate::git::{ObjectId, Objects};
use bundle::Bundle;
use chain::Chain;

const CARRIER_FOLDER: &str = "memroute-encrypted";
const CARRIER_REF: &str = "refs/memroute/outer";
const COMMIT_MESSAGE: &str = "Update\n";

/// What became of the files that the old key opens, after [`Transport::replace_key`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OldHistory {
    Removed,
    /// The remote refused a forced push.
    Kept,
}

/// A repo with the outer history, and the remote's tip in it.
pub struct Carrier {
    pub objects: Objects,
    pub tip: Option<ObjectId>,
}

impl Carrier {
    /// Returns `None` if the repo in `git_dir` has no carrier, or one that cannot be read.
    fn open(git_dir: &Path) -> Option<Self> {
        let objects = Objects::open(&git_dir.join(CARRIER_FOLDER)).ok()?;
        let tip = objects.reference(CARRIER_REF);
        objects.tree_of(tip).ok()?;
        Some(Self { objects, tip })
    }

    /// Makes an empty carrier in place of any other.
    fn create(git_dir: &Path, format: ObjectFormat) -> Result<Self> {
        let folder = git_dir.join(CARRIER_FOLDER);
        remove_carrier(git_dir)?;
        Objects::create_with_format(&folder, format)?;
        Ok(Self {
            objects: Objects::open(&folder)?,
            tip: None,
        })
    }

    /// Makes a copy of this one the carrier of the repo in `git_dir`.
    pub fn copy_into(&self, git_dir: &Path) -> Result<()> {
        let copy = Self::create(git_dir, self.objects.format())?;
        copy.objects.copy_objects_from(&self.objects)?;
        if let Some(boundary) = fs::read(&self.objects.git_dir.join("shallow"))? {
            fs::write(&copy.objects.git_dir.join("shallow"), &boundary)?;
        }
        copy.record_tip(self.tip.filter(|tip| copy.objects.has(*tip)))
    }

    /// Unpacks the whole chain into `target`, and returns the inner tip.
    pub fn unpack_into(
        &self,
        target: &Objects,
        key: &RemoteKey,
        url: &str,
    ) -> Result<Option<ObjectId>, TransportError> {
        Chain::read(&self.objects, self.tip, url)?.unpack_into(target, key, &[])
    }

    fn record_tip(&self, tip: Option<ObjectId>) -> Result<()> {
        if tip == self.tip {
            return Ok(());
        }
        self.objects.set_own_reference(CARRIER_REF, tip)
    }
}

/// Whether the chain in an outer commit was encrypted with another key.
pub fn is_wrong_key(outer: &Objects, commit: Option<ObjectId>, key: &RemoteKey) -> bool {
    match Chain::read(outer, commit, "") {
        Ok(chain) if !chain.parts.is_empty() => chain
            .open(0, key)
            .is_err_and(|failure| failure.kind == TransportErrorKind::WrongKey),
        _ => false,
    }
}

/// Deletes the carrier of a repo. Returns whether there was one.
pub fn remove_carrier(git_dir: &Path) -> Result<bool> {
    let folder = git_dir.join(CARRIER_FOLDER);
    if !folder.exists() {
        return Ok(false);
    }
    // Without HEAD it is no repo, so a kill cannot leave a carrier that lacks objects.
    fs::remove(&folder.join("HEAD"))?;
    fs::tree::remove(&folder)?;
    Ok(true)
}

/// Fetches from and pushes to the encrypted remote of a [`Transport`].
pub struct Encrypted<'a> {
    transport: &'a Transport<'a>,
    key: RemoteKey,
    shown_url: String,
}

impl<'a> Encrypted<'a> {
    pub fn new(transport: &'a Transport<'a>) -> Result<Self, TransportError> {
        Ok(Self {
            transport,
            key: transport.key()?,
            shown_url: transport.shown_url(),
        })
    }

    pub fn fetch(&self, branch: Option<&str>) -> Result<Fetched, TransportError> {
        let (carrier, outer) = self.fetch_outer(branch)?;
        let chain = Chain::read(&carrier.objects, outer.tip, &self.shown_url)?;
        let known = Chain::read(&carrier.objects, carrier.tip, &self.shown_url)?.parts;
        let unpack = |key: &RemoteKey| chain.unpack_into(self.transport.objects, key, &known);
        let (keyring, url) = (&self.transport.keyring, &self.transport.remote.url);
        let mut unpacked = unpack(&self.key);
        // A command that replaced the key may have been killed after its push.
        if let Err(failure) = &unpacked
            && failure.kind == TransportErrorKind::WrongKey
            && let Some(next) = keyring.get_next(url)?
        {
            unpacked = unpack(&next);
            if unpacked.is_ok() {
                keyring.promote_next(url)?;
            }
        }
        let tip = unpacked.map_err(|failure| self.transport.with_key_hint(failure))?;
        carrier.record_tip(outer.tip)?;
        Ok(Fetched { tip, ..outer })
    }

    /// Brings the outer history into the carrier, and leaves the carrier's ref where it is.
    fn fetch_outer(&self, branch: Option<&str>) -> Result<(Carrier, Fetched), TransportError> {
        let git_dir = &self.transport.objects.git_dir;
        // Encrypted files do not compress, so a large carrier is replaced and not packed.
        if let Some(carrier) = Carrier::open(git_dir)
            && let Some(known_tip) = carrier.tip
            && !carrier.objects.needs_packing()?
        {
            match Connection::new(self.transport, &carrier.objects).fetch(branch) {
                Ok(outer) if carrier.objects.descends(outer.tip, known_tip)? => {
                    return Ok((carrier, outer));
                }
                Ok(_) => {}
                Err(failure) if matches!(failure.kind, TransportErrorKind::OtherFormat(_)) => {}
                Err(failure) => return Err(failure),
            }
        }
        in_remote_format(ObjectFormat::Sha1, |format| {
            let carrier = Carrier::create(git_dir, format)?;
            let connection = Connection::new(self.transport, &carrier.objects);
            let outer = connection.shallow().fetch(branch)?;
            Ok((carrier, outer))
        })
    }

    /// The carrier as the last fetch or push left it.
    pub fn carrier(&self) -> Result<Carrier, TransportError> {
        Carrier::open(&self.transport.objects.git_dir).ok_or_else(|| self.stale())
    }

    /// Pushes the inner commit `commit` of the repo `inner`, if the inner tip is `expected`.
    pub fn push(
        &self,
        inner: &Objects,
        carrier: &Carrier,
        branch: &str,
        commit: ObjectId,
        expected: Option<ObjectId>,
    ) -> Result<(), TransportError> {
        let chain = Chain::read(&carrier.objects, carrier.tip, &self.shown_url)?;
        if self.tip_after(&chain, chain.parts.len())? != expected {
            return Err(self.stale());
        }
        let replaces_history = match expected {
            Some(expected) => !inner.descends(Some(commit), expected)?,
            None => false,
        };
        let (kept, parent) = if replaces_history {
            (0, None)
        } else {
            (chain.parts_to_keep()?, carrier.tip)
        };
        let bundle = Bundle::of(inner, self.tip_after(&chain, kept)?, commit)?;
        let tree = chain.extended(kept, &bundle, &self.key)?;
        self.push_outer(carrier, branch, tree, parent)
    }

    /// Encrypts the whole history again with a new key. `fetched` is the result of the last fetch.
    pub fn replace_key(&self, fetched: &Fetched) -> Result<OldHistory, TransportError> {
        let (keyring, url) = (&self.transport.keyring, &self.transport.remote.url);
        // The push of a killed command may still land, so its key must not be overwritten.
        let next = keyring.get_next(url)?.unwrap_or_else(RemoteKey::generate);
        keyring.set_next(url, &next)?;
        let mut old_history = OldHistory::Removed;
        if let Some(tip) = fetched.tip {
            let carrier = self.carrier()?;
            let chain = Chain::read(&carrier.objects, carrier.tip, &self.shown_url)?;
            let bundle = Bundle::of(self.transport.objects, None, tip)?;
            let tree = chain.extended(0, &bundle, &next)?;
            match self.push_outer(&carrier, &fetched.branch, tree, None) {
                Err(failure) if failure.kind == TransportErrorKind::Rejected => {
                    self.push_outer(&carrier, &fetched.branch, tree, carrier.tip)?;
                    old_history = OldHistory::Kept;
                }
                other => other?,
            }
        }
        keyring.promote_next(url)?;
        Ok(old_history)
    }

    /// Pushes an outer commit. Without a `parent`, it replaces the outer history.
    fn push_outer(
        &self,
        carrier: &Carrier,
        branch: &str,
        tree: Option<ObjectId>,
        parent: Option<ObjectId>,
    ) -> Result<(), TransportError> {
        let connection = Connection::new(self.transport, &carrier.objects);
        let commit = connection.write_commit(tree, parent, COMMIT_MESSAGE)?;
        connection.push(branch, commit, carrier.tip)?;
        if parent == carrier.tip {
            carrier.record_tip(Some(commit))?;
        } else {
            carrier.objects.close_packs()?;
            remove_carrier(&self.transport.objects.git_dir)?;
        }
        Ok(())
    }

    /// The inner tip that the first `count` parts of the chain lead to.
    fn tip_after(&self, chain: &Chain, count: usize) -> Result<Option<ObjectId>, TransportError> {
        let Some(last) = count.checked_sub(1) else {
            return Ok(None);
        };
        // The carrier may be from before the key was replaced.
        let bundle = chain.open(last, &self.key).map_err(|_| self.stale())?;
        Ok(Some(bundle.tip))
    }

    /// The error for a push that needs a fetch first.
    fn stale(&self) -> TransportError {
        let error = Error::new(format!(
            "{} has changed since the last fetch",
            self.shown_url
        ));
        TransportError::new(
            TransportErrorKind::Rejected,
            error.hint("run the command again"),
        )
    }
}
