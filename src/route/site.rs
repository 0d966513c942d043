//! A checkout that is about to get a route: the checks that it may have one, and what it has so far.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{LocalFile, Planner};
use crate::claude::{Settings, TargetVersions};
use crate::error::{Error, Result};
use crate::fs::json::Document;
use crate::fs::path::{argument, home, real, show, utf8};
use crate::git::Remotes;
use crate::owner::{Checkout, Ownership, is_same_repo, local_route};
use crate::store::assignment::Assignment;
use crate::store::{Client, Store};

pub struct Site {
    pub checkout: Checkout,
    pub remotes: Remotes,
    /// The assignment on record for this path, even if it was made for another repo.
    pub before: Option<Assignment>,
    /// Whether `before` was made for the repo that is here.
    pub(super) is_same_repo: bool,
    /// Whose the checkout was before the plan, if its path has no record.
    pub(super) ownership: Option<Ownership>,
    /// `None` if no file is to hold the route, and only `memroute run` passes it on.
    pub(super) file: Option<RouteFile>,
}

/// The local settings file, as the plan has it so far.
pub(super) struct RouteFile {
    pub local: LocalFile,
    pub bytes: Option<Vec<u8>>,
    pub document: Document,
}

impl Site {
    /// Fails if the checkout's local file cannot hold a route that only this user gets.
    pub fn observe(planner: &mut Planner, checkout: &Checkout, client: &Client) -> Result<Self> {
        let mut site = Self::without_file(planner, checkout)?;
        let local = LocalFile::of(checkout);
        if let Err(error) =
            local.check_is_private(checkout, &planner.store.state, &planner.accounts)
        {
            return Err(error.hint(format!(
                "if you cannot change the repo, run `memroute assign {} {} --run-only`, and start \
                 Claude Code there with `memroute run`",
                client.name.argument(),
                argument(&checkout.root),
            )));
        }
        let bytes = planner.plan.read(&local.path)?;
        let document = Settings::editable(&checkout.local_file(), bytes.as_deref())?;
        check_loads(&checkout.local_file(), bytes.as_deref().unwrap_or_default())?;
        site.file = Some(RouteFile {
            local,
            bytes,
            document,
        });
        Ok(site)
    }

    /// For a checkout whose files are left as they are.
    pub fn without_file(planner: &mut Planner, checkout: &Checkout) -> Result<Self> {
        check_routable(&checkout.root, &planner.store)?;
        let state = &planner.store.state;
        let before = state.planned_assignment(&checkout.root, &mut planner.plan)?;
        let remotes = checkout.remotes()?;
        let ownership = match before {
            Some(_) => None,
            None => Some(planner.owners.of_known(checkout, &remotes, None)?),
        };
        Ok(Self {
            checkout: checkout.clone(),
            ownership,
            is_same_repo: before
                .as_ref()
                .is_some_and(|before| is_same_repo(before, checkout, &remotes)),
            remotes,
            before,
            file: None,
        })
    }

    pub fn settings(&self) -> &Value {
        match &self.file {
            Some(file) => file.document.value(),
            None => &Value::Null,
        }
    }

    /// The folders that the settings send memory to, with their links resolved.
    pub fn destinations(&self) -> Vec<PathBuf> {
        let folders = local_route::destinations(self.settings());
        folders.iter().map(|folder| real(folder)).collect()
    }

    /// The assignment in force.
    pub fn current(&self) -> Option<&Assignment> {
        let before = self.before.as_ref()?;
        (self.is_same_repo && before.client.is_some()).then_some(before)
    }

    /// If so, nothing says whose the notes in its default folder are.
    pub fn is_routed_without_record(&self) -> bool {
        self.before.is_none() && local_route::is_memroutes(self.settings())
    }
}

fn check_routable(root: &Path, store: &Store) -> Result<()> {
    utf8(root)?;
    let private = [store.root.as_path(), store.state.data_dir()];
    let fault = if home()?.starts_with(root) {
        "is the home folder or above it, and so cannot belong to one client"
    } else if private.iter().any(|folder| root.starts_with(folder)) {
        "is part of memroute's store"
    } else if private.iter().any(|folder| folder.starts_with(root)) {
        "holds memroute's store, with every client's notes"
    } else {
        return Ok(());
    };
    Err(Error::new(format!("{} {fault}", show(root))).hint("name one of the client's repos"))
}

/// Fails if the installed Claude Code ignores the file.
fn check_loads(file: &Path, bytes: &[u8]) -> Result<()> {
    let settings = Settings::strict(bytes);
    // Asking for the installed version may start a process, so it waits until the answer matters.
    let all_versions = TargetVersions { version: None }.versions();
    if all_versions
        .into_iter()
        .any(|version| settings.flaw(version).is_some())
        && let Some(flaw) = settings.flaw(TargetVersions::current().newest())
    {
        return Err(Settings::dropped(file, &flaw));
    }
    Ok(())
}
