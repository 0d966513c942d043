//! The notes in a checkout's default folders, and which of them are surely its client's.

use std::collections::HashSet;
use std::path::Path;

use super::reused_path::{self, Origin};
use super::transfer::{self, Destination, Imported};
use super::{former_paths, sharing};
use crate::error::Result;
use crate::fs::path::{argument, real, show};
use crate::owner::{Checkout, Owners};
use crate::plan::Plan;
use crate::route::{Account, repo_folder};
use crate::store::assignment::Assignment;
use crate::store::{Client, MemoryFolder, NoteFile, Store};
use crate::text::count;

/// Whether an import takes the notes from before the assignment.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Past {
    /// The user has just said whose the checkout is, so its earlier notes are that client's too.
    Included,
    Excluded,
}

/// A default folder that holds notes.
#[derive(Debug, Clone)]
pub struct Stranded {
    pub folder: MemoryFolder,
    /// The notes that may be moved without asking.
    pub movable: Vec<NoteFile>,
    /// Whether everything may be moved, the whole index included.
    pub whole: bool,
    /// Why the folder may hold another path's notes. Nothing in it is movable then.
    pub shared: Option<String>,
}

impl Stranded {
    /// Looks at the default folder of `root` under `account`, which is one of `accounts`.
    ///
    /// `assignments` are those of the repo's worktrees. A note is movable if all of them admit it.
    pub fn find(
        root: &Path,
        account: &Account,
        accounts: &[Account],
        assignments: &[Assignment],
        past: Past,
    ) -> Result<Option<Self>> {
        let folder = MemoryFolder::list(&account.config().default_folder(root))?;
        if folder.holds_nothing()? {
            return Ok(None);
        }
        let shared =
            sharing::reason(root, account, accounts).unwrap_or_else(|error| Some(error.message));
        if shared.is_none() && was_copied(&folder, assignments)? {
            return Ok(None);
        }
        let is_movable = |file: &NoteFile| shared.is_none() && all_admit(assignments, file, past);
        let notes = folder.notes.iter().filter(|note| is_movable(note));
        Ok(Some(Self {
            movable: notes.cloned().collect(),
            whole: shared.is_none() && folder.files().all(|file| is_movable(&file)),
            folder,
            shared,
        }))
    }
}

/// Notes that git tracks stay behind after their import, and are not stranded.
fn was_copied(folder: &MemoryFolder, assignments: &[Assignment]) -> Result<bool> {
    let was_left = |file: NoteFile| {
        let mut records = assignments.iter();
        records.any(|record| record.left_behind.contains(&file.path))
    };
    Ok(folder.files().all(was_left) && transfer::is_tracked(&folder.path)?)
}

fn all_admit(assignments: &[Assignment], file: &NoteFile, past: Past) -> bool {
    let admits = |assignment: &Assignment| {
        if !assignment.import || assignment.left_behind.contains(&file.path) {
            return false;
        }
        if past == Past::Included && assignment.former_client.is_none() {
            return true;
        }
        !assignment.predating.contains(&file.path)
            && file.modified().is_ok_and(|time| time >= assignment.since)
    };
    !assignments.is_empty() && assignments.iter().all(admits)
}

/// Imports the notes that were saved to a default folder while the checkout was `client`'s.
///
/// Returns whether there were any.
pub fn rescue(
    plan: &mut Plan,
    store: &Store,
    accounts: &[Account],
    checkout: &Checkout,
    client: &Client,
) -> Result<bool> {
    let mut assignments = Vec::new();
    for worktree in checkout.worktrees()? {
        assignments.extend(store.state.planned_assignment(&worktree.root, plan)?);
    }
    let is_clients = |record: &Assignment| record.client.as_ref() == Some(&client.id);
    if !assignments.iter().all(is_clients) {
        return Ok(false);
    }
    let past = Past::Excluded;
    let imported = from_default_folders(
        plan,
        store,
        accounts,
        checkout,
        client,
        &mut assignments,
        past,
    )?;
    if imported {
        for assignment in &assignments {
            store.state.record(assignment, plan)?;
        }
    }
    Ok(imported)
}

