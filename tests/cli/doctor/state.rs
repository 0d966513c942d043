//! Rebuilding the machine state from the routes on disk.

use serde_json::{Value, json};

use super::{API, SHOP, checks, doctor, laptop, local_file, record_of, remove};
use crate::support::Machine;

/// Every kind of checkout, in a store that is not the default one.
fn furnished() -> Machine {
    let m = laptop();
    m.worktree(API, "work/fix");
    m.submodule(API, "lib");
    m.memroute("", &["assign", "acme", API]).ok();
    m.repo("work/no-remote");
    m.mkdir("work/papers");
    m.memroute(
        "",
        &[
            "assign",
            "globex",
            "work/no-remote",
            "work/papers",
            "--no-guards",
        ],
    )
    .ok();
    m.memroute("", &["store", "move", "vault"]).ok();
    m
}

fn listing(m: &Machine) -> Value {
    m.memroute("", &["list", "--json"]).ok().json()
}

fn is_rebuilt_after(damage: fn(&Machine)) {
    let m = furnished();
    let (clients, files) = (listing(&m), m.user_files());
    damage(&m);
    doctor(&m, &[]).code(1);
    doctor(&m, &["--fix"]).ok();
    assert_eq!(listing(&m), clients);
    assert!(m.user_files() == files);
}

#[test]
fn a_lost_state_is_rebuilt_in_one_run() {
    is_rebuilt_after(|m| remove(m, m.state()));
}

#[test]
fn a_corrupt_state_is_rebuilt_in_one_run() {
    is_rebuilt_after(|m| {
        let files = walkdir::WalkDir::new(m.state())
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file());
        files.for_each(|file| drop(m.write(file.path(), b"{\"format\":1,\xff")));
    });
}

#[test]
fn a_copied_route_is_not_taken_for_a_lost_record() {
    let m = laptop();
    m.repo("work/no-remote");
    m.repo_with_remote("work/new-client", "https://git.invalid/initech/app");
    for copy in ["work/no-remote", "work/new-client"] {
        m.write(local_file(copy), m.read(local_file(SHOP)));
    }
    m.write(
        "work/new-client/.git/info/exclude",
        m.read("work/shop/.git/info/exclude"),
    );
    remove(&m, m.state());
    doctor(&m, &["--fix"]).code(1).says("was it copied?");
    m.memroute("", &["list"])
        .ok()
        .says(SHOP)
        .never_says("no-remote")
        .never_says("new-client");
    assert_eq!(checks(&m, &[]), ["route-copied"; 2]);
}

#[test]
fn notes_stranded_before_the_state_was_lost_stay_where_they_are() {
    let m = laptop();
    let note = m.save_note(m.default_folder(API), "whose", "a fact");
    remove(&m, m.state());
    for _ in 0..2 {
        doctor(&m, &["--fix"]).code(1).says("notes-stranded");
    }
    assert!(m.exists(note));
}

#[test]
fn a_record_of_a_newer_memroute_is_left_as_it_is() {
    let m = laptop();
    let file = m.write_json(record_of(&m, API), &json!({ "format": 99 }));
    doctor(&m, &["--fix"])
        .code(1)
        .says("install a newer memroute");
    assert_eq!(m.read_json(file), json!({ "format": 99 }));
}

#[test]
fn a_damaged_record_does_not_let_a_rule_route_what_was_unassigned() {
    let m = laptop();
    m.memroute("", &["rule", "add", "~/work/**", "acme"]).ok();
    m.memroute(API, &["unassign"]).ok();
    m.write(record_of(&m, API), "");
    for _ in 0..2 {
        doctor(&m, &["--fix"]).ok();
    }
    assert_eq!(m.client_at(API), Value::Null);
}
