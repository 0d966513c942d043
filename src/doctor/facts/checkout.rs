//! The facts about one checkout.

use std::borrow::Cow;
use std::path::PathBuf;

use serde_json::Value;

use super::layers::is_usable;
use super::route;
use super::{CheckoutSummary, Diversion, RouteFault};
use crate::claude::{Layer, Layers, Scope, rules};
use crate::doctor::context::AuditContext;
use crate::doctor::discovery::FoundCheckout;
use crate::doctor::violation::{Concern, Violation};
use crate::error::Result;
use crate::fs::path::home;
use crate::git::Repo;
use crate::owner::local_route::destinations;
use crate::owner::local_route::has_memory_keys;
use crate::owner::{Checkout, Ownership};
use crate::route::{Account, Route, listed_rules};
use crate::store::Client;

pub struct CheckoutFacts<'a> {
    pub context: &'a AuditContext,
    pub checkout: &'a Checkout,
    /// The settings that apply when Claude Code starts at the root, with this shell's account.
    pub layers: Layers<'a>,
    /// The settings files in the checkout's subfolders.
    pub subfolder_layers: Vec<Layer>,
    pub tilde_folders: &'a [PathBuf],
    pub ownership: Ownership,
    /// The folders that the keys in `settings.local.json` are meant to name.
    pub routed_folders: Vec<PathBuf>,
    /// False if Claude Code ignores `settings.local.json`, or memroute cannot read it.
    pub local_file_loads: bool,
    /// The repo that could commit `settings.local.json`, and the file's path as that repo sees it.
    /// `None` if the file holds no route.
    pub routing_file_in_repo: Option<(Repo, PathBuf)>,
    /// What is wrong with the keys in `settings.local.json`.
    pub route_fault: Option<RouteFault>,
    /// Where the repo's settings send memory, in place of the folder of its client.
    pub diversion: Option<Diversion>,
    /// The permission rules that the client's route needs and `settings.local.json` lacks.
    pub missing_rules: Vec<PermissionRule>,
    /// The permission rules in `settings.local.json` that belong to another or an earlier route.
    pub stale_rules: Vec<PermissionRule>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PermissionRule {
    /// The list that holds the rule, such as `deny`.
    pub list: String,
    pub text: String,
}

impl PermissionRule {
    pub fn new((list, text): (&str, impl AsRef<str>)) -> Self {
        Self {
            list: list.into(),
            text: text.as_ref().into(),
        }
    }

    /// Returns the JSON pointer of the rule in `settings`.
    pub fn pointer(&self, settings: &Value) -> String {
        let index = listed_rules(settings, &self.list).position(|rule| rule == self.text);
        format!("{}/{}", Route::list_pointer(&self.list), index.unwrap_or(0))
    }
}

impl<'a> CheckoutFacts<'a> {
    pub fn observe(context: &'a AuditContext, found: &'a FoundCheckout) -> Result<Self> {
        let checkout = &found.checkout;
        let surroundings = &context.accounts[0].surroundings;
        let layers = match &checkout.repo {
            Some(repo) => surroundings.at_top_of(repo),
            None => surroundings.at(&checkout.root),
        };
        let settings = layers.local().value();
        let remotes = checkout.remotes()?;
        let ownership = context
            .owners
            .of_known(checkout, &remotes, Some(settings))?;
        let local_file_loads = is_usable(context, layers.local());

        let routing_file_in_repo = if local_file_loads && has_memory_keys(settings) {
            checkout.local_file_in_repo()
        } else {
            None
        };

        let mut missing_rules = Vec::new();
        let mut stale_rules = Vec::new();
        if let Some(client) = assigned_client(&ownership) {
            let wanted = context.wanted_route(client)?;
            missing_rules.extend(
                wanted
                    .missing_rules(settings)
                    .into_iter()
                    .map(PermissionRule::new),
            );
            stale_rules.extend(
                wanted
                    .stale_rules(settings)
                    .into_iter()
                    .map(PermissionRule::new),
            );
        }
        let subfolder_layers = found
            .subfolders
            .iter()
            .flat_map(|subfolder| surroundings.at(subfolder).own)
            .filter(|layer| layer.scope != Scope::MainLocal)
            .collect();
        let mut facts = Self {
            context,
            checkout,
            subfolder_layers,
            tilde_folders: &found.tilde_folders,
            routed_folders: destinations(settings),
            local_file_loads,
            routing_file_in_repo,
            route_fault: route::diagnose(context, &ownership, settings)
                .filter(|_| local_file_loads),
            missing_rules,
            stale_rules,
            ownership,
            layers,
            diversion: None,
        };
        facts.diversion = facts
            .assigned_client()
            .and_then(|client| facts.find_diversion(client));
        Ok(facts)
    }

    pub fn summary<'c>(&self, checkout: &'c Checkout) -> CheckoutSummary<'c> {
        CheckoutSummary {
            checkout,
            client: self.assigned_client().map(|client| client.id.clone()),
            likely_client: self.ownership.likely().cloned(),
            has_route: has_memory_keys(self.settings()),
            moved_from: match &self.ownership {
                Ownership::Moved(_, before)
                | Ownership::Reclaimed(_, before)
                | Ownership::Replaced { before, .. } => {
                    Some(before.checkout.clone()).filter(|path| *path != self.checkout.root)
                }
                _ => None,
            },
        }
    }

    /// Returns whether the route has rules that only an earlier memroute wrote. Those rules still
    /// protect the store, although they are not the ones that this version writes.
    pub fn has_outdated_route(&self) -> bool {
        self.stale_rules
            .iter()
            .any(|rule| rules::has_wide_class(&rule.text))
    }

    /// Returns the contents of `settings.local.json`, or null.
    pub fn settings(&self) -> &Value {
        self.layers.local().value()
    }

    /// Returns `.claude/settings.json`. In the home folder that is the user's settings instead.
    pub fn shared_layer(&self) -> Option<&Layer> {
        if home().is_ok_and(|home| home == self.checkout.root) {
            return None;
        }
        self.layers
            .own
            .iter()
            .find(|layer| layer.scope == Scope::Project)
    }

    /// Returns the checkout's layers as they are under each of Claude Code's config folders.
    pub fn layers_by_account(&self) -> impl Iterator<Item = (&'a Account, Cow<'_, Layers<'a>>)> {
        self.context
            .accounts
            .iter()
            .enumerate()
            .map(|(number, account)| {
                let mut layers = Cow::Borrowed(&self.layers);
                if number > 0 {
                    layers.to_mut().surroundings = &account.surroundings;
                }
                (account, layers)
            })
    }

    /// Returns the client that the checkout is assigned to, itself or through its repo.
    pub fn assigned_client(&self) -> Option<&Client> {
        assigned_client(&self.ownership)
    }

    /// Returns false if the checkout was assigned with `--no-guards`.
    pub fn wants_guards(&self) -> bool {
        match &self.ownership {
            Ownership::Assigned(_, assignment) => assignment.guards,
            _ => crate::route::wants_guards(self.settings()),
        }
    }

    pub fn concern(&self) -> Concern {
        self.ownership.likely().into()
    }

    /// Starts a violation at the checkout's root folder.
    pub fn at_root(&self) -> Violation {
        Violation::at(self.concern(), &self.checkout.root)
    }
}

fn assigned_client(ownership: &Ownership) -> Option<&Client> {
    match ownership {
        Ownership::Assigned(client, _) | Ownership::Inherited(client, _) => Some(client),
        _ => None,
    }
}
