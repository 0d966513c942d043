//! Fetching from a remote and pushing to it.
//!
//! Both go through the system's `git`, so that the user's ssh configuration and credential helpers
//! work. A fetch of a known branch and a push each take one connection.
//!
//! Callers need not know whether a remote is [`encrypted`]. Before plain text goes to a remote,
//! [`privacy`] checks that it may.

mod connection;
mod encrypted;
mod error;
mod privacy;
mod scratch;

use std::path::Path;
use std::time::{Duration, Instant};

use git2::ObjectFormat;

pub(super) use connection::FETCHED_REFS;
pub(super) use encrypted::remove_carrier;
pub use encrypted::{Keyring, OldHistory, RemoteKey, is_boilerplate};
pub use error::{TransportError, TransportErrorKind};
pub use scratch::Scratch;

use super::config::NamedRemote;
use super::{Git, ObjectId, Objects, RemoteUrl};
use crate::error::{Error, Result};
use crate::fs::{self, Digest};
use crate::text::shell_word;
use connection::Connection;
use encrypted::Encrypted;
use scratch::Reuse;

/// The setting of a repo that makes memroute commit with the user's git identity and signing.
pub const GIT_IDENTITY_SETTING: &str = "memroute.gitIdentity";
/// Holds a digest of the URL that has been pushed to, and so need not be checked for privacy again.
const PUSHED_TO_FILE: &str = "memroute-pushed-to";
/// The last tip of a partial clone whose history was found to be complete.
const COMPLETE_REF: &str = "refs/memroute/complete";

/// What a fetch found on the remote.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fetched {
    pub branch: String,
    /// `None` for an empty remote.
    pub tip: Option<ObjectId>,
    /// The remote's default branch, if that is another branch than `branch` and at another commit.
    pub default_branch: Option<String>,
}

/// The way from a repo to its remote.
pub struct Transport<'a> {
    pub objects: &'a Objects,
    /// The folder that a relative URL starts from.
    pub work_tree: &'a Path,
    pub remote: &'a NamedRemote,
    /// The client whose own remote this is, for the commands in hints. `None` for the store's.
    pub client: Option<&'a str>,
    pub keyring: Keyring,
    /// Whether the user set the URL on this laptop. Only then may it name a remote helper.
    pub trusted: bool,
    /// How long each git command may take.
    pub timeout: Duration,
    /// When all commands must have ended.
    pub deadline: Option<Instant>,
}

