//! Tests of the checks for settings that apply in every folder.

use serde_json::json;

use super::{managed, other_variable, outside_folder, user};
use crate::doctor::case::Case;
use crate::doctor::{SETTING, findings_of, folder_of, laptop};
use crate::support::OVERRIDE;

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

#[test]
fn claude_too_old() {
    Case::new("claude-too-old", |m| m.fake_claude("2.1.156"))
        .near_miss(|m| m.fake_claude("2.1.157"))
        .says("memroute run")
        .run();
}

/// This is no [`Case`], because the fault is in the environment.
#[test]
fn project_dir_shared() {
    let m = laptop();
    m.write(".zshrc", "export CLAUDE_CODE_PROJECT_DIR_NAME=work\n");
    let doctor = || {
        m.command("")
            .args(&["doctor", "--json"])
            .env("CLAUDE_CODE_PROJECT_DIR_NAME", "work")
    };
    assert!(findings_of(&doctor().run().ok()).is_empty());

    m.save_note("config/projects/work/memory", "deploy", "on Fridays");
    let output = doctor().env("CLAUDE_CONFIG_DIR", m.path("config")).run();
    let findings = findings_of(&output.code(1).says("config/projects/work/memory"));
    assert_eq!(findings.len(), 1, "{findings:?}");
    assert_eq!(findings[0]["check"], "project-dir-shared");
    assert_eq!(findings[0]["path"], m.text_path(".zshrc"));
}
