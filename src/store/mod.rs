//! The store, which holds each client's folder and syncs, and the machine state, which does not.

pub mod arrivals;
pub mod assignment;
mod attribution;
mod client;
mod contents;
pub mod conversations;
pub mod inventory;
pub mod laptop;
mod login;
mod lookup;
mod manifest;
mod memory;
mod mentions;
mod pattern;
mod personal;
mod purge_record;
mod repo_folder;
mod rules;
mod sandbox_view;
mod set_aside;
mod state;
mod three_way;

use std::path::{Path, PathBuf};

pub use attribution::Attribution;
pub use client::{Audience, Client, ClientId, ClientName, is_device_name, slug};
pub use contents::{FolderContents, NameKind, is_note_path};
pub use login::{Email, Login};
pub use manifest::{ClientEntry, MANIFEST_FILE, MAX_CLIENTS, Manifest};
pub use memory::{IndexPosition, MemoryFolder, NoteFile};
pub use mentions::{ClientTerms, ForeignMention};
pub use pattern::Pattern;
pub use personal::PERSONAL_FOLDER;
pub use purge_record::{Deletion, PurgeRecord};
pub use repo_folder::RepoFolder;
pub use state::{Exception, Preferences, Seen, State};

use crate::error::{Error, Result};
use crate::fs::{self, path::show};
use crate::plan::{Action, Plan};

/// The store as it was read, with the changes that a command has planned to its manifest and to
/// the preferences.
#[derive(Debug, Clone)]
pub struct Store {
    pub state: State,
    pub preferences: Preferences,
    pub root: PathBuf,
    pub manifest: Manifest,
    /// The manifest's file as it was read; `None` until the store exists.
    manifest_bytes: Option<Vec<u8>>,
}

impl Store {
    /// This machine's store. It need not exist yet.
    pub fn open(state: &State) -> Result<Self> {
        let preferences = state.preferences()?;
        Self::at(state, state.store_root(&preferences), preferences)
    }

    pub fn at(state: &State, root: PathBuf, preferences: Preferences) -> Result<Self> {
        let file = root.join(MANIFEST_FILE);
        let manifest_bytes = match &state.sandbox {
            Some(view) => Some(view.manifest()?.to_bytes()?),
            None => fs::read(&file)?,
        };
        let manifest = Manifest::parse_if_present(&file, manifest_bytes.as_deref())?;
        Ok(Self {
            state: state.clone(),
            preferences,
            root,
            manifest,
            manifest_bytes,
        })
    }

    pub fn exists(&self) -> bool {
        self.manifest_bytes.is_some()
    }

    pub fn manifest_file(&self) -> PathBuf {
        self.root.join(MANIFEST_FILE)
    }

    pub fn folder(&self, id: &ClientId) -> PathBuf {
        self.root.join(id)
    }

    /// The client, unless it was removed everywhere or from this laptop.
    pub fn client(&self, id: &ClientId) -> Option<Client> {
        if self.manifest.clients.get(id)?.removed || self.preferences.removed_here.contains(id) {
            return None;
        }
        self.client_even_if_removed(id)
    }

    pub fn client_even_if_removed(&self, id: &ClientId) -> Option<Client> {
        Some(Client {
            id: id.clone(),
            name: self.manifest.clients.get(id)?.name.clone(),
            folder: self.folder(id),
        })
    }

    /// What to call a client, even one that was removed or that the manifest lacks.
    pub fn name_of(&self, id: &ClientId) -> String {
        self.manifest
            .clients
            .get(id)
            .map_or_else(|| id.to_string(), |entry| entry.name.to_string())
    }

    pub fn was_removed(&self, id: &ClientId) -> bool {
        self.manifest.clients.contains_key(id) && self.client(id).is_none()
    }

    pub fn clients(&self) -> impl Iterator<Item = Client> {
        self.manifest
            .clients
            .keys()
            .filter_map(|id| self.client(id))
    }

    /// The name of the store's folder that holds `path`, whether or not a client has that id.
    pub fn id_at(&self, path: &Path) -> Option<ClientId> {
        ClientId::holding_among(&self.root, path, &self.manifest.clients)
    }

    pub fn client_at(&self, path: &Path) -> Option<Client> {
        self.client(&self.id_at(path)?)
    }

    /// Plans the store's first files, unless it has them.
    pub fn create(&mut self, plan: &mut Plan) -> Result<()> {
        self.state.ensure_gitignore(plan)?;
        let file = self.manifest_file();
        plan.assume(&file, self.manifest_bytes.clone());
        if plan.read(&file)?.is_some() {
            return Ok(());
        }
        // The store may be on a disk that is not mounted, and must not be started again there.
        if !self.root.is_dir() && self.state.preferences()?.store.as_ref() == Some(&self.root) {
            return Err(
                Error::new(format!("the store {} is not there", show(&self.root)))
                    .hint("mount its disk, or point to it with `memroute init --store DIR`"),
            );
        }
        if !self.root.is_dir() {
            plan.step(Action::Create, format!("the store in {}", show(&self.root)));
        }
        plan.create_folder(&self.root);
        plan.write(&file, self.manifest.to_bytes()?)
    }

    /// Plans writing the manifest, if it changed.
    pub fn save(&self, plan: &mut Plan) -> Result<()> {
        let file = self.manifest_file();
        if Manifest::parse_if_present(&file, self.manifest_bytes.as_deref())? == self.manifest {
            return Ok(());
        }
        plan.assume(&file, self.manifest_bytes.clone());
        plan.write(&file, self.manifest.to_bytes()?)?;
        // A command that is run again after a kill works out the manifest from the other files, so
        // none of them may change before the manifest does.
        plan.put_first(&file);
        Ok(())
    }

    pub fn save_preferences(&self, plan: &mut Plan) -> Result<()> {
        self.state.ensure_gitignore(plan)?;
        plan.write_record(&self.state.preferences_file(), &self.preferences)
    }
}
