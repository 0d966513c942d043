//! The user's word that some checkouts are a client's, with all that follows from it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::write::Site;
use super::{Checkout, Planner, is_memroutes};
use crate::client::import::{self, Past};
use crate::error::{Error, Result};
use crate::fs::path::show;
use crate::plan::{Action, Topic};
use crate::store::assignment::Assignment;
use crate::store::{Client, ClientId};

#[derive(Debug, Clone, Copy, Default)]
pub struct Choices {
    pub no_import: bool,
    /// `None` keeps what the checkout had.
    pub guards: Option<bool>,
    /// A hand-made folder is this client's, whatever it is called.
    pub adopt: bool,
}

#[derive(Debug, Default)]
pub struct Assigned {
    pub checkouts: Vec<Checkout>,
    /// Worktrees, submodules and adopted checkouts that could not be routed, and why.
    pub skipped: Vec<Error>,
    pub changed: bool,
}

/// One `assign` on its way through a list that grows by submodules and adopted checkouts.
struct Job<'a> {
    client: &'a Client,
    choices: Choices,
    visited: BTreeSet<PathBuf>,
    followers: Vec<Checkout>,
    /// Whether the checkouts that the user named are done.
    is_following: bool,
    done: Assigned,
}

impl Planner {
    pub fn assign(
        &mut self,
        checkouts: &[Checkout],
        client: &Client,
        choices: Choices,
    ) -> Result<Assigned> {
        let mut job = Job {
            client,
            choices,
            visited: BTreeSet::new(),
            followers: Vec::new(),
            is_following: false,
            done: Assigned::default(),
        };
        for checkout in checkouts {
            self.assign_repo(checkout, &mut job)?;
        }
        job.is_following = true;
        while let Some(follower) = job.followers.pop() {
            if let Err(error) = self.assign_repo(&follower, &mut job) {
                job.done.skipped.push(error);
            }
        }
        Ok(job.done)
    }

    fn assign_repo(&mut self, named: &Checkout, job: &mut Job) -> Result<()> {
        let (client, choices) = (job.client, job.choices);
        if !job.visited.insert(named.project_root().to_owned()) {
            return Ok(());
        }
        let sites = self.sites(named, job)?;
        let main = sites[0].checkout.clone();
        let former = sites[0]
            .before
            .as_ref()
            .and_then(Assignment::last_client)
            .cloned();

        let mut left = None;
        for site in &sites {
            left = self.confirm_move(site, client, choices).or(left);
            job.followers.extend(self.adopt(site, client, choices)?);
        }
        let mut assignments = Vec::new();
        for site in &sites {
            let mut assignment = self.assignment_for(site, client)?;
            assignment.import &= !choices.no_import;
            assignment.guards = choices.guards.unwrap_or(assignment.guards);
            assignment.follows_parent = job.is_following && site.checkout.is_submodule();
            assignment.former_client = assignment.former_client.or(left.clone());
            assignment.predating.clear();
            if left.is_some() || sites[0].has_lost_its_past() {
                self.leave_behind(&site.checkout, &mut assignment)?;
            }
            assignments.push(assignment);
        }
        // Notes move first: after a kill, a route without them would read as work done.
        for same in
            sites.chunk_by(|one, next| one.checkout.project_root() == next.checkout.project_root())
        {
            job.done.changed |= import::from_default_folders(
                &mut self.plan,
                &self.store,
                &self.accounts,
                &same[0].checkout,
                client,
                &mut assignments,
                Past::Included,
            )?;
        }
        self.learn_repo(&main, client, &assignments[0]);

        for (site, assignment) in sites.into_iter().zip(assignments) {
            let checkout = site.checkout.clone();
            if self.write_route(site, assignment, client)? {
                self.plan.step(
                    Action::Assign,
                    format!("{} to {}", show(&checkout.root), client.name),
                );
                job.done.changed = true;
            }
            self.queue_submodules(&checkout, former.as_ref(), job)?;
            job.done.checkouts.push(checkout);
        }
        Ok(())
    }

    /// The repo's worktrees that can be routed: at least one, the main checkout first.
    fn sites(&mut self, named: &Checkout, job: &mut Job) -> Result<Vec<Site>> {
        let mut sites = Vec::new();
        for worktree in named.worktrees()? {
            match self.site(&worktree, job.client) {
                Ok(site) => sites.push(site),
                Err(error)
                    if worktree.root == named.root || worktree.root == named.project_root() =>
                {
                    return Err(error);
                }
                Err(error) => job.done.skipped.push(error),
            }
        }
        if sites.is_empty() {
            let message = format!(
                "{} is a bare repo with no worktree to route",
                show(&named.root)
            );
            return Err(job
                .done
                .skipped
                .pop()
                .unwrap_or_else(|| Error::new(message).hint("add one with `git worktree add`")));
        }
        Ok(sites)
    }

    /// A submodule follows its parent, unless the user gave it to a client of its own.
    fn queue_submodules(
        &mut self,
        parent: &Checkout,
        former: Option<&ClientId>,
        job: &mut Job,
    ) -> Result<()> {
        for submodule in parent.submodules()? {
            let record = self
                .store
                .state
                .planned_assignment(&submodule.root, &mut self.plan)?;
            let own = record
                .filter(|it| !it.follows_parent)
                .and_then(|it| it.client);
            if own.is_none_or(|own| Some(&own) == former || own == job.client.id) {
                job.followers.push(submodule);
            }
        }
        Ok(())
    }

    /// Whom the checkout is leaving, if anyone, which the user must then confirm.
    fn confirm_move(&mut self, site: &Site, client: &Client, choices: Choices) -> Option<ClientId> {
        let repo = show(site.checkout.project_root());
        let assigned = site
            .current()
            .and_then(|current| current.client.as_ref())
            .map(|id| self.store.folder(id));
        let mut folders = assigned.into_iter().chain(site.destinations());
        let former = folders.find(|folder| self.is_someone_elses(folder, site, client, choices));
        if former.is_some()
            || site
                .before
                .as_ref()
                .is_some_and(|it| it.last_client() != Some(&client.id))
        {
            self.plan.remark(format!(
                "do not resume an old conversation in {repo}: it would send the former client's notes again"
            ));
            self.released.insert(site.checkout.root.clone());
        }
        let former = former?;
        let from = self
            .store
            .client_at(&former)
            .map_or_else(|| show(&former), |former| former.name.to_string());
        self.plan.ask(
            Topic::Reassign
                .about(site.checkout.project_root())
                .and(&former)
                .and(&client.id),
            format!("Move {repo} from {from} to {}?", client.name),
        );
        if self.store.id_at(&former).is_none() && !is_memroutes(site.settings()) {
            self.plan.remark(format!(
                "the notes in {from} stay there; if they are {}'s, `--adopt` brings them along",
                client.name
            ));
        }
        Some(
            self.store
                .id_at(&former)
                .unwrap_or_else(|| ClientId::standing_for(&former)),
        )
    }

    /// From now on, other clones of this repo are known to be the client's, on every laptop.
    fn learn_repo(&mut self, checkout: &Checkout, client: &Client, assignment: &Assignment) {
        // A library that two clients both have as a submodule belongs to neither.

        if let Some(identity) = assignment
            .identity
            .as_ref()
            .filter(|it| it.is_portable() && !checkout.is_submodule())
            && let Some(entry) = self.store.manifest.clients.get_mut(&client.id)
        {
            entry.repos.insert(identity.clone());
        }
    }
}
