//! One run of sync: what was asked for, the lock, and what all its parts share.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use crate::error::Result;
use crate::fs::Lock;
use crate::git::Commit;
use crate::store::{ClientId, State, laptop};

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

/// In a commit's message, the label of the laptop that made it.
pub const LAPTOP_TRAILER: &str = "Laptop";
/// The branch that a commit was pushed to.
pub const BRANCH_TRAILER: &str = "Branch";
/// A random number in the first commit on a client's own remote, so that no other repo has it.
pub const HISTORY_TRAILER: &str = "History";

#[derive(Debug, Clone)]
pub struct Options {
    /// The clients to sync, or all if it is empty. The manifest syncs either way.
    pub clients: BTreeSet<ClientId>,
    pub dry_run: bool,
    pub allow_delete: bool,
    /// Whether notes may go to a remote that another laptop chose for them.
    pub agree: bool,
    /// Push nothing, and leave the record of the last sync as it is.
    pub pull_only: bool,
    /// How long one fetch or push may take.
    pub timeout: Duration,
    /// How long the lock and the network may take in all.
    pub budget: Option<Duration>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            clients: BTreeSet::new(),
            dry_run: false,
            allow_delete: false,
            agree: false,
            pull_only: false,
            timeout: DEFAULT_TIMEOUT,
            budget: None,
        }
    }
}

pub struct Session<'a> {
    pub state: &'a State,
    pub options: &'a Options,
    pub deadline: Option<Instant>,
    laptop: OnceLock<Result<String>>,
    _lock: Option<Lock>,
}

impl<'a> Session<'a> {
    /// Takes the sync lock. Returns `None` if another sync holds it for the whole budget.
    pub fn begin(state: &'a State, options: &'a Options) -> Result<Option<Self>> {
        let session = Self::under_callers_lock(state, options);
        if options.dry_run {
            return Ok(Some(session));
        }
        let lock = acquire_before(&state.sync_lock_file(), session.deadline)?;
        Ok(lock.map(|lock| Self {
            _lock: Some(lock),
            ..session
        }))
    }

    /// A session for a caller that holds the sync lock.
    pub fn under_callers_lock(state: &'a State, options: &'a Options) -> Self {
        Self {
            state,
            options,
            deadline: options.budget.map(|budget| Instant::now() + budget),
            laptop: OnceLock::new(),
            _lock: None,
        }
    }

    pub fn covers(&self, client: &ClientId) -> bool {
        self.options.clients.is_empty() || self.options.clients.contains(client)
    }

    /// The message for a new commit. It ends in a newline, so more trailers can follow.
    pub fn message(&self, subject: &str) -> Result<String> {
        if self.options.dry_run {
            return Ok(format!("{subject}\n\n"));
        }
        let label = self
            .laptop
            .get_or_init(|| laptop::ensure_label(self.state))
            .clone()?;
        Ok(format!("{subject}\n\n{LAPTOP_TRAILER}: {label}\n"))
    }
}

fn acquire_before(file: &Path, deadline: Option<Instant>) -> Result<Option<Lock>> {
    let Some(deadline) = deadline else {
        return Ok(Some(Lock::acquire(file)?));
    };
    loop {
        let lock = Lock::try_acquire(file)?;
        if lock.is_some() || Instant::now() >= deadline {
            return Ok(lock);
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// With `--git-identity` the author is the user, so the trailer counts too.
pub fn is_by_memroute(commit: &Commit) -> bool {
    commit.author.is_none() || commit.trailer(LAPTOP_TRAILER).is_some()
}

pub fn random() -> u64 {
    RandomState::new().hash_one(())
}
