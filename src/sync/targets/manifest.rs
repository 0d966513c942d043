//! Merging the remote's manifest into the live one.
//!
//! This laptop's value stands only where the base shows that this laptop changed it and the remote
//! did not. Without a base, or where both changed it, the remote's value stands.

use std::collections::BTreeSet;

use crate::error::{Error, Result};
use crate::fs;
use crate::git::{ObjectId, RemoteUrl};
use crate::notes::fold_name;
use crate::plan::Plan;
use crate::plan::journal::Author;
use crate::route;
use crate::store::{MANIFEST_FILE, MAX_CLIENTS, Manifest, Store};
use crate::sync::folder::Scan;
use crate::sync::layout;
use crate::sync::replica::Replica;

pub fn read(replica: &Replica, blob: Option<ObjectId>) -> Result<Option<Manifest>> {
    let Some(blob) = blob else {
        return Ok(None);
    };
    let name = format!("{MANIFEST_FILE} on the remote");
    Ok(Some(Manifest::parse(
        name.as_ref(),
        &replica.objects.read(blob)?,
    )?))
}

/// Brings `store.manifest` and its file up to `theirs`, the manifest at the known tip. Returns
/// whether that changed them.
pub fn receive(
    store: &mut Store,
    replica: &mut Replica,
    theirs: Option<&Manifest>,
) -> Result<bool> {
    let blob = replica.manifest_in(replica.state.tip)?;
    let file = store.manifest_file();
    let is_real = !replica.objects.read_only;
    let has_news = blob != replica.state.manifest;
    // A manifest that was lost and made again lacks clients, although the remote has not changed.
    let is_complete = theirs.is_none_or(|theirs| {
        let mut clients = theirs.clients.keys();
        clients.all(|client| store.manifest.clients.contains_key(client))
    });
    if !has_news && is_complete && file.exists() {
        return Ok(false);
    }

    if is_real && let Some(theirs) = theirs {
        check_limits(theirs)?;
        cover_new_clients(store, theirs)?;
    }
    let base = base_of(replica)?;
    let _no_plans = if is_real {
        Some(store.state.journal().lock()?)
    } else {
        None
    };
    let live = Manifest::load(&file)?;
    let ours = live.as_ref().unwrap_or(&base);
    let merged = merge(&base, ours, theirs);
    check_limits(&merged)?;
    let is_changed = live.as_ref() != Some(&merged);
    if is_real && is_changed {
        hold_redirected(store, &base, ours, &merged)?;
        fs::write(&file, &merged.to_bytes()?)?;
    }
    store.manifest = merged;
    replica.state.manifest = blob;
    replica.save()?;
    Ok(is_changed)
}

/// Extends the deny rules of this laptop's routes, before any note of a new client is written.
fn cover_new_clients(store: &Store, theirs: &Manifest) -> Result<()> {
    let make_plan = || {
        let mut plan = Plan::default();
        route::cover_new_clients(store, theirs, &mut plan)?;
        Ok((plan, ()))
    };
    let journal = store.state.journal();
    journal.apply(Some(Author::Hook), make_plan()?, make_plan)?;
    Ok(())
}

/// The manifest that the live one derives from, or an empty one. If the record of it is lost, HEAD
/// stands in, since a sync moves HEAD only after it has merged the manifest.
fn base_of(replica: &Replica) -> Result<Manifest> {
    let blob = match replica.state.manifest {
        Some(blob) => Some(blob),
        None => {
            let objects = &replica.objects;
            replica.manifest_in(objects.common_ancestor(objects.head(), replica.state.tip)?)?
        }
    };
    Ok(read(replica, blob).ok().flatten().unwrap_or_default())
}

/// A client leaves the manifest only by a tombstone. An entry that one side lacks was lost there,
/// so it is kept.
fn merge(base: &Manifest, ours: &Manifest, theirs: Option<&Manifest>) -> Manifest {
    let mut merged = match theirs {
        Some(theirs) => {
            let mut base = base.clone();
            base.clients.retain(|client, _| {
                ours.clients.contains_key(client) && theirs.clients.contains_key(client)
            });
            Manifest::merge(&base, ours, theirs)
        }
        None => ours.clone(),
    };
    merged.set_moved_to(None);
    merged
}

