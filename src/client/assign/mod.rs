//! `assign`: the user says that some checkouts are a client's. Everything here adds to a plan.
//!
//! For each repo, [`assign`] asks before it takes the repo from another client, takes over a
//! hand-made folder (`adopt.rs`), imports the repo's notes with the login that has them, and
//! routes its worktrees. Submodules
//! and the other checkouts of an adopted folder follow. Once the plan is applied, [`check_routes`]
//! says whether the routes are in force.

mod adopt;
mod check;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub use adopt::{known_checkouts, routed_to};
pub use check::{check_routes, unassigned_below};

use super::import::{self, Past};
use super::login;
use crate::error::{Error, Result};
use crate::fs::path::{argument, show};
use crate::notes::layout::REPOS_FOLDER;
use crate::owner::Checkout;
use crate::owner::local_route::is_memroutes;
use crate::plan::{Action, Topic};
use crate::route::record::{self, DecidedBy};
use crate::route::{self, Planner, Site};
use crate::store::assignment::Assignment;
use crate::store::{Client, ClientId, MemoryFolder};
use crate::text::{count, shell_word};

#[derive(Debug, Clone, Copy, Default)]
pub struct Choices {
    pub no_import: bool,
    /// `None` keeps what the checkout had.
    pub guards: Option<bool>,
    /// A hand-made folder is this client's, whatever it is called.
    pub adopt: bool,
    /// Leave alone the other checkouts that are routed to an adopted folder.
    pub named_only: bool,
    /// Write no route into the checkout. Only `memroute run` routes it.
    pub run_only: bool,
}

#[derive(Debug, Default)]
pub struct Assigned {
    /// The checkouts that got the route in their local file.
    pub checkouts: Vec<Checkout>,
    /// Worktrees, submodules and adopted checkouts that could not be routed, and why.
    pub skipped: Vec<Error>,
    pub changed: bool,
}

/// Plans giving `checkouts` to `client`. It fails if one of them cannot be routed.
pub fn assign(
    planner: &mut Planner,
    checkouts: &[Checkout],
    client: &Client,
    choices: Choices,
) -> Result<Assigned> {
    let mut job = Job {
        planner,
        client,
        choices,
        visited: BTreeSet::new(),
        followers: Vec::new(),
        done: Assigned::default(),
    };
    for checkout in checkouts {
        job.assign_repo(checkout, Role::Named)?;
    }
    while let Some(follower) = job.followers.pop() {
        if let Err(error) = job.assign_repo(&follower, Role::Follower) {
            job.done.skipped.push(error);
        }
    }
    Ok(job.done)
}

/// A route covers a whole repo. Asks if the user may have meant only `folder`, a subfolder of one:
/// because they named it, or because it looks like a project of its own.
pub fn confirm_whole_repo(
    planner: &mut Planner,
    folder: &Path,
    was_named: bool,
    client: &Client,
) -> Result<()> {
    let checkout = Checkout::containing(folder);
    let mut subfolders = folder.ancestors().take_while(|path| *path != checkout.root);
    let may_be_meant = subfolders.any(|subfolder| {
        was_named
            || client.is_namesake_of(subfolder)
            || subfolder.join("CLAUDE.md").exists()
            || subfolder.join(".claude").exists()
    });
    if may_be_meant && planner.owners.of(&checkout)?.client() != Some(client) {
        let root = show(&checkout.root);
        planner.plan.ask(
            Topic::WholeRepo.about(&checkout.root).and(&client.id),
            format!(
                "{} is part of the repo {root}, and Claude Code has one memory for a repo. Assign \
                 all of {root} to {}?",
                show(folder),
                client.name
            ),
        );
    }
    Ok(())
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Role {
    /// The user named the checkout.
    Named,
    /// It is a submodule, or was routed to a folder that is being adopted.
    Follower,
}

/// One `assign` on its way through its checkouts.
struct Job<'a> {
    planner: &'a mut Planner,
    client: &'a Client,
    choices: Choices,
    /// The repos that are done, by their main checkout.
    visited: BTreeSet<PathBuf>,
    followers: Vec<Checkout>,
    done: Assigned,
}

