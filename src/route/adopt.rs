//! Taking over a folder that the user routed to by hand.

use std::path::{Path, PathBuf};

use super::write::Site;
use super::{Checkout, Choices, Planner, is_memroutes, is_pooled};
use crate::error::{Error, Result};
use crate::fs::path::{argument, home, real, show};
use crate::git::discover::{self, Sighting};
use crate::git::{Repo, visibility};
use crate::store::{Client, MemoryFolder};

impl Planner {
    /// Whether a folder that a checkout is routed to may hold another client's notes.
    pub(super) fn is_someone_elses(&self, folder: &Path, site: &Site, client: &Client, choices: Choices) -> bool {
        if let Some(id) = self.store.id_at(folder) {
            return id != client.id;
        }
        if is_memroutes(site.settings()) && folder.ends_with(&client.id) {
            return false;
        }
        // A folder with another client's exact name is theirs, however alike the two names look.
        let is_taken = self.store.clients().any(|other| other != *client && folder.ends_with(other.name.as_str()));
        let is_ours = choices.adopt || (client.is_namesake_of(folder) && !is_taken);
        !is_ours && !is_pooled(folder, &self.accounts)
    }

    /// Plans moving the notes of the client's hand-made folder, and gives the other checkouts routed there.
    pub(super) fn adopt(&mut self, site: &Site, client: &Client, choices: Choices) -> Result<Vec<Checkout>> {
        let mut others = Vec::new();
        for folder in site.destinations() {
            if self.store.id_at(&folder).is_some() || self.is_someone_elses(&folder, site, client, choices) {
                continue;
            }
            if is_pooled(&folder, &self.accounts) {
                self.plan
                    .remark(format!("{} is not imported: your settings pool every repo's notes there", show(&folder)));
                continue;
            }
            // Another store, such as that of a machine whose settings were copied, keeps its notes.
            if choices.no_import || (is_memroutes(site.settings()) && !choices.adopt) {
                continue;
            }
            self.check_adoptable(&folder, site, choices)?;
            let (notes, routed) = (MemoryFolder::list(&folder)?, self.routed_to(&folder, &site.checkout)?);
            if !notes.is_empty() || !routed.is_empty() {
                self.plan.ask(format!(
                    "Adopt {} for {}, with every checkout routed there?",
                    show(&folder),
                    client.name
                ));
            }
            self.move_folder(&notes, client, None)?;
            others.extend(routed);
        }
        Ok(others)
    }

    fn check_adoptable(&self, folder: &Path, site: &Site, choices: Choices) -> Result<()> {
        let leave_it = "to route the checkout and leave the folder as it is, pass --no-import";
        if [home()?, &site.checkout.root, &self.store.root].iter().any(|it| it.starts_with(folder)) {
            return Err(Error::new(format!("{} holds more than notes", show(folder))).hint(leave_it));
        }
        let Some(repo) = Repo::containing(folder).filter(|_| !choices.adopt) else { return Ok(()) };
        let store = folder.parent().unwrap_or(folder);
        if repo.root != folder && repo.root != store && !visibility::is_tracked(&repo, folder)? {
            return Ok(());
        }
        Err(Error::new(format!("this checkout is routed to {}, which is in a git repo", show(folder)))
            .hint(format!("to keep it and its history, run `memroute init --store {}` first", argument(store)))
            .hint("to move its notes out of that repo, pass --adopt")
            .hint(leave_it))
    }

    /// The other repos known to be routed to `folder`: Claude Code's projects, and those under doctor's roots.
    fn routed_to(&self, folder: &Path, besides: &Checkout) -> Result<Vec<Checkout>> {
        let mut known: Vec<PathBuf> = Vec::new();
        for account in &self.accounts {
            known.extend(account.projects()?.paths().map(real));
        }
        let roots = self.store.state.seen().roots;
        for sighting in roots.iter().flat_map(|root| discover::walk(root, &[&self.store.root])) {
            if let Sighting::ClaudeFolder(start) = sighting {
                known.push(start);
            }
        }
        let mut routed = Vec::new();
        for start in known {
            let checkout = Checkout::containing(&start);
            let folders = checkout.destinations();
            let leads_here = !folders.is_empty() && folders.iter().all(|it| it == folder);
            // A stray key does not speak against an assignment.
            if leads_here
                && checkout.project_root() != besides.project_root()
                && self.store.state.assignment(&checkout.root)?.is_none()
            {
                routed.push(checkout);
            }
        }
        Ok(routed)
    }
}
