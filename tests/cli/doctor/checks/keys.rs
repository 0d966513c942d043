//! Tests of the checks for the two keys that name the memory folder, where a checkout's files hold
//! them wrongly.

use serde_json::{Value, json};

use super::{drop_override, other_variable, outside_folder, user};
use crate::doctor::case::Case;
use crate::doctor::{API, SETTING, both_keys, by_hand, folder_of};
use crate::support::{Machine, OVERRIDE};

#[test]
fn setting_alone() {
    Case::new("setting-alone", |m| {
        uninstall_claude(m);
        hand_made(m, json!({ SETTING: outside_folder(m) }));
    })
    .near_miss(|m| hand_made(m, json!({ SETTING: outside_folder(m) })))
    .at("old/.claude/settings.local.json:2")
    .run();
    Case::new("setting-alone", |m| {
        uninstall_claude(m);
        drop_override(m);
    })
    .near_miss(uninstall_claude)
    .expect_fix()
    .run();
}

#[test]
fn override_alone() {
    Case::new("override-alone", |m| {
        hand_made(m, json!({ "env": { OVERRIDE: outside_folder(m) } }))
    })
    .near_miss(|m| {
        on_version(
            m,
            "2.1.250",
            json!({ "env": { OVERRIDE: outside_folder(m) } }),
        )
    })
    .at("old/.claude/settings.local.json:3")
    .says("memroute assign initech ~/work/old")
    .run();
    Case::new("override-alone", drop_setting).expect_fix().run();
}

#[test]
fn keys_differ() {
    Case::new("keys-differ", |m| {
        hand_made(
            m,
            json!({ SETTING: outside_folder(m), "env": { OVERRIDE: m.text_path("notes") } }),
        )
    })
    .near_miss(|m| {
        hand_made(
            m,
            json!({ SETTING: "~/notes/initech/", "env": { OVERRIDE: outside_folder(m) } }),
        )
    })
    .run();
    Case::new("keys-differ", |m| {
        m.edit_local(API, |settings| {
            settings["env"][OVERRIDE] = outside_folder(m).into()
        })
    })
    .expect_fix()
    .run();
}

#[test]
fn setting_relative() {
    Case::new("setting-relative", |m| {
        hand_made(m, json!({ SETTING: "../notes" }))
    })
    .near_miss(whole_by_hand)
    .run();
    Case::new("setting-relative", |m| {
        m.edit_local(API, |settings| settings[SETTING] = "memory".into())
    })
    .near_miss(|m| {
        m.edit_local(API, |settings| {
            settings[SETTING] = (folder_of(m, "acme") + "/").into()
        })
    })
    .expect_fix()
    .run();
    Case::new("setting-relative", |m| {
        shared(m, json!({ SETTING: "./memory" }))
    })
    .near_miss(|m| shared(m, other_variable()))
    .at("api/.claude/settings.json:2")
    .says("so Claude Code ignores it")
    .run();
}

#[test]
fn override_relative() {
    Case::new("override-relative", |m| {
        hand_made(m, both_keys("~/notes/initech"))
    })
    .near_miss(whole_by_hand)
    .run();
    Case::new("override-relative", |m| {
        user(m, json!({ "env": { OVERRIDE: "notes" } }))
    })
    .near_miss(|m| user(m, other_variable()))
    .run();
}

#[test]
fn setting_nested() {
    Case::new("setting-nested", |m| {
        hand_made(m, json!({ "env": { SETTING: outside_folder(m) } }))
    })
    .near_miss(whole_by_hand)
    .says("inside `env`")
    .run();
    Case::new("setting-nested", |m| {
        drop_setting(m);
        m.edit_local(API, |settings| {
            settings["permissions"][SETTING] = "/x/y".into()
        });
    })
    .expect_fix()
    .says("inside `permissions`")
    .run();
}

#[test]
fn override_outside_env() {
    Case::new("override-outside-env", |m| {
        hand_made(m, json!({ OVERRIDE: outside_folder(m) }))
    })
    .near_miss(whole_by_hand)
    .at(":2")
    .run();
    Case::new("override-outside-env", |m| {
        m.edit_local(API, |settings| {
            settings[OVERRIDE] = outside_folder(m).into()
        })
    })
    .expect_fix()
    .run();
}

#[test]
fn key_case() {
    Case::new("key-case", |m| {
        hand_made(m, json!({ "AutoMemoryDirectory": outside_folder(m) }))
    })
    .near_miss(|m| hand_made(m, json!({ "autoMemoryEnabled": true })))
    .run();
}

#[test]
fn setting_committed() {
    Case::new("setting-committed", |m| {
        m.write_json(
            m.repo("work/new").join(".claude/settings.json"),
            &json!({ SETTING: outside_folder(m) }),
        );
    })
    .near_miss(|m| shared(m, other_variable()))
    .at("new/.claude/settings.json:2")
    .run();
}

#[test]
fn override_committed() {
    Case::new("override-committed", |m| {
        shared(m, json!({ "env": { OVERRIDE: outside_folder(m) } }))
    })
    .near_miss(|m| shared(m, other_variable()))
    .run();
}

#[test]
fn key_in_subfolder() {
    Case::new("key-in-subfolder", |m| {
        m.write_json(
            "work/api/web/.claude/settings.local.json",
            &json!({ SETTING: folder_of(m, "globex") }),
        );
    })
    .near_miss(|m| {
        m.write_json(
            "work/api/web/.claude/settings.local.json",
            &both_keys(&folder_of(m, "acme")),
        );
    })
    .at("web/.claude/settings.local.json:2")
    .run();
}

#[test]
fn tilde_folder() {
    Case::new("tilde-folder", |m| {
        m.save_note("work/api/~/.claude/memory/x", "deploy", "on Fridays");
    })
    .near_miss(|m| {
        m.write("work/api/~", "a file");
        m.mkdir("work/api/~old");
    })
    .says("memroute notes import")
    .run();
}

fn hand_made(m: &Machine, settings: Value) {
    by_hand(m, "work/old", &settings);
}

fn whole_by_hand(m: &Machine) {
    hand_made(m, both_keys(&outside_folder(m)));
}

fn drop_setting(m: &Machine) {
    m.edit_local(API, |settings| {
        drop(settings.as_object_mut().unwrap().remove(SETTING))
    });
}

fn on_version(m: &Machine, version: &str, settings: Value) {
    m.fake_claude(version);
    hand_made(m, settings);
}

fn shared(m: &Machine, settings: Value) {
    m.write_json("work/api/.claude/settings.json", &settings);
}

/// Without an installed Claude Code, a route must have the keys for every version.
fn uninstall_claude(m: &Machine) {
    m.remove_stand_in("claude");
}
