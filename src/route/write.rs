//! Planning one checkout's route: its local file, git's exclusion of it, and the assignment.

use std::collections::BTreeSet;
use std::path::PathBuf;

use jiff::Timestamp;
use serde_json::Value;

use super::wanted::{as_wanted, assumed_footprint, key_pointers, rule_list};
use super::{Checkout, LocalFile, Planner, Route, destinations, exclude, hook_entry, is_memroutes};
use crate::claude::{Settings, TargetVersions};
use crate::error::{Error, Result};
use crate::fs::json::Document;
use crate::fs::path::{home, real, show, utf8};
use crate::owner::{Ownership, is_same_repo};
use crate::plan::{Action, Footprint, SettingsEdit, Wanted};
use crate::store::assignment::{Assignment, Exclusion};
use crate::store::{Client, ClientId, MemoryFolder};

/// A checkout as it stands, once it is known to be safe to route.
pub struct Site {
    pub checkout: Checkout,
    local: LocalFile,
    bytes: Option<Vec<u8>>,
    document: Document,
    /// The assignment on record for this path, even if another repo is here now.
    pub before: Option<Assignment>,
    same_repo: bool,
}

impl Site {
    pub fn settings(&self) -> &Value {
        self.document.value()
    }

    pub fn destinations(&self) -> Vec<PathBuf> {
        destinations(self.settings())
            .iter()
            .map(|folder| real(folder))
            .collect()
    }

    /// The assignment in force.
    pub fn current(&self) -> Option<&Assignment> {
        self.before
            .as_ref()
            .filter(|before| self.same_repo && before.client.is_some())
    }

    /// It has a route but no record, so nothing says whose the notes in its default folder are.
    pub fn has_lost_its_past(&self) -> bool {
        self.before.is_none() && is_memroutes(self.settings())
    }
}

impl Planner {
    /// Gives a checkout the route and the record of the client that it is known to belong to, and
    /// returns whether that changes anything. It moves no notes and asks nothing. A refusal leaves
    /// the plan as it was.
    pub fn repair(&mut self, checkout: &Checkout, client: &Client) -> Result<bool> {
        let mut site = self.site(checkout, client)?;
        let has_moved = self.follow_move(&mut site)?;
        let mut assignment = self.assignment_for(&site, client)?;
        if site.has_lost_its_past() {
            self.leave_behind(checkout, &mut assignment)?;
        } else if site.before.is_none() && checkout.root == checkout.project_root() {
            // The window that is open now may touch them, which must not make them look like this client's.
            assignment.predating = self.in_default_folders(checkout)?;
        }
        let is_new = site.current().is_none() && !assignment.follows_parent;
        let identity = assignment
            .identity
            .clone()
            .filter(|it| is_new && it.names_one_repo());
        let changed = self.write_route(site, assignment, client)?;
        if let Some(entry) = self.store.manifest.clients.get_mut(&client.id) {
            entry
                .ruled_repos
                .extend(identity.filter(|it| !entry.repos.contains(it)));
        }
        Ok(changed || has_moved)
    }

    /// If the checkout was assigned at another path, moves that record here, and returns true.
    pub fn follow_move(&mut self, site: &mut Site) -> Result<bool> {
        if site.before.is_some() {
            return Ok(false);
        }
        let Ownership::Moved(_, before) = self.owners.of(&site.checkout)? else {
            return Ok(false);
        };
        let root = &site.checkout.root;
        let follow = |exclusion: Exclusion| match exclusion.file.strip_prefix(&before.checkout) {
            Ok(rest) => Exclusion {
                file: root.join(rest),
                ..exclusion
            },
            Err(_) => exclusion,
        };
        let moved = Assignment {
            checkout: root.clone(),
            // Older notes in the default folder of this path may be anyone's.
            since: Timestamp::now(),
            exclusion: before.exclusion.clone().map(follow),
            ..(*before).clone()
        };
        let state = &self.store.state;
        state.record(&moved, &mut self.plan)?;
        self.plan.remove(&state.assignment_file(&before.checkout))?;
        let (from, to) = (show(&before.checkout), show(root));
        self.plan
            .step(Action::Move, format!("the assignment of {from} to {to}"));
        site.before = Some(moved);
        site.same_repo = true;
        Ok(true)
    }

