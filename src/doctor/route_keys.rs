//! Reads the two keys that name a memory folder from a settings file, however they are written.

use std::path::PathBuf;

use json_patch::jsonptr::PointerBuf;
use serde_json::Value;

use crate::claude::{Key, OVERRIDE, SETTING, Version};
use crate::fs::path::{home, real};

/// A key that is meant to be one of the two, but that Claude Code does not recognise.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StrayKey {
    pub pointer: PointerBuf,
    /// As it is spelled in the file.
    pub name: String,
    pub mistake: Mistake,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mistake {
    /// The setting is inside the object with this name.
    SettingNested(&'static str),
    OverrideOutsideEnv,
    /// The name differs from this key's only in letter case.
    WrongCase(Key),
}

/// One of the two keys, in its right place.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PlacedKey {
    pub key: Key,
    /// `None` if Claude Code rejects the value.
    pub folder: Option<PathBuf>,
}

/// Why the placed keys of one file do not route memory.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum KeyFault {
    /// The value of this key is not an absolute path.
    Relative(Key),
    /// The folders of the setting and of the override, which differ.
    Differ(PathBuf, PathBuf),
    /// This is the only key, and one of the versions ignores it.
    Alone(Key),
}

/// Returns the parent object, the name and the intended key of everything that looks like a key.
fn spellings(settings: &Value) -> Vec<(Option<&'static str>, &str, Key)> {
    let mut found = Vec::new();
    for parent in [None, Some("env"), Some("permissions")] {
        let object = parent.map_or(settings, |parent| &settings[parent]);
        for (name, _) in object.as_object().into_iter().flatten() {
            if name.eq_ignore_ascii_case(SETTING) {
                found.push((parent, name.as_str(), Key::Setting));
            } else if name.eq_ignore_ascii_case(OVERRIDE) {
                found.push((parent, name.as_str(), Key::Override));
            }
        }
    }
    found
}

pub fn strays(settings: &Value) -> Vec<StrayKey> {
    let mut strays = Vec::new();
    for (parent, name, key) in spellings(settings) {
        let mistake = match (key, parent) {
            (Key::Setting, Some(parent)) => Mistake::SettingNested(parent),
            (Key::Override, None | Some("permissions")) => Mistake::OverrideOutsideEnv,
            _ if name != SETTING && name != OVERRIDE => Mistake::WrongCase(key),
            _ => continue,
        };
        strays.push(StrayKey {
            pointer: PointerBuf::from_tokens(parent.into_iter().chain([name])),
            name: name.to_owned(),
            mistake,
        });
    }
    strays
}

/// Returns the setting before the override. An empty value counts as no key.
pub fn placed(settings: &Value) -> Vec<PlacedKey> {
    let mut placed = Vec::new();
    for key in [Key::Setting, Key::Override] {
        if let Some(value) = settings.pointer(&key.pointer())
            && !value.is_null()
            && value != ""
        {
            let folder = value
                .as_str()
                .and_then(|value| key.folder(value.trim(), home().ok()?));
            placed.push(PlacedKey { key, folder });
        }
    }
    placed
}

/// Returns the first reason why `placed` does not route on all of `versions`.
pub fn fault(placed: &[PlacedKey], versions: &[Version]) -> Option<KeyFault> {
    let mut folders = Vec::new();
    for PlacedKey { key, folder } in placed {
        match folder {
            Some(folder) => folders.push((*key, folder)),
            None => return Some(KeyFault::Relative(*key)),
        }
    }
    let is_obeyed = |key: Key, version: &Version| match key {
        Key::Setting => version.era().obeys_repo_setting,
        _ => version.era().obeys_repo_override,
    };
    match folders[..] {
        [(_, first), (_, second)] if first != second && real(first) != real(second) => {
            Some(KeyFault::Differ(first.clone(), second.clone()))
        }
        [(key, _)] if !versions.iter().all(|version| is_obeyed(key, version)) => {
            Some(KeyFault::Alone(key))
        }
        _ => None,
    }
}

#[cfg(all(test, unix))]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_mistake_is_told_apart() {
        let settings = json!({
            "AutoMemoryDirectory": "/a", SETTING: "/a", OVERRIDE: "/a",
            "env": { SETTING: "/a", OVERRIDE: "/a" },
        });
        let mistakes: Vec<_> = strays(&settings)
            .iter()
            .map(|stray| stray.mistake)
            .collect();
        assert_eq!(
            mistakes,
            [
                Mistake::WrongCase(Key::Setting),
                Mistake::OverrideOutsideEnv,
                Mistake::SettingNested("env")
            ]
        );
        assert!(!crate::owner::local_route::has_memory_keys(
            &json!({ "autoMemoryEnabled": true, "env": 1 })
        ));
    }

    #[test]
    fn a_fault_depends_on_the_version() {
        let old = Version(2, 1, 156);
        let new = Version(2, 1, 251);
        let differ = KeyFault::Differ("/one".into(), "/two".into());
        let table = [
            (json!({}), new, None),
            (json!({ SETTING: "/one" }), new, None),
            (
                json!({ SETTING: "/one" }),
                old,
                Some(KeyFault::Alone(Key::Setting)),
            ),
            (
                json!({ SETTING: "", "env": { OVERRIDE: "/one" } }),
                old,
                None,
            ),
            (
                json!({ "env": { OVERRIDE: "/one" } }),
                new,
                Some(KeyFault::Alone(Key::Override)),
            ),
            (
                json!({ SETTING: "/one/", "env": { OVERRIDE: "/one" } }),
                new,
                None,
            ),
            (
                json!({ SETTING: "/one", "env": { OVERRIDE: "/two" } }),
                old,
                Some(differ),
            ),
            (
                json!({ SETTING: "/one", "env": { OVERRIDE: "~/one" } }),
                new,
                Some(KeyFault::Relative(Key::Override)),
            ),
        ];
        for (settings, version, expected) in table {
            assert_eq!(
                fault(&placed(&settings), &[version]),
                expected,
                "{settings}"
            );
        }
    }
}