fn check_limits(manifest: &Manifest) -> Result<()> {
    let clients = &manifest.clients;
    let folders: BTreeSet<String> = clients.keys().map(|id| fold_name(id.as_str())).collect();
    let reason = if clients.len() > MAX_CLIENTS {
        format!("the limit is {MAX_CLIENTS} clients")
    } else if clients.len() > folders.len() {
        "two clients would have one folder on a disk that ignores case".to_owned()
    } else {
        return Ok(());
    };
    Err(Error::new(format!(
        "the remote's {MANIFEST_FILE} was not taken: {reason}"
    ))
    .hint(format!(
        "correct {MANIFEST_FILE} on the remote with git, then run `memroute sync`"
    )))
}

/// Notes follow a client that leaves the store's remote, where they already were. Before they go
/// to any other new remote, the user has to agree.
fn hold_redirected(
    store: &Store,
    base: &Manifest,
    live: &Manifest,
    merged: &Manifest,
) -> Result<()> {
    for (client, entry) in &live.clients {
        if merged.remote_of(client) == entry.remote.as_deref() {
            continue;
        }
        let was_in_store = base
            .clients
            .get(client)
            .is_some_and(|entry| entry.remote.is_none());
        let leaves_store = was_in_store && entry.remote.is_none();
        let is_empty = || Scan::of(&store.folder(client)).is_ok_and(|scan| scan.files.is_empty());
        if !leaves_store && !is_empty() {
            layout::create_workspace(&store.root, client)?;
            fs::write(&layout::unagreed_file(&store.root, client), b"")?;
        }
    }
    Ok(())
}

/// The manifest as it may be pushed, whatever was typed or pulled into the file.
pub fn public(manifest: &Manifest) -> Manifest {
    let mut public = manifest.clone();
    public.set_moved_to(None);
    for entry in public.clients.values_mut() {
        entry.remote = entry.remote.as_deref().map(RemoteUrl::public);
    }
    public
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn manifest(clients: Value) -> Manifest {
        let text = json!({ "format": 1, "clients": clients }).to_string();
        Manifest::parse("test".as_ref(), text.as_bytes()).unwrap()
    }

    #[test]
    fn without_a_base_every_value_of_the_remote_stands() {
        let values = [
            json!({ "name": "a" }),
            json!({ "name": "z", "remote": "/srv/a.git" }),
            json!({ "name": "m", "remote": "/srv/z.git", "removed": true }),
        ];
        for ours in &values {
            for theirs in &values {
                let ours = manifest(json!({ "acme": ours }));
                let theirs = manifest(json!({ "acme": theirs }));
                assert_eq!(merge(&Manifest::default(), &ours, Some(&theirs)), theirs);
            }
        }
    }

    #[test]
    fn a_client_that_one_side_lost_is_kept() {
        let whole = manifest(json!({ "acme": { "name": "acme" }, "globex": { "name": "globex" } }));
        let part = manifest(json!({ "acme": { "name": "acme" } }));
        assert_eq!(merge(&whole, &part, Some(&whole)), whole);
        assert_eq!(merge(&whole, &whole, Some(&part)), whole);
        assert_eq!(merge(&whole, &whole, None), whole);
    }

    #[test]
    fn changes_of_both_sides_and_unknown_fields_are_kept() {
        let base = manifest(json!({ "acme": { "name": "acme" } }));
        let ours = manifest(json!({ "acme": { "name": "Acme" } }));
        let theirs = manifest(json!({ "acme": { "name": "acme", "colour": "red" } }));
        let both = manifest(json!({ "acme": { "name": "Acme", "colour": "red" } }));
        assert_eq!(merge(&base, &ours, Some(&theirs)), both);
    }
}
