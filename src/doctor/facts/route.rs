//! Decides what is wrong with the keys in a checkout's `settings.local.json`.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::claude::{Key, Version};
use crate::doctor::context::AuditContext;
use crate::doctor::route_keys;
use crate::doctor::route_keys::{KeyFault, PlacedKey};
use crate::fs::path::{home, real};
use crate::fs::spelling::{is_within, same};
use crate::owner::Ownership;
use crate::owner::local_route::{destinations, is_memroutes};
use crate::store::{Client, ClientId};

/// A checkout has at most one of these. `key` is the key at which the fault is reported.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum RouteFault {
    /// The checkout has a client and no keys.
    Missing,
    /// Only this key is left. It works on the target versions.
    Incomplete(Key),
    Keys(KeyFault),
    WrongClient {
        key: Key,
        folder: PathBuf,
        other: ClientId,
    },
    /// The checkout has a client, and both keys name some other folder.
    Overwritten {
        key: Key,
        folder: PathBuf,
    },
    OtherMachine {
        key: Key,
        folder: PathBuf,
    },
    /// The checkout has no client, and its keys name a folder that does not exist.
    FolderGone {
        key: Key,
        folder: PathBuf,
    },
    /// The checkout has no client, and its keys work.
    HandMade {
        key: Key,
        folder: PathBuf,
    },
    /// The route is right, and memroute has no record of it.
    Unrecorded,
    /// The route leads to `routed`, and nothing says that the checkout is that client's.
    Copied {
        routed: ClientId,
        likely: Option<ClientId>,
    },
}

pub fn diagnose(
    context: &AuditContext,
    ownership: &Ownership,
    settings: &Value,
) -> Option<RouteFault> {
    let versions = context.targets.versions();
    let in_other_store = |client: &Client| {
        let folder = destinations(settings)
            .into_iter()
            .find(|folder| !same(&real(folder), &client.folder))?;
        Some(RouteFault::OtherMachine {
            key: Key::Setting,
            folder,
        })
    };
    let hand_made = || {
        // If the store is missing, that is the one finding for all routes into it.
        let is_in_store = |folder: &PathBuf| real(folder).starts_with(&context.store.root);
        if context.is_store_missing() && destinations(settings).iter().any(is_in_store) {
            return None;
        }
        without_client(settings, &versions)
    };
    match ownership {
        _ if ownership.is_run_only() => None,
        Ownership::Assigned(client, _) | Ownership::Inherited(client, _) => {
            if let Ok(wanted) = context.wanted_route(client)
                && wanted.keys().iter().all(|key| key.is_in(settings))
            {
                return None;
            }
            with_client(settings, &context.store.root, &client.id, &versions)
        }
        Ownership::Unrecorded(client) => in_other_store(client).or_else(|| {
            if is_memroutes(settings) {
                Some(RouteFault::Unrecorded)
            } else {
                hand_made()
            }
        }),
        Ownership::Doubtful { routed, likely } => in_other_store(routed).or_else(|| {
            Some(RouteFault::Copied {
                routed: routed.id.clone(),
                likely: likely.as_ref().map(|client| client.id.clone()),
            })
        }),
        Ownership::HandMade { .. } | Ownership::RoutedByHand(_) => hand_made(),
        _ => None,
    }
}

