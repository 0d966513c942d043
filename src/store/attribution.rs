//! Which client each change of a plan belongs to. The journal records that, and a purge reads it.
//!
//! A change is a client's because of where its file is, or because of the client id in a record
//! that it changes. No text is searched, so a client may be called `work` or `store`.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::inventory::{self, Base, ItemScope};
use super::{ClientId, MANIFEST_FILE, Manifest, Preferences, Store};
use crate::claude::LOCAL_FILE;
use crate::fs::{self, record};
use crate::parallel;
use crate::plan::{Change, FileChange, PathsByClient};

pub struct Attribution<'a> {
    store: &'a Store,
    /// The store's place, and the places where it has been.
    roots: BTreeSet<PathBuf>,
    /// The items of the inventory that belong to one client.
    items: HashMap<PathBuf, ClientId>,
}

impl<'a> Attribution<'a> {
    pub fn new(store: &'a Store) -> Self {
        let mut items = HashMap::new();
        for item in inventory::ALL {
            if item.scope == ItemScope::Client && *item != inventory::NOTES {
                let base = store.base(item.base);
                for id in store.manifest.clients.keys() {
                    items.insert(item.client_path_in(&base, id), id.clone());
                }
            }
        }
        let mut roots = store.state.former_stores();
        roots.insert(store.base(Base::Store));
        Self {
            store,
            roots,
            items,
        }
    }

    /// Learns where the store was from the changes of an entry. Pass entries newest first.
    pub fn learn_roots(&mut self, changes: &[Change]) {
        for change in changes {
            match change {
                Change::MoveFolder { from, to } if self.roots.contains(to) => {
                    self.roots.insert(from.clone());
                }
                Change::File(change) if change.path.ends_with(MANIFEST_FILE) => {
                    self.roots.extend(change.path.parent().map(Path::to_owned));
                }
                _ => {}
            }
        }
    }

    pub fn of(&self, changes: &[Change]) -> PathsByClient {
        let mut found = PathsByClient::new();
        let mut add = |client: &ClientId, path: &Path| {
            let paths = found.entry(client.to_string()).or_default();
            paths.insert(path.to_owned());
        };
        let mut importers: HashMap<&[u8], BTreeSet<ClientId>> = HashMap::new();
        let clients = parallel::map(changes, |change| self.clients_of(change));
        for (change, clients) in changes.iter().zip(clients) {
            for client in &clients {
                add(client, change.path());
            }
            if let Change::File(change) = change
                && change.imported
                && let Some(after) = &change.after
            {
                importers.entry(&after.bytes).or_default().extend(clients);
            }
        }
        // A note that moved belongs to its new client at its old place too.
        for change in changes {
            if let Change::File(change) = change
                && let Some(before) = &change.before
            {
                for client in importers.get(&*before.bytes).into_iter().flatten() {
                    add(client, &change.path);
                }
            }
        }
        found
    }

    fn clients_of(&self, change: &Change) -> Vec<ClientId> {
        let mut clients = Vec::from_iter(self.client_at(change.path()));
        match change {
            Change::MoveFolder { from, .. } => clients.extend(self.client_at(from)),
            Change::File(change) if clients.is_empty() => clients = self.named_in(change),
            _ => {}
        }
        clients
    }

    fn client_at(&self, path: &Path) -> Option<ClientId> {
        let set_aside = inventory::SET_ASIDE_AGAIN.parent_in(&self.store.state.dir);
        for folder in path.ancestors() {
            let mut item = self.items.get(folder);
            if item.is_none() && folder.parent() == Some(&set_aside) {
                // `acme.2` is the second folder that was set aside for `acme`.
                item = self.items.get(&folder.with_extension(""));
            }
            if item.is_some() {
                return item.cloned();
            }
        }
        let mut roots = self.roots.iter().rev();
        roots.find_map(|root| ClientId::holding_among(root, path, &self.store.manifest.clients))
    }

    /// The clients whose part of a record or a settings file the change touches.
    fn named_in(&self, change: &FileChange) -> Vec<ClientId> {
        let state = &self.store.state;
        let path = change.path.as_path();
        let versions = [change.bytes_before(), change.bytes_after()];
        if path.ends_with(MANIFEST_FILE) {
            let [before, after] =
                versions.map(|bytes| Manifest::parse_if_present(path, bytes).unwrap_or_default());
            let ids = before.clients.keys().chain(after.clients.keys());
            return ids
                .filter(|id| before.clients.get(id) != after.clients.get(id))
                .cloned()
                .collect();
        }
        if path == state.path(inventory::PREFERENCES) {
            let [before, after] = versions.map(|bytes| {
                record::parse::<Preferences>(path, bytes.unwrap_or_default()).unwrap_or_default()
            });
            let with_rules = before.rules.keys().chain(after.rules.keys());
            return with_rules
                .filter(|id| before.rules.get(id) != after.rules.get(id))
                .chain(
                    before
                        .removed_here
                        .symmetric_difference(&after.removed_here),
                )
                .cloned()
                .collect();
        }
        let versions = versions.into_iter().flatten();
        if path.starts_with(state.path(inventory::ASSIGNMENTS)) {
            versions
                .filter_map(|bytes| text_field(bytes, "client")?.parse().ok())
                .collect()
        } else if path.ends_with(LOCAL_FILE) {
            versions
                .filter_map(|bytes| text_field(bytes, "autoMemoryDirectory"))
                .filter_map(|folder| self.client_at(Path::new(&folder)))
                .collect()
        } else {
            Vec::new()
        }
    }
}

fn text_field(json: &[u8], name: &str) -> Option<String> {
    let value: Value = serde_json::from_str(&fs::decode(json)).ok()?;
    Some(value.get(name)?.as_str()?.to_owned())
}