    /// Rewrites a route for a store that has moved. A suspended assignment stays suspended.
    pub fn repoint(
        &mut self,
        checkout: &Checkout,
        client: &Client,
        assignment: &Assignment,
    ) -> Result<bool> {
        let site = self.site(checkout, client)?;
        if site.current().is_none() && !is_memroutes(site.settings()) {
            return Ok(false);
        }
        self.write_route(
            Site {
                same_repo: true,
                ..site
            },
            assignment.clone(),
            client,
        )
    }

    pub(super) fn site(&mut self, checkout: &Checkout, client: &Client) -> Result<Site> {
        self.check_routable(checkout)?;
        let local = LocalFile::of(checkout);
        if let Err(error) = local.check_is_private(checkout, &self.store.state, &self.accounts) {
            let launch = Route::to(&self.store, &client.id, false)?.launch_line();
            let add = format!("memroute client add {}", client.name.argument());
            return Err(error.hint(format!(
                "if you cannot change the repo, run `{add}` and start Claude Code with: {launch}"
            )));
        }
        let bytes = self.plan.read(&local.path)?;
        let document = Settings::editable(&checkout.local_file(), bytes.as_deref())?;
        // Which version is installed is asked only of a file that some version drops.
        let loaded = Settings::Loaded(document.clone());
        if (TargetVersions { version: None })
            .versions()
            .into_iter()
            .any(|version| loaded.flaw(version).is_some())
            && let Some(flaw) = loaded.flaw(TargetVersions::current().newest())
        {
            return Err(Settings::dropped(&checkout.local_file(), &flaw));
        }
        let before = self
            .store
            .state
            .planned_assignment(&checkout.root, &mut self.plan)?;
        let remotes = checkout.remotes()?;
        let same_repo = before
            .as_ref()
            .is_some_and(|before| is_same_repo(before, checkout, &remotes));
        Ok(Site {
            checkout: checkout.clone(),
            local,
            bytes,
            document,
            before,
            same_repo,
        })
    }

    fn check_routable(&self, checkout: &Checkout) -> Result<()> {
        let root = &checkout.root;
        utf8(root)?;
        let private = [self.store.root.as_path(), self.store.state.data_dir()];
        let fault = if home()?.starts_with(root) {
            "is the home folder or above it, which belongs to no one client"
        } else if private.iter().any(|folder| root.starts_with(folder)) {
            "is part of memroute's store"
        } else if private.iter().any(|folder| folder.starts_with(root)) {
            "holds memroute's store, with every client's notes"
        } else {
            return Ok(());
        };
        Err(Error::new(format!("{} {fault}", show(root))).hint("name one of the client's repos"))
    }

    /// The assignment that the checkout will have, with the choices that it or its repo made before.
    pub(super) fn assignment_for(&mut self, site: &Site, client: &Client) -> Result<Assignment> {
        let checkout = &site.checkout;
        let repo_folder = match site.current().and_then(|record| record.repo_folder.clone()) {
            Some(recorded) => recorded,
            None => super::repo_folder(&self.store.state, checkout)?,
        };
        let fresh = Assignment {
            former_client: site
                .before
                .as_ref()
                .and_then(Assignment::last_client)
                .cloned(),
            identity: checkout.remotes()?.identity,
            born: checkout.created_at(),
            repo_folder: Some(repo_folder),
            follows_parent: site
                .before
                .as_ref()
                .map_or_else(|| checkout.is_submodule(), |it| it.follows_parent),
            is_worktree: checkout.is_linked_worktree(),
            guards: super::wants_guards(site.settings()),
            ..Assignment::new(checkout.root.clone(), client.id.clone())
        };
        // A relative's damaged record is no reason to leave this checkout unrouted.
        let model = site
            .before
            .clone()
            .or_else(|| match self.owners.of(checkout) {
                Ok(Ownership::Inherited(_, relative)) => Some(*relative),
                _ => None,
            });
        let Some(model) = model else { return Ok(fresh) };
        let exclusion = site.current().and_then(|current| current.exclusion.clone());
        let mut assignment = Assignment {
            import: model.import,
            guards: model.guards,
            exclusion,
            ..fresh
        };
        if model.last_client() == Some(&client.id) {
            assignment.former_client = model.former_client.filter(|former| *former != client.id);
            (assignment.since, assignment.left_behind) = (model.since, model.left_behind);
            assignment.predating = model.predating;
        } else {
            self.leave_behind(checkout, &mut assignment)?;
        }
        Ok(assignment)
    }

