//! Finding a client by the name that the user typed, and adding one under a new name.

use super::{Client, ClientEntry, ClientId, ClientName, MAX_CLIENTS, Store};
use crate::error::{Error, Result};
use crate::fs::{self, path::show};
use crate::plan::{Action, Plan};
use crate::text::listed;

impl Store {
    /// The client that the user means by a name, or by the name of its folder.
    pub fn find(&self, name: &ClientName) -> Result<Option<Client>> {
        find_among(self.clients().collect(), name)
    }

    pub fn require(&self, name: &ClientName) -> Result<Client> {
        self.find(name)?.ok_or_else(|| no_such_client(name))
    }

    /// Like [`Self::require`], but the name may also be that of the personal notes.
    pub fn require_or_personal(&self, name: &ClientName) -> Result<Client> {
        if name.is_personal() {
            return Ok(self.personal());
        }
        self.require(name)
    }

    /// The client with that name among those that were removed, everywhere or from this laptop.
    pub fn find_removed(&self, name: &ClientName) -> Result<Option<Client>> {
        let removed = self
            .manifest
            .clients
            .keys()
            .filter(|id| self.was_removed(id));
        let clients = removed.filter_map(|id| self.client_even_if_removed(id));
        find_among(clients.collect(), name)
    }

    /// Like [`Self::require`], but falls back on a client that was removed.
    pub fn find_even_if_removed(&self, name: &ClientName) -> Result<Client> {
        match self.find(name)? {
            Some(client) => Ok(client),
            None => self.find_removed(name)?.ok_or_else(|| no_such_client(name)),
        }
    }

    /// A client whose name the user may have mistyped as `name`.
    pub fn lookalike(&self, name: &ClientName) -> Option<Client> {
        self.clients().find(|client| client.name.resembles(name))
    }

    /// The client with that name, added to the manifest if it is new. [`Self::save`] plans the write.
    pub fn find_or_add(&mut self, name: &ClientName, plan: &mut Plan) -> Result<Client> {
        if let Some(client) = self.find(name)? {
            check_is_not_former_name(&client, name)?;
            return Ok(client);
        }
        self.check_name_is_free(name, None)?;
        if let Some(known) = self.lookalike(name) {
            plan.remark(format!(
                "{name} is a new client, with a name close to {}",
                known.name
            ));
            plan.hint(format!("if you meant {}, run `memroute undo`", known.name));
        }
        self.create(plan)?;
        let id = self.id_for_new_client(name)?;
        // The other laptops would refuse a manifest with more.
        if self.manifest.clients.len() >= MAX_CLIENTS && !self.manifest.clients.contains_key(&id) {
            return Err(Error::new(format!(
                "cannot add {name}: the limit is {MAX_CLIENTS} clients, counting removed ones"
            )));
        }
        self.manifest
            .clients
            .entry(id.clone())
            .or_insert_with(|| ClientEntry::named(name.clone()));
        if self.preferences.removed_here.remove(&id) {
            self.save_preferences(plan)?;
        }
        let folder = self.folder(&id);
        plan.create_folder(&folder);
        plan.step(
            Action::Create,
            format!("client {name} in {}", show(&folder)),
        );
        Ok(Client {
            id,
            name: name.clone(),
            folder,
        })
    }

    /// Refuses a name that differs only by case from that of a client other than `owner`.
    pub fn check_name_is_free(&self, name: &ClientName, owner: Option<&ClientId>) -> Result<()> {
        if name.same_but_for_case(&ClientName::personal()) {
            let error = Error::new(format!("{name} is the folder of your personal notes"));
            return Err(error.hint("choose another name"));
        }
        for client in self.clients().filter(|client| Some(&client.id) != owner) {
            if client.name.same_but_for_case(name) || client.id.as_str() == name.as_str() {
                let message = format!("{name} would be taken for the client {}", client.name);
                return Err(Error::new(message).hint(
                    "if you mean that client, type its name exactly; if not, choose a name that \
                     differs by more than case",
                ));
            }
        }
        Ok(())
    }

    /// A client that was removed from this laptop alone gets its old id back.
    fn id_for_new_client(&self, name: &ClientName) -> Result<ClientId> {
        for id in &self.preferences.removed_here {
            if let Some(entry) = self.manifest.clients.get(id)
                && entry.name == *name
                && !entry.removed
            {
                return Ok(id.clone());
            }
        }
        let folders = fs::tree::children(&self.root)?;
        let on_disk: Vec<ClientId> = folders.iter().filter_map(|path| self.id_at(path)).collect();
        for id in ClientId::choices(name) {
            // A folder of exactly this name that no client owns is what a killed command leaves.
            let other_folders = on_disk.iter().filter(|folder| **folder != id);
            let mut taken = self.manifest.clients.keys().chain(other_folders);
            if !taken.any(|taken| taken.same_on_some_disk(&id)) {
                return Ok(id);
            }
        }
        Err(Error::new(format!("no folder is free for {name}")))
    }
}

fn find_among(clients: Vec<Client>, name: &ClientName) -> Result<Option<Client>> {
    let named: Vec<&Client> = clients
        .iter()
        .filter(|client| client.name == *name)
        .collect();
    let by_folder = clients
        .iter()
        .find(|client| client.id.as_str() == name.as_str());
    match (named.as_slice(), by_folder) {
        ([only], _) => Ok(Some((*only).clone())),
        (_, Some(client)) => Ok(Some(client.clone())),
        ([], None) => Ok(None),
        // Two laptops can give two clients one name.
        (several, None) => {
            let folders = listed(several.iter().map(|client| &client.id));
            Err(Error::new(format!("several clients are named {name}"))
                .hint(format!("use the name of the folder: {folders}")))
        }
    }
}

fn no_such_client(name: &ClientName) -> Error {
    Error::new(format!("there is no client named {name}")).hint("`memroute list` shows them all")
}

/// After a rename, the folder keeps the old name, which the user may now mean for someone new.
fn check_is_not_former_name(client: &Client, name: &ClientName) -> Result<()> {
    let is_former_name = client.name != *name
        && ClientId::first_choice(name) == client.id
        && !client.id.has_digest();
    if !is_former_name {
        return Ok(());
    }
    let message = format!(
        "{name} is the folder of the client now named {}",
        client.name
    );
    Err(Error::new(message)
        .hint(format!("for that client, write {}", client.name.argument()))
        .hint("for a new client, choose another name"))
}
