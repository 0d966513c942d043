//! Fetching from a remote and pushing to it.
//!
//! Both go through the system's `git`, so that the user's ssh configuration and credential helpers
//! work. A fetch of a known branch and a push each take one connection.

mod connection;
mod error;
mod scratch;

use std::path::Path;
use std::time::{Duration, Instant};

pub(super) use connection::FETCHED_REFS;
pub use error::{TransportError, TransportErrorKind};
pub use scratch::Scratch;

use super::config::NamedRemote;
use super::{Git, ObjectId, Objects};
use crate::error::Result;
use connection::Connection;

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
        let fetched = Connection::new(self, self.objects).fetch(branch)?;
        if let Some(tip) = fetched.tip {
            self.complete_partial_clone(&fetched.branch, tip)?;
        }
        Ok(fetched)
    }

    /// Like [`Self::fetch`], but into a temporary repo, so that nothing on this laptop changes.
    ///
    /// The repo of `self.objects` need not exist. If it does, what it has is not downloaded.
    pub fn fetch_to_scratch(&self, branch: Option<&str>) -> Result<Scratch, TransportError> {
        Scratch::fetch(self, branch, scratch::Reuse::LocalObjects)
    }

    /// Downloads the whole history of a branch, also the objects that git believes the repo has.
    pub(super) fn fetch_again(&self, branch: Option<&str>) -> Result<(), TransportError> {
        let scratch = Scratch::fetch(self, branch, scratch::Reuse::Nothing)?;
        Ok(scratch.move_into(&self.objects.git_dir)?)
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
        self.objects.write_commit(tree, parent, message)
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
        Connection::new(self, self.objects).push(branch, commit, expected)
    }

    /// Like [`Self::push`], for a commit that was made in the repo of [`Self::fetch_to_scratch`].
    pub fn push_from(&self, scratch: &Scratch, commit: ObjectId) -> Result<(), TransportError> {
        let Fetched { branch, tip, .. } = &scratch.fetched;
        Connection::new(self, &scratch.objects).push(branch, commit, *tip)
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
