//! Whether Claude Code will keep a folder's memory where it should.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::claude::probe::Program;
use crate::claude::{ERAS, Key, Layer, Layers, NEWEST_TESTED, Resolution, Settings, Version};
use crate::fs::path::{real, show};
use crate::fs::record;

#[derive(Serialize, Deserialize)]
struct Cached {
    program: Program,
    version: Version,
}

/// The version of the `claude` on PATH, which is asked only when its program has changed.
pub fn installed_version() -> Option<Version> {
    let program = Program::find()?;
    let file = crate::fs::path::user_dirs()
        .ok()?
        .cache_dir()
        .join("memroute")
        .join("claude-version.json");
    if let Some(cached) = record::load::<Cached>(&file)
        .ok()
        .flatten()
        .filter(|cached| cached.program == program)
    {
        return Some(cached.version);
    }
    let version = program.version().ok()?;
    // Without the cache the next run is slower, and as right.
    let _ = record::save(&file, &Cached { program, version });
    Some(version)
}

/// The versions of Claude Code that a route is held to.
#[derive(Debug, Clone, Copy)]
pub struct Judge {
    /// `None` stands for every known version.
    pub version: Option<Version>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    Routed,
    /// Memory goes to this folder, or nowhere, for this reason.
    Astray {
        folder: Option<PathBuf>,
        why: String,
    },
    /// A file that has a say could not be read.
    Unchecked(String),
}

impl Judge {
    /// The Claude Code that started this process, or else the one on PATH.
    pub fn current() -> Self {
        Self {
            version: Version::running().or_else(installed_version),
        }
    }

    /// The newest first.
    pub fn versions(self) -> Vec<Version> {
        let all = || {
            std::iter::once(NEWEST_TESTED)
                .chain(ERAS.iter().rev().map(|era| era.since))
                .collect()
        };
        self.version.map_or_else(all, |version| vec![version])
    }

    /// The version to speak of where one answer is needed.
    pub fn foremost(self) -> Version {
        self.version.unwrap_or(NEWEST_TESTED)
    }

    pub fn verdict(self, layers: &Layers, wanted: &Path) -> Verdict {
        if let Some(target) = Some(wanted).filter(|it| it.is_symlink()).map(real)
            && wanted
                .parent()
                .is_some_and(|store| target.starts_with(store))
        {
            return Verdict::Astray {
                why: format!("{} is a link to another folder of the store", show(wanted)),
                folder: Some(target),
            };
        }
        let unreadable = |layer: &&Layer| matches!(layer.settings, Settings::Unreadable(_));
        let doubt = layers.strongest_first().into_iter().find(unreadable);
        let mut unchecked = doubt.and_then(|layer| layer.fault(self.foremost()));
        for version in self.versions() {
            let resolution = layers.resolve(version);
            let is_right = resolution
                .folder
                .as_deref()
                .is_some_and(|it| it == wanted || real(it) == wanted);
            let why = match is_right.then(|| layers.index_withheld_by(version)) {
                // The route may be in the very file that could not be read.
                None if resolution.winner().is_none()
                    && doubt.is_some_and(|it| it.scope.is_in_repo()) =>
                {
                    continue;
                }
                None => Self::reason(layers, &resolution, version),
                Some(Ok(None)) => continue,
                Some(Ok(Some(layer))) => {
                    format!(
                        "blockReadsOutsideWorkingDirectories in {layer} keeps the index from loading"
                    )
                }
                Some(Err(error)) => {
                    unchecked = Some(error);
                    continue;
                }
            };
            let scope = if self.version.is_none() {
                format!("on Claude Code {}, ", version.era())
            } else {
                String::new()
            };
            return Verdict::Astray {
                why: scope + &why,
                folder: resolution.folder,
            };
        }
        unchecked.map_or(Verdict::Routed, |error| Verdict::Unchecked(error.message))
    }

    /// What decided, in a clause.
    pub fn reason(layers: &Layers, resolution: &Resolution, version: Version) -> String {
        let dropped = layers
            .own
            .iter()
            .find_map(|layer| layer.fault(version))
            .map(|error| error.message);
        match (resolution.winner(), &resolution.folder) {
            (Some(winner), Some(folder)) if matches!(winner.key, Key::Override | Key::Setting) => {
                format!("{winner} sends memory to {}", show(folder))
            }
            (Some(winner), _) => format!("{winner} switches memory off"),
            (None, _) => dropped
                .unwrap_or_else(|| "no route applies, so memory goes to the default folder".into()),
        }
    }
}
