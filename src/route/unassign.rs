//! Taking a route out, and nothing else.

use std::collections::HashSet;
use std::path::Path;

use super::wanted::{as_wanted, assumed_footprint, key_pointers, route_rules, rule_list};
use super::{Checkout, LocalFile, Planner, Route, destinations, exclude, hook_entry, is_memroutes};
use crate::claude::Settings;
use crate::error::Result;
use crate::fs::path::{real, show};
use crate::plan::{Action, Footprint, SettingsEdit, Wanted};
use crate::store::ClientId;
use crate::store::assignment::{Assignment, Exclusion};

impl Planner {
    /// Unroutes a repo with its worktrees and submodules, and says whether any had a route.
    pub fn unassign(&mut self, checkout: &Checkout) -> Result<bool> {
        let client = self.owners.of(checkout)?.apparent_client().cloned();
        let mut family = checkout.worktrees()?;
        let mut next = 0;
        while let Some(member) = family.get(next) {
            for submodule in member.submodules()? {
                if self.owners.of(&submodule)?.apparent_client() == client.as_ref() {
                    family.push(submodule);
                }
            }
            next += 1;
        }
        self.unroute(&family)
    }

    /// Unroutes exactly these checkouts. They may be gone from the disk.
    pub fn unroute(&mut self, checkouts: &[Checkout]) -> Result<bool> {
        let mut exclusions: Vec<Exclusion> = Vec::new();
        let mut still_needed = HashSet::new();
        let mut released = Vec::new();
        for checkout in checkouts {
            let before = self
                .store
                .state
                .planned_assignment(&checkout.root, &mut self.plan)?;
            let before = before.filter(|before| before.client.is_some());
            let local = LocalFile::of(checkout);
            let Some(client) = self.withdraw(checkout, &local.path, before.as_ref())? else {
                continue;
            };
            // A file that memroute made and Claude Code has since added to must not turn up in `git status`.
            if before.as_ref().is_none_or(|it| it.settings.created_file)
                && self.plan.read(&local.path)?.is_some()
            {
                still_needed.extend(local.seen_by.map(|(repo, _)| repo.exclude_file()));
            }
            // The other worktrees of a repo outlive one that is gone.
            exclusions.extend(
                before
                    .as_ref()
                    .and_then(|it| it.exclusion.clone())
                    .filter(|_| checkout.root.is_dir()),
            );
            let name = self.store.name_of(&client);
            self.plan.step(
                Action::Unassign,
                format!("{} from {name}", show(&checkout.root)),
            );
            let before =
                before.unwrap_or_else(|| Assignment::new(checkout.root.clone(), client.clone()));
            released.push(Assignment {
                client: None,
                former_client: Some(client),
                identity: checkout.remotes()?.identity.or(before.identity),
                born: checkout.created_at().or(before.born),
                settings: Footprint::default(),
                exclusion: None,
                ..before
            });
        }
        for exclusion in exclusions
            .iter()
            .filter(|it| !still_needed.contains(&it.file))
        {
            exclude::remove(exclusion, &mut self.plan)?;
        }
        // The records go last, so that a killed run can be repeated.
        for assignment in &released {
            self.store.state.record(assignment, &mut self.plan)?;
            self.released.insert(assignment.checkout.clone());
        }
        Ok(!released.is_empty())
    }

    /// Plans the edit of the local file, and gives the client that the checkout had.
    fn withdraw(
        &mut self,
        checkout: &Checkout,
        file: &Path,
        before: Option<&Assignment>,
    ) -> Result<Option<ClientId>> {
        let bytes = self.plan.read(file)?;
        let document = Settings::editable(&checkout.local_file(), bytes.as_deref())?;
        let settings = document.value().clone();
        let routed = || {
            destinations(&settings)
                .iter()
                .find_map(|it| it.file_name()?.to_str()?.parse().ok())
        };
        let recorded = before.and_then(|before| before.client.clone());
        let Some(client) = recorded.or_else(|| routed().filter(|_| is_memroutes(&settings))) else {
            return Ok(None);
        };
        let route = Route::to(&self.store, &client, true)?;
        let mut footprint = before.map_or_else(assumed_footprint, |it| it.settings.clone());
        // A route that was made by hand for a removed client must not come back.
        if self.store.was_removed(&client) && !footprint.users_own.is_empty() {
            footprint = Footprint {
                users_own: Vec::new(),
                original: None,
                ..footprint
            };
        }
        let users_own = footprint.users_own.clone();

        let mut edit = SettingsEdit::new(file, bytes, document, Some(footprint));
        for (list, rule) in route_rules(&settings, &self.store.root)
            .into_iter()
            .chain(route.rules())
        {
            if !users_own.contains(&as_wanted((list, rule))) {
                edit.remove_items(&rule_list(list), |item| item == rule)?;
            }
        }
        for key in key_pointers() {
            let folder = settings
                .pointer(key.as_str())
                .and_then(|value| value.as_str())
                .map(|it| real(Path::new(it)));
            // A key that the user has since pointed elsewhere is theirs.
            if folder.is_some_and(|folder| {
                folder.ends_with(&client) || self.store.id_at(&folder).is_some()
            }) {
                match users_own
                    .iter()
                    .find(|own| matches!(own, Wanted::Key(replaced, _) if *replaced == key))
                {
                    Some(replaced) => edit.ensure(replaced)?,
                    None => edit.remove(&key)?,
                }
            }
        }
        hook_entry::settle(&mut edit, &[])?;
        edit.finish_withdrawal(&mut self.plan)
            .map(|()| Some(client))
    }

    /// A repo stops being a client's when its last checkout here leaves, so that a mistake routes no later clone.
    pub(super) fn forget_released_repos(&mut self) -> Result<()> {
        if self.released.is_empty() {
            return Ok(());
        }
        let records = self
            .store
            .state
            .assignment_files()?
            .into_iter()
            .filter_map(|(_, record)| record.ok());
        let (released, kept): (Vec<_>, Vec<_>) =
            records.partition(|it| self.released.contains(&it.checkout));
        let held: HashSet<_> = kept
            .iter()
            .filter(|it| it.checkout.is_dir())
            .map(|it| (&it.client, &it.identity))
            .collect();
        // A checkout that is merely gone says nothing about whose the repo is.
        for old in released
            .iter()
            .filter(|old| old.checkout.is_dir() && !held.contains(&(&old.client, &old.identity)))
        {
            let now = self
                .store
                .state
                .planned_assignment(&old.checkout, &mut self.plan)?;
            if let (Some(client), Some(identity)) = (&old.client, &old.identity)
                && now.is_some_and(|now| now.client != old.client && now.identity == old.identity)
                && let Some(entry) = self.store.manifest.clients.get_mut(client)
            {
                entry.repos.remove(identity);
                entry.ruled_repos.remove(identity);
            }
        }
        Ok(())
    }
}
