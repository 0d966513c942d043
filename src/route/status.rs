//! What `status` reports: where Claude Code would keep memory if it started in a folder, whether
//! that is right, and what the user can do if it is not.

use std::path::{Path, PathBuf};

use crate::claude::{Layers, Resolution, RouteEffect, TargetVersions};
use crate::error::{Error, Result};
use crate::fs::path::{argument, real};
use crate::fs::spelling::same;
use crate::owner::{Checkout, Ownership};
use crate::store::{Client, Store};

pub const ROOT_ONLY_ON_WINDOWS: &str = "on Windows, a route applies only when Claude Code starts at \
    the checkout's root. In a subfolder, start it with `memroute run`";
const ROOT_ONLY_IN_OLD_VERSIONS: &str = "up to 2.1.210, a route applies only when Claude Code \
    starts at the checkout's root, or through `memroute run`";

pub struct RouteStatus<'a> {
    pub checkout: Checkout,
    pub ownership: Ownership,
    pub targets: TargetVersions,
    pub layers: &'a Layers<'a>,
    /// How the newest target version chooses the folder.
    pub resolution: Resolution<'a>,
    /// The client whose folder that is.
    pub loaded: Option<Client>,
    pub health: RouteHealth,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum RouteHealth {
    /// Memory goes to the checkout's client.
    Routed,
    /// It does when `memroute run` starts Claude Code.
    RunOnly,
    /// Settings that may change the answer could not be read, for this reason.
    Unchecked(String),
    /// The checkout has a client, and memory goes to this other folder, or is off.
    Misrouted {
        folder: Option<PathBuf>,
        why: String,
    },
    /// The checkout has no certain client, but has a client's memory or a record that is in doubt.
    InDoubt,
    NoClient,
}

impl<'a> RouteStatus<'a> {
    pub fn observe(store: &Store, layers: &'a Layers<'a>) -> Result<Self> {
        let checkout = Checkout::containing(&layers.start);
        let ownership = Ownership::of(store, &checkout)?;
        let targets = TargetVersions::current();
        let resolution = layers.resolve(targets.newest());
        let folder = resolution.folder.as_deref().map(real);
        let is_in_store = folder
            .as_ref()
            .is_some_and(|folder| store.id_at(folder).is_some());

        let health = match ownership.client() {
            Some(client) => health_of(client, &ownership, layers, targets),
            None if is_in_store || ownership.apparent_client().is_some() => RouteHealth::InDoubt,
            None if matches!(ownership, Ownership::Replaced { .. }) => RouteHealth::InDoubt,
            None => RouteHealth::NoClient,
        };
        let loaded = match (&health, folder) {
            (RouteHealth::Routed, _) => ownership.client().cloned(),
            (_, Some(folder)) => store
                .client_at(&folder)
                .filter(|client| same(&client.folder, &folder)),
            (_, None) => None,
        };
        Ok(Self {
            checkout,
            ownership,
            targets,
            layers,
            resolution,
            loaded,
            health,
        })
    }

    /// The settings files that Claude Code ignores, or that memroute cannot read.
    pub fn unusable_files(&self) -> Vec<String> {
        let layers = self.layers.strongest_first().into_iter();
        let faults = layers.filter_map(|layer| layer.fault(self.targets.newest()));
        faults.map(|error| error.message).collect()
    }

    /// Why the route may not apply, if Claude Code would start below the checkout's root.
    pub fn subfolder_notice(&self) -> Option<&'static str> {
        if self.layers.start == self.checkout.root || self.health == RouteHealth::RunOnly {
            return None;
        }
        let versions = self.targets.versions();
        let has_old_version = versions
            .iter()
            .any(|version| !version.era().reads_main_checkout);
        if cfg!(windows) {
            Some(ROOT_ONLY_ON_WINDOWS)
        } else {
            has_old_version.then_some(ROOT_ONLY_IN_OLD_VERSIONS)
        }
    }

    /// The command that gives the checkout its client's route, if the route is what is wrong.
    pub fn repair_command(&self) -> Option<String> {
        let client = self.ownership.client()?;
        let has_route = self.checkout.destinations() == [real(&client.folder)];
        let is_run_only = self.health == RouteHealth::RunOnly;
        (!has_route && !is_run_only).then(|| self.assign_command(&client.name.argument()))
    }

    /// Why the checkout has no certain client, where the user should know.
    pub fn doubt(&self, store: &Store) -> Option<Error> {
        if let Some(error) = self.checkout.lost_repo() {
            return Some(error);
        }
        let say_whose = format!("say whose it is with `{}`", self.assign_command("CLIENT"));
        let (message, hint) = match &self.ownership {
            Ownership::Replaced {
                former,
                before,
                routed,
                ..
            } => {
                // Without the former client's route, it is most likely a new repo at an old path.
                let hint = match store.client(former) {
                    Some(former) if routed.as_ref() == Some(&former.id) => {
                        let command = self.assign_command(&former.name.argument());
                        format!("if it is the same repo, run `{command}`")
                    }
                    _ => say_whose,
                };
                return Some(Error::new(self.checkout.describe_change(before)).hint(hint));
            }
            Ownership::Doubtful { .. } => (
                "this checkout has a client's route but is not assigned, so it may be a copy",
                say_whose,
            ),
            Ownership::Contested(_) => ("more than one client has a claim on this repo", say_whose),
            Ownership::Possible(..) => ("its remote does not tell whose this repo is", say_whose),
            Ownership::Removed(_) => (
                "the store does not have this checkout's client",
                "run `memroute doctor --fix`".into(),
            ),
            Ownership::Damaged => (
                "memroute's record of this checkout is damaged",
                "run `memroute doctor --fix`".into(),
            ),
            _ => return None,
        };
        Some(Error::new(message).hint(hint))
    }

    fn assign_command(&self, client: &str) -> String {
        format!("memroute assign {client} {}", argument(&self.checkout.root))
    }

    /// The folder that memory goes to. `None` if memory is off.
    pub fn folder(&self) -> Option<&Path> {
        self.resolution.folder.as_deref()
    }
}

fn health_of(
    client: &Client,
    ownership: &Ownership,
    layers: &Layers,
    targets: TargetVersions,
) -> RouteHealth {
    let newest = TargetVersions {
        version: Some(targets.newest()),
    };
    match newest.effect(layers, &client.folder) {
        RouteEffect::Routed => RouteHealth::Routed,
        _ if ownership.is_run_only() => RouteHealth::RunOnly,
        RouteEffect::Unchecked(why) => RouteHealth::Unchecked(why),
        RouteEffect::Misrouted { folder, why } => RouteHealth::Misrouted { folder, why },
    }
}
