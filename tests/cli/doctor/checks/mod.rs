//! One test for each check, named after its id, in a file named after its group.

mod containers;
mod git;
mod hooks;
mod keys;
mod machine;
mod notes;
mod ownership;
mod permissions;
mod routes;
mod state;
mod stranded;
mod sync;
mod verify;

use serde_json::{Value, json};

use crate::doctor::{API, SHOP, folder_of, trust};
use crate::support::Machine;

#[test]
fn every_check_has_its_own_id_an_explanation_and_a_test() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/doctor/checks");
    let mut sources = String::new();
    for entry in std::fs::read_dir(folder).unwrap() {
        sources += &std::fs::read_to_string(entry.unwrap().path()).unwrap();
    }
    let mut ids = std::collections::HashSet::new();
    for check in memroute::doctor::checks::all() {
        let id = check.id;
        assert!(ids.insert(id), "two checks have the id {id}");
        assert!(
            check.explanation.contains("\n\n"),
            "{id} needs one paragraph on why it matters, and one on how to fix it"
        );
        let test = format!("#[test]\nfn {}()", id.replace('-', "_"));
        assert!(
            sources.contains(&test),
            "add to a file in {folder}:\n{test}"
        );
    }
}

/// Creates a memory folder outside the store, and returns its path.
fn outside_folder(m: &Machine) -> String {
    m.text_path(m.mkdir("notes/initech"))
}

fn drop_override(m: &Machine) {
    m.edit_local(API, |settings| settings["env"] = json!({}));
}

fn user(m: &Machine, settings: Value) {
    m.write_json(".claude/settings.json", &settings);
}

fn other_variable() -> Value {
    json!({ "env": { "EDITOR": "vi" }, "model": "opus" })
}

fn set(m: &Machine, key: &str, value: Value) {
    m.edit_local(API, |settings| settings[key] = value);
}

fn rules(m: &Machine, list: &str, edit: impl FnOnce(&mut Vec<Value>)) {
    m.edit_local(API, |settings| {
        edit(settings["permissions"][list].as_array_mut().unwrap())
    });
}

/// What Claude Code does when the user approves a tool.
fn approve(m: &Machine) {
    rules(m, "allow", |rules| {
        rules.extend([json!("Bash(cargo test:*)"), json!("Read(/src/**)")])
    });
}

fn install_hooks(m: &Machine) {
    m.memroute("", &["hooks", "install"]).ok();
}

/// A Claude Code that is trusted in both checkouts, and names this folder in that of acme.
fn answering(m: &Machine, folder: &str) {
    let answer = |folder: &str| json!({ "subtype": "init", "memory_paths": { "auto": folder } });
    let (theirs, ours) = (answer(&folder_of(m, "globex")), answer(folder));
    let body = format!(
        r#"[ "$1" = --version ] && echo 2.1.358 && exit
        case $PWD in */{SHOP}) printf '%s\n' '{theirs}';; *) printf '%s\n' '{ours}';; esac"#
    );
    m.stand_in("claude", &body);
    trust(m, &[API, SHOP]);
}

fn note_from(m: &Machine, folder: &str) {
    m.save_note(m.default_folder(folder), "deploy", "on Fridays");
}

fn remote(m: &Machine) -> String {
    m.text_path(m.outside("remote.git"))
}

fn connect(m: &Machine) {
    connect_without_hooks(m);
    install_hooks(m);
}

fn note(m: &Machine, fact: &str) {
    m.write(m.store().join("acme/MEMORY.md"), "- [Deploy](deploy.md)\n");
    m.write(
        m.store().join("acme/deploy.md"),
        format!("# Deploy\n\n{fact}\n"),
    );
}

fn connect_without_hooks(m: &Machine) {
    m.git("", &["init", "--quiet", "--bare", &remote(m)]);
    note(m, "on Fridays");
    m.memroute("", &["init", "--remote", &remote(m)]).ok();
}

fn managed(m: &Machine, settings: Value) {
    m.write_json(m.managed().join("managed-settings.json"), &settings);
}