fn with_client(
    settings: &Value,
    store: &Path,
    client: &ClientId,
    versions: &[Version],
) -> Option<RouteFault> {
    let placed = route_keys::placed(settings);
    let own_folder = store.join(client);
    let mut elsewhere = Vec::new();
    for PlacedKey { key, folder } in &placed {
        let Some(folder) = folder
            .as_deref()
            .map(real)
            .filter(|folder| !same(folder, &own_folder))
        else {
            continue;
        };
        match ClientId::holding(store, &folder) {
            Some(other) if !is_within(&folder, &own_folder) => {
                return Some(RouteFault::WrongClient {
                    key: *key,
                    folder,
                    other,
                });
            }
            _ => elsewhere.push((*key, folder)),
        }
    }
    if let Some((key, folder)) = elsewhere.first().cloned()
        && elsewhere.len() == placed.len()
        && elsewhere.iter().all(|(_, other)| *other == folder)
    {
        let is_copy_of_own_route = is_memroutes(settings) && client.is_name_of(&folder);
        if is_copy_of_own_route || is_in_other_home(&folder) {
            return Some(RouteFault::OtherMachine { key, folder });
        }
        return Some(RouteFault::Overwritten { key, folder });
    }
    // A stray key has its own finding, which explains why a key is missing.
    if !route_keys::strays(settings).is_empty() {
        return None;
    }
    match (route_keys::fault(&placed, versions), placed.as_slice()) {
        (Some(fault), _) => Some(RouteFault::Keys(fault)),
        (None, []) => Some(RouteFault::Missing),
        (None, [only]) => Some(RouteFault::Incomplete(only.key)),
        (None, _) => None,
    }
}

fn without_client(settings: &Value, versions: &[Version]) -> Option<RouteFault> {
    let placed = route_keys::placed(settings);
    if let Some(fault) = route_keys::fault(&placed, versions) {
        return Some(RouteFault::Keys(fault));
    }
    if !route_keys::strays(settings).is_empty() {
        return None;
    }
    let PlacedKey { key, folder } = placed.into_iter().next()?;
    let folder = folder?;
    Some(if is_in_other_home(&folder) {
        RouteFault::OtherMachine { key, folder }
    } else if !folder.is_dir() {
        RouteFault::FolderGone { key, folder }
    } else if is_memroutes(settings) {
        RouteFault::OtherMachine { key, folder }
    } else {
        RouteFault::HandMade { key, folder }
    })
}

/// Returns whether `folder` does not exist and lies in a home folder that is not the user's.
fn is_in_other_home(folder: &Path) -> bool {
    let is_in_own_home = home().is_ok_and(|home| folder.starts_with(home));
    let is_in_a_home = folder.starts_with("/root")
        || folder
            .iter()
            .take(3)
            .any(|part| part == "home" || part == "Users");
    is_in_a_home && !is_in_own_home && !folder.is_dir()
}

#[cfg(all(test, unix))]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::claude::{NEWEST_TESTED, OVERRIDE, SETTING};

    #[test]
    fn the_route_of_an_assigned_checkout_has_one_fault() {
        let store = Path::new("/no/store");
        let id = |name: &str| ClientId::holding(store, &store.join(name)).unwrap();
        let keys = |setting: &str, variable: &str| json!({ SETTING: setting, "env": { OVERRIDE: variable } });
        let own = "/no/store/acme";
        let table = [
            (keys(own, own), None),
            (json!({ "model": "opus" }), Some(RouteFault::Missing)),
            (json!({ "env": { SETTING: own } }), None),
            (keys(own, ""), Some(RouteFault::Incomplete(Key::Setting))),
            (
                keys(own, "/no/store/globex"),
                Some(RouteFault::WrongClient {
                    key: Key::Override,
                    folder: store.join("globex"),
                    other: id("globex"),
                }),
            ),
            (
                keys("/no/notes", "/no/notes"),
                Some(RouteFault::Overwritten {
                    key: Key::Setting,
                    folder: "/no/notes".into(),
                }),
            ),
            (
                keys("/Users/nobody/x", "/Users/nobody/x"),
                Some(RouteFault::OtherMachine {
                    key: Key::Setting,
                    folder: "/Users/nobody/x".into(),
                }),
            ),
            (
                keys(own, "/no/notes"),
                Some(RouteFault::Keys(KeyFault::Differ(
                    own.into(),
                    "/no/notes".into(),
                ))),
            ),
        ];
        for (settings, expected) in table {
            assert_eq!(
                with_client(&settings, store, &id("acme"), &[NEWEST_TESTED]),
                expected,
                "{settings}"
            );
        }
    }
}
