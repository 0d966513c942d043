//! Which client's note the user means.

use crate::cli::{audience, completions, place};
use crate::error::{Error, Result};
use crate::store::{Client, ClientName, Store};
use crate::text::listed;

#[derive(clap::Args)]
pub struct Whose {
    /// The client. By default this checkout's, or else the only one that fits
    #[arg(long, add = completions::clients())]
    client: Option<ClientName>,
}

/// The named client, or else all that the audience may hear of.
pub fn named_or_all(store: &Store, name: Option<&ClientName>) -> Result<Vec<Client>> {
    let audience = audience::current(&store.state)?;
    match name {
        Some(name) => Ok(vec![audience::client(store, &audience, name)?]),
        None => Ok(store.clients().filter(|client| audience.admits(&client.id)).collect()),
    }
}

impl Whose {
    pub fn all(&self, store: &Store) -> Result<Vec<Client>> {
        named_or_all(store, self.client.as_ref())
    }

    pub fn one(&self, store: &Store, fits: impl Fn(&Client) -> bool) -> Result<Client> {
        let mut clients = self.all(store)?;
        let here = store.state.assignment(&place::checkouts(&[])?[0].root)?.and_then(|assignment| assignment.client);
        if clients.iter().any(|client| Some(&client.id) == here.as_ref()) {
            clients.retain(|client| Some(&client.id) == here.as_ref());
        } else if clients.len() > 1 {
            clients.retain(fits);
        }
        let doubt = match &clients[..] {
            [client] => return Ok(client.clone()),
            [] => "no client has such a note".to_owned(),
            _ => format!("that fits {}", listed(clients.iter().map(|client| &client.name))),
        };
        Err(Error::new(doubt).hint("name the client with --client"))
    }
}
