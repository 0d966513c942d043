//! Merging the remote's manifest into the live one.

use crate::error::{Error, Result};
use crate::fs;
use crate::git::{ObjectId, RemoteUrl};
use crate::notes::fold_name;
use crate::store::{ClientEntry, MANIFEST_FILE, Manifest, Store};
use crate::sync::folder::Scan;
use crate::sync::replica::Replica;
use crate::sync::{Paths, layout};

const MAX_CLIENTS: usize = 1000;

pub fn read(replica: &Replica, blob: Option<ObjectId>) -> Result<Option<Manifest>> {
    let name = format!("{MANIFEST_FILE} on the remote");
    blob.map(|blob| Manifest::parse(name.as_ref(), &replica.objects.read(blob)?))
        .transpose()
}

/// Brings `store.manifest` and its file up to the known tip. Returns whether that changed them.
pub fn receive(store: &mut Store, replica: &mut Replica) -> Result<bool> {
    let blob = replica.manifest_in(replica.state.tip)?;
    let file = store.manifest_file();
    if blob == replica.state.manifest && file.exists() {
        return Ok(false);
    }
    let base = read(replica, replica.state.manifest)
        .ok()
        .flatten()
        .unwrap_or_default();
    let theirs = read(replica, blob)?.unwrap_or_else(|| base.clone());
    let is_real = !replica.objects.read_only;
    let _no_plans = is_real.then(|| store.state.journal().lock()).transpose()?;
    let live = Manifest::load(&file)?;
    let merged = Manifest::merge(&base, live.as_ref().unwrap_or(&base), &theirs);
    check(&merged)?;
    let is_changed = live.as_ref() != Some(&merged);
    if is_real && is_changed {
        hold_redirected(store, &base, live.as_ref().unwrap_or(&base), &merged)?;
        fs::write(&file, &merged.to_bytes()?)?;
    }
    store.manifest = merged;
    replica.state.manifest = blob;
    replica.save().map(|()| is_changed)
}

fn check(manifest: &Manifest) -> Result<()> {
    let refuse = |why: &str| {
        Err(Error::new(format!(
            "the remote's {MANIFEST_FILE} was not taken: {why}"
        )))
    };
    let folders: Paths = manifest
        .clients
        .keys()
        .map(|id| fold_name(id.as_str()))
        .collect();
    match manifest.clients.len() {
        clients if clients > MAX_CLIENTS => refuse(&format!("the limit is {MAX_CLIENTS} clients")),
        clients if clients > folders.len() => {
            refuse("two clients would have one folder on a disk that ignores case")
        }
        _ => Ok(()),
    }
}

/// Notes follow a client that leaves the store's remote, where they already were. Anywhere else the user is asked.
fn hold_redirected(
    store: &Store,
    base: &Manifest,
    live: &Manifest,
    merged: &Manifest,
) -> Result<()> {
    for (id, ClientEntry { remote, .. }) in &live.clients {
        let is_redirected = merged
            .clients
            .get(id)
            .is_some_and(|entry| entry.remote != *remote);
        let leaves_store = remote.is_none()
            && base
                .clients
                .get(id)
                .is_some_and(|entry| entry.remote.is_none());
        if is_redirected
            && !leaves_store
            && !Scan::of(&store.folder(id)).is_ok_and(|scan| scan.files.is_empty())
        {
            layout::create_workspace(&store.root, id)?;
            fs::write(&layout::unagreed_file(&store.root, id), b"")?;
        }
    }
    Ok(())
}

/// The manifest as it may be pushed, whatever was typed into the file.
pub fn public(manifest: &Manifest) -> Manifest {
    let mut public = manifest.clone();
    public
        .clients
        .values_mut()
        .filter_map(|entry| entry.remote.as_mut())
        .for_each(|url| *url = RemoteUrl::public(url));
    public
}
