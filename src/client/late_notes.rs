//! Notes that were saved at a former place of the store.
//!
//! Claude Code reads a route only at its start. A window that is open during `store move` goes on
//! saving to the old folder, and makes that folder again. Whatever is about to load, sync or remove
//! a client's notes calls [`collect`] first.

use std::path::PathBuf;

use crate::client::import::{self, Destination, check_holds_only_notes};
use crate::error::Result;
use crate::fs::spelling::is_within;
use crate::fs::tree;
use crate::notes::layout::REPOS_FOLDER;
use crate::plan::Plan;
use crate::plan::journal::Author;
use crate::store::{Client, MANIFEST_FILE, MemoryFolder, State, Store};

/// A client's folder at a former place of the store.
#[derive(Debug, Clone, PartialEq)]
pub struct LateNotes {
    pub client: Client,
    pub folder: PathBuf,
}

/// The folders that hold late notes, of removed clients too.
pub fn find(store: &Store) -> Result<Vec<LateNotes>> {
    let mut found = Vec::new();
    for root in store.state.former_stores() {
        // The place may be in use again, for this store or for something else.
        let is_in_use = root.join(MANIFEST_FILE).exists() || root.join(".git").exists();
        if is_in_use || is_within(&store.root, &root) || is_within(&root, &store.root) {
            continue;
        }
        for folder in tree::children(&root)? {
            let id = folder
                .file_name()
                .and_then(|name| name.to_str()?.parse().ok());
            let Some(client) = id.and_then(|id| store.client_even_if_removed(&id)) else {
                continue;
            };
            if !folder.is_dir() || folder.is_symlink() || folder.join(".git").exists() {
                continue;
            }
            let notes = MemoryFolder::list(&folder)?;
            if !notes.holds_nothing()? && check_holds_only_notes(&notes).is_ok() {
                found.push(LateNotes { client, folder });
            }
        }
    }
    Ok(found)
}

impl LateNotes {
    /// Plans moving them into the client's folder. Nothing there is overwritten.
    pub fn plan_move(&self, store: &Store, plan: &mut Plan) -> Result<()> {
        let destination = |repo| Destination {
            client: self.client.clone(),
            repo,
        };
        let repos = self.folder.join(REPOS_FOLDER);
        for folder in tree::children(&repos)? {
            let name = folder.file_name().unwrap_or_default().to_string_lossy();
            if let Ok(repo) = name.parse()
                && folder.is_dir()
            {
                let notes = MemoryFolder::list(&folder)?;
                import::folder(plan, store, &notes, &destination(Some(repo)))?;
            }
        }
        plan.prune_folder(&repos);
        let notes = MemoryFolder::list(&self.folder)?;
        import::folder(plan, store, &notes, &destination(None))?;
        plan.prune_folder(&self.folder);
        Ok(())
    }
}

/// Moves all late notes into the store, and returns where they were.
pub fn collect(state: &State) -> Result<Vec<LateNotes>> {
    if !state.former_stores().iter().any(|root| root.is_dir()) {
        return Ok(Vec::new());
    }
    let make = || {
        let store = Store::open(state)?;
        let mut plan = Plan::default();
        // The store may be on a disk that is not mounted.
        let found = if store.exists() {
            find(&store)?
        } else {
            Vec::new()
        };
        for late in &found {
            late.plan_move(&store, &mut plan)?;
        }
        Ok((plan, found))
    };
    let (_, moved) = state.journal().apply(Some(Author::Hook), make()?, make)?;
    Ok(moved)
}
