//! Adds memroute's hooks to the user's settings in every config folder, and takes them out.
//!
//! These hooks sync notes, route new clones, and guard the folders in which no route is loaded.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::claude::{Config, Settings};
use crate::error::Result;
use crate::fs::path::{real, show};
use crate::fs::{Digest, record};
use crate::plan::{Action, Footprint, Plan, SettingsEdit};
use crate::route::hook_entry::{self, USER_HOOKS};
use crate::store::{State, inventory};

/// Whether the Claude Code of this shell has the hooks.
pub fn is_installed() -> Result<bool> {
    let settings = Settings::load(&Config::current()?.user_settings());
    Ok(settings
        .document()
        .is_some_and(|document| hook_entry::has_any(document.value())))
}

pub fn install(state: &State, plan: &mut Plan) -> Result<()> {
    for file in settings_files(state)? {
        let mut edit = start_edit(state, &file, plan)?;
        hook_entry::settle(&mut edit, &USER_HOOKS)?;
        let rendered = edit.render()?;
        if rendered.is_some() {
            state.ensure_gitignore(plan)?;
            plan.write_record(&footprint_file(state, &file), &edit.footprint)?;
            plan.step(Action::Add, format!("the sync hooks to {}", show(&file)));
        }
        edit.write(rendered, plan)?;
    }
    Ok(())
}

pub fn uninstall(state: &State) -> Result<Plan> {
    let mut plan = Plan::default();
    add_uninstall(state, &mut plan)?;
    Ok(plan)
}

pub fn add_uninstall(state: &State, plan: &mut Plan) -> Result<()> {
    for file in settings_files(state)? {
        let mut edit = start_edit(state, &file, plan)?;
        if hook_entry::has_any(edit.value()) {
            hook_entry::settle(&mut edit, &[])?;
            edit.finish_withdrawal(plan)?;
            plan.step(
                Action::Remove,
                format!("the sync hooks from {}", show(&file)),
            );
        }
        plan.remove(&footprint_file(state, &file))?;
    }
    Ok(())
}

/// The user settings of each config folder. Several folders may share one file through a link.
fn settings_files(state: &State) -> Result<BTreeSet<PathBuf>> {
    Ok(Config::all(&state.seen().config_dirs)?
        .iter()
        .map(|config| real(&config.user_settings()))
        .collect())
}

fn footprint_file(state: &State, settings: &Path) -> PathBuf {
    state.path(inventory::HOOK_FOOTPRINTS).join(format!(
        "{:.32}.json",
        Digest::of(settings.as_os_str().as_encoded_bytes())
    ))
}

fn start_edit(state: &State, file: &Path, plan: &mut Plan) -> Result<SettingsEdit> {
    let bytes = plan.read(file)?;
    let document = Settings::editable(file, bytes.as_deref())?;
    if !hook_entry::has_any(document.value()) {
        return Ok(SettingsEdit::new(file, bytes, document, None));
    }
    let footprint = match record::load(&footprint_file(state, file)) {
        Ok(Some(recorded)) => recorded,
        // The entries may have come from another machine, with the file.
        _ => Footprint {
            containers: hook_entry::containers(&USER_HOOKS).collect(),
            ..Footprint::default()
        },
    };
    Ok(SettingsEdit::new(file, bytes, document, Some(footprint)))
}