/// Imports what is surely `client`'s from the default folders of the repo and of its worktrees.
///
/// Files that must never be imported later are added to `assignments`, which the caller records.
/// Returns whether anything was imported.
pub fn from_default_folders(
    plan: &mut Plan,
    store: &Store,
    accounts: &[Account],
    checkout: &Checkout,
    client: &Client,
    assignments: &mut [Assignment],
    past: Past,
) -> Result<bool> {
    if assignments.iter().any(|assignment| !assignment.import) {
        return Ok(false);
    }
    let mut any_imported = false;
    for stranded in find_all(accounts, checkout, assignments, past)? {
        let repo = match assignments
            .iter()
            .find_map(|record| record.repo_folder.clone())
        {
            Some(recorded) => recorded,
            None => repo_folder(&store.state, checkout)?,
        };
        let to = Destination {
            client: client.clone(),
            repo: Some(repo),
        };
        let folder = &stranded.folder;
        let imported = if stranded.whole {
            transfer::folder(plan, store, folder, &to)?
        } else {
            transfer::notes(plan, store, folder, &stranded.movable, &to)?
        };
        any_imported |= imported != Imported::Nothing;
        if !stranded.whole && past == Past::Included {
            plan.remark(not_imported(&stranded, client));
        }
        // The other path may be gone by the next run, and a copy must not be made a second time.
        if stranded.shared.is_some() || imported == Imported::Copied {
            for assignment in assignments.iter_mut() {
                let files = folder.files().map(|file| file.path);
                assignment.left_behind.extend(files);
            }
        }
    }
    if past == Past::Included {
        for folder in former_paths::of(checkout.project_root(), accounts)? {
            plan.remark(format!(
                "{} holds notes from a path that is gone. If that was this repo, run \
                 `memroute notes import {} {} --repo {}`",
                show(&folder),
                argument(&folder),
                client.name.argument(),
                argument(&checkout.root),
            ));
        }
    }
    Ok(any_imported)
}

/// Whether a first `assign` leaves the default folder of `checkout` under `account` as it is,
/// because it may hold another repo's notes.
pub fn is_held_back(
    owners: &Owners,
    accounts: &[Account],
    account: &Account,
    checkout: &Checkout,
) -> Result<bool> {
    let root = checkout.project_root();
    let Some(stranded) = Stranded::find(root, account, accounts, &[], Past::Included)? else {
        return Ok(false);
    };
    if stranded.shared.is_some() {
        return Ok(true);
    }
    let origin = reused_path::origin(owners, accounts, account, checkout, stranded.folder.files())?;
    Ok(matches!(origin, Origin::OtherRepo(_)))
}

/// How many notes a first `assign` would import, or `None` if there is not even an index to import.
pub fn count_importable(accounts: &[Account], checkout: &Checkout) -> Result<Option<usize>> {
    let mut found = find_all(accounts, checkout, &[], Past::Included)?;
    found.retain(|stranded| stranded.shared.is_none());
    if found.is_empty() {
        return Ok(None);
    }
    Ok(Some(
        found
            .iter()
            .map(|stranded| stranded.folder.notes.len())
            .sum(),
    ))
}

fn find_all(
    accounts: &[Account],
    checkout: &Checkout,
    assignments: &[Assignment],
    past: Past,
) -> Result<Vec<Stranded>> {
    // Earlier versions of Claude Code gave each worktree a default folder of its own.
    let worktrees = checkout.worktrees()?;
    let worktree_roots = worktrees.iter().map(|worktree| worktree.root.as_path());
    let mut found = Vec::new();
    let mut seen = HashSet::new();
    for root in std::iter::once(checkout.project_root()).chain(worktree_roots) {
        for account in accounts {
            let path = account.config().default_folder(root);
            // Config folders may share their `projects` folder through a link.
            if !path.exists() || !seen.insert(real(&path)) {
                continue;
            }
            // A hook must not search every project for links when it has nothing to move anyway.
            if past == Past::Excluded {
                let folder = MemoryFolder::list(&path)?;
                let mut files = folder.files();
                if !files.any(|file| all_admit(assignments, &file, past)) {
                    continue;
                }
            }
            found.extend(Stranded::find(root, account, accounts, assignments, past)?);
        }
    }
    Ok(found)
}

fn not_imported(stranded: &Stranded, client: &Client) -> String {
    let folder = &stranded.folder;
    let what = match folder.notes.len() - stranded.movable.len() {
        0 => "the index".to_owned(),
        notes => count(notes, "note"),
    };
    let reason = stranded.shared.as_deref();
    format!(
        "{what} in {} not imported, because {}. If they are this client's, run \
         `memroute notes import {} {}`",
        show(&folder.path),
        reason.unwrap_or("a former client may have left them"),
        argument(&folder.path),
        client.name.argument(),
    )
}
