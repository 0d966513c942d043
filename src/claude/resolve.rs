//! Which memory folder a version of Claude Code picks, and why. Pure.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::version::TRIMS_OVERRIDE_SINCE;
use super::{
    CONFIG_DIR, Config, DISABLE, ENABLED, Era, Layer, Layers, OVERRIDE, SETTING, SIMPLE, Scope,
    Version,
};
use crate::fs::path::{real, tidy};

/// From the strongest to the weakest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Key {
    Disable,
    Simple,
    Enabled,
    Override,
    Setting,
}

impl Key {
    pub fn pointer(self) -> String {
        if self.is_variable() {
            format!("/env/{self}")
        } else {
            format!("/{self}")
        }
    }

    fn is_variable(self) -> bool {
        matches!(self, Self::Disable | Self::Simple | Self::Override)
    }

    /// The folder that a value of this key names, if Claude Code accepts it.
    pub fn folder(self, value: &str, home: &Path) -> Option<PathBuf> {
        let value: String = value.trim_end_matches(['/', '\\']).nfc().collect();
        let below_home = value.strip_prefix("~/").filter(|_| self == Self::Setting);
        let expanded = below_home.map(|rest| home.join(rest.trim_start_matches('/')));
        let folder = tidy(expanded.as_deref().unwrap_or(Path::new(&value)));
        let leaves_home = below_home.is_some() && (folder == home || !folder.starts_with(home));
        let too_wide = folder.as_os_str().len() < 3 || leaves_home;
        (folder.is_absolute() && !too_wide && !value.contains('\0')).then_some(folder)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Disable => DISABLE,
            Self::Simple => SIMPLE,
            Self::Enabled => ENABLED,
            Self::Override => OVERRIDE,
            Self::Setting => SETTING,
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Won,
    /// Something stronger decided.
    Beaten,
    /// This version does not look for the key there.
    Ignored,
    /// The value is not an absolute path.
    Invalid,
}

/// One layer's value for one key.
#[derive(Debug, Clone)]
pub struct Candidate<'a> {
    pub layer: &'a Layer,
    pub key: Key,
    pub value: String,
    pub fate: Fate,
}

impl fmt::Display for Candidate<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} in {}", self.key, self.layer)
    }
}

#[derive(Debug, Clone)]
pub struct Resolution<'a> {
    /// `None` when memory is off.
    pub folder: Option<PathBuf>,
    pub candidates: Vec<Candidate<'a>>,
}

impl<'a> Resolution<'a> {
    /// Returns whether memory goes to `wanted`, directly or through a link.
    pub fn leads_to(&self, wanted: &Path) -> bool {
        self.folder
            .as_deref()
            .is_some_and(|folder| folder == wanted || real(folder) == wanted)
    }

    /// `None` when memory goes to the default folder.
    pub fn winner(&self) -> Option<&Candidate<'a>> {
        self.candidates
            .iter()
            .find(|candidate| candidate.fate == Fate::Won)
    }
}

impl Layers<'_> {
    pub fn resolve(&self, version: Version) -> Resolution<'_> {
        let (era, home) = (version.era(), &self.surroundings.config.home);
        let is_read = |layer: &Layer| {
            (layer.scope != Scope::MainLocal || era.reads_main_checkout)
                && layer.flaw(version).is_none()
        };
        let layers: Vec<_> = self
            .strongest_first()
            .into_iter()
            .map(|layer| (layer, is_read(layer)))
            .collect();
        let mut candidates = Vec::new();
        let mut decision = None;
        let mut forced_on = false;
        for key in [
            Key::Disable,
            Key::Simple,
            Key::Enabled,
            Key::Override,
            Key::Setting,
        ] {
            // Only the strongest layer's value is looked at, even when it turns out to be of no use.
            let mut shadowed = false;
            let pointer = key.pointer();
            for &(layer, is_read) in layers
                .iter()
                .filter(|(layer, _)| key.is_variable() || layer.scope > Scope::Global)
            {
                let Some(value) = layer.get(&pointer).map(as_text) else {
                    continue;
                };
                let fate = if !is_read || !is_obeyed(era, key, layer.scope) {
                    Fate::Ignored
                } else if std::mem::replace(&mut shadowed, true) || decision.is_some() {
                    Fate::Beaten
                } else {
                    decision = match (key, switch(&value)) {
                        (Key::Disable, Some(true)) => Some(None),
                        (Key::Simple, Some(true)) | (Key::Enabled, Some(false)) if !forced_on => {
                            Some(None)
                        }
                        (Key::Disable | Key::Simple | Key::Enabled, position) => {
                            forced_on |= key == Key::Disable && position == Some(false);
                            continue;
                        }
                        (Key::Override, _) if version >= TRIMS_OVERRIDE_SINCE => {
                            key.folder(value.trim(), home).map(Some)
                        }
                        _ => key.folder(&value, home).map(Some),
                    };
                    if decision.is_some() {
                        Fate::Won
                    } else {
                        Fate::Invalid
                    }
                };
                candidates.push(Candidate {
                    layer,
                    key,
                    value,
                    fate,
                });
            }
        }
        let read = layers
            .into_iter()
            .filter_map(|(layer, is_read)| is_read.then_some(layer));
        Resolution {
            folder: decision.unwrap_or_else(|| Some(self.unrouted_folder(era, read))),
            candidates,
        }
    }

    /// The default folder, which a `CLAUDE_CONFIG_DIR` in a settings file moves wherever the override would count.
    fn unrouted_folder<'l>(&self, era: &Era, layers: impl Iterator<Item = &'l Layer>) -> PathBuf {
        let pointer = format!("/env/{CONFIG_DIR}");
        let mut obeyed = layers.filter(|layer| is_obeyed(era, Key::Override, layer.scope));
        match obeyed.find_map(|layer| layer.get(&pointer)?.as_str()) {
            Some(dir) => {
                let moved = Config {
                    dir: tidy(&self.start.join(dir)),
                    ..self.surroundings.config.clone()
                };
                moved.default_folder(&self.project_root)
            }
            None => self.default_folder(),
        }
    }
}

fn is_obeyed(era: &Era, key: Key, scope: Scope) -> bool {
    match key {
        Key::Override if scope.is_in_repo() => era.obeys_repo_override,
        Key::Setting if scope.is_in_repo() => era.obeys_repo_setting,
        _ => true,
    }
}

fn as_text(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

fn switch(value: &str) -> Option<bool> {
    match value.trim().to_lowercase().as_str() {
        "1" | "true" | "yes" | "on" => Some(true),
        "0" | "false" | "no" | "off" => Some(false),
        _ => None,
    }
}
