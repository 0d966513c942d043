//! The hooks that give the model the notes about its repo.

use std::path::Path;

use serde_json::json;

use crate::support::{Machine, OVERRIDE};

/// All that the hooks `KIND-1` to `KIND-4` tell the model.
fn handed_over(m: &Machine, checkout: &Path, kind: &str, session: &str) -> String {
    let mut text = String::new();
    for number in 1..=4 {
        let input = json!({ "session_id": session });
        let reply = m.hook(checkout, &format!("{kind}-{number}"), input);
        if !reply.stdout.is_empty() {
            text += reply.json()["hookSpecificOutput"]["additionalContext"]
                .as_str()
                .unwrap();
        }
    }
    text
}

#[test]
fn a_repo_keeps_its_notes_when_it_moves_or_gains_a_remote() {
    let m = Machine::new();
    let repo = m.repo("api");
    m.save_note(m.default_folder(&repo), "tests", "run nextest");
    m.memroute(&repo, &["assign", "acme"]).ok();
    let worktree = m.worktree(&repo, "fix");
    if cfg!(windows) {
        // There, a worktree needs a route of its own.
        m.hook(&worktree, "start", json!({ "session_id": "s0" }));
    }
    assert!(handed_over(&m, &worktree, "index", "s1").contains("run nextest"));

    m.git(
        &repo,
        &["remote", "add", "origin", "git@git.invalid:team/x"],
    );
    m.memroute(&repo, &["assign", "acme", "--yes"]).ok();
    assert!(handed_over(&m, &repo, "index", "s2").contains("run nextest"));

    let moved = m.path("renamed");
    std::fs::rename(&repo, &moved).unwrap();
    assert!(handed_over(&m, &moved, "index", "s3").contains("run nextest"));
    m.memroute(&moved, &["doctor", "--fix"]);
    assert!(handed_over(&m, &moved, "index", "s4").contains("run nextest"));
}

#[test]
fn an_import_that_was_kept_apart_is_handed_over_too() {
    let m = Machine::new();
    let repo = m.routed("api", "acme");
    m.save_note(
        m.store().join("acme/repos/team--api"),
        "tests",
        "run nextest",
    );
    m.save_note("old", "tests", "run pytest");
    m.memroute(
        "",
        &["notes", "import", "old", "acme", "--repo", "api", "--yes"],
    )
    .ok();
    let text = handed_over(&m, &repo, "index", "s1");
    assert!(
        text.contains("run nextest") && text.contains("run pytest"),
        "{text}"
    );
}

#[test]
fn nothing_of_another_client_is_handed_over() {
    let m = Machine::new();
    let repo = m.routed("api", "acme");
    m.routed("shop", "zebra");
    let theirs = m.store().join("zebra");
    m.save_note(theirs.join("repos/team--api"), "plan", "the giraffe merger");
    m.symlink(theirs.join("repos"), m.store().join("acme/repos"));
    assert!(!handed_over(&m, &repo, "index", "s1").contains("giraffe"));

    m.edit_local(&repo, |settings| {
        settings["env"][OVERRIDE] = m.text_path(&theirs).into();
        settings["autoMemoryDirectory"] = m.text_path(&theirs).into();
    });
    for kind in ["index", "new-clone-index"] {
        assert_eq!(handed_over(&m, &repo, kind, "s2"), "");
        assert_eq!(handed_over(&m, &m.repo(kind), kind, "s3"), "");
    }
}

#[test]
fn a_session_starts_with_one_line_for_the_user() {
    let m = Machine::new();
    let repo = m.routed("api", "acme");
    m.save_note(m.store().join("acme"), "plan", "ship it");
    let shown = |hook| m.hook(&repo, hook, json!({})).json()["systemMessage"].take();
    assert_eq!(shown("index-1"), "memroute: acme, 1 note");

    m.memroute("", &["hooks", "install"]).ok();
    assert!(shown("index-1").is_null());
    assert_eq!(
        shown("start"),
        "memroute: acme, 1 note, on this laptop only"
    );
    m.memroute("", &["init", "--remote", &m.bare_remote("store.git")])
        .ok();
    assert_eq!(shown("start"), "memroute: acme, 1 note, synced");
    m.write(m.store().join("acme/new.md"), "a fact");
    assert_eq!(
        shown("start"),
        "memroute: acme, 2 notes, 1 change not sent yet"
    );
}
