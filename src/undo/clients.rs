//! Undoing changes to the manifest and the preferences, which say which clients this laptop has.
//!
//! Syncs, hooks and purges change these files too, so only the command's own changes are reverted.
//! A client that the command brought to this laptop stays if something has come to depend on it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Undo;
use crate::error::Result;
use crate::fs::{path::show, record};
use crate::git::RemoteUrl;
use crate::plan::{Change, FileChange, Plan};
use crate::store::assignment::Assignment;
use crate::store::{
    ClientEntry, ClientId, MANIFEST_FILE, Manifest, MemoryFolder, Preferences, Store, inventory,
};
use crate::sync::{Exposure, Exposures, Freshness, RemoteView};
use crate::text::{count, listed};

/// Plans the changes to both files, and returns the folders of the clients that stay.
pub(super) fn revert(undo: &Undo, plan: &mut Plan) -> Result<BTreeSet<PathBuf>> {
    let mut staying = BTreeSet::new();
    for change in undo.file_changes().rev() {
        if change.path == undo.state.preferences_file() {
            revert_preferences(undo, change, plan, &mut staying)?;
        }
    }
    for change in undo.file_changes().rev() {
        if change.path.ends_with(MANIFEST_FILE) {
            revert_manifest(undo, change, plan, &mut staying)?;
        }
    }
    Ok(staying)
}

fn revert_manifest(
    undo: &Undo,
    change: &FileChange,
    plan: &mut Plan,
    staying: &mut BTreeSet<PathBuf>,
) -> Result<()> {
    let file = &change.path;
    let root = file.parent().unwrap_or(file);
    let Some(current) = plan.read(file)? else {
        return Ok(());
    };
    let current = Manifest::parse(file, &current)?;
    let mut before = Manifest::parse_if_present(file, change.bytes_before())?;
    let after = Manifest::parse_if_present(file, change.bytes_after())?;
    for (id, entry) in &after.clients {
        if before.clients.contains_key(id) {
            continue;
        }
        let folder = root.join(id);
        let reason = match reason_to_stay(undo, id, &folder, plan)? {
            Some(reason) => Some(reason),
            None => reached_remote(undo, id),
        };
        if let Some(reason) = reason {
            plan.remark(format!("{} stays a client, because {reason}", entry.name));
            plan.hint(format!(
                "its notes stay in {}, and load again in a repo that you assign to it",
                show(&folder)
            ));
            let without_claims = ClientEntry {
                repos: BTreeSet::new(),
                rules: BTreeSet::new(),
                ruled_repos: BTreeSet::new(),
                ..entry.clone()
            };
            before.clients.insert(id.clone(), without_claims);
            staying.insert(folder);
        }
    }
    for label in after.laptops.keys() {
        before.laptops.entry(label.clone()).or_default();
    }
    let mut reverted = Manifest::merge(&after, &before, &current);
    record_remotes_left(undo, &current, &mut reverted, plan);
    if change.before.is_none() && reverted == Manifest::default() {
        plan.remove(file)
    } else {
        plan.write(file, reverted.to_bytes()?)
    }
}

/// A client's own remote keeps the notes that reached it, so the manifest remembers it.
fn record_remotes_left(undo: &Undo, current: &Manifest, reverted: &mut Manifest, plan: &mut Plan) {
    let Some(store) = &undo.store else {
        return;
    };
    for (id, entry) in &mut reverted.clients {
        let Some(url) = current.remote_of(id) else {
            continue;
        };
        // If git cannot tell, the notes count as sent.
        if entry.remote.as_deref() != Some(url) && has_sent_notes(store, id).unwrap_or(true) {
            entry.former_remotes.insert(url.to_owned());
            plan.remark(format!(
                "the notes of {} that reached {} are still there; to take them back, delete that repo",
                entry.name,
                RemoteUrl::public(url)
            ));
        }
    }
}

fn has_sent_notes(store: &Store, id: &ClientId) -> Result<bool> {
    match RemoteView::of(store, Some(id), Freshness::LastSync)? {
        Some(view) => view.has_history(store, id),
        None => Ok(false),
    }
}

