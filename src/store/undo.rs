//! The plan that reverses the user's last command.

use std::path::{Path, PathBuf};

use super::assignment::Assignment;
use super::{ClientId, MANIFEST_FILE, Manifest, MemoryFolder, State};
use crate::error::{Error, Result};
use crate::fs::path::{argument, show};
use crate::fs::record;
use crate::git::Repo;
use crate::plan::journal::{Author, Entry, Journal};
use crate::plan::{Action, Change, FileChange, Plan};

pub fn plan(state: &State) -> Result<Plan> {
    let (file, verb, entry) = last_command(&state.journal())?;
    let synced = state.has_snapshot_since(entry.time);
    let mut plan = Plan::default();
    if entry.changes.is_empty() {
        plan.remark(format!(
            "`memroute {verb}` cannot be undone; run `memroute undo` again to go further back"
        ));
        return plan.remove(&file).map(|()| plan);
    }
    let later = routed_since(state, &file)?;
    let is_in_use = |folder: &Path| {
        later
            .iter()
            .any(|it| it.client.as_ref().is_some_and(|id| folder.ends_with(id)))
    };
    for checkout in later.iter().map(|it| &it.checkout) {
        plan.remark(format!(
            "a hook has since routed {}, which stays so",
            show(checkout)
        ));
    }
    plan.step(
        Action::Undo,
        format!("`memroute {verb}` of {}", entry.time.strftime("%F %R UTC")),
    );
    // Notes come back before anything is taken away, so that a kill leaves two copies and never none.
    let (removals, others): (Vec<_>, Vec<_>) = entry
        .changes
        .iter()
        .rev()
        .partition(|change| matches!(change, Change::File(it) if it.after.is_none()));
    let mut manifests = Vec::new();
    for change in removals.into_iter().chain(others) {
        match change {
            Change::File(change) if change.path.ends_with(MANIFEST_FILE) => manifests.push(change),
            Change::File(change) if change.path == state.shield_file() => {}
            // Worktrees share the line that hides their routes.
            Change::File(change) if later.iter().any(|it| is_hidden_by(it, &change.path)) => {}
            Change::File(change) if change.imported && synced => {
                plan.remark(
                    "the moved notes have synced since, so they were copied back and also stay with the client",
                );
            }
            Change::File(change) => revert(change, &file, &mut plan)?,
            // A client that has synced or is in use stays, and so does its folder.
            Change::CreateFolder { path }
                if (synced || is_in_use(path)) && path.with_file_name(MANIFEST_FILE).exists() => {}
            Change::CreateFolder { path } => plan.prune_folder(path),
            Change::PruneFolder { path } => plan.create_folder(path),
            Change::MoveFolder { from, to }
                if to.join(MANIFEST_FILE).exists() && !later.is_empty() =>
            {
                return Err(Error::new(format!(
                    "a hook has since routed {} to the new place",
                    show(&later[0].checkout)
                ))
                .hint(format!(
                    "move the store back with `memroute store move {}`",
                    argument(from)
                )));
            }
            Change::MoveFolder { from, to } if to.exists() && !is_occupied(from) => {
                plan.move_folder(to, from)
            }
            Change::MoveFolder { from, to } if to.exists() => {
                return Err(changed_since(from, &file));
            }
            Change::MoveFolder { .. } => {}
        }
    }
    for change in manifests {
        revert_manifest(
            change,
            &entry,
            &|folder| synced || is_in_use(folder),
            &mut plan,
        )?;
    }
    plan.remove(&file)?;
    Ok(plan)
}

/// The assignments, still in force, that hooks made after the entry in `file`.
fn routed_since(state: &State, file: &Path) -> Result<Vec<Assignment>> {
    let mut assignments = Vec::new();
    for later in state
        .journal()
        .files()?
        .iter()
        .take_while(|later| *later != file)
    {
        for change in Journal::entry(later)?.changes {
            if let Change::File(FileChange {
                path, before: None, ..
            }) = change
                && path.starts_with(&state.dir)
            {
                assignments.extend(
                    record::load::<Assignment>(&path)
                        .ok()
                        .flatten()
                        .filter(|it| it.client.is_some()),
                );
            }
        }
    }
    Ok(assignments)
}

fn is_hidden_by(assignment: &Assignment, file: &Path) -> bool {
    Repo::at(&assignment.checkout).is_some_and(|repo| repo.exclude_file() == file)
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
    let error = Error::new(format!(
        "{} has changed since, and undo would overwrite that",
        show(path)
    ));
    let remedy = match path.ends_with("settings.local.json") {
        true => "`memroute unassign` takes a route out and keeps later edits",
        false if path.is_dir() => "move it away, then run `memroute undo` again",
        false => "take that edit back, then run `memroute undo` again",
    };
    error.hint(remedy).hint(format!(
        "each file's earlier text is in {}",
        argument(entry_file)
    ))
}

/// Syncs and hooks change the manifest too, so it is reverted entry by entry.
fn revert_manifest(
    change: &FileChange,
    command: &Entry,
    must_stay: &dyn Fn(&Path) -> bool,
    plan: &mut Plan,
) -> Result<()> {
    let (file, store) = (&change.path, change.path.parent().unwrap_or(&change.path));
    let parse = |bytes: Option<&[u8]>| Manifest::parse_if_present(file, bytes);
    let [before, after] =
        [&change.before, &change.after].map(|it| parse(it.as_ref().map(|it| &it.bytes[..])));
    let (mut before, after) = (before?, after?);
    let Some(current) = plan.read(file)? else {
        return plan.remove(file);
    };
    let current = parse(Some(&current))?;
    for (id, entry) in &after.clients {
        // A folder that was taken over is simply let go again.
        let made_folder =
            |it: &Change| matches!(it, Change::CreateFolder { path } if *path == store.join(id));
        let has_gained_notes =
            command.changes.iter().any(made_folder) && keeps_notes(store, id, plan)?;
        if !before.clients.contains_key(id) && (must_stay(&store.join(id)) || has_gained_notes) {
            let emptied = super::ClientEntry {
                repos: [].into(),
                rules: [].into(),
                ..entry.clone()
            };
            before.clients.insert(id.clone(), emptied);
        }
    }
    let reverted = Manifest::merge(&after, &before, &current);
    if change.before.is_none() && reverted.clients.is_empty() && !must_stay(store) {
        plan.remove(file)?;
        plan.prune_folder(store);
        return Ok(());
    }
    plan.write(file, reverted.to_bytes()?)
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
