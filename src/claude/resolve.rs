//! Decides which memory folder a version of Claude Code chooses, and why.
//!
//! The keys are tried in the order of [`Key`]. Of each key, only the value in the strongest layer
//! that may set it is used. The first key that switches memory off or names a valid folder decides.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::version::TRIMS_OVERRIDE_SINCE;
use super::{
    CONFIG_DIR, Config, DISABLE, ENABLED, Launch, Layer, Layers, OVERRIDE, PROJECT_DIR_NAME,
    SAFE_MODE, SETTING, SIMPLE, Scope, Version,
};
use crate::fs::path::{real, tidy};
use crate::fs::spelling::same;

/// From the strongest to the weakest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Key {
    SafeMode,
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
        matches!(
            self,
            Self::SafeMode | Self::Disable | Self::Simple | Self::Override
        )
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
            Self::SafeMode => SAFE_MODE,
            Self::Disable => DISABLE,
            Self::Simple => SIMPLE,
            Self::Enabled => ENABLED,
            Self::Override => OVERRIDE,
            Self::Setting => SETTING,
        })
    }
}

/// What became of one layer's value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Won,
    /// A stronger layer or key decided.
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
            .is_some_and(|folder| folder == wanted || same(&real(folder), wanted))
    }

    /// `None` when memory goes to the default folder.
    pub fn winner(&self) -> Option<&Candidate<'a>> {
        self.candidates
            .iter()
            .find(|candidate| candidate.fate == Fate::Won)
    }
}

/// What the value in force does.
enum KeyEffect {
    Folder(PathBuf),
    MemoryOff,
    /// `CLAUDE_CODE_DISABLE_AUTO_MEMORY=0` keeps memory on, against the weaker switches.
    KeepOn,
    InvalidPath,
    Nothing,
}

