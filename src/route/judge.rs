//! Whether Claude Code will keep a folder's memory where it should.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::claude::probe::Program;
use crate::claude::{ERAS, Key, Layers, NEWEST_TESTED, Resolution, Settings, Version};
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
    let file = directories::BaseDirs::new()?.cache_dir().join("memroute").join("claude-version.json");
    if let Some(cached) = record::load::<Cached>(&file).ok().flatten().filter(|cached| cached.program == program) {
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
        Self { version: Version::running().or_else(installed_version) }
    }

    /// The newest first.
    pub fn versions(self) -> Vec<Version> {
        self.version.map_or_else(|| ERAS.iter().rev().map(|era| era.since).collect(), |version| vec![version])
    }

    /// The version to speak of where one answer is needed.
    pub fn foremost(self) -> Version {
        self.version.unwrap_or(NEWEST_TESTED)
    }

    pub fn verdict(self, layers: &Layers, wanted: &Path) -> Verdict {
        for version in self.versions() {
            let resolution = layers.resolve(version);
            if resolution.folder.as_deref().is_none_or(|folder| folder != wanted && real(folder) != wanted) {
                let scope =
                    if self.version.is_none() { format!("on Claude Code {}, ", version.era()) } else { String::new() };
                return Verdict::Astray { why: scope + &Self::reason(layers, &resolution), folder: resolution.folder };
            }
        }
        let unreadable = layers.strongest_first().into_iter().find_map(|layer| match &layer.settings {
            Settings::Unreadable(error) => Some(error.message.clone()),
            _ => None,
        });
        unreadable.map_or(Verdict::Routed, Verdict::Unchecked)
    }

    /// What decided, in a clause.
    pub fn reason(layers: &Layers, resolution: &Resolution) -> String {
        let dropped = layers.own.iter().find_map(|layer| match &layer.settings {
            Settings::Dropped(flaw) => Some(Settings::dropped(layer.file.as_deref()?, flaw).message),
            _ => None,
        });
        match (resolution.winner(), &resolution.folder) {
            (Some(winner), Some(folder)) if matches!(winner.key, Key::Override | Key::Setting) => {
                format!("{winner} sends memory to {}", show(folder))
            }
            (Some(winner), _) => format!("{winner} switches memory off"),
            (None, _) => dropped.unwrap_or_else(|| "no route applies, so memory goes to the default folder".into()),
        }
    }
}
