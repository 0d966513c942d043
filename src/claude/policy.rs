//! Settings that switch off a route's hooks or rules, and the sources of an organisation's policy
//! that memroute cannot read.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use super::{Config, Layer, Layers, Scope, Settings};
use crate::error::{Context, Error, Result};
use crate::fs::path::show;
use crate::process;

const MACOS_PREFERENCES: &str = "/Library/Managed Preferences";
const MACOS_PLIST: &str = "com.anthropic.claudecode.plist";
const REGISTRY_KEYS: [&str; 2] = [
    r"HKLM\SOFTWARE\Policies\ClaudeCode",
    r"HKCU\SOFTWARE\Policies\ClaudeCode",
];
const REGISTRY_TIMEOUT: Duration = Duration::from_secs(10);

/// A top-level key that switches off a part of every route, and the file that sets it.
#[derive(Debug, Clone, Copy)]
pub struct Restriction<'a> {
    pub key: &'static str,
    pub layer: &'a Layer,
}

impl Layers<'_> {
    /// Returns what keeps the hooks in local and user settings from running.
    pub fn hook_restriction(&self) -> Option<Restriction<'_>> {
        let covers_hooks = |value: &Value| {
            value == true
                || value
                    .as_array()
                    .is_some_and(|kinds| kinds.iter().any(|kind| kind == "hooks"))
        };
        self.restriction("disableAllHooks", Scope::User, |value| value == true)
            .or_else(|| {
                self.restriction("allowManagedHooksOnly", Scope::Managed, |value| {
                    value == true
                })
            })
            .or_else(|| {
                self.restriction(
                    "strictPluginOnlyCustomization",
                    Scope::Managed,
                    covers_hooks,
                )
            })
    }

    /// Returns what makes Claude Code ignore the permission rules of a route.
    pub fn rule_restriction(&self) -> Option<Restriction<'_>> {
        self.restriction("allowManagedPermissionRulesOnly", Scope::Managed, |value| {
            value == true
        })
    }

    /// The strongest layer that has `key` decides. Layers below `weakest` cannot set it.
    fn restriction(
        &self,
        key: &'static str,
        weakest: Scope,
        is_on: impl Fn(&Value) -> bool,
    ) -> Option<Restriction<'_>> {
        let layer = self
            .strongest_first()
            .into_iter()
            .find(|layer| layer.scope >= weakest && !layer.value()[key].is_null())?;
        is_on(&layer.value()[key]).then_some(Restriction { key, layer })
    }
}

/// Returns an unreadable layer for each source of policy besides the managed `files`.
pub(super) fn unreadable_sources(config: &Config, files: &[Layer]) -> Vec<Layer> {
    let mut sources = Vec::new();
    for layer in files.iter().filter(|layer| layer.scope == Scope::Managed) {
        let has_helper = ["policyHelper", "policyHelpers"]
            .iter()
            .any(|key| !layer.value()[key].is_null());
        if has_helper && let Some(file) = &layer.file {
            sources.push(unreadable(file.clone(), "the policy helper named in"));
        }
    }
    // This file is only a copy. The server can send another policy at any start.
    let cache = config.dir.join("remote-settings.json");
    let has_server_policy = match Settings::load(&cache) {
        Settings::Absent => false,
        Settings::Loaded(document, _) => document
            .value()
            .as_object()
            .is_some_and(|keys| !keys.is_empty()),
        Settings::Dropped(_) | Settings::Unreadable(_) => true,
    };
    if has_server_policy {
        sources.push(unreadable(
            cache,
            "your organisation's server, last saved in",
        ));
    }
    if cfg!(target_os = "macos") {
        let user = config.home.file_name().unwrap_or_default();
        sources.extend(profiles(Path::new(MACOS_PREFERENCES), user.as_ref()));
    }
    sources
}

/// Returns the configuration profiles of macOS for this user and for the device.
fn profiles(preferences: &Path, user: &Path) -> Vec<Layer> {
    [
        preferences.join(user).join(MACOS_PLIST),
        preferences.join(MACOS_PLIST),
    ]
    .into_iter()
    .filter(|plist| plist.try_exists().unwrap_or(true))
    .map(|plist| unreadable(plist, "the profile"))
    .collect()
}

/// Fails if the Windows registry holds a policy. This starts a process, so hooks do not call it.
pub fn check_registry_is_empty() -> Result<()> {
    if !cfg!(windows) {
        return Ok(());
    }
    for key in REGISTRY_KEYS {
        let mut query = Command::new("reg.exe");
        query.args(["query", key, "/v", "Settings"]);
        let output =
            process::run(&mut query, &[], REGISTRY_TIMEOUT).cannot("look up", key.as_ref())?;
        if output.status.success() {
            return Err(cannot_read(&format!("the registry key {key}")));
        }
    }
    Ok(())
}

fn unreadable(file: PathBuf, source: &str) -> Layer {
    let error = cannot_read(&format!("{source} {}", show(&file)));
    Layer {
        scope: Scope::Managed,
        file: Some(file),
        settings: Settings::Unreadable(error),
    }
}

fn cannot_read(source: &str) -> Error {
    Error::new(format!(
        "Claude Code takes policy from {source}, which memroute cannot read. That policy can \
         change the memory folder, or switch off the rules and guards of a route"
    ))
    .hint(
        "`memroute verify` asks Claude Code for the folder. Ask your administrator about the rest",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_profile_counts_for_its_own_user_only() {
        let scratch = tempfile::tempdir().unwrap();
        crate::fs::write(&scratch.path().join("ana").join(MACOS_PLIST), b"").unwrap();
        assert!(profiles(scratch.path(), "bo".as_ref()).is_empty());
        let found = profiles(scratch.path(), "ana".as_ref());
        assert!(matches!(
            found[..],
            [Layer {
                settings: Settings::Unreadable(_),
                ..
            }]
        ));
    }
}
