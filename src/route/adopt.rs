//! Taking over a folder that the user routed to by hand.

use std::path::{Path, PathBuf};

use super::write::Site;
use super::{Checkout, Choices, Planner, destinations, is_memroutes, is_pooled};
use crate::claude::{PROJECT_FILE, Settings};
use crate::client::import::{self, Destination};
use crate::error::{Error, Result};
use crate::fs::path::{argument, home, real, show};
use crate::git::discover::{self, Sighting};
use crate::git::{Repo, visibility};
use crate::notes::INDEX_FILE;
use crate::plan::Topic;
use crate::store::{Client, MemoryFolder};

impl Planner {
    /// Whether a folder that a checkout is routed to may hold another client's notes.
    pub(super) fn is_someone_elses(
        &self,
        folder: &Path,
        site: &Site,
        client: &Client,
        choices: Choices,
    ) -> bool {
        if let Some(id) = self.store.id_at(folder) {
            return id != client.id;
        }
        if is_memroutes(site.settings()) && folder.ends_with(&client.id) {
            return false;
        }
        // A folder with another client's exact name is theirs, however alike the two names look.
        let is_taken = self
            .store
            .clients()
            .any(|other| other != *client && folder.ends_with(other.name.as_str()));
        let is_ours = choices.adopt || (client.is_namesake_of(folder) && !is_taken);
        !is_ours && !is_pooled(folder, &self.accounts)
    }

    /// Plans moving the notes of the client's hand-made folder, and gives the other checkouts routed there.
    pub(super) fn adopt(
        &mut self,
        site: &Site,
        client: &Client,
        choices: Choices,
    ) -> Result<Vec<Checkout>> {
        self.point_out_committed_route(site, client)?;
        let mut others = Vec::new();
        for folder in site.destinations() {
            if self.store.id_at(&folder).is_some()
                || self.is_someone_elses(&folder, site, client, choices)
            {
                continue;
            }
            if is_pooled(&folder, &self.accounts) {
                self.plan.remark(format!(
                    "{} is not imported: your settings pool every repo's notes there",
                    show(&folder)
                ));
                continue;
            }
            // Another store, such as that of a machine whose settings were copied, keeps its notes.
            if choices.no_import || (is_memroutes(site.settings()) && !choices.adopt) {
                continue;
            }
            self.check_adoptable(&folder, site, choices)?;
            let (notes, mut routed) = (MemoryFolder::list(&folder)?, self.routed_to(&folder)?);
            // A stray key does not speak against an assignment.
            let is_free = |it: &Checkout| {
                self.store
                    .state
                    .assignment(&it.root)
                    .is_ok_and(|record| record.is_none())
            };
            routed.retain(|it| it.project_root() != site.checkout.project_root() && is_free(it));
            if !notes.is_empty() || !routed.is_empty() {
                self.plan.ask(
                    Topic::Adopt.about(&folder).and(&client.id),
                    format!(
                        "Adopt {} for {}, with every checkout routed there?",
                        show(&folder),
                        client.name
                    ),
                );
            }
            // A folder inside the checkout is about that repo, unless other repos use it too.
            let is_repos_own = routed.is_empty() && folder.starts_with(&site.checkout.root);
            let mut to = Destination {
                client: client.clone(),
                repo: None,
            };
            if is_repos_own {
                to.repo = Some(super::repo_folder(&self.store.state, &site.checkout)?);
            }
            import::folder(&mut self.plan, &self.store, &notes, &to)?;
            others.extend(routed);
        }
        Ok(others)
    }

    /// Whoever committed such a route may have meant it for other repos too, so its notes are not moved.
    fn point_out_committed_route(&mut self, site: &Site, client: &Client) -> Result<()> {
        let project = Settings::load(&site.checkout.root.join(PROJECT_FILE));
        for folder in project
            .document()
            .iter()
            .flat_map(|it| destinations(it.value()))
        {
            if self.store.id_at(&real(&folder)).is_none() && folder.join(INDEX_FILE).is_file() {
                let command = format!(
                    "memroute notes import {} {}",
                    argument(&folder),
                    client.name.argument()
                );
                self.plan.remark(format!(
                    "{PROJECT_FILE} sent notes to {}; if they are this client's: {command}",
                    show(&folder)
                ));
            }
        }
        Ok(())
    }

    fn check_adoptable(&self, folder: &Path, site: &Site, choices: Choices) -> Result<()> {
        let leave_it = "to route the checkout and leave the folder as it is, pass --no-import";
        if [home()?, &site.checkout.root, &self.store.root]
            .iter()
            .any(|it| it.starts_with(folder))
        {
            return Err(
                Error::new(format!("{} holds more than notes", show(folder))).hint(leave_it),
            );
        }
        import::check_holds_only_notes(&MemoryFolder::list(folder)?)
            .map_err(|error| error.hint(leave_it))?;
        let Some(repo) = Repo::containing(folder).filter(|_| !choices.adopt) else {
            return Ok(());
        };
        let store = folder.parent().unwrap_or(folder);
        if repo.root != folder && repo.root != store && !visibility::is_tracked(&repo, folder)? {
            return Ok(());
        }
        Err(Error::new(format!(
            "this checkout is routed to {}, which is in a git repo",
            show(folder)
        ))
        .hint(format!(
            "to keep it and its history, run `memroute init --store {}` first",
            argument(store)
        ))
        .hint("to copy its notes out of that repo, pass --adopt")
        .hint(leave_it))
    }

    /// The checkouts known to be routed to `folder` alone: Claude Code's projects, and those under doctor's roots.
    pub fn routed_to(&self, folder: &Path) -> Result<Vec<Checkout>> {
        let mut known: Vec<PathBuf> = Vec::new();
        for account in &self.accounts {
            known.extend(account.projects()?.paths().map(real));
        }
        let roots = self.store.state.seen().roots;
        for sighting in roots
            .iter()
            .flat_map(|root| discover::walk(root, &[&self.store.root]))
        {
            if let Sighting::ClaudeFolder(start) = sighting {
                known.push(start);
            }
        }
        let leads_here = |checkout: &Checkout| {
            let folders = checkout.destinations();
            !folders.is_empty() && folders.iter().all(|it| it == folder)
        };
        Ok(known
            .iter()
            .map(|start| Checkout::containing(start))
            .filter(leads_here)
            .collect())
    }
}
