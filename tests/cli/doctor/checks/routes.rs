//! Tests of the checks for whether an assigned checkout has its route, and whether Claude Code
//! obeys it.

use serde_json::json;

use super::{approve, drop_override, set, user};
use crate::doctor::case::Case;
use crate::doctor::{API, SETTING, SHOP, both_keys, by_hand, local_file, record_of, remove};
use crate::support::{LOCAL, Machine, OVERRIDE, absolute, escaped, rule_path};

#[test]
fn route_missing() {
    Case::new("route-missing", |m| remove(m, local_file(API)))
        .near_miss(|m| {
            m.repo("work/hobby");
        })
        .expect_fix()
        .at(LOCAL)
        .run();
    Case::new("route-missing", |m| {
        m.write_json(local_file(API), &json!({ "model": "opus" }));
    })
    .near_miss(approve)
    .expect_fix()
    .run();
}

#[test]
fn route_not_inherited() {
    Case::new("route-not-inherited", |m| {
        m.worktree(API, m.path("work/fix"));
    })
    .near_miss(|m| {
        m.worktree(API, "work/fix");
        assign_again(m);
    })
    .expect_fix()
    .says(if cfg!(windows) {
        "lacks the route"
    } else {
        "2.1.210"
    })
    .run();
    Case::new("route-not-inherited", |m| {
        m.submodule(API, "vendor/lib");
    })
    .near_miss(|m| {
        m.repo("work/api/tools");
    })
    .expect_fix()
    .says("submodule")
    .run();
}

#[test]
fn route_incomplete() {
    Case::new("route-incomplete", drop_override)
        .expect_fix()
        .run();
}

#[test]
fn route_overwritten() {
    Case::new("route-overwritten", |m| point(m, &m.text_path("notes")))
        .near_miss(|m| {
            point(
                m,
                &m.text_path(m.symlink(m.store().join("acme"), "shortcut")),
            );
        })
        .expect_fix()
        .run();
}

#[test]
fn route_wrong_client() {
    Case::new("route-wrong-client", |m| {
        m.write(local_file(API), m.read(local_file(SHOP)));
    })
    .near_miss(approve)
    .expect_fix()
    .says("assigned to acme, but routed to the folder of globex")
    .run();
}

#[test]
fn route_other_machine() {
    Case::new("route-other-machine", |m| {
        m.write(
            local_file(API),
            m.read(local_file(API))
                .replace(&rule_path(m.home()), &rule_path(absolute("/Users/someone")))
                .replace(
                    &escaped(&m.text_path("")),
                    &escaped(&absolute("/Users/someone")),
                ),
        );
    })
    .near_miss(approve)
    .expect_fix()
    .run();
    Case::new("route-other-machine", |m| {
        by_hand(m, "work/old", &both_keys(&absolute("/Users/someone/notes")))
    })
    .near_miss(approve)
    .run();
}

#[test]
fn folder_gone() {
    Case::new("folder-gone", |m| remove(m, m.store().join("acme")))
        .near_miss(approve)
        .expect_fix()
        .at("store/acme")
        .run();
    Case::new("folder-gone", |m| {
        by_hand(m, "work/old", &both_keys(&m.text_path("notes")))
    })
    .near_miss(|m| by_hand(m, "work/old", &both_keys(&m.text_path(m.mkdir("notes")))))
    .run();
}

#[cfg_attr(
    windows,
    ignore = "there, a worktree never reads its repo's local file"
)]
#[test]
fn route_beaten() {
    Case::new("route-beaten", |m| {
        m.memroute(
            m.worktree(m.repo("work/main"), "work/side"),
            &["assign", "acme"],
        )
        .ok();
        remove(m, record_of(m, "work/main"));
        m.write_json(
            local_file("work/main"),
            &both_keys(&m.text_path(m.mkdir("notes"))),
        );
    })
    .near_miss(|m| {
        m.memroute(
            m.worktree(m.repo("work/main"), "work/side"),
            &["assign", "acme"],
        )
        .ok();
    })
    .at("work/side")
    .beside("route-hand-made")
    .run();
}

#[test]
fn memory_off() {
    Case::new("memory-off", |m| set(m, "autoMemoryEnabled", false.into()))
        .near_miss(|m| set(m, "autoMemoryEnabled", true.into()))
        .run();
    Case::new("memory-off", |m| {
        user(
            m,
            json!({ "env": { "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1" } }),
        )
    })
    .near_miss(|m| by_hand(m, "work/hobby", &json!({ "autoMemoryEnabled": false })))
    .says("every client")
    .run();
}

#[test]
fn index_withheld() {
    Case::new("index-withheld", |m| {
        blocks_outside_reads(m);
        m.memroute(m.mkdir("work/papers"), &["assign", "acme"]);
    })
    .near_miss(blocks_outside_reads)
    .at("work/papers")
    .run();
    Case::new("index-withheld", |m| {
        user(
            m,
            json!({ "env": { "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1" } }),
        )
    })
    .near_miss(|m| {
        user(
            m,
            json!({ "env": { "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "0" } }),
        )
    })
    .at(".claude/settings.json:3")
    .run();
    Case::new("index-withheld", |m| {
        user(m, json!({ "env": { "CLAUDE_MEMORY_STORES": "[{}]" } }))
    })
    .says("a server")
    .run();
}

#[test]
fn settings_dropped() {
    Case::new("settings-dropped", |m| {
        m.write(
            local_file(API),
            m.read(local_file(API)).replacen('{', "{\n  // mine", 1),
        );
    })
    .near_miss(|m| {
        m.write(
            local_file(API),
            format!("\u{feff}{}", m.read(local_file(API)).replace('\n', "\r\n")),
        );
    })
    .at("settings.local.json:2")
    .run();
    Case::new("settings-dropped", |m| {
        set(m, "cleanupPeriodDays", "soon".into())
    })
    .near_miss(|m| {
        m.write(m.repo("work/hobby").join(LOCAL), "{,}");
    })
    .says("cleanupPeriodDays")
    .run();
}

fn point(m: &Machine, folder: &str) {
    m.edit_local(API, |settings| {
        (settings[SETTING], settings["env"][OVERRIDE]) = (folder.into(), folder.into())
    });
}

fn assign_again(m: &Machine) {
    m.memroute(API, &["assign", "acme"]).ok();
}

fn blocks_outside_reads(m: &Machine) {
    user(
        m,
        json!({ "permissions": { "blockReadsOutsideWorkingDirectories": true } }),
    );
}
