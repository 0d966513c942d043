//! Tests of the checks for memroute's own state, and what the audit could not look at.

use serde_json::json;

use super::{answering, managed};
use crate::doctor::case::Case;
use crate::doctor::{API, doctor, folder_of, local_file, record_of, remove, trust};
use crate::support::Machine;

#[test]
fn unchecked() {
    Case::new("unchecked", |m| {
        trust(m, &[API]);
    })
    .near_miss(|m| answering(m, &folder_of(m, "acme")))
    .args(&["--verify"])
    .beside("verify-untrusted")
    .run();
    Case::new("unchecked", |m| {
        remove(m, local_file(API));
        m.mkdir(local_file(API));
    })
    .near_miss(|m| {
        m.symlink("work", "work/api/loop");
        m.symlink("nowhere", "work/dangling");
    })
    .says("not a regular file")
    .run();
    Case::new("unchecked", |m| {
        m.write(".claude.json", "{\"projects\": [");
    })
    .near_miss(|m| {
        m.write(".claude.json", "");
    })
    .run();
    Case::new("unchecked", |m| {
        managed(m, json!({ "policyHelper": { "path": "/opt/policy" } }))
    })
    .says("policy helper")
    .run();
    Case::new("unchecked", |m| {
        m.write(".claude/remote-settings.json", r#"{"model": "opus"}"#);
    })
    .near_miss(|m| {
        m.write(".claude/remote-settings.json", "{}");
    })
    .says("server")
    .run();
}

#[test]
fn root_gone() {
    Case::new("root-gone", |m| {
        m.mkdir("old");
        doctor(m, &["old", "work"]);
        remove(m, "old");
    })
    .near_miss(|m| {
        m.mkdir("old");
        doctor(m, &["old", "work"]);
    })
    .run();
}

#[test]
fn state_damaged() {
    Case::new("state-damaged", |m| {
        m.write(m.state().join("preferences.json"), "\0\0");
    })
    .near_miss(|m| {
        m.write(m.state().join("seen.json"), "\0\0");
    })
    .expect_fix()
    .run();
    Case::new("state-damaged", |m| {
        m.write(record_of(m, API), "");
        remove(m, API);
    })
    .expect_fix()
    .run();
    Case::new("state-damaged", |m| {
        m.memroute(API, &["unassign"]).ok();
        m.write(record_of(m, API), "");
    })
    .expect_fix()
    .run();
}

#[test]
fn store_forgotten() {
    Case::new("store-forgotten", |m| {
        move_store(m);
        remove(m, m.state().join("preferences.json"));
    })
    .near_miss(move_store)
    .expect_fix()
    .at("vault")
    .run();
}

#[test]
fn store_missing() {
    Case::new("store-missing", |m| {
        move_store(m);
        remove(m, "vault");
    })
    .near_miss(move_store)
    .at("vault")
    .run();
}

fn move_store(m: &Machine) {
    m.memroute("", &["store", "move", "vault"]).ok();
}
