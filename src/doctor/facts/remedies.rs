//! The violations and remedies that many checks of a checkout share.

use std::path::PathBuf;

use super::{CheckoutFacts, RouteFault, key_removal};
use crate::claude::{Key, Layer};
use crate::doctor::context::AuditContext;
use crate::doctor::fix::{Edit, Fix, Offer};
use crate::doctor::route_keys;
use crate::doctor::route_keys::{KeyFault, StrayKey};
use crate::doctor::violation::{Advice, Remedy, Severity, Violation};
use crate::fs::path::{argument, utf8};
use crate::git::visibility;
use crate::owner::Ownership;
use crate::owner::local_route::is_memroutes;
use crate::route::LocalFile;
use crate::store::{Client, ClientName};

impl CheckoutFacts<'_> {
    /// Starts a violation at `pointer` in `settings.local.json` that a new route repairs.
    pub fn in_route(&self, pointer: &str) -> Violation {
        let mut violation = Violation::in_layer(self.concern(), self.layers.local(), pointer);
        violation.is_route_fault = true;
        violation.fixed_by(self.route_remedy())
    }

    /// Starts a violation at `pointer` in a file that memroute did not write.
    pub fn in_other_file(&self, layer: &Layer, pointer: &str) -> Violation {
        Violation::in_layer(self.concern(), layer, pointer).fixed_by(key_removal(layer, pointer))
    }

    /// Starts a violation for `key` in `.claude/settings.json`, if it is there. Also returns the
    /// folder that the key names. The route of an assigned checkout beats the key, so there it
    /// is only a warning.
    pub fn committed_key(&self, key: Key) -> Option<(Option<PathBuf>, Violation)> {
        let layer = self.shared_layer()?;
        let placed = route_keys::placed(layer.value())
            .into_iter()
            .find(|placed| placed.key == key)?;
        let mut violation = self.in_other_file(layer, &key.pointer());
        if self.assigned_client().is_some() {
            violation = violation.severity(Severity::Warning);
        }
        Some((placed.folder, violation))
    }

    /// Returns a violation for each of the checkout's own files in which `key` is not absolute.
    pub fn relative_values(&self, key: Key) -> Vec<Violation> {
        let mut violations = Vec::new();
        if self.route_fault == Some(RouteFault::Keys(KeyFault::Relative(key))) {
            violations.push(self.in_route(&key.pointer()));
        }
        if let Some((None, violation)) = self.committed_key(key) {
            violations.push(violation);
        }
        violations
    }

    /// Returns the keys that Claude Code does not recognise, in all of the checkout's files.
    pub fn stray_keys(&self) -> Vec<(StrayKey, Violation)> {
        let mut found = Vec::new();
        for layer in self
            .shared_layer()
            .into_iter()
            .chain(&self.subfolder_layers)
        {
            for stray in route_keys::strays(layer.value()) {
                let violation = self.in_other_file(layer, stray.pointer.as_str());
                found.push((stray, violation));
            }
        }
        if self.local_file_loads {
            for stray in route_keys::strays(self.settings()) {
                let mut violation = self.in_route(stray.pointer.as_str());
                let removal = Edit::RemoveKey(self.checkout.local_file(), stray.pointer.clone());
                violation.remedy.fix = violation.remedy.fix.map(|fix| fix.preceded_by(removal));
                found.push((stray, violation));
            }
        }
        found
    }

    /// Writes the route if the client is certain. Otherwise the user must name the client.
    pub fn route_remedy(&self) -> Remedy {
        match self.ownership.client() {
            Some(client) => self.route_to(client),
            None => self.ask_for_client(),
        }
    }

    pub fn route_to(&self, client: &Client) -> Remedy {
        let fix = Fix::safe(Edit::WriteRoute(self.checkout.clone(), client.clone()));
        // No file of a run-only checkout is written, so none can be in the way.
        if self.ownership.is_run_only() {
            return fix.into();
        }
        self.route_obstacle().unwrap_or(fix.into())
    }

    /// Adds the advice to unassign the checkout, as an alternative to the advice so far.
    pub fn or_unassign(&self, violation: Violation) -> Violation {
        violation
            .advise("or, if it belongs to no client:")
            .suggest_command(format!(
                "memroute unassign {}",
                argument(&self.checkout.root)
            ))
    }

    /// Returns the advice to stop tracking `settings.local.json`, if git tracks it.
    pub fn untrack_first(&self) -> Option<Remedy> {
        let (repo, file) = LocalFile::of(self.checkout).seen_by?;
        if !visibility::is_tracked(&repo, &file).ok()? {
            return None;
        }
        let reason = "git tracks settings.local.json, so memroute does not edit it until you run:";
        let advice = vec![
            Advice::Do(reason.into()),
            Advice::Run(visibility::untrack_command(&repo, &file)),
        ];
        Some(Remedy { fix: None, advice })
    }

    fn ask_for_client(&self) -> Remedy {
        let root = &self.checkout.root;
        let suggested = self.suggested_client();
        let name = suggested
            .as_ref()
            .map_or("CLIENT".into(), ClientName::argument);
        let command = format!("memroute assign {name} {}", argument(root));
        let fix = suggested.map(|client| {
            let offer = Offer::Assign {
                checkout: root.clone(),
                client: client.clone(),
            };
            Fix::offered(offer, Edit::Assign(self.checkout.clone(), client))
        });
        self.route_obstacle().unwrap_or(Remedy {
            fix,
            advice: vec![Advice::Run(command)],
        })
    }

    /// Returns what the user must do first, if memroute would refuse to write a route here.
    fn route_obstacle(&self) -> Option<Remedy> {
        if let Some(remedy) = self.untrack_first() {
            return Some(remedy);
        }
        let AuditContext {
            store, accounts, ..
        } = self.context;
        let refusal = utf8(&self.checkout.root)
            .and_then(|_| {
                LocalFile::of(self.checkout).check_is_private(self.checkout, &store.state, accounts)
            })
            .err()?;
        let reason = format!("{}: {}", refusal.message, refusal.hints.join("; "));
        Some(Remedy {
            fix: None,
            advice: vec![Advice::Do(reason)],
        })
    }

    /// Returns the client that the user most likely means.
    fn suggested_client(&self) -> Option<ClientName> {
        let store = &self.context.store;
        if let Some(client) = self.ownership.likely().and_then(|id| store.client(id)) {
            return Some(client.name);
        }
        // Only a folder that the user chose is a hint. A route by memroute may have been copied.
        let has_unexplained_route = matches!(
            self.ownership,
            Ownership::HandMade { .. } | Ownership::Doubtful { .. } | Ownership::RoutedByHand(_)
        );
        if !has_unexplained_route || is_memroutes(self.settings()) {
            return None;
        }
        let folder = self.routed_folders.first()?;
        match store.clients().find(|client| client.is_namesake_of(folder)) {
            Some(client) => Some(client.name),
            None => Client::name_in(folder)?.parse().ok(),
        }
    }
}
