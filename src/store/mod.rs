//! The store, which holds each client's folder and syncs, and the machine state, which does not.

pub mod arrivals;
pub mod assignment;
mod attribution;
mod claim;
mod client;
mod contents;
pub mod inventory;
mod manifest;
mod memory;
mod mentions;
mod pattern;
mod repo_folder;
mod set_aside;
mod state;
mod three_way;

use std::path::{Path, PathBuf};

pub use attribution::Attribution;
pub use claim::{Claim, Claims, Ground};
pub use client::{Audience, Client, ClientId, ClientName, is_device_name, slug};
pub use contents::{FolderContents, NameKind, is_note_path};
pub use manifest::{ClientEntry, MANIFEST_FILE, MAX_CLIENTS, Manifest};
pub use memory::{IndexPosition, MemoryFolder, NoteFile};
pub use mentions::{ClientTerms, ForeignMention};
pub use pattern::Pattern;
pub use repo_folder::RepoFolder;
pub use state::{Exception, Preferences, Seen, State};

use crate::error::{Error, Result};
use crate::fs::{self, path::show};
use crate::plan::{Action, Plan};
use crate::text::{listed, shell_word};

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
        let manifest_bytes = fs::read(&file)?;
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

    /// The folder of the store that holds `path`, whether a client owns it or not.
    pub fn id_at(&self, path: &Path) -> Option<ClientId> {
        ClientId::holding(&self.root, path)
    }

    /// Whether a path, as a settings file may spell it, is in the folder of someone whom the audience may not hear of.
    pub fn is_hidden_from(&self, audience: &Audience, path: &Path) -> bool {
        let path =
            fs::path::home().map_or(path.to_owned(), |home| fs::path::expand_home(path, home));
        self.id_at(&fs::path::real(&path))
            .is_some_and(|client| !audience.admits(&client))
    }

    pub fn client_at(&self, path: &Path) -> Option<Client> {
        self.client(&self.id_at(path)?)
    }

    /// The client that the user means by a name, or by the name of its folder.
    pub fn find(&self, name: &ClientName) -> Result<Option<Client>> {
        let mut named: Vec<Client> = self
            .clients()
            .filter(|client| client.name == *name)
            .collect();
        let by_folder = self
            .clients()
            .find(|client| client.id.as_str() == name.as_str());
        // Two laptops can give two clients one name.
        if named.len() > 1 && by_folder.is_none() {
            let folders = listed(named.iter().map(|client| &client.id));
            return Err(Error::new(format!("several clients are named {name}"))
                .hint(format!("use the name of the folder: {folders}")));
        }
        Ok(if named.len() == 1 {
            named.pop()
        } else {
            by_folder
        })
    }

    pub fn require(&self, name: &ClientName) -> Result<Client> {
        let missing = || {
            Error::new(format!("there is no client named {name}"))
                .hint("`memroute list` shows them all")
        };
        self.find(name)?.ok_or_else(missing)
    }

    /// Like [`Self::require`], for finishing or deepening a removal.
    pub fn find_even_if_removed(&self, name: &ClientName) -> Result<Client> {
        self.require(name).or_else(|error| {
            let named = |(id, entry): &(&ClientId, &ClientEntry)| {
                entry.name == *name || id.as_str() == name.as_str()
            };
            let (id, entry) = self
                .manifest
                .clients
                .iter()
                .filter(named)
                .find(|(id, _)| self.client(id).is_none())
                .ok_or(error)?;
            Ok(Client {
                id: id.clone(),
                name: entry.name.clone(),
                folder: self.folder(id),
            })
        })
    }

    /// A client whose name `name` may be a slip of the fingers for.
    pub fn lookalike(&self, name: &ClientName) -> Option<Client> {
        self.clients().find(|client| client.name.resembles(name))
    }

    /// The client of that name, added to the manifest if it is new. [`Self::save`] plans the write.
    pub fn find_or_add(&mut self, name: &ClientName, plan: &mut Plan) -> Result<Client> {
        if let Some(client) = self.find(name)? {
            // After a rename, the old name may be meant for someone new.
            if client.name != *name
                && ClientId::first_choice(name) == client.id
                && !client.id.has_digest()
            {
                return Err(Error::new(format!(
                    "{name} is the folder of the client now named {}",
                    client.name
                ))
                .hint(format!(
                    "for that client, write {}",
                    shell_word(client.name.as_str())
                ))
                .hint("for a new client, choose another name"));
            }
            return Ok(client);
        }
        self.check_name_is_free(name, None)?;
        if let Some(known) = self.lookalike(name) {
            plan.remark(format!(
                "{name} is a new client; if you meant {}, run `memroute undo`",
                known.name
            ));
        }
        self.create(plan)?;
        let id = self.free_id(name)?;
        let clients = &self.manifest.clients;
        if clients.len() >= MAX_CLIENTS && !clients.contains_key(&id) {
            return Err(Error::new(format!(
                "the store has {MAX_CLIENTS} clients, counting removed ones, which is the limit"
            )));
        }
        self.manifest
            .clients
            .entry(id.clone())
            .or_insert_with(|| ClientEntry::named(name.clone()));
        if self.preferences.removed_here.remove(&id) {
            self.save_preferences(plan)?;
        }
        let client = Client {
            folder: self.folder(&id),
            id,
            name: name.clone(),
        };
        plan.create_folder(&client.folder);
        plan.step(
            Action::Create,
            format!("client {name} in {}", show(&client.folder)),
        );
        Ok(client)
    }

    /// Refuses a name that only case tells from that of a client other than `owner`.
    pub fn check_name_is_free(&self, name: &ClientName, owner: Option<&ClientId>) -> Result<()> {
        let is_twin = |client: &Client| {
            client.name.same_but_for_case(name) || client.id.as_str() == name.as_str()
        };
        match self.clients().find(|client| Some(&client.id) != owner && is_twin(client)) {
            Some(twin) => Err(Error::new(format!("{name} would be taken for the client {}", twin.name)).hint(
                "if you mean that client, write its name just so; if not, choose a name that differs by more than case",
            )),
            None => Ok(()),
        }
    }

    fn free_id(&self, name: &ClientName) -> Result<ClientId> {
        let removed_here = |id: &&ClientId| {
            self.manifest
                .clients
                .get(id)
                .is_some_and(|it| it.name == *name && !it.removed)
        };
        if let Some(id) = self.preferences.removed_here.iter().find(removed_here) {
            return Ok(id.clone());
        }
        let on_disk = fs::tree::children(&self.root)?;
        let on_disk: Vec<ClientId> = on_disk.iter().filter_map(|path| self.id_at(path)).collect();
        // A folder of exactly that name which no client owns is what a killed command leaves.
        let taken = |id: &ClientId| {
            self.manifest
                .clients
                .keys()
                .chain(on_disk.iter().filter(|it| *it != id))
                .any(|it| it.same_on_some_disk(id))
        };
        ClientId::choices(name)
            .find(|id| !taken(id))
            .ok_or_else(|| Error::new(format!("no folder is free for {name}")))
    }

    /// Plans the store's first files, unless it has them.
    pub fn create(&mut self, plan: &mut Plan) -> Result<()> {
        self.state.shield(plan)?;
        let file = self.manifest_file();
        plan.assume(&file, self.manifest_bytes.clone());
        if plan.read(&file)?.is_some() {
            return Ok(());
        }
        // An unmounted disk must not read as a store to start afresh.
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
        // Its changes are worked out from the other files, so after a kill those must still be as they were.
        plan.put_first(&file);
        Ok(())
    }

    pub fn save_preferences(&self, plan: &mut Plan) -> Result<()> {
        self.state.shield(plan)?;
        plan.write_record(&self.state.preferences_file(), &self.preferences)
    }
}
