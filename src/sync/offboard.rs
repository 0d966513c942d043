//! A removed client: its folder on other laptops, and what git still holds of it.

use std::path::PathBuf;

use serde::Serialize;

use super::folder::LocalChanges;
use super::pending_writes::PendingWrites;
use super::replica::Replica;
use super::session::Session;
use super::{Problem, ProblemKind, layout, status};
use crate::error::Result;
use crate::fs::{self, path::show};
use crate::git::RemoteUrl;
use crate::store::{Client, ClientId, Store};
use crate::text::count;

/// Where a client's notes still are, besides its folder.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Remains {
    /// The store's git directory, if its history or its snapshots hold any.
    pub store_history: Option<PathBuf>,
    /// The store's remote, if its history holds any.
    pub store_remote: Option<String>,
    pub own_remote: Option<String>,
    /// The git directory of the client's own repo on this laptop.
    pub own_history: Option<PathBuf>,
}

pub fn remains(store: &Store, client: &ClientId) -> Result<Remains> {
    let replica = Replica::read_only(&store.root, None)?;
    let mut was_pushed = false;
    for commit in replica
        .objects
        .lineage(replica.state.tip.or(replica.objects.head()))
    {
        was_pushed = replica.notes_in(Some(commit?.id), client)?.is_some();
        if was_pushed {
            break;
        }
    }
    let has_snapshots = replica
        .objects
        .reference(&layout::snapshots_ref(client))
        .is_some();
    Ok(Remains {
        store_history: (was_pushed || has_snapshots).then(|| replica.objects.git_dir.clone()),
        store_remote: replica
            .remote
            .filter(|_| was_pushed)
            .map(|remote| RemoteUrl::public(&remote.url)),
        own_remote: store.manifest.remote_of(client).map(RemoteUrl::public),
        own_history: Some(layout::own_git_dir(&store.root, client))
            .filter(|git_dir| git_dir.exists()),
    })
}

/// Deletes the client's own repo, and all that sync knows of it, from this laptop. Hold the sync lock.
pub fn purge(store: &Store, client: &ClientId) -> Result<()> {
    let (root, state) = (&store.root, &store.state);
    let folders = [
        layout::own_git_dir(root, client),
        layout::workspace(root, client),
        layout::machine_folder(state, client),
    ];
    folders
        .iter()
        .try_for_each(|folder| fs::tree::remove(folder))?;
    status::forget(state, client)
}

/// Moves the folders of removed clients out of the store. A problem's `note` is the name that one has now.
pub fn set_aside(session: &Session, store: &Store) -> Vec<Problem> {
    let removed = store
        .manifest
        .clients
        .iter()
        .filter(|(id, entry)| entry.removed && store.folder(id).is_dir());
    let clients = removed.map(|(id, entry)| Client {
        id: id.clone(),
        name: entry.name.clone(),
        folder: store.folder(id),
    });
    let problem = |client: Client| {
        move_out(session, store, &client)
            .unwrap_or_else(|error| Problem::failed(Some(&client.id), &error))
    };
    // An open Claude Code makes its folder again, empty.
    clients
        .filter(|client| session.options.dry_run || std::fs::remove_dir(&client.folder).is_err())
        .map(problem)
        .collect()
}

fn move_out(session: &Session, store: &Store, client: &Client) -> Result<Problem> {
    let is_real = !session.options.dry_run;
    if is_real {
        PendingWrites::new(&store.root, client).finish()?;
    }
    let replica = Replica::of(store, &client.id)?;
    let survey = LocalChanges::of(
        store,
        client,
        &replica,
        replica.state.base(&client.id),
        true,
    )?;
    let late: Vec<&str> = survey
        .changed
        .iter()
        .map(String::as_str)
        .filter(|path| survey.scan.has(path))
        .collect();

    let target = store.state.free_removed_folder(&client.id);
    let name = target.file_name().unwrap_or_default().to_string_lossy();
    if is_real {
        fs::tree::rename(&client.folder, &target)?;
        fs::tree::remove(&layout::workspace(&store.root, &client.id))?;
    }
    let moved = format!(
        "it was removed, so its folder {} to {}",
        if is_real { "moved" } else { "would move" },
        show(&target)
    );
    if late.is_empty() {
        return Ok(Problem::remark(Some(&client.id), moved));
    }
    let message = format!(
        "{moved}, with {} that never synced: {}",
        count(late.len(), "file"),
        late.join(", ")
    );
    Ok(
        Problem::about(ProblemKind::SetAside, client, &name, message)
            .hint("take what you need, then delete that folder"),
    )
}
