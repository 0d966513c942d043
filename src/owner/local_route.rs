//! Recognising a route in a settings file. Writing one is the job of [`crate::route`].

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::claude::{OVERRIDE, SETTING, rules};
use crate::fs::path::{expand_home, home, tidy};

/// Every route denies the machine state, on whichever machine it was written.
pub const STATE_RULE_ENDING: &str = "/memroute/state/**)";

/// The folders that the two keys are meant to name, whether or not Claude Code would accept them.
pub fn destinations(settings: &Value) -> Vec<PathBuf> {
    let folder = |value: &Value| {
        let path = expand_home(Path::new(value.as_str()?), home().ok()?);
        path.is_absolute().then(|| tidy(&path))
    };
    let values = [&settings["env"][OVERRIDE], &settings[SETTING]];
    let mut folders: Vec<PathBuf> = values.into_iter().filter_map(folder).collect();
    folders.dedup();
    folders
}

/// Whether memroute wrote a route into these settings, here or on another machine.
pub fn is_memroutes(settings: &Value) -> bool {
    let denied = settings["permissions"]["deny"].as_array();
    let mut denied = denied.into_iter().flatten().filter_map(Value::as_str);
    denied.any(|rule| rule.ends_with(STATE_RULE_ENDING) || rules::is_all_but(rule))
}

/// Whether someone meant these settings to route memory, even with a misplaced or misspelled key.
pub fn has_memory_keys(settings: &Value) -> bool {
    let objects = [settings, &settings["env"], &settings["permissions"]];
    let objects = objects.into_iter().filter_map(Value::as_object);
    let mut names = objects.flat_map(|object| object.keys());
    names.any(|name| name.eq_ignore_ascii_case(SETTING) || name.eq_ignore_ascii_case(OVERRIDE))
}
