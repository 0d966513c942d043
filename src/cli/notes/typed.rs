//! Which note the user means by a name or a path. Every verb asks here.

use std::path::Path;

use super::scope;
use crate::cli::place;
use crate::error::{Error, Result};
use crate::fs::path::{real, show, slashed};
use crate::fs::spelling::relative;
use crate::notes::layout;
use crate::owner::{Checkout, Ownership};
use crate::route::repo_folder;
use crate::store::{Client, ClientName, MemoryFolder, RepoFolder, Store};
use crate::text::listed;

pub struct TypedNote<'a> {
    pub store: &'a Store,
    pub typed: &'a Path,
    /// The client that the user named, if any.
    pub client: Option<ClientName>,
    /// The verb's flag for naming the client.
    pub client_flag: &'static str,
}

impl TypedNote<'_> {
    /// The client and the path in its folder, among the files that exist.
    pub fn find(&self) -> Result<(Client, String)> {
        self.find_also_among(|_| Ok(Vec::new()))
    }

    /// Like [`Self::find`], with further paths that the verb can work on, such as deleted notes.
    ///
    /// A path into a client's folder decides by itself. A name is looked up for the named client,
    /// or else for this checkout's, or else for every client.
    pub fn find_also_among(
        &self,
        more_paths: impl Fn(&Client) -> Result<Vec<String>>,
    ) -> Result<(Client, String)> {
        let named = self.client.as_ref();
        let reachable = scope::some(self.store, named, named.is_none())?;
        let current = scope::one(self.store, named).ok();
        let searched = match &current {
            Some(client) => std::slice::from_ref(client),
            None => &reachable,
        };
        let name = slashed(self.typed.strip_prefix(".").unwrap_or(self.typed));
        let name = name.trim_end_matches('/');
        let by_name = searched.iter().map(|client| (client, name.to_owned()));
        let readings = [
            places_of(&place::absolute(self.typed)?, &reachable),
            by_name.collect(),
            places_of(&real(&self.store.root.join(self.typed)), &reachable),
        ];

        for reading in readings {
            let mut found = Vec::new();
            for (client, name) in reading {
                let mut paths = more_paths(client)?;
                let files = MemoryFolder::list(&client.folder)?;
                paths.extend(files.files().map(|file| file.name));
                let paths: Vec<&str> = paths.iter().map(String::as_str).collect();
                let repo = current_repo(self.store, client)?;
                for path in layout::meant(&name, &paths, repo.as_ref().map(RepoFolder::as_str)) {
                    found.push((client.clone(), path.to_owned()));
                }
            }
            match found.as_slice() {
                [] => {}
                [only] => return Ok(only.clone()),
                several => return Err(self.ambiguous(several)),
            }
        }
        Err(self.missing(current.as_ref()))
    }

    fn ambiguous(&self, found: &[(Client, String)]) -> Error {
        let mut clients: Vec<_> = found.iter().map(|(client, _)| &client.name).collect();
        clients.dedup();
        if clients.len() > 1 {
            let clients = listed(clients);
            return Error::new(format!("several clients have such a note: {clients}"))
                .hint(format!("name the client with {}", self.client_flag));
        }
        let paths = listed(found.iter().map(|(_, path)| path));
        Error::new(format!("several notes have that name: {paths}")).hint("give the whole name")
    }

    fn missing(&self, client: Option<&Client>) -> Error {
        let typed = show(self.typed);
        let (place, argument) = match client {
            Some(client) if client.id.is_personal() => {
                ("your personal notes".into(), "--personal".into())
            }
            Some(client) => (
                format!("the folder of {}", client.name),
                client.name.argument().to_string(),
            ),
            None => ("the folder of any client".into(), "--all".into()),
        };
        Error::new(format!("there is no note {typed} in {place}"))
            .hint(format!("`memroute notes list {argument}` shows the notes"))
    }
}

/// Each of `clients` whose folder holds `path`, with the rest of the path.
fn places_of<'a>(path: &Path, clients: &'a [Client]) -> Vec<(&'a Client, String)> {
    let mut places = Vec::new();
    for client in clients {
        if let Some(rest) = relative(path, &real(&client.folder)) {
            places.push((client, slashed(rest)));
        }
    }
    places
}

/// The folder of the current checkout's own notes, if the checkout is `client`'s.
fn current_repo(store: &Store, client: &Client) -> Result<Option<RepoFolder>> {
    let checkout = Checkout::containing(&place::folders(&[])?.remove(0));
    if Ownership::of(store, &checkout)?.client() != Some(client) {
        return Ok(None);
    }
    repo_folder(&store.state, &checkout).map(Some)
}

/// Refuses a personal note, for a verb that takes notes from a client.
pub fn check_not_personal(client: &Client, note: &str) -> Result<()> {
    if client.id.is_personal() {
        let error = Error::new(format!("{note} is a personal note"));
        return Err(error.hint("`memroute notes unshare NOTE --to CLIENT` gives it to a client"));
    }
    Ok(())
}
