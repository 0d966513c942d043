//! `memroute doctor`.

mod audience;
mod case;
mod checks;
mod discovery;
mod fix;
mod import;
mod report;
mod state;

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{LOCAL, Machine, OVERRIDE, Output};

const SETTING: &str = "autoMemoryDirectory";
const API: &str = "work/api";
const SHOP: &str = "work/shop";

/// A healthy laptop with the newest Claude Code: acme has `work/api`, and globex has `work/shop`.
fn laptop() -> Machine {
    let m = Machine::new();
    m.fake_claude("2.1.358");
    m.routed(API, "acme");
    m.routed(SHOP, "globex");
    m
}

fn doctor(m: &Machine, args: &[&str]) -> Output {
    m.command("").arg("doctor").args(args).run()
}

fn findings(m: &Machine, args: &[&str]) -> Vec<Value> {
    findings_of(&m.command("").args(&["doctor", "--json"]).args(args).run())
}

fn findings_of(output: &Output) -> Vec<Value> {
    output.json()["findings"].as_array().unwrap().clone()
}

/// The check of each finding, in the order of the report.
fn checks(m: &Machine, args: &[&str]) -> Vec<String> {
    findings(m, args)
        .iter()
        .map(|finding| finding["check"].as_str().unwrap().to_owned())
        .collect()
}

fn local_file(checkout: &str) -> PathBuf {
    PathBuf::from(checkout).join(LOCAL)
}

fn folder_of(m: &Machine, client: &str) -> String {
    m.text_path(m.store().join(client))
}

fn both_keys(folder: &str) -> Value {
    json!({ SETTING: folder, "env": { OVERRIDE: folder } })
}

/// A repo that memroute has never seen, with this local file, which git ignores.
fn by_hand(m: &Machine, checkout: &str, settings: &Value) {
    m.repo(checkout);
    m.write(
        format!("{checkout}/.git/info/exclude"),
        ".claude/settings.local.json\n",
    );
    m.write_json(local_file(checkout), settings);
}

fn remove(m: &Machine, path: impl AsRef<std::path::Path>) {
    m.remove(path);
}

fn rename(m: &Machine, from: impl AsRef<std::path::Path>, to: &str) {
    std::fs::rename(m.path(from), m.path(to)).unwrap();
}

/// Saves a note that is older than any assignment.
fn save_old_note(m: &Machine, folder: &std::path::Path, name: &str) {
    for file in [
        m.save_note(folder, name, "an old fact"),
        folder.join("MEMORY.md"),
    ] {
        m.make_old(file);
    }
}

/// Tells Claude Code's own file that it has run in these folders, and trusts them.
fn trust(m: &Machine, folders: &[&str]) {
    let projects = folders.iter().map(|folder| {
        (
            m.text_path(folder),
            json!({ "hasTrustDialogAccepted": true }),
        )
    });
    m.write_json(
        ".claude.json",
        &json!({ "projects": projects.collect::<serde_json::Map<_, _>>() }),
    );
}

/// The file in the machine state that holds a checkout's assignment.
fn record_of(m: &Machine, checkout: &str) -> PathBuf {
    let mut files = std::fs::read_dir(m.state().join("checkouts"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    files
        .find(|file| m.read_json(file)["checkout"] == m.text_path(checkout))
        .unwrap()
}

/// Leaves the tombstone of an off-boarding, and does nothing else.
fn remove_acme(m: &Machine) {
    let file = m.store().join("memroute.json");
    let mut manifest = m.read_json(&file);
    manifest["clients"]["acme"]["removed"] = true.into();
    m.write_json(file, &manifest);
}
