//! Tests of the checks for settings that apply in every folder.

use serde_json::{Value, json};

use super::{other_variable, outside_folder, user};
use crate::doctor::case::Case;
use crate::doctor::{SETTING, folder_of};
use crate::support::{Machine, OVERRIDE};

#[test]
fn override_global() {
    Case::new("override-global", |m| {
        user(m, json!({ "env": { OVERRIDE: folder_of(m, "globex") } }))
    })
    .near_miss(|m| user(m, other_variable()))
    .at(".claude/settings.json:3")
    .says("beats every route")
    .run();
    Case::new("override-global", |m| {
        m.write_json(
            ".claude.json",
            &json!({ "a": 1, "b": 2, "env": { OVERRIDE: outside_folder(m) } }),
        );
    })
    .near_miss(|m| {
        m.write_json(
            ".claude.json",
            &json!({ "history": [format!("what is {OVERRIDE}?")] }),
        );
    })
    .at(".claude.json:5")
    .run();
    Case::new("override-global", |m| {
        managed(m, json!({ "env": { OVERRIDE: outside_folder(m) } }))
    })
    .near_miss(|m| managed(m, other_variable()))
    .run();
}

#[test]
fn setting_global() {
    Case::new("setting-global", |m| {
        user(m, json!({ SETTING: outside_folder(m) }))
    })
    .near_miss(|m| user(m, other_variable()))
    .says("every unrouted repo")
    .run();
    Case::new("setting-global", |m| {
        managed(m, json!({ SETTING: outside_folder(m) }))
    })
    .says("beats every route")
    .run();
}

#[test]
fn claude_untested() {
    Case::new("claude-untested", |m| m.fake_claude("2.9.0"))
        .near_miss(|m| m.fake_claude("2.1.300"))
        .says("memroute verify")
        .run();
}

fn managed(m: &Machine, settings: Value) {
    m.write_json(m.managed().join("managed-settings.json"), &settings);
}
