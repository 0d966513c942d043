//! The facts that belong to no single checkout or client.

use std::path::{Path, PathBuf};

use super::default_folders::{self, DefaultFolder};
use super::exposure::{self, ExposedFolder};
use super::layers::is_usable;
use super::{CheckoutSummary, key_removal};
use crate::claude::{Key, Layer, Scope, Settings};
use crate::doctor::context::AuditContext;
use crate::doctor::discovery::Discovery;
use crate::doctor::route_keys;
use crate::doctor::route_keys::StrayKey;
use crate::doctor::violation::{Concern, Violation};
use crate::route::hook_entry;
use crate::sync::SyncStatus;

/// The files in the home folder in which people export variables.
const SHELL_FILES: [&str; 8] = [
    ".zshenv",
    ".zprofile",
    ".zshrc",
    ".bash_profile",
    ".bashrc",
    ".profile",
    ".config/fish/config.fish",
    ".pam_environment",
];

pub struct MachineFacts<'a> {
    pub context: &'a AuditContext,
    pub discovery: &'a Discovery,
    pub checkouts: &'a [CheckoutSummary<'a>],
    /// Claude Code's default memory folders whose notes need attention.
    pub default_folders: Vec<DefaultFolder>,
    /// Folders with notes that a surrounding repo does not ignore.
    pub exposed_folders: Vec<ExposedFolder>,
    /// What is known of sync without the network. `None` without a store.
    pub sync: Option<SyncStatus>,
    /// What could not be read while these facts were gathered.
    pub failures: Vec<Violation>,
}

impl<'a> MachineFacts<'a> {
    pub fn observe(
        context: &'a AuditContext,
        discovery: &'a Discovery,
        checkouts: &'a [CheckoutSummary<'a>],
    ) -> Self {
        let mut failures = Vec::new();
        let mut sync = None;
        if context.store.exists() {
            match crate::sync::status(&context.store) {
                Ok(status) => sync = Some(status),
                Err(error) => failures.push(Violation::unchecked(
                    Concern::Machine,
                    &context.store.root,
                    &error,
                )),
            }
        }
        Self {
            context,
            discovery,
            checkouts,
            default_folders: default_folders::find(context, discovery, checkouts, &mut failures),
            exposed_folders: exposure::find(context, &mut failures),
            sync,
            failures,
        }
    }

    /// Returns the settings that apply in every folder, for each config folder.
    pub fn layers(&self) -> impl Iterator<Item = &'a Layer> {
        self.context
            .accounts
            .iter()
            .flat_map(|account| &account.surroundings.layers)
    }

    /// Returns each place that sets `key` for every folder, with the folder that it names.
    pub fn global_keys(&self, key: Key) -> Vec<(&'a Layer, Option<PathBuf>)> {
        let mut found = Vec::new();
        for layer in self.layers() {
            // The shell and `.claude.json` can only set variables.
            let can_hold_key = key == Key::Override || layer.scope > Scope::Global;
            if can_hold_key && is_usable(self.context, layer) {
                let placed = route_keys::placed(layer.value()).into_iter();
                found.extend(
                    placed
                        .filter(|placed| placed.key == key)
                        .map(|placed| (layer, placed.folder)),
                );
            }
        }
        found
    }

    /// Returns a violation for each place that sets `key` to something that is not absolute.
    pub fn relative_values(&self, key: Key) -> Vec<Violation> {
        self.global_keys(key)
            .into_iter()
            .filter(|(_, folder)| folder.is_none())
            .map(|(layer, _)| self.at_key(layer, &key.pointer()))
            .collect()
    }

    /// Returns the keys that Claude Code does not recognise in the machine's settings.
    pub fn stray_keys(&self) -> Vec<(StrayKey, Violation)> {
        let mut found = Vec::new();
        for layer in self.layers().filter(|layer| is_usable(self.context, layer)) {
            for stray in route_keys::strays(layer.value()) {
                let pointer = stray.pointer.as_str();
                let violation = Violation::in_layer(Concern::Machine, layer, pointer)
                    .fixed_by(key_removal(layer, pointer));
                found.push((stray, violation));
            }
        }
        found
    }

    /// Returns the user settings of each config folder that exists, unless they cannot be edited.
    pub fn user_layers(&self) -> impl Iterator<Item = &'a Layer> {
        self.context
            .accounts
            .iter()
            .filter(|account| account.config().dir.is_dir())
            .flat_map(|account| &account.surroundings.layers)
            .filter(|layer| layer.scope == Scope::User)
            .filter(|layer| matches!(layer.settings, Settings::Absent | Settings::Loaded(..)))
    }

    /// Returns whether `memroute hooks install` was run for any config folder.
    pub fn has_sync_hooks(&self) -> bool {
        self.user_layers()
            .any(|layer| hook_entry::has_any(layer.value()))
    }

    /// Starts a violation at the place that sets the key at `pointer`, with the advice to remove
    /// it. For a variable of the shell, that is the line of the startup file that exports it.
    pub fn at_key(&self, layer: &Layer, pointer: &str) -> Violation {
        let name = pointer.rsplit('/').next().unwrap_or(pointer);
        if layer.scope == Scope::Shell {
            return self.at_shell_variable(name);
        }
        let mut violation = Violation::in_layer(Concern::Machine, layer, pointer);
        // The layer for `.claude.json` holds only its variables, so its line numbers are wrong.
        if layer.scope == Scope::Global {
            violation.line = line_naming(&violation.path, name);
        }
        violation.fixed_by(key_removal(layer, pointer))
    }

    /// Starts a violation at the config folder that this shell uses.
    pub fn at_config_folder(&self) -> Violation {
        Violation::at(Concern::Machine, &self.context.accounts[0].config().dir)
    }

    /// Starts a violation at the startup file that exports `variable`, with the advice to unset it.
    pub fn at_shell_variable(&self, variable: &str) -> Violation {
        self.in_shell_file(variable)
            .suggest_command(format!("unset {variable}"))
    }

    fn in_shell_file(&self, variable: &str) -> Violation {
        let home = &self.context.accounts[0].config().home;
        for file in SHELL_FILES.map(|name| home.join(name)) {
            if let Some(line) = line_naming(&file, variable) {
                return Violation::at(Concern::Machine, &file)
                    .on_line(line)
                    .advise("remove that line, and then run:");
            }
        }
        Violation::at(Concern::Machine, home)
            .advise("remove it from wherever your shell sets it, and then run:")
    }
}

/// Returns the number of the first line that contains `name` and is not a comment.
fn line_naming(file: &Path, name: &str) -> Option<usize> {
    let text = crate::fs::read_text(file).ok()??;
    let index = text
        .lines()
        .position(|line| line.contains(name) && !line.trim_start().starts_with('#'))?;
    Some(index + 1)
}
