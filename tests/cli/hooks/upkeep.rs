//! What the start of a session does to the route.

use serde_json::{Value, json};

use crate::support::{LOCAL, Machine, OVERRIDE};

#[test]
fn a_new_clone_and_a_new_worktree_are_routed() {
    let m = Machine::new();
    let worktree = m.worktree(m.routed("api", "acme"), "api-fix");
    let clone = m.repo_with_remote("api-2", "git@git.invalid:team/api.git");
    m.hook(&clone, "start", json!({}))
        .says("belongs to acme")
        .says("Restart");
    m.git(&clone, &["status", "--porcelain"]).silent();
    // This version already obeys the main checkout's file there, so only Windows needs a restart.
    let reply = m.hook(&worktree, "start", json!({ "session_id": "s2" }));
    assert_eq!(reply.stdout.contains("Restart"), cfg!(windows), "{reply}");
    assert_eq!(m.local(&clone), m.local(&worktree));

    m.memroute("", &["undo", "--list"]).ok().says("a hook");
    m.memroute("", &["undo"]).ok().says("memroute assign");
}

#[test]
fn a_lost_route_is_mended_and_what_was_stranded_meanwhile_moves() {
    let m = Machine::new();
    let repo = m.routed("api", "acme");
    m.git(&repo, &["clean", "-xfdq"]);
    m.save_note(m.default_folder(&repo), "plan", "ship it");
    m.hook(&repo, "start", json!({}))
        .says("lost its route")
        .says("Restart")
        .says("moved notes");
    assert_eq!(m.client_at(&repo), "acme");
    assert!(m.exists(m.store().join("acme/repos/team--api/plan.md")));
}

#[test]
fn nothing_is_routed_in_doubt_against_the_users_word_or_from_a_container() {
    let m = Machine::new();
    let url = "https://git.invalid/team/api";
    let repo = m.routed("api", "acme");
    let [declined, by_hand, mounted] =
        ["declined", "by-hand", "mounted"].map(|name| m.repo_with_remote(name, url));
    m.memroute(&declined, &["assign", "acme"]).ok();
    m.memroute(&declined, &["unassign"]).ok();
    m.write_json(
        by_hand.join(LOCAL),
        &json!({ "env": { OVERRIDE: m.path("mine") } }),
    );
    std::fs::remove_file(repo.join(LOCAL)).unwrap();
    let before = m.user_files();
    for checkout in [&declined, &by_hand] {
        m.hook(checkout, "start", json!({}));
    }
    for checkout in [&mounted, &repo] {
        m.hook_call(checkout, "start", json!({}))
            .env("REMOTE_CONTAINERS", "true")
            .run()
            .ok();
    }
    assert_eq!(m.user_files(), before);

    m.memroute(m.repo_with_remote("twin", url), &["assign", "zebra"])
        .ok();
    m.hook(&mounted, "start", json!({}));
    assert_eq!(m.client_at(&mounted), Value::Null);
}

#[test]
fn a_submodule_is_not_claimed_by_its_own_remote() {
    let m = Machine::new();
    m.routed("library", "acme");
    let library = m.submodule(m.repo("unassigned"), "library");
    m.git(
        &library,
        &[
            "remote",
            "set-url",
            "origin",
            "https://git.invalid/team/library",
        ],
    );
    m.hook(&library, "start", json!({})).silent();
    assert_eq!(m.client_at(&library), Value::Null);
}

#[test]
fn notes_from_before_a_hook_routed_the_clone_are_pointed_out_until_they_are_imported() {
    let m = Machine::new();
    m.routed("api", "acme");
    let clone = m.repo_with_remote("api-2", "git@git.invalid:team/api.git");
    m.save_note(m.default_folder(&clone), "plan", "ship it");
    for session in ["s1", "s2"] {
        m.hook(&clone, "start", json!({ "session_id": session }))
            .says("memroute assign acme ~/api-2");
    }
    m.memroute(&clone, &["assign", "acme"]).ok();
    assert!(m.exists(m.store().join("acme/repos/team--api/plan.md")));
    m.hook(&clone, "start", json!({ "session_id": "s3" }))
        .never_says("memroute assign");
}
