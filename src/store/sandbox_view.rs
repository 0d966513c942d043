//! What memroute can know when a command in Claude Code's sandbox runs it.
//!
//! A route hides the manifest and the state from the sandbox, and leaves the client's folder. So
//! that reports still work there, the route stands in for both: the store has one client, and the
//! checkout is assigned to it. The prompt guard, which runs outside the sandbox, has checked that.

use std::path::{Path, PathBuf};

use super::assignment::Assignment;
use super::{ClientEntry, ClientId, MANIFEST_FILE, Manifest};
use crate::claude::{LOCAL_FILE, OVERRIDE, RUN_MARK, SETTING, Settings, rules};
use crate::error::Result;
use crate::fs;
use crate::git::Repo;

/// Claude Code sets this for the commands that it runs in its sandbox.
const SANDBOX_MARK: &str = "SANDBOX_RUNTIME";

#[derive(Debug, Clone)]
pub struct SandboxView {
    pub store: PathBuf,
    pub assignment: Assignment,
    client: ClientId,
}

impl SandboxView {
    /// `None` unless this process runs in a sandbox that hides the store of its folder's route.
    pub(super) fn observe() -> Option<Self> {
        std::env::var_os(SANDBOX_MARK)?;
        let cwd = std::env::current_dir().ok()?;
        let repo = Repo::containing(&cwd);
        let root = match &repo {
            Some(repo) => &repo.root,
            None => cwd
                .ancestors()
                .find(|above| routed_folder(above).is_some())
                .unwrap_or(&cwd),
        };
        let in_file = routed_folder(root).or_else(|| routed_folder(repo.as_ref()?.main_root()));
        let run_only = in_file.is_none();
        let folder = in_file.or_else(folder_given_by_run)?;
        let store = folder.parent()?.to_owned();
        if matches!(fs::read(&store.join(MANIFEST_FILE)), Ok(Some(_))) {
            return None;
        }
        let client = ClientId::holding(&store, &folder)?;
        let git_dir = repo.as_ref().map_or(root, |repo| &repo.common_dir);
        let assignment = Assignment {
            created_at: fs::created_at(&git_dir.metadata().ok()?),
            run_only,
            ..Assignment::new(root.to_owned(), client.clone())
        };
        Some(Self {
            store,
            assignment,
            client,
        })
    }

    /// A manifest with the one client, which is called by the name of its folder.
    pub(super) fn manifest(&self) -> Result<Manifest> {
        let mut manifest = Manifest::default();
        let entry = ClientEntry::named(self.client.as_str().parse()?);
        manifest.clients.insert(self.client.clone(), entry);
        Ok(manifest)
    }
}

/// The folder to which a route of memroute's in this checkout sends memory.
fn routed_folder(checkout: &Path) -> Option<PathBuf> {
    let settings = Settings::load(&checkout.join(LOCAL_FILE));
    let settings = settings.document()?.value();
    let mut denied = settings["permissions"]["deny"].as_array()?.iter();
    let is_route = denied.any(|rule| rule.as_str().is_some_and(rules::is_all_but));
    settings[SETTING]
        .as_str()
        .filter(|_| is_route)
        .map(PathBuf::from)
}

fn folder_given_by_run() -> Option<PathBuf> {
    std::env::var_os(RUN_MARK)?;
    std::env::var_os(OVERRIDE).map(PathBuf::from)
}