    /// Marks everything in the checkout's default folders as not this client's.
    pub(super) fn leave_behind(
        &self,
        checkout: &Checkout,
        assignment: &mut Assignment,
    ) -> Result<()> {
        let files = self.in_default_folders(checkout)?;
        assignment.left_behind.extend(files);
        Ok(())
    }

    fn in_default_folders(&self, checkout: &Checkout) -> Result<BTreeSet<PathBuf>> {
        let mut files = BTreeSet::new();
        for root in BTreeSet::from([checkout.project_root(), &checkout.root]) {
            for account in &self.accounts {
                let folder = MemoryFolder::list(&account.config().default_folder(root))?;
                files.extend(folder.files().map(|file| file.path));
            }
        }
        Ok(files)
    }

    pub(super) fn write_route(
        &mut self,
        mut site: Site,
        mut assignment: Assignment,
        client: &Client,
    ) -> Result<bool> {
        // Worktrees may share one file through a link, which this plan has then edited already.
        let planned = self.plan.read(&site.local.path)?;
        if planned != site.bytes {
            site.document = Settings::editable(&site.local.path, planned.as_deref())?;
            site.bytes = planned;
        }
        let route = Route::to(&self.store, &client.id, assignment.guards)?;
        let mut edit = self.start_edit(&site, &route, &client.id);
        for (list, rule) in route.stale_rules(site.settings()) {
            edit.remove_items(&rule_list(list), |item| item == rule)?;
        }
        route
            .keys()
            .into_iter()
            .chain(route.rules().map(as_wanted))
            .try_for_each(|wanted| edit.ensure(&wanted))?;
        hook_entry::settle(&mut edit, &route.hooks())?;
        let settings = edit.render()?;

        // Git ignores the file before it exists, and the record is there before what it describes.
        let excluded = exclude::add(&site.local, &mut self.plan)?;
        let changed =
            settings.is_some() || excluded.is_some() || !self.plan.will_have_folder(&client.folder);
        assignment.exclusion = excluded.or(assignment.exclusion);
        assignment.settings = match (&settings, site.current()) {
            (None, Some(current)) => current.settings.clone(),
            _ => edit.footprint.clone(),
        };
        let recorded = site.before.as_ref() != Some(&assignment);
        if recorded {
            self.store.state.shield(&mut self.plan)?;
            self.store.state.record(&assignment, &mut self.plan)?;
        }
        self.plan.create_folder(&client.folder);
        edit.write(settings, &mut self.plan)?;
        Ok(changed || recorded)
    }

    fn start_edit(&self, site: &Site, route: &Route, client: &ClientId) -> SettingsEdit {
        let settings = site.settings();
        let leads_to_other = site
            .destinations()
            .iter()
            .any(|it| self.store.id_at(it).is_some_and(|id| id != *client));
        // `unassign` must not bring back a route to another client.
        let footprint = match site
            .current()
            .map(|current| (current.client.as_ref(), current.settings.clone()))
        {
            Some((former, known)) if former != Some(client) && !known.users_own.is_empty() => {
                Some(Footprint {
                    users_own: Vec::new(),
                    original: None,
                    ..known
                })
            }
            Some((_, known)) => Some(known),
            // What lies behind a link is not memroute's to delete.
            None if is_memroutes(settings) || leads_to_other => Some(Footprint {
                created_file: site.local.path == site.checkout.local_file(),
                ..assumed_footprint()
            }),
            None => None,
        };
        let first_edit = footprint.is_none();
        let mut edit = SettingsEdit::new(
            &site.local.path,
            site.bytes.clone(),
            site.document.clone(),
            footprint,
        );
        if first_edit {
            let replaced = |key: json_patch::jsonptr::PointerBuf| {
                Some(Wanted::Key(
                    key.clone(),
                    settings.pointer(key.as_str())?.clone(),
                ))
            };
            let present = route
                .rules()
                .map(as_wanted)
                .filter(|rule| rule.is_in(settings));
            edit.footprint.users_own = key_pointers()
                .into_iter()
                .filter_map(replaced)
                .chain(present)
                .collect();
        }
        edit
    }
}