impl Layers<'_> {
    pub fn resolve(&self, version: Version) -> Resolution<'_> {
        self.resolve_as(version, self.surroundings.launch)
    }

    pub fn resolve_as(&self, version: Version, launch: Launch) -> Resolution<'_> {
        let layers: Vec<(&Layer, bool)> = self
            .strongest_first()
            .into_iter()
            .map(|layer| (layer, layer.is_read(version)))
            .collect();
        let mut resolution = Resolution {
            folder: None,
            candidates: Vec::new(),
        };
        let mut is_kept_on = false;
        for key in [
            Key::SafeMode,
            Key::Disable,
            Key::Simple,
            Key::Enabled,
            Key::Override,
            Key::Setting,
        ] {
            let pointer = key.pointer();
            let mut has_value = false;
            for &(layer, is_read) in &layers {
                let can_hold_key = key.is_variable() || layer.scope > Scope::Global;
                let Some(value) = layer.get(&pointer).filter(|_| can_hold_key).map(as_text) else {
                    continue;
                };
                let fate = if !is_read
                    || !is_obeyed(key, layer.scope, version)
                    || self.is_set_too_late(key, layer, version, launch)
                    || self.is_replaced_by_run(key, layer, launch)
                {
                    Fate::Ignored
                } else if has_value || resolution.winner().is_some() {
                    Fate::Beaten
                } else {
                    has_value = true;
                    match self.effect_of(key, &value, version, is_kept_on) {
                        KeyEffect::Folder(folder) => {
                            resolution.folder = Some(folder);
                            Fate::Won
                        }
                        KeyEffect::MemoryOff => Fate::Won,
                        KeyEffect::InvalidPath => Fate::Invalid,
                        KeyEffect::KeepOn => {
                            is_kept_on = true;
                            continue;
                        }
                        KeyEffect::Nothing => continue,
                    }
                };
                resolution.candidates.push(Candidate {
                    layer,
                    key,
                    value,
                    fate,
                });
            }
        }
        if resolution.winner().is_none() {
            resolution.folder = Some(self.unrouted_folder(version));
        }
        resolution
    }

    /// Returns the name of the one folder under `projects/` that all projects share, if any.
    pub fn shared_project_name(&self, version: Version) -> Option<&str> {
        // Only the shell can set it, and only together with `CLAUDE_CONFIG_DIR`.
        let shell = self
            .surroundings
            .layers
            .iter()
            .find(|layer| layer.scope == Scope::Shell)?;
        let name = shell.value()["env"][PROJECT_DIR_NAME].as_str()?;
        let is_valid = (1..=64).contains(&name.len())
            && name
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        let is_obeyed = version > Version(2, 1, 210) && self.surroundings.config.is_custom();
        (is_valid && is_obeyed).then_some(name)
    }

    fn effect_of(&self, key: Key, value: &str, version: Version, is_kept_on: bool) -> KeyEffect {
        match (key, as_switch(value)) {
            (Key::Override | Key::Setting, _) => {
                let is_trimmed = key == Key::Override && version >= TRIMS_OVERRIDE_SINCE;
                let path = if is_trimmed { value.trim() } else { value };
                key.folder(path, &self.surroundings.config.home)
                    .map_or(KeyEffect::InvalidPath, KeyEffect::Folder)
            }
            (Key::SafeMode | Key::Disable, Some(true)) => KeyEffect::MemoryOff,
            (Key::Disable, Some(false)) => KeyEffect::KeepOn,
            (Key::Simple, Some(true)) | (Key::Enabled, Some(false)) if !is_kept_on => {
                KeyEffect::MemoryOff
            }
            _ => KeyEffect::Nothing,
        }
    }

    /// `memroute run` passes the route with `--settings` too, which only managed settings beat.
    fn is_replaced_by_run(&self, key: Key, layer: &Layer, launch: Launch) -> bool {
        let sets_override =
            |shell: &Layer| shell.scope == Scope::Shell && shell.get(&key.pointer()).is_some();
        launch == Launch::Run
            && key == Key::Override
            && !matches!(layer.scope, Scope::Shell | Scope::Managed)
            && self.surroundings.layers.iter().any(sets_override)
    }

    /// Up to 2.1.156, an interactive session exports the repo's override after it has chosen the
    /// folder. Its hooks inherit that value, which must not be taken for one from the user's shell.
    fn is_set_too_late(&self, key: Key, layer: &Layer, version: Version, launch: Launch) -> bool {
        if key != Key::Override || !launch.ignores_routes(version) {
            return false;
        }
        let pointer = key.pointer();
        let is_inherited = layer.scope == Scope::Shell
            && self.surroundings.is_inside_claude_code
            && self
                .own
                .iter()
                .any(|own| own.get(&pointer) == layer.get(&pointer));
        layer.scope.is_in_repo() || is_inherited
    }

    /// Returns the folder that applies when no key names one.
    fn unrouted_folder(&self, version: Version) -> PathBuf {
        // A settings file can move the config folder wherever it could set the override.
        let pointer = format!("/env/{CONFIG_DIR}");
        let moved_dir = self.strongest_first().into_iter().find_map(|layer| {
            let dir = layer.get(&pointer)?.as_str()?;
            (is_obeyed(Key::Override, layer.scope, version) && layer.is_read(version))
                .then_some(dir)
        });
        let mut config: Config = self.surroundings.config.clone();
        if let Some(dir) = moved_dir {
            config.dir = tidy(&self.start.join(dir));
        }
        match self.shared_project_name(version) {
            Some(name) => config.projects_dir().join(name).join("memory"),
            None => config.default_folder(&self.project_root),
        }
    }
}

fn is_obeyed(key: Key, scope: Scope, version: Version) -> bool {
    match key {
        Key::Override if scope.is_in_repo() => version.era().obeys_repo_override,
        Key::Setting if scope.is_in_repo() => version.era().obeys_repo_setting,
        // Between two tested versions that differ, safe mode is assumed to work.
        Key::SafeMode => {
            version > Version(2, 1, 144) && (!scope.is_in_repo() || version < Version(2, 1, 250))
        }
        _ => true,
    }
}

/// Returns a value as Claude Code exports it: a string as it is, and anything else as JSON.
pub(super) fn as_text(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

/// Returns whether a variable means on or off. Any other value means neither.
pub(super) fn as_switch(value: &str) -> Option<bool> {
    match value.trim().to_lowercase().as_str() {
        "1" | "true" | "yes" | "on" => Some(true),
        "0" | "false" | "no" | "off" => Some(false),
        _ => None,
    }
}
