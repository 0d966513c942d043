use serde_json::{Value, json};

use crate::doctor::harness::{Case, described, mended};
use crate::doctor::{API, SETTING, both_keys, by_hand, folder_of};
use crate::support::{Machine, OVERRIDE};

#[test]
fn keys_fire_mend_and_undo() {
    super::prove(CASES);
}

fn notes(m: &Machine) -> String {
    m.text_path(m.mkdir("notes/initech"))
}

fn hand_made(m: &Machine, settings: Value) {
    by_hand(m, "work/old", &settings);
}

fn whole_by_hand(m: &Machine) {
    hand_made(m, both_keys(&notes(m)));
}

fn drop_setting(m: &Machine) {
    m.edit_local(API, |it| drop(it.as_object_mut().unwrap().remove(SETTING)));
}

fn drop_override(m: &Machine) {
    m.edit_local(API, |it| it["env"] = json!({}));
}

fn on_oldest(m: &Machine, settings: Value) {
    m.fake_claude("2.1.144");
    hand_made(m, settings);
}

fn shared(m: &Machine, settings: Value) {
    m.write_json("work/api/.claude/settings.json", &settings);
}

fn user(m: &Machine, settings: Value) {
    m.write_json(".claude/settings.json", &settings);
}

fn managed(m: &Machine, settings: Value) {
    m.write_json(m.managed().join("managed-settings.json"), &settings);
}

fn other_variable() -> Value {
    json!({ "env": { "EDITOR": "vi" }, "model": "opus" })
}

pub const CASES: &[Case] = &[
    described(
        "setting-alone",
        |m| on_oldest(m, json!({ SETTING: notes(m) })),
        |m| hand_made(m, json!({ SETTING: notes(m) })),
    )
    .at("old/.claude/settings.local.json:2"),
    mended(
        "setting-alone",
        |m| {
            m.fake_claude("2.1.156");
            drop_override(m);
        },
        |m| m.fake_claude("2.1.156"),
    ),
    described(
        "override-alone",
        |m| hand_made(m, json!({ "env": { OVERRIDE: notes(m) } })),
        |m| on_oldest(m, json!({ "env": { OVERRIDE: notes(m) } })),
    )
    .at("old/.claude/settings.local.json:3")
    .says("memroute assign initech ~/work/old"),
    mended("override-alone", drop_setting, |_| ()),
    mended("route-incomplete", drop_override, |_| ()),
    described(
        "keys-differ",
        |m| {
            hand_made(
                m,
                json!({ SETTING: notes(m), "env": { OVERRIDE: m.text_path("notes") } }),
            )
        },
        |m| {
            hand_made(
                m,
                json!({ SETTING: "~/notes/initech/", "env": { OVERRIDE: notes(m) } }),
            )
        },
    ),
    mended(
        "keys-differ",
        |m| m.edit_local(API, |it| it["env"][OVERRIDE] = notes(m).into()),
        |_| (),
    ),
    described(
        "setting-relative",
        |m| hand_made(m, json!({ SETTING: "../notes" })),
        whole_by_hand,
    ),
    mended(
        "setting-relative",
        |m| m.edit_local(API, |it| it[SETTING] = "memory".into()),
        |m| m.edit_local(API, |it| it[SETTING] = (folder_of(m, "acme") + "/").into()),
    ),
    described(
        "override-relative",
        |m| hand_made(m, both_keys("~/notes/initech")),
        whole_by_hand,
    ),
    described(
        "override-relative",
        |m| user(m, json!({ "env": { OVERRIDE: "notes" } })),
        |m| user(m, other_variable()),
    ),
    described(
        "setting-nested",
        |m| hand_made(m, json!({ "env": { SETTING: notes(m) } })),
        whole_by_hand,
    )
    .says("inside `env`"),
    mended(
        "setting-nested",
        |m| {
            drop_setting(m);
            m.edit_local(API, |it| it["permissions"][SETTING] = "/x/y".into());
        },
        |_| (),
    )
    .says("inside `permissions`"),
    described(
        "override-outside-env",
        |m| hand_made(m, json!({ OVERRIDE: notes(m) })),
        whole_by_hand,
    )
    .at(":2"),
    mended(
        "override-outside-env",
        |m| m.edit_local(API, |it| it[OVERRIDE] = notes(m).into()),
        |_| (),
    ),
    described(
        "key-case",
        |m| hand_made(m, json!({ "AutoMemoryDirectory": notes(m) })),
        |m| hand_made(m, json!({ "autoMemoryEnabled": true })),
    ),
    described(
        "setting-committed",
        |m| {
            drop(m.write_json(
                m.repo("work/new").join(".claude/settings.json"),
                &json!({ SETTING: notes(m) }),
            ))
        },
        |m| shared(m, other_variable()),
    )
    .at("new/.claude/settings.json:2"),
    described(
        "override-committed",
        |m| shared(m, json!({ "env": { OVERRIDE: notes(m) } })),
        |m| shared(m, other_variable()),
    ),
    described(
        "key-in-subfolder",
        |m| {
            drop(m.write_json(
                "work/api/web/.claude/settings.local.json",
                &json!({ SETTING: folder_of(m, "globex") }),
            ))
        },
        |m| {
            drop(m.write_json(
                "work/api/web/.claude/settings.local.json",
                &both_keys(&folder_of(m, "acme")),
            ))
        },
    )
    .at("web/.claude/settings.local.json:2"),
    described(
        "tilde-folder",
        |m| drop(m.save_note("work/api/~/.claude/memory/x", "deploy", "on Fridays")),
        |m| {
            m.write("work/api/~", "a file");
            m.mkdir("work/api/~old");
        },
    )
    .says("memroute notes import"),
    described(
        "override-global",
        |m| user(m, json!({ "env": { OVERRIDE: folder_of(m, "globex") } })),
        |m| user(m, other_variable()),
    )
    .at(".claude/settings.json:3")
    .says("beats every route"),
    described(
        "override-global",
        |m| {
            drop(m.write_json(
                ".claude.json",
                &json!({ "a": 1, "b": 2, "env": { OVERRIDE: notes(m) } }),
            ))
        },
        |m| {
            drop(m.write_json(
                ".claude.json",
                &json!({ "history": [format!("what is {OVERRIDE}?")] }),
            ))
        },
    )
    .at(".claude.json:5"),
    described(
        "override-global",
        |m| managed(m, json!({ "env": { OVERRIDE: notes(m) } })),
        |m| managed(m, other_variable()),
    ),
    described(
        "setting-global",
        |m| user(m, json!({ SETTING: notes(m) })),
        |m| user(m, other_variable()),
    )
    .says("every unrouted repo"),
    described(
        "setting-global",
        |m| managed(m, json!({ SETTING: notes(m) })),
        |_| (),
    )
    .says("beats every route"),
    described(
        "claude-untested",
        |m| m.fake_claude("2.9.0"),
        |m| m.fake_claude("2.1.300"),
    )
    .says("memroute verify"),
];
