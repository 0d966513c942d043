//! Notes in a checkout's default folder, and which of them are surely its client's.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::{Account, Checkout, Planner, is_pooled};
use crate::error::Result;
use crate::fs::path::{argument, real, show};
use crate::git::Repo;
use crate::store::assignment::Assignment;
use crate::store::{Client, MemoryFolder, NoteFile};
use crate::text::count;

/// Whether an import takes notes from before the assignment.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Past {
    /// The user has just said whose the checkout is, so its past is that client's too.
    Included,
    Excluded,
}

#[derive(Debug, Clone)]
pub struct Stranded {
    pub folder: MemoryFolder,
    /// The notes that may be moved without asking.
    pub movable: Vec<NoteFile>,
    /// Whether the index may go too, with whatever it holds besides their lines.
    pub whole: bool,
    /// Why nothing here can be told to be this checkout's.
    pub shared: Option<String>,
}

impl Stranded {
    /// What lies in the checkout's default folder under one account, judged by the assignments of its worktrees.
    pub fn find(
        account: &Account,
        checkout: &Checkout,
        assignments: &[Assignment],
        past: Past,
    ) -> Result<Option<Self>> {
        let folder = MemoryFolder::list(&account.config().default_folder(checkout.project_root()))?;
        if folder.notes.is_empty() && (!folder.has_index || folder.index_text()?.trim().is_empty())
        {
            return Ok(None);
        }
        let shared =
            sharing(account, checkout, &folder).unwrap_or_else(|error| Some(error.message));
        let is_ours = |file: &NoteFile| {
            let is_recent = |it: &Assignment| {
                !it.predating.contains(&file.path)
                    && file.modified().is_ok_and(|time| time >= it.since)
            };
            let admits = |it: &Assignment| {
                let past_is_ours = past == Past::Included && it.former_client.is_none();
                it.import && !it.left_behind.contains(&file.path) && (past_is_ours || is_recent(it))
            };
            shared.is_none() && !assignments.is_empty() && assignments.iter().all(admits)
        };
        let movable: Vec<NoteFile> = folder
            .notes
            .iter()
            .filter(|note| is_ours(note))
            .cloned()
            .collect();
        let whole = folder.files().all(|file| is_ours(&file));
        Ok(Some(Self {
            folder,
            movable,
            whole,
            shared,
        }))
    }
}

fn sharing(
    account: &Account,
    checkout: &Checkout,
    folder: &MemoryFolder,
) -> Result<Option<String>> {
    let root = checkout.project_root();
    let project_dir = account.config().project_dir(root);
    if folder.path.is_symlink() || project_dir.is_symlink() {
        return Ok(Some(format!(
            "it is a link to {}",
            show(&real(&folder.path))
        )));
    }
    if is_pooled(&real(&folder.path), std::slice::from_ref(account)) {
        return Ok(Some("your settings pool every repo's notes there".into()));
    }
    // A folder inside some repo keeps its notes with that repo, so it is no rival.
    let has_own_folder = |path: &PathBuf| {
        !path.is_dir() || Repo::containing(path).is_none_or(|repo| repo.main_root() == path)
    };
    let owners = account.projects()?.owners(&project_dir)?;
    let other = owners
        .into_iter()
        .find(|path| real(path) != root && has_own_folder(path));
    Ok(other.map(|other| format!("{} shares that folder", show(&other))))
}

impl Planner {
    /// Moves the notes that were stranded under the checkout's current assignment, and says whether there are any.
    pub fn rescue(&mut self, checkout: &Checkout, client: &Client) -> Result<bool> {
        let mut assignments = Vec::new();
        for worktree in checkout.worktrees()? {
            assignments.extend(
                self.store
                    .state
                    .planned_assignment(&worktree.root, &mut self.plan)?,
            );
        }
        if assignments
            .iter()
            .any(|it| it.client.as_ref() != Some(&client.id))
        {
            return Ok(false);
        }
        self.import_stranded(checkout, client, &mut assignments, Past::Excluded)
    }

    pub(super) fn import_stranded(
        &mut self,
        checkout: &Checkout,
        client: &Client,
        assignments: &mut [Assignment],
        past: Past,
    ) -> Result<bool> {
        let mut moved = false;
        if assignments.iter().any(|it| !it.import) {
            return Ok(moved);
        }
        let found = self
            .accounts
            .iter()
            .map(|account| Stranded::find(account, checkout, assignments, past));
        let heading = format!(
            "From {}",
            checkout
                .project_root()
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
        );
        for Stranded {
            folder,
            movable,
            whole,
            shared,
        } in found.collect::<Result<Vec<_>>>()?.into_iter().flatten()
        {
            if whole {
                moved |= self.move_folder(&folder, client, Some(&heading))?;
                continue;
            }
            moved |= self.move_notes(&folder, &movable, client, Some(&heading))?;
            if past == Past::Included {
                self.plan.remark(format!(
                    "{} in {} not imported, because {}; if you know better: memroute notes import {} {}",
                    count(folder.notes.len() - movable.len(), "note"),
                    show(&folder.path),
                    shared.as_deref().unwrap_or("a former client may have left them"),
                    argument(&folder.path),
                    client.name.argument(),
                ));
            }
            // The rival may be gone without a trace by the next run.
            if shared.is_some() {
                assignments
                    .iter_mut()
                    .for_each(|it| it.left_behind.extend(folder.files().map(|file| file.path)));
            }
        }
        Ok(moved)
    }

    /// Marks all that is in the checkout's default folders as not this client's.
    pub(super) fn leave_behind(
        &self,
        checkout: &Checkout,
        assignment: &mut Assignment,
    ) -> Result<()> {
        assignment
            .left_behind
            .extend(self.in_default_folders(checkout)?);
        Ok(())
    }

    pub(super) fn in_default_folders(&self, checkout: &Checkout) -> Result<BTreeSet<PathBuf>> {
        let mut files = BTreeSet::new();
        for account in &self.accounts {
            let folder =
                MemoryFolder::list(&account.config().default_folder(checkout.project_root()))?;
            files.extend(folder.files().map(|file| file.path));
        }
        Ok(files)
    }
}
