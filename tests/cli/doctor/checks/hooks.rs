//! Tests of the checks for the guards of each route, and the hooks of `memroute hooks install`.

use serde_json::json;

use super::{connect, connect_without_hooks, install_hooks, managed, set, user};
use crate::doctor::API;
use crate::doctor::case::Case;
use crate::support::Machine;

#[test]
fn guards_missing() {
    Case::new("guards-missing", |m| set(m, "hooks", json!({})))
        .near_miss(|m| {
            m.memroute(API, &["assign", "acme", "--no-guards"]).ok();
        })
        .expect_fix()
        .run();
}

#[test]
fn hooks_disabled() {
    Case::new("hooks-disabled", |m| set(m, "disableAllHooks", true.into()))
        .near_miss(|m| set(m, "disableAllHooks", false.into()))
        .run();
    Case::new("hooks-disabled", |m| {
        user(m, json!({ "disableAllHooks": true }))
    })
    .near_miss(install_hooks)
    .at("settings.json:2")
    .run();
    Case::new("hooks-disabled", |m| {
        managed(m, json!({ "strictPluginOnlyCustomization": ["hooks"] }))
    })
    .near_miss(|m| managed(m, json!({ "strictPluginOnlyCustomization": ["skills"] })))
    .at("managed-settings.json:2")
    .run();
}

#[test]
fn hooks_stale() {
    Case::new("hooks-stale", |m| {
        install_hooks(m);
        m.write(
            ".claude/settings.json",
            m.read(".claude/settings.json")
                .replace("\"stop\"", "\"old\""),
        );
    })
    .near_miss(install_hooks)
    .says("memroute hooks install")
    .run();
}

#[test]
fn hooks_partial() {
    Case::new("hooks-partial", |m| {
        install_hooks(m);
        second_account(m);
    })
    .near_miss(|m| {
        second_account(m);
        install_hooks(m);
    })
    .at(".claude-second/settings.json")
    .run();
}

#[test]
fn hooks_missing() {
    Case::new("hooks-missing", connect_without_hooks)
        .near_miss(connect)
        .says("memroute hooks install")
        .run();
}

fn second_account(m: &Machine) {
    m.command("")
        .arg("doctor")
        .env("CLAUDE_CONFIG_DIR", m.mkdir(".claude-second"))
        .run();
}
