//! Which client's note the user means.

use std::path::Path;

use super::scope;
use super::typed::TypedNote;
use crate::cli::completions;
use crate::error::{Error, Result};
use crate::store::{Client, ClientName, Store};
use crate::text::listed;

#[derive(clap::Args)]
pub struct Whose {
    /// The client. By default this checkout's, or else the only one that fits
    #[arg(long, add = completions::clients())]
    client: Option<ClientName>,
    /// Your personal notes
    #[arg(long, conflicts_with_all = ["client"])]
    personal: bool,
}

impl Whose {
    /// The named client, or else every client.
    pub fn all(&self, store: &Store) -> Result<Vec<Client>> {
        let name = scope::name(self.personal, self.client.as_ref());
        scope::some(store, name.as_ref(), name.is_none())
    }

    pub fn note<'a>(&self, store: &'a Store, typed: &'a Path) -> TypedNote<'a> {
        TypedNote {
            store,
            typed,
            client: scope::name(self.personal, self.client.as_ref()),
            client_flag: "--client",
        }
    }

    /// The named client, or else this checkout's, or else the only one that `fits`.
    pub fn one(&self, store: &Store, fits: impl Fn(&Client) -> bool) -> Result<Client> {
        let name = scope::name(self.personal, self.client.as_ref());
        let mut clients = match scope::one(store, name.as_ref()) {
            Err(_) if name.is_none() => self.all(store)?,
            found => return found,
        };
        if clients.len() > 1 {
            clients.retain(fits);
        }
        let doubt = match &clients[..] {
            [client] => return Ok(client.clone()),
            [] => "no client has such a note".to_owned(),
            _ => format!(
                "several clients have such a note: {}",
                listed(clients.iter().map(|client| &client.name))
            ),
        };
        Err(Error::new(doubt).hint("name the client with --client"))
    }
}