fn revert_preferences(
    undo: &Undo,
    change: &FileChange,
    plan: &mut Plan,
    staying: &mut BTreeSet<PathBuf>,
) -> Result<()> {
    let file = &change.path;
    let parse = |bytes: Option<&[u8]>| match bytes {
        Some(bytes) => record::parse::<Preferences>(file, bytes).ok(),
        None => Some(Preferences::default()),
    };
    let versions = (
        parse(change.bytes_before()),
        parse(change.bytes_after()),
        parse(plan.read(file)?.as_deref()),
    );
    let (Some(before), Some(after), Some(current), Some(store)) =
        (versions.0, versions.1, versions.2, &undo.store)
    else {
        return undo.revert(change, plan);
    };
    let mut reverted = Preferences::merge(&after, &before, &current);
    // The folder of a client that is removed from this laptop neither loads nor syncs.
    for id in before.removed_here.difference(&after.removed_here) {
        let folder = store.folder(id);
        if let Some(reason) = reason_to_stay(undo, id, &folder, plan)? {
            let name = store.name_of(id);
            plan.remark(format!("{name} stays on this laptop, because {reason}"));
            reverted.removed_here.remove(id);
            staying.insert(folder);
        }
    }
    if change.before.is_none() && reverted == Preferences::default() {
        plan.remove(file)
    } else {
        plan.write_record(file, &reverted)
    }
}

/// What on this laptop still needs the client after the undo.
fn reason_to_stay(
    undo: &Undo,
    id: &ClientId,
    folder: &Path,
    plan: &mut Plan,
) -> Result<Option<String>> {
    let mut later_routes = undo.routed_since.iter();
    if later_routes.any(|assignment| assignment.client.as_ref() == Some(id)) {
        return Ok(Some("a checkout is routed to it".into()));
    }
    // A folder that `init --store` took over is simply let go again.
    let made_folder =
        |change: &Change| matches!(change, Change::CreateFolder { path } if path == folder);
    if !undo.entry.changes.iter().any(made_folder) {
        return Ok(None);
    }
    let mut files = 0;
    for file in MemoryFolder::list(folder)?.files() {
        if plan.content(&file.path)?.is_some() {
            files += 1;
        }
    }
    if files == 0 {
        return Ok(None);
    }
    let files = count(files, "file");
    Ok(Some(format!("its folder has gained {files} since")))
}

/// Other laptops may use a client that has reached a remote.
fn reached_remote(undo: &Undo, id: &ClientId) -> Option<String> {
    let Ok(exposures) = Exposures::of(undo.store.as_ref()?, id) else {
        return Some("git cannot tell whether it has synced".into());
    };
    match exposures.of_client() {
        Exposure::Pushed { remote } => Some(format!("it has synced to {remote}")),
        Exposure::MaybePushed { remote } => Some(format!("it may have synced to {remote}")),
        Exposure::Nowhere | Exposure::Snapshot => None,
    }
}

/// Names the notes that would still go to the remote of a client that loses a checkout. Claude Code
/// may have saved them there by mistake, and only the user can tell.
pub(super) fn tell_of_unsent_notes(undo: &Undo, plan: &mut Plan) -> Result<()> {
    let Some(store) = &undo.store else {
        return Ok(());
    };
    let records = undo.state.path(inventory::ASSIGNMENTS);
    let mut losers = BTreeSet::new();
    for change in undo
        .file_changes()
        .filter(|change| change.path.starts_with(&records))
    {
        let client_in = |bytes: Option<&[u8]>| {
            record::parse::<Assignment>(&change.path, bytes?)
                .ok()?
                .client
        };
        let after = client_in(change.bytes_after());
        if after != client_in(change.bytes_before()) {
            losers.extend(after);
        }
    }
    for client in losers.iter().filter_map(|id| store.client(id)) {
        let Some(remote) = store.manifest.remote_of(&client.id) else {
            continue;
        };
        let Ok(exposures) = Exposures::of(store, &client.id) else {
            continue;
        };
        let mut unsent = Vec::new();
        for note in MemoryFolder::list(&client.folder)?.notes {
            if exposures.of_note(&note.name).remote().is_none() && plan.read(&note.path)?.is_some()
            {
                unsent.push(note.name);
            }
        }
        if !unsent.is_empty() {
            plan.remark(format!(
                "the next sync sends {} to {}. If that is not all about {}, run `memroute notes \
                 move` first",
                listed(unsent),
                RemoteUrl::public(remote),
                client.name
            ));
        }
    }
    Ok(())
}
