//! Decides whether a route takes effect on the versions of Claude Code that matter.

use std::path::{Path, PathBuf};

use super::probe::installed_version;
use super::{ERAS, Key, Launch, Layers, NEWEST_TESTED, Resolution, Settings, Version};
use crate::fs::path::{real, show};

/// The versions of Claude Code on which a route must work.
#[derive(Debug, Clone, Copy)]
pub struct TargetVersions {
    /// `None` stands for every known version.
    pub version: Option<Version>,
}

/// Whether Claude Code keeps a folder's memory where it should.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum RouteEffect {
    Routed,
    Misrouted {
        /// Where memory goes instead. `None` if memory is off.
        folder: Option<PathBuf>,
        why: String,
    },
    /// Settings that may change the answer could not be read, for this reason.
    Unchecked(String),
}

impl TargetVersions {
    /// The Claude Code that started this process, or else the one on PATH.
    pub fn current() -> Self {
        Self {
            version: Version::running().or_else(installed_version),
        }
    }

    /// Returns the versions to check, the newest first.
    pub fn versions(self) -> Vec<Version> {
        match self.version {
            Some(version) => vec![version],
            None => std::iter::once(NEWEST_TESTED)
                .chain(ERAS.iter().rev().map(|era| era.since))
                .collect(),
        }
    }

    /// Returns the version to use where there must be one answer.
    pub fn newest(self) -> Version {
        self.version.unwrap_or(NEWEST_TESTED)
    }

    /// Returns whether a Claude Code with these `layers` loads and saves memory in `wanted`.
    pub fn effect(self, layers: &Layers, wanted: &Path) -> RouteEffect {
        if wanted.is_symlink()
            && wanted
                .parent()
                .is_some_and(|store| real(wanted).starts_with(store))
        {
            return RouteEffect::Misrouted {
                folder: Some(real(wanted)),
                why: format!("{} is a link to another folder of the store", show(wanted)),
            };
        }
        // Without an installed version, an old one is no reason to call every route broken.
        let launch = match self.version {
            Some(_) => layers.surroundings.launch,
            None => Launch::Print,
        };
        let mut overall = RouteEffect::Routed;
        for version in self.versions() {
            match effect_on(version, launch, layers, wanted) {
                RouteEffect::Routed => {}
                unchecked @ RouteEffect::Unchecked(_) => overall = unchecked,
                RouteEffect::Misrouted { folder, mut why } => {
                    if self.version.is_none() {
                        why = format!("on Claude Code {}, {why}", version.era());
                    }
                    return RouteEffect::Misrouted { folder, why };
                }
            }
        }
        overall
    }
}

fn effect_on(version: Version, launch: Launch, layers: &Layers, wanted: &Path) -> RouteEffect {
    let unreadable = layers
        .strongest_first()
        .into_iter()
        .find_map(|layer| match &layer.settings {
            Settings::Unreadable(error) => Some((layer.scope, error.message.clone())),
            _ => None,
        });
    let resolution = layers.resolve_as(version, launch);
    if !resolution.leads_to(wanted) {
        // The route may be in the file that could not be read.
        if let Some((scope, why)) = unreadable
            && scope.is_in_repo()
            && resolution.winner().is_none()
        {
            return RouteEffect::Unchecked(why);
        }
        let works_with_print = || layers.resolve_as(version, Launch::Print).leads_to(wanted);
        let why = match version.print_only_warning() {
            Some(warning) if works_with_print() => warning,
            _ => explain(layers, &resolution, version),
        };
        return RouteEffect::Misrouted {
            why,
            folder: resolution.folder,
        };
    }
    match layers.index_block(version) {
        Ok(Some(block)) => RouteEffect::Misrouted {
            why: block.to_string(),
            folder: resolution.folder,
        },
        Ok(None) => unreadable.map_or(RouteEffect::Routed, |(_, why)| RouteEffect::Unchecked(why)),
        Err(error) => RouteEffect::Unchecked(error.message),
    }
}

/// Returns a clause that says what decided where memory goes.
fn explain(layers: &Layers, resolution: &Resolution, version: Version) -> String {
    match (resolution.winner(), &resolution.folder) {
        (Some(winner), Some(folder)) if matches!(winner.key, Key::Override | Key::Setting) => {
            format!("{winner} sends memory to {}", show(folder))
        }
        (Some(winner), _) => format!("{winner} switches memory off"),
        (None, _) => match layers.own.iter().find_map(|layer| layer.fault(version)) {
            Some(error) => error.message,
            None => "no route applies, so memory goes to the default folder".into(),
        },
    }
}
