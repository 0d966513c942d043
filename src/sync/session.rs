//! One run of sync: what was asked for, and what all its parts share.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::layout;
use crate::error::{Context, Result};
use crate::fs::{self, Lock};
use crate::store::{ClientId, State};

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
pub const LAPTOP_TRAILER: &str = "Laptop";
const LAPTOP_FILE: &str = "sync/laptop.json";

#[derive(Debug, Clone)]
pub struct Options {
    /// None means all. The manifest syncs either way.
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
    marked: OnceLock<Result<()>>,
    _lock: Option<Lock>,
}

#[derive(Serialize, Deserialize)]
struct Laptop {
    label: String,
}

impl<'a> Session<'a> {
    /// `None` if another sync outlasts the budget.
    pub fn begin(state: &'a State, options: &'a Options) -> Result<Option<Self>> {
        let deadline = options.budget.map(|budget| Instant::now() + budget);
        let lock = match deadline {
            _ if options.dry_run => None,
            None => Some(Lock::acquire(&state.sync_lock_file())?),
            Some(deadline) => loop {
                match Lock::try_acquire(&state.sync_lock_file())? {
                    None if Instant::now() >= deadline => return Ok(None),
                    None => std::thread::sleep(Duration::from_millis(10)),
                    lock => break lock,
                }
            },
        };
        Ok(Some(Self {
            state,
            options,
            deadline,
            laptop: OnceLock::new(),
            marked: OnceLock::new(),
            _lock: lock,
        }))
    }

    pub fn covers(&self, client: &ClientId) -> bool {
        self.options.clients.is_empty() || self.options.clients.contains(client)
    }

    /// The message for a new commit. Asking for one tells `undo` that notes are entering git.
    pub fn message(&self, subject: &str) -> Result<String> {
        if self.options.dry_run {
            return Ok(subject.to_owned());
        }
        self.marked.get_or_init(|| self.mark_snapshot()).clone()?;
        let label = self
            .laptop
            .get_or_init(|| laptop(self.state).map_or_else(|| self.name_laptop(), Ok))
            .clone()?;
        Ok(format!("{subject}\n\n{LAPTOP_TRAILER}: {label}\n"))
    }

    /// The mark waits for the disk, and says nothing new unless the journal has grown since the last one.
    fn mark_snapshot(&self) -> Result<()> {
        let receipt = self.state.dir.join("sync").join("marked");
        let modified = |file: &PathBuf| file.metadata().and_then(|it| it.modified()).ok();
        let newest_entry = self.state.journal().files()?.first().and_then(modified);
        if modified(&receipt) > newest_entry {
            return Ok(());
        }
        // The receipt is the older of the two, so that no entry falls between them.
        let draft = receipt.with_extension("new");
        layout::replace(&draft, b"")?;
        self.state.mark_snapshot()?;
        fs::rename(&draft, &receipt).cannot("write", &receipt)
    }

    /// A host name can name a client, so the label is random.
    fn name_laptop(&self) -> Result<String> {
        let label = format!("laptop-{:04x}", random() as u16);
        self.state
            .observe(
                LAPTOP_FILE,
                &Laptop {
                    label: label.clone(),
                },
            )
            .map(|()| label)
    }
}

/// This laptop's label in commits, once it has made one.
pub fn laptop(state: &State) -> Option<String> {
    state
        .observation(LAPTOP_FILE)
        .map(|laptop: Laptop| laptop.label)
}

pub fn random() -> u64 {
    RandomState::new().hash_one(())
}
