//! The plan that reverses the user's last command.

use std::path::{Path, PathBuf};

use super::{ClientId, MANIFEST_FILE, Manifest, MemoryFolder, State};
use crate::error::{Error, Result};
use crate::fs::path::{argument, show};
use crate::plan::journal::{Author, Entry, Journal};
use crate::plan::{Action, Change, FileChange, Plan};

pub fn plan(state: &State) -> Result<Plan> {
    let (file, verb, entry) = last_command(&state.journal())?;
    let synced = state.has_snapshot_since(entry.time);
    let mut plan = Plan::default();
    plan.step(Action::Undo, format!("`memroute {verb}` of {}", entry.time.strftime("%F %R UTC")));
    // Notes come back before anything is taken away, so that a kill leaves two copies and never none.
    let (removals, others): (Vec<_>, Vec<_>) =
        entry.changes.iter().rev().partition(|change| matches!(change, Change::File(it) if it.after.is_none()));
    let mut manifests = Vec::new();
    for change in removals.into_iter().chain(others) {
        match change {
            Change::File(change) if change.path.ends_with(MANIFEST_FILE) => manifests.push(change),
            Change::File(change) if change.path == state.data_dir().join(".gitignore") => {}
            Change::File(change) if change.imported && synced => {
                plan.remark(
                    "the moved notes have synced since, so they were copied back and also stay with the client",
                );
            }
            Change::File(change) => revert(change, &file, &mut plan)?,
            // A client that has synced stays, and so does its folder.
            Change::CreateFolder { path } if synced && path.with_file_name(MANIFEST_FILE).exists() => {}
            Change::CreateFolder { path } => plan.prune_folder(path),
            Change::PruneFolder { path } => plan.create_folder(path),
            Change::MoveFolder { from, to } if to.exists() && !is_occupied(from) => plan.move_folder(to, from),
            Change::MoveFolder { from, to } if to.exists() => return Err(changed_since(from, &file)),
            Change::MoveFolder { .. } => {}
        }
    }
    for change in manifests {
        revert_manifest(change, &entry, synced, &mut plan)?;
    }
    plan.remove(&file)?;
    Ok(plan)
}

fn is_occupied(folder: &Path) -> bool {
    std::fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some())
}

fn last_command(journal: &Journal) -> Result<(PathBuf, String, Entry)> {
    for file in journal.files()? {
        let entry = Journal::entry(&file)?;
        if let Author::Command(verb) = entry.author.clone() {
            return Ok((file, verb, entry));
        }
    }
    Err(Error::new("there is nothing to undo"))
}

fn revert(change: &FileChange, entry_file: &Path, plan: &mut Plan) -> Result<()> {
    let current = plan.content(&change.path)?;
    // A command that was killed did not reach every file.
    if current != change.after && current != change.before {
        return Err(changed_since(&change.path, entry_file));
    }
    plan.set(&change.path, change.before.clone())
}

fn changed_since(path: &Path, entry_file: &Path) -> Error {
    Error::new(format!("{} has changed since, and undo would overwrite that", show(path)))
        .hint("`memroute unassign` takes a route out and keeps later edits")
        .hint(format!("each file's earlier text is in {}", argument(entry_file)))
}

/// Syncs and hooks change the manifest too, so it is reverted entry by entry.
fn revert_manifest(change: &FileChange, command: &Entry, synced: bool, plan: &mut Plan) -> Result<()> {
    let (file, store) = (&change.path, change.path.parent().unwrap_or(&change.path));
    let parse = |bytes: Option<&[u8]>| bytes.map_or(Ok(Manifest::default()), |bytes| Manifest::parse(file, bytes));
    let [before, after] = [&change.before, &change.after].map(|it| parse(it.as_ref().map(|it| &it.bytes[..])));
    let (mut before, after) = (before?, after?);
    let Some(current) = plan.read(file)? else { return plan.remove(file) };
    let current = parse(Some(&current))?;
    for (id, entry) in &after.clients {
        // A folder that was taken over is simply let go again.
        let made_folder = |it: &Change| matches!(it, Change::CreateFolder { path } if *path == store.join(id));
        let has_gained_notes = command.changes.iter().any(made_folder) && keeps_notes(store, id, plan)?;
        if !before.clients.contains_key(id) && (synced || has_gained_notes) {
            let emptied = super::ClientEntry { repos: [].into(), rules: [].into(), ..entry.clone() };
            before.clients.insert(id.clone(), emptied);
        }
    }
    let reverted = Manifest::merge(&after, &current, &before);
    if change.before.is_none() && reverted.clients.is_empty() && !synced {
        plan.remove(file)?;
        plan.prune_folder(store);
        return Ok(());
    }
    plan.write_record(file, &reverted)
}

fn keeps_notes(store: &Path, id: &ClientId, plan: &mut Plan) -> Result<bool> {
    let folder = MemoryFolder::list(&store.join(id))?;
    for file in folder.files() {
        if plan.content(&file.path)?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}
