//! What memroute knows about this machine. None of it syncs, and it is as private as the store.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{ClientId, Pattern, inventory};
use crate::error::{Error, Result};
use crate::fs::{self, Lock, path::real, record};
use crate::git::visibility::{self, IGNORE_ALL};
use crate::plan::Plan;
use crate::plan::journal::Journal;

#[derive(Debug, Clone)]
pub struct State {
    /// memroute's folder among the user's data: the state, and by default the store.
    data_dir: PathBuf,
    pub dir: PathBuf,
}

/// What the user chose for this machine. It changes only through plans.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    /// The store, where it is not the default one.
    pub store: Option<PathBuf>,
    /// Rules over paths outside the home, which mean nothing elsewhere.
    pub rules: BTreeMap<ClientId, BTreeSet<Pattern>>,
    pub accepted: BTreeSet<Exception>,
    /// Clients that live on, but not on this laptop.
    pub removed_here: BTreeSet<ClientId>,
}

/// A finding that the user means to live with.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Exception {
    pub check: String,
    pub path: PathBuf,
}

/// What memroute has come across, and should look at again.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Seen {
    pub roots: BTreeSet<PathBuf>,
    /// Each value of `CLAUDE_CONFIG_DIR`.
    pub config_dirs: BTreeSet<PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct LastSnapshot {
    time: Timestamp,
}

impl State {
    pub fn locate() -> Result<Self> {
        #[cfg(unix)]
        refuse_root_in_foreign_home()?;
        let data_dir = real(&fs::path::user_dirs()?.data_local_dir().join("memroute"));
        Ok(Self {
            dir: data_dir.join("state"),
            data_dir,
        })
    }

    pub fn data_dir(&self) -> &Path {
        &self.data_dir
    }

    pub fn store_root(&self, preferences: &Preferences) -> PathBuf {
        preferences
            .store
            .clone()
            .unwrap_or_else(|| real(&self.data_dir.join("store")))
    }

    /// Where the store is, for those who need nothing from its manifest.
    pub fn find_store(&self) -> Result<PathBuf> {
        Ok(self.store_root(&self.preferences()?))
    }

    pub fn journal(&self) -> Journal {
        Journal::new(self.dir.join("journal"), self.dir.join("plan.lock"))
    }

    /// Held for the whole of a sync, and by whatever moves or removes what a sync works on.
    /// Whoever needs the journal's lock too takes this one first.
    pub fn sync_lock_file(&self) -> PathBuf {
        self.dir.join("sync.lock")
    }

    pub fn preferences_file(&self) -> PathBuf {
        self.dir.join("preferences.json")
    }

    pub fn preferences(&self) -> Result<Preferences> {
        Ok(record::load(&self.preferences_file())
            .map_err(rebuildable)?
            .unwrap_or_default())
    }

    /// A home folder is often a repo of dotfiles, and those are often public.
    pub(super) fn shield_file(&self) -> PathBuf {
        self.data_dir.join(".gitignore")
    }

    pub fn shield(&self, plan: &mut Plan) -> Result<()> {
        let file = self.shield_file();
        match plan.read(&file)? {
            Some(_) => Ok(()),
            None => plan.write(&file, IGNORE_ALL),
        }
    }

    pub fn seen(&self) -> Seen {
        self.observation("seen.json").unwrap_or_default()
    }

    pub fn see(&self, add: impl Fn(&mut Seen)) -> Result<()> {
        let grown = || {
            let (before, mut after) = (self.seen(), self.seen());
            add(&mut after);
            (after != before).then_some(after)
        };
        if grown().is_none() {
            return Ok(());
        }
        let _lock = Lock::acquire(&self.dir.join("seen.lock"))?;
        grown().map_or(Ok(()), |seen| self.observe("seen.json", &seen))
    }

    /// Called by a sync before it takes notes into git, after which `undo` no longer takes them back.
    pub fn mark_snapshot(&self) -> Result<()> {
        self.observe(
            "last-snapshot.json",
            &LastSnapshot {
                time: Timestamp::now(),
            },
        )
    }

    pub(super) fn has_snapshot_since(&self, time: Timestamp) -> bool {
        self.observation("last-snapshot.json")
            .is_some_and(|last: LastSnapshot| last.time >= time)
    }

    /// Reads a record that memroute can make again, so that a damaged one counts as none.
    pub fn load<T: serde::de::DeserializeOwned>(&self, file: &Path) -> Option<T> {
        record::load(file).ok()?
    }

    /// Writes a record outside any plan: for what memroute has observed, which is never undone.
    pub fn save<T: Serialize>(&self, file: &Path, body: &T) -> Result<()> {
        visibility::hide_all_beside(&self.path(inventory::DATA_GITIGNORE))?;
        record::save(file, body)
    }

    /// A record that can be made anew, so that a damaged one counts as none.
    pub fn observation<T: serde::de::DeserializeOwned>(&self, name: &str) -> Option<T> {
        record::load(&self.dir.join(name)).ok()?
    }

    pub fn observe<T: Serialize>(&self, name: &str, body: &T) -> Result<()> {
        visibility::hide_all_beside(&self.shield_file())?;
        record::save(&self.dir.join(name), body)
    }
}

pub(super) fn rebuildable(error: Error) -> Error {
    match error.hints.is_empty() {
        true => {
            error.hint("`memroute doctor --fix` rebuilds the machine state from the routes on disk")
        }
        false => error,
    }
}

/// Under `sudo`, memroute would leave files of root's that stop the user's own commands.
#[cfg(unix)]
fn refuse_root_in_foreign_home() -> Result<()> {
    use std::os::unix::fs::MetadataExt;

    if !rustix::process::geteuid().is_root() {
        return Ok(());
    }
    let home = fs::path::home()?;
    if home.metadata().is_ok_and(|metadata| metadata.uid() != 0) {
        let message = format!(
            "memroute is running as root, but {} belongs to another user",
            home.display()
        );
        return Err(Error::new(message).hint("run it as that user, without sudo"));
    }
    Ok(())
}