impl Job<'_> {
    fn assign_repo(&mut self, named: &Checkout, role: Role) -> Result<()> {
        if !self.visited.insert(named.project_root().to_owned()) {
            return Ok(());
        }
        let client = self.client;
        let sites = self.sites(named)?;
        let main = &sites[0];
        let former = main.before.as_ref().and_then(Assignment::last_client);

        let mut taken_from = None;
        for site in &sites {
            taken_from = self.confirm_move(site).or(taken_from);
            let adopted = adopt::adopt(self.planner, site, client, self.choices)?;
            if !self.choices.named_only {
                self.followers.extend(adopted);
            }
        }
        let mut assignments = Vec::new();
        for site in &sites {
            let mut assignment = record::assignment_for(self.planner, site, client)?;
            assignment.import &= !self.choices.no_import;
            assignment.guards = self.choices.guards.unwrap_or(assignment.guards);
            assignment.follows_parent = role == Role::Follower && site.checkout.is_submodule();
            assignment.former_client = assignment.former_client.or(taken_from.clone());
            assignment.predating.clear();
            if taken_from.is_some() || main.is_routed_without_record() {
                let files =
                    record::files_in_default_folders(&self.planner.accounts, &site.checkout)?;
                assignment.left_behind.extend(files);
            }
            assignments.push(assignment);
        }

        self.tell_of_notes_left(main, &assignments[0])?;

        // The notes move first. After a kill, a route without them would look like finished work.
        // A folder whose `.git` leads to a bare repo has another default folder than its worktrees.
        let same_folder =
            |one: &Site, next: &Site| one.checkout.project_root() == next.checkout.project_root();
        for group in sites.chunk_by(same_folder) {
            let checkout = &group[0].checkout;
            import::reused_path::hold_back(self.planner, checkout, &mut assignments)?;
            login::infer(self.planner, checkout, &assignments[0], client)?;
            self.done.changed |= import::from_default_folders(
                &mut self.planner.plan,
                &self.planner.store,
                &self.planner.accounts,
                checkout,
                client,
                &mut assignments,
                Past::Included,
            )?;
        }
        record::learn_repo(&mut self.planner.store, main, client, DecidedBy::User);

        for (site, assignment) in sites.iter().zip(assignments) {
            let checkout = &site.checkout;
            if route::write(self.planner, site, assignment, client)? {
                let subject = format!("{} to {}", show(&checkout.root), client.name);
                self.planner.plan.step(Action::Assign, subject);
                self.done.changed = true;
            }
            self.queue_submodules(checkout, former)?;
            if !self.choices.run_only {
                self.done.checkouts.push(checkout.clone());
            }
        }
        Ok(())
    }

    /// What a former client knows about the repo may be secret, so only the user moves those notes.
    fn tell_of_notes_left(&mut self, main: &Site, assignment: &Assignment) -> Result<()> {
        let Planner { store, plan, .. } = &mut *self.planner;
        let is_about_this_repo = |before: &&Assignment| {
            before.repo_folder == assignment.repo_folder
                || (before.created_at.is_some() && before.created_at == assignment.created_at)
        };
        let Some(before) = main.before.as_ref().filter(is_about_this_repo) else {
            return Ok(());
        };
        let former = before.last_client().and_then(|id| store.client(id));
        let former = former.filter(|former| former != self.client);
        let (Some(former), Some(repo)) = (former, &before.repo_folder) else {
            return Ok(());
        };
        let notes = MemoryFolder::list(&repo.path_in(&former))?.notes;
        if notes.is_empty() {
            return Ok(());
        }
        plan.remark(format!(
            "{} keeps {} about {}, which its sessions can still read",
            former.name,
            count(notes.len(), "note"),
            show(&main.checkout.root)
        ));
        let mut command = format!(
            "memroute notes move {} {} --from {}",
            shell_word(&format!("{REPOS_FOLDER}/{repo}")),
            self.client.name.argument(),
            former.name.argument()
        );
        if assignment.repo_folder != before.repo_folder {
            command += &format!(" --repo {}", argument(&main.checkout.root));
        }
        plan.hint(format!(
            "if the repo was never {}'s, run `{command}`",
            former.name
        ));
        Ok(())
    }

    /// The repo's worktrees that can be routed: at least one, and the main checkout first.
    fn sites(&mut self, named: &Checkout) -> Result<Vec<Site>> {
        let mut sites = Vec::new();
        for worktree in named.worktrees()? {
            let is_needed = worktree.root == named.root || worktree.root == named.project_root();
            match self.site(&worktree) {
                Ok(site) => sites.push(site),
                Err(error) if is_needed => return Err(error),
                Err(error) => self.done.skipped.push(error),
            }
        }
        if sites.is_empty() {
            return Err(self.done.skipped.pop().unwrap_or_else(|| {
                let root = show(&named.root);
                Error::new(format!("{root} is a bare repo with no worktree to route"))
                    .hint("add one with `git worktree add`")
            }));
        }
        // Only now that the repo can be routed may the plan change.
        for site in &mut sites {
            self.done.changed |= record::follow_move(self.planner, site)?;
        }
        Ok(sites)
    }

    fn site(&mut self, checkout: &Checkout) -> Result<Site> {
        if !self.choices.run_only {
            return Site::observe(self.planner, checkout, self.client);
        }
        let site = Site::without_file(self.planner, checkout)?;
        if site.current().is_some() && is_memroutes(&checkout.local_settings()) {
            let root = &checkout.root;
            return Err(
                Error::new(format!("{} has a route in its settings", show(root)))
                    .hint(format!("first run `memroute unassign {}`", argument(root))),
            );
        }
        Ok(site)
    }

    /// A submodule follows its superproject, unless the user gave it to a client of its own.
    fn queue_submodules(&mut self, parent: &Checkout, former: Option<&ClientId>) -> Result<()> {
        for submodule in parent.submodules()? {
            let state = &self.planner.store.state;
            let own_client =
                match state.planned_assignment(&submodule.root, &mut self.planner.plan)? {
                    Some(record) if !record.follows_parent => record.client,
                    _ => None,
                };
            if own_client.is_none_or(|own| Some(&own) == former || own == self.client.id) {
                self.followers.push(submodule);
            }
        }
        Ok(())
    }

    /// If the checkout is assigned or routed to someone else, asks the user, and returns to whom.
    fn confirm_move(&mut self, site: &Site) -> Option<ClientId> {
        let client = self.client;
        let repo = site.checkout.project_root();
        let assigned = site.current().and_then(|current| current.client.as_ref());
        let assigned = assigned.map(|id| self.planner.store.folder(id));
        let mut folders = assigned.into_iter().chain(site.destinations());
        let former_folder = folders.find(|folder| {
            adopt::is_someone_elses(self.planner, folder, site, client, self.choices)
        });

        let before = site.before.as_ref();
        let had_other_client =
            before.is_some_and(|before| before.last_client() != Some(&client.id));
        if former_folder.is_some() || had_other_client {
            self.planner.plan.remark(format!(
                "do not resume an old conversation in {}: it would send the former client's notes \
                 again",
                show(repo)
            ));
            self.planner.release(&site.checkout.root);
        }

        let former_folder = former_folder?;
        let Planner { store, plan, .. } = &mut *self.planner;
        let former = store.id_at(&former_folder);
        let from = match &former {
            Some(id) => store.name_of(id),
            None => show(&former_folder),
        };
        plan.ask(
            Topic::Reassign
                .about(repo)
                .and(&former_folder)
                .and(&client.id),
            format!("Move {} from {from} to {}?", show(repo), client.name),
        );
        if former.is_none() && !is_memroutes(site.settings()) {
            plan.remark(format!(
                "the notes in {from} stay there; if they are {}'s, `--adopt` brings them along",
                client.name
            ));
        }
        Some(former.unwrap_or_else(|| ClientId::standing_for(&former_folder)))
    }
}