impl Transport<'_> {
    /// Fetches `branch`, or the remote's default branch if there is no such branch.
    ///
    /// The fetched objects are on the disk when this returns. No ref points to them yet.
    pub fn fetch(&self, branch: Option<&str>) -> Result<Fetched, TransportError> {
        if self.is_encrypted() {
            return Encrypted::new(self)?.fetch(branch);
        }
        remove_carrier(&self.objects.git_dir)?;
        let fetched = Connection::new(self, self.objects).fetch(branch)?;
        if encrypted::is_encrypted(self.objects, fetched.tip)? {
            return Err(self.missing_key());
        }
        if let Some(tip) = fetched.tip {
            self.complete_partial_clone(&fetched.branch, tip)?;
        }
        Ok(fetched)
    }

    /// Like [`Self::fetch`], but into a temporary repo, so that nothing on this laptop changes.
    ///
    /// The repo of `self.objects` need not exist. If it does, what it has is not downloaded.
    pub fn fetch_to_scratch(&self, branch: Option<&str>) -> Result<Scratch, TransportError> {
        let scratch = Scratch::fetch(self, branch, Reuse::LocalObjects)?;
        self.decrypt_if_encrypted(scratch)
    }

    /// Fetches the default branch as the host stores it, for a first look at a remote that may be
    /// encrypted. See [`Scratch::decrypt`].
    pub fn look(&self) -> Result<Scratch, TransportError> {
        Scratch::fetch(self, None, Reuse::LocalObjects)
    }

    /// Downloads the whole history of a branch, also the objects that git believes the repo has.
    pub(super) fn fetch_again(&self, branch: Option<&str>) -> Result<(), TransportError> {
        let scratch = Scratch::fetch(self, branch, Reuse::Nothing)?;
        let scratch = self.decrypt_if_encrypted(scratch)?;
        Ok(scratch.move_into(&self.objects.git_dir)?)
    }

    fn decrypt_if_encrypted(&self, scratch: Scratch) -> Result<Scratch, TransportError> {
        if !self.is_encrypted() && !scratch.is_encrypted()? {
            return Ok(scratch);
        }
        let decrypted = scratch.decrypt(&self.key()?);
        decrypted.map_err(|failure| self.with_key_hint(failure))
    }

    /// Downloads the files that `git clone --filter` left out, since libgit2 cannot do so on demand.
    fn complete_partial_clone(&self, branch: &str, tip: ObjectId) -> Result<(), TransportError> {
        let key = format!("remote.{}.promisor", self.remote.name);
        let config = self.objects.repo.config();
        if !config.is_ok_and(|config| config.get_bool(&key) == Ok(true)) {
            return Ok(());
        }
        let complete = self.objects.reference(COMPLETE_REF);
        if complete == Some(tip) {
            return Ok(());
        }
        let listing = Git::in_git_dir(&self.objects.git_dir)
            .args(["rev-list", "--objects", "--quiet", "--missing=print"])
            .args([tip.to_string()])
            .args(complete.map(|commit| format!("^{commit}")))
            .output(&[0])?;
        if !listing.stdout.is_empty() {
            self.fetch_again(Some(branch))?;
        }
        Ok(self.objects.set_own_reference(COMPLETE_REF, Some(tip))?)
    }

    /// Writes a commit that is meant for this remote.
    pub fn write_commit(
        &self,
        tree: Option<ObjectId>,
        parent: Option<ObjectId>,
        message: &str,
    ) -> Result<ObjectId> {
        if self.is_encrypted() {
            // The host sees only the outer commit.
            return self.objects.write_commit(tree, parent, message);
        }
        Connection::new(self, self.objects).write_commit(tree, parent, message)
    }

    /// Moves `branch` on the remote to `commit`, if it is still at `expected`.
    ///
    /// If `commit` does not descend from `expected`, this replaces the remote's history.
    pub fn push(
        &self,
        branch: &str,
        commit: ObjectId,
        expected: Option<ObjectId>,
    ) -> Result<(), TransportError> {
        if self.is_encrypted() {
            let encrypted = Encrypted::new(self)?;
            return encrypted.push(
                self.objects,
                &encrypted.carrier()?,
                branch,
                commit,
                expected,
            );
        }
        self.check_no_key()?;
        let pushed_to = self.objects.git_dir.join(PUSHED_TO_FILE);
        let digest = Digest::of(self.shown_url()).to_string();
        let is_first_push = fs::read_text(&pushed_to)?.as_ref() != Some(&digest);
        if is_first_push {
            self.check_private()?;
        }
        Connection::new(self, self.objects).push(branch, commit, expected)?;
        if is_first_push {
            // The push has landed, and without this file the next one is only checked again.
            let _ = fs::write_cache(&pushed_to, digest.as_bytes());
        }
        Ok(())
    }

    /// Like [`Self::push`], for a commit that was made in the repo of [`Self::fetch_to_scratch`].
    pub fn push_from(&self, scratch: &Scratch, commit: ObjectId) -> Result<(), TransportError> {
        let Fetched { branch, tip, .. } = &scratch.fetched;
        match &scratch.carrier {
            Some(carrier) => {
                Encrypted::new(self)?.push(&scratch.objects, carrier, branch, commit, *tip)
            }
            None => Connection::new(self, &scratch.objects).push(branch, commit, *tip),
        }
    }

    /// Downloads into `objects` what the remote's refs other than `branch` point to, and returns
    /// those refs. An encrypted remote has only the one branch.
    pub fn fetch_other_references(
        &self,
        objects: &Objects,
        branch: &str,
    ) -> Result<Vec<(String, ObjectId)>, TransportError> {
        if self.is_encrypted() {
            return Ok(Vec::new());
        }
        Connection::new(self, objects).fetch_other_references(branch)
    }

    /// Moves or deletes a ref that [`Self::fetch_other_references`] found at `expected`.
    pub fn replace_reference(
        &self,
        name: &str,
        target: Option<ObjectId>,
        expected: ObjectId,
    ) -> Result<(), TransportError> {
        self.check_no_key()?;
        Connection::new(self, self.objects).push_reference(name, target, Some(expected))
    }

    /// Encrypts all that the remote holds with a new key, which takes the old one's place in the
    /// keyring.
    pub fn replace_key(&self, branch: Option<&str>) -> Result<OldHistory, TransportError> {
        let fetched = Encrypted::new(self)?.fetch(branch)?;
        // That fetch may have finished an earlier replacement, so the key is read again.
        Encrypted::new(self)?.replace_key(&fetched)
    }

    fn is_encrypted(&self) -> bool {
        RemoteUrl::is_encrypted(&self.remote.url)
    }

    /// The key of the remote. Without one, the error says how to give it.
    pub fn key(&self) -> Result<RemoteKey, TransportError> {
        let key = self.keyring.get(&self.remote.url)?;
        key.ok_or_else(|| self.missing_key())
    }

    pub fn missing_key(&self) -> TransportError {
        let url = self.shown_url();
        let error = Error::new(format!("{url} is encrypted, and this laptop needs its key"));
        self.with_key_hint(TransportError::new(TransportErrorKind::WrongKey, error))
    }

    /// Adds to an error about the key the commands that bring the right one.
    pub fn with_key_hint(&self, mut failure: TransportError) -> TransportError {
        if failure.kind == TransportErrorKind::WrongKey {
            let client = self.client.map(|client| format!(" {}", shell_word(client)));
            failure.error = failure.error.hint(format!(
                "`memroute store key{}` prints the key on a laptop that has it; save that in a \
                 file here, and run {}. If every copy is lost, create a new, empty repo, and run \
                 `memroute {} --remote NEW_URL --encrypt` on a laptop that has the notes",
                client.unwrap_or_default(),
                self.setup_command("--key-file FILE"),
                self.setup_verb()
            ));
        }
        failure
    }

    fn uses_git_identity(&self) -> bool {
        // Only the repo's own file counts: a global setting would name the user to every client.
        git2::Config::open(&self.objects.git_dir.join("config"))
            .is_ok_and(|config| config.get_bool(GIT_IDENTITY_SETTING) == Ok(true))
    }

    /// The command that turns on [`GIT_IDENTITY_SETTING`], unless it is on.
    fn identity_command(&self) -> Option<String> {
        (!self.uses_git_identity()).then(|| self.setup_command("--git-identity"))
    }

    /// The command that sets this remote up with `options`, in backticks.
    fn setup_command(&self, options: &str) -> String {
        let url = shell_word(&self.shown_url());
        format!("`memroute {} --remote {url} {options}`", self.setup_verb())
    }

    fn setup_verb(&self) -> String {
        match self.client {
            Some(client) => format!("client add {}", shell_word(client)),
            None => "init".into(),
        }
    }

    /// The URL as the user gave it, without credentials.
    fn shown_url(&self) -> String {
        RemoteUrl::public(RemoteUrl::address(&self.remote.url))
    }

    fn time_left(&self) -> Duration {
        match self.deadline {
            Some(deadline) => self
                .timeout
                .min(deadline.saturating_duration_since(Instant::now())),
            None => self.timeout,
        }
    }
}

/// Runs `fetch` for a new repo in `format`, and again if the remote turns out to use the other.
fn in_remote_format<T>(
    format: ObjectFormat,
    fetch: impl Fn(ObjectFormat) -> Result<T, TransportError>,
) -> Result<T, TransportError> {
    fetch(format).or_else(|failure| match failure.kind {
        TransportErrorKind::OtherFormat(format) => fetch(format),
        _ => Err(failure),
    })
}
