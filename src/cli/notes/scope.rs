//! Whose notes a command is about.

use crate::cli::{audience, place};
use crate::error::{Error, Result};
use crate::owner::{Checkout, Ownership};
use crate::store::{Client, ClientName, Store};

/// The name that `--personal` stands for, or else `name`.
pub fn name(personal: bool, name: Option<&ClientName>) -> Option<ClientName> {
    if personal {
        Some(ClientName::personal())
    } else {
        name.cloned()
    }
}

/// The named client, or else that of the current checkout.
pub fn one(store: &Store, name: Option<&ClientName>) -> Result<Client> {
    if let Some(name) = name {
        return store.require_or_personal(name);
    }
    let audience = audience::current(&store.state)?;
    let folder = place::folders(&[])?.remove(0);
    let ownership = Ownership::of(store, &Checkout::containing(&folder))?;
    let owner = ownership.client().cloned();
    match owner.or_else(|| store.client_at(&folder)) {
        Some(client) if audience.admits(&client.id) => Ok(client),
        Some(_) => Err(audience::confined()),
        None => Err(Error::new("this folder has no client")
            .hint("name one, or run the command in a routed checkout")),
    }
}

/// With `all`, every client that the audience may hear of.
pub fn some(store: &Store, name: Option<&ClientName>, all: bool) -> Result<Vec<Client>> {
    if !all {
        return Ok(vec![one(store, name)?]);
    }
    let audience = audience::current(&store.state)?;
    Ok(store
        .clients()
        .filter(|client| audience.admits(&client.id))
        .collect())
}
