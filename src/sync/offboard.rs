//! A removed client: its folder on other laptops, and what git still holds of it.

use std::path::PathBuf;

use serde::Serialize;

use super::exposure::PushedVersions;
use super::folder::{Consent, LocalChanges};
use super::pending_writes::PendingWrites;
use super::replica::Replica;
use super::session::Session;
use super::{Problem, ProblemKind, layout};
use crate::error::Result;
use crate::fs::{self, path::show};
use crate::git::{ObjectId, Objects, RemoteUrl};
use crate::store::{Client, ClientId, Store};
use crate::text::count;

/// Where a client's notes still are, besides its folder, as far as this laptop knows.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Remains {
    /// The store's git directory, if its history or its snapshots hold any.
    pub store_history: Option<PathBuf>,
    /// The store's remote, if its history held any at the last sync.
    pub store_remote: Option<String>,
    /// The remotes that the store has left. Nothing is ever deleted from them.
    pub former_remotes: Vec<String>,
    pub own_remote: Option<String>,
    /// The git directory of the client's own repo on this laptop.
    pub own_history: Option<PathBuf>,
}

pub fn remains(store: &Store, client: &ClientId) -> Result<Remains> {
    let mut remains = Remains {
        own_remote: store.manifest.remote_of(client).map(RemoteUrl::public),
        own_history: Some(layout::own_git_dir(&store.root, client))
            .filter(|git_dir| git_dir.exists()),
        ..Remains::default()
    };
    let replica = Replica::read_only(&store.root, None)?;
    let objects = &replica.objects;
    if !objects.git_dir.exists() {
        return Ok(remains);
    }
    let pushed = replica.state.tip.or(objects.head());
    let was_pushed = history_holds(objects, pushed.as_slice(), client)?;
    if was_pushed && replica.remote.is_some() {
        remains.store_remote = Some(replica.url());
    }
    let tips = layout::history_references(objects)?
        .into_iter()
        .map(|(_, target)| target);
    let unpushed = objects.commits_between(pushed.as_slice(), &objects.commits_of(tips))?;
    if was_pushed
        || objects.reference(&layout::snapshots_ref(client)).is_some()
        || objects.any_has_folder(unpushed, client.as_str())?
    {
        remains.store_history = Some(objects.git_dir.clone());
    }
    remains.former_remotes = replica.state.former_remotes;
    Ok(remains)
}

/// Whether any commit in the history of `tips`, in the store's repo, has the client's folder.
pub fn history_holds(objects: &Objects, tips: &[ObjectId], client: &ClientId) -> Result<bool> {
    // The usual answer needs no walk.
    Ok(
        objects.any_has_folder(tips.iter().copied(), client.as_str())?
            || objects.any_has_folder(objects.commits_between(&[], tips)?, client.as_str())?,
    )
}

/// Moves the folders of removed clients out of the store. A problem's `note` is the name that the
/// folder has now.
pub fn set_aside(session: &Session, store: &Store) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (id, entry) in &store.manifest.clients {
        let folder = store.folder(id);
        if !entry.removed || !folder.is_dir() {
            continue;
        }
        // An open Claude Code makes its folder again, empty.
        if !session.options.dry_run && std::fs::remove_dir(&folder).is_ok() {
            continue;
        }
        let client = Client {
            id: id.clone(),
            name: entry.name.clone(),
            folder,
        };
        let moved = move_out(session, store, &client);
        problems.push(moved.unwrap_or_else(|error| Problem::failed(Some(id), &error)));
    }
    problems
}

fn move_out(session: &Session, store: &Store, client: &Client) -> Result<Problem> {
    let dry_run = session.options.dry_run;
    if !dry_run {
        PendingWrites::new(&store.root, client).finish()?;
    }
    let unsynced = never_pushed(store, client)?;
    let target = store.state.free_removed_folder(&client.id);
    if !dry_run {
        fs::tree::rename(&client.folder, &target)?;
        fs::tree::remove(&layout::workspace(&store.root, &client.id))?;
    }
    let verb = if dry_run { "would move" } else { "moved" };
    let moved = format!("it was removed, so its folder {verb} to {}", show(&target));
    if unsynced.is_empty() {
        return Ok(Problem::remark(Some(&client.id), moved));
    }
    let files = count(unsynced.len(), "file");
    let message = format!(
        "{moved}, with {files} that never synced: {}",
        unsynced.join(", ")
    );
    let name = target.file_name().unwrap_or_default().to_string_lossy();
    Ok(
        Problem::about(ProblemKind::SetAside, client, &name, message)
            .hint("take what you need, then delete that folder"),
    )
}

/// The files in the client's folder that no remote has had as they are now.
fn never_pushed(store: &Store, client: &Client) -> Result<Vec<String>> {
    let replica = Replica::of(store, &client.id)?;
    let base = replica.state.base(&client.id);
    let changes = LocalChanges::of(store, client, &replica, base, Consent::DELETIONS)?;
    let mut paths = Vec::from_iter(changes.changed);
    paths.retain(|path| changes.scan.has(path));
    if paths.is_empty() || base.is_some() {
        return Ok(paths);
    }
    // A purge takes the base away, so only the old history can tell.
    let mut pushed = PushedVersions::of(store, &client.id)?;
    let mut unsynced = Vec::new();
    for path in paths {
        let bytes = fs::read(&client.folder.join(&path))
            .ok()
            .flatten()
            .unwrap_or_default();
        if !pushed.has(&path, &bytes)? {
            unsynced.push(path);
        }
    }
    Ok(unsynced)
}
