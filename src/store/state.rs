//! What memroute knows about this machine. None of it syncs, and it is as private as the store.
//!
//! [`inventory`] lists the files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::sandbox_view::SandboxView;
use super::three_way::Sides;
use super::{Attribution, ClientId, Pattern, Store, inventory};
use crate::error::{Error, ErrorKind, Result};
use crate::fs::path::real;
use crate::fs::spelling::respelled;
use crate::fs::{self, Lock, record};
use crate::git::visibility::{self, IGNORE_ALL};
use crate::plan::Plan;
use crate::plan::journal::Journal;

#[derive(Debug, Clone)]
pub struct State {
    /// memroute's folder among the user's data: the state, and by default the store.
    data_dir: PathBuf,
    pub dir: PathBuf,
    /// What stands in for the state where Claude Code's sandbox hides it.
    pub(super) sandbox: Option<SandboxView>,
}

/// What the user chose for this machine. It changes only through plans.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    /// The store, where it is not the default one.
    pub store: Option<PathBuf>,
    /// Rules over paths outside the home, which mean nothing on another machine.
    pub rules: BTreeMap<ClientId, BTreeSet<Pattern>>,
    pub accepted: BTreeSet<Exception>,
    /// Clients that were removed from this laptop, and not from the others.
    pub removed_here: BTreeSet<ClientId>,
}

impl Preferences {
    /// Merges three ways, field by field. Where both sides changed one value, `theirs` wins.
    pub fn merge(base: &Self, ours: &Self, theirs: &Self) -> Self {
        let sides = Sides {
            base: Some(base),
            ours,
            theirs,
        };
        Self {
            store: sides.value(|side| &side.store),
            rules: sides.map(|side| &side.rules, |rules| rules.set(|all| all)),
            accepted: sides.set(|side| &side.accepted),
            removed_here: sides.set(|side| &side.removed_here),
        }
    }
}

/// A finding of `doctor` that the user has accepted.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Exception {
    pub check: String,
    pub path: PathBuf,
}

/// Folders that memroute has been pointed to, and looks at again in later runs.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Seen {
    pub roots: BTreeSet<PathBuf>,
    /// Each value of `CLAUDE_CONFIG_DIR`.
    pub config_dirs: BTreeSet<PathBuf>,
}

#[derive(Default, Serialize, Deserialize)]
struct FormerStores {
    folders: BTreeSet<PathBuf>,
}

impl State {
    pub fn locate() -> Result<Self> {
        #[cfg(unix)]
        refuse_root_in_foreign_home()?;
        let data_dir = fs::user_dirs::data()?.join("memroute");
        Ok(Self {
            sandbox: SandboxView::observe(),
            ..Self::at(&data_dir)
        })
    }

    /// Whether Claude Code's sandbox hides all but one client's folder from this process.
    pub fn is_in_sandbox(&self) -> bool {
        self.sandbox.is_some()
    }

    pub fn at(data_dir: &Path) -> Self {
        let data_dir = real(data_dir);
        Self {
            dir: data_dir.join("state"),
            data_dir,
            sandbox: None,
        }
    }

    pub fn data_dir(&self) -> &Path {
        &self.data_dir
    }

    pub fn store_root(&self, preferences: &Preferences) -> PathBuf {
        match &preferences.store {
            Some(chosen) => respelled(chosen).unwrap_or_else(|| chosen.clone()),
            None => real(&self.data_dir.join("store")),
        }
    }

    /// Where the store is, for callers that need nothing from its manifest.
    pub fn find_store(&self) -> Result<PathBuf> {
        Ok(self.store_root(&self.preferences()?))
    }

    /// The places that the store has been moved away from.
    pub fn former_stores(&self) -> BTreeSet<PathBuf> {
        let record: Option<FormerStores> = self.load(&self.path(inventory::FORMER_STORES));
        record.unwrap_or_default().folders
    }

    /// Plans adding `root` to the former places of the store, before any other change.
    pub fn record_former_store(&self, root: &Path, plan: &mut Plan) -> Result<()> {
        let file = self.path(inventory::FORMER_STORES);
        let mut folders = self.former_stores();
        folders.insert(root.to_owned());
        plan.write_record(&file, &FormerStores { folders })?;
        plan.put_first(&file);
        Ok(())
    }

    pub fn journal(&self) -> Journal {
        let state = self.clone();
        Journal {
            folder: self.path(inventory::JOURNAL),
            lock_file: self.path(inventory::PLAN_LOCK),
            underway_file: self.path(inventory::PLAN_UNDERWAY),
            attribute: Box::new(move |changes| {
                let store = Store::open(&state).ok()?;
                let mut attribution = Attribution::new(&store);
                attribution.learn_roots(changes);
                Some(attribution.of(changes))
            }),
        }
    }

    /// Held for the whole of a sync, and by whatever moves or removes what a sync works on.
    /// A caller that also needs the journal's lock takes this one first.
    pub fn sync_lock_file(&self) -> PathBuf {
        self.path(inventory::SYNC_LOCK)
    }

    pub fn preferences_file(&self) -> PathBuf {
        self.path(inventory::PREFERENCES)
    }

    pub fn preferences(&self) -> Result<Preferences> {
        if let Some(view) = &self.sandbox {
            return Ok(Preferences {
                store: Some(view.store.clone()),
                ..Preferences::default()
            });
        }
        let loaded = record::load(&self.preferences_file()).map_err(rebuildable)?;
        Ok(loaded.unwrap_or_default())
    }

    /// Plans the `.gitignore` of the data folder. A home is often a repo of dotfiles, and those are
    /// often public.
    pub fn ensure_gitignore(&self, plan: &mut Plan) -> Result<()> {
        let file = self.path(inventory::DATA_GITIGNORE);
        if plan.read(&file)?.is_none() {
            plan.write(&file, IGNORE_ALL)?;
        }
        Ok(())
    }

    pub fn seen(&self) -> Seen {
        self.load(&self.path(inventory::SEEN)).unwrap_or_default()
    }

    /// Saves what `add` adds. If it adds nothing, no lock is taken.
    pub fn record_seen(&self, add: impl Fn(&mut Seen)) -> Result<()> {
        let before = self.seen();
        let mut after = before.clone();
        add(&mut after);
        if after == before {
            return Ok(());
        }
        let _lock = Lock::acquire(&self.path(inventory::SEEN_LOCK))?;
        let mut seen = self.seen();
        add(&mut seen);
        self.save(&self.path(inventory::SEEN), &seen)
    }

    /// Reads a record that memroute can make again, so that a damaged one counts as none.
    pub fn load<T: DeserializeOwned>(&self, file: &Path) -> Option<T> {
        record::load(file).ok()?
    }

    /// Writes a record outside any plan: for what memroute has observed, which is never undone.
    pub fn save<T: Serialize>(&self, file: &Path, body: &T) -> Result<()> {
        visibility::hide_all_beside(&self.path(inventory::DATA_GITIGNORE))?;
        record::save(file, body)
    }
}

/// Adds the way to repair a file of the machine state, unless a later version wrote it.
pub(super) fn rebuildable(error: Error) -> Error {
    if error.kind == ErrorKind::NeedsNewerVersion {
        return error;
    }
    error.hint("`memroute doctor --fix` rebuilds the machine state from the routes on disk")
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
