//! Records and routes that outlive what they were made for.

use serde_json::{Value, json};

use crate::support::{LOCAL, Machine};

#[test]
fn a_submodule_follows_its_parent_to_another_remote_and_client() {
    let m = Machine::new();
    let repo = m.routed("api", "acme");
    let library = m.submodule(&repo, "library");
    m.memroute(&repo, &["assign", "acme"]).ok();
    m.git(
        &repo,
        &[
            "remote",
            "set-url",
            "origin",
            "https://git.invalid/zebra/api",
        ],
    );

    let route = m.read(library.join(LOCAL));
    std::fs::remove_file(library.join(LOCAL)).unwrap();
    m.hook(&library, "start", json!({}));
    assert_eq!(m.client_at(&library), Value::Null);

    m.write(library.join(LOCAL), route);
    m.memroute(&repo, &["assign", "zebra", "--yes"]).ok();
    assert_eq!(m.client_at(&library), "zebra");
}

#[test]
fn a_worktree_that_comes_back_has_the_repos_new_client() {
    for is_bare in [false, true] {
        let m = Machine::new();
        let mut repo = m.repo_with_remote("api", "https://git.invalid/team/api");
        if is_bare {
            m.git("", &["clone", "--quiet", "--bare", "api", "api.git"]);
            m.git(
                "api.git",
                &[
                    "remote",
                    "set-url",
                    "origin",
                    "https://git.invalid/team/api",
                ],
            );
            repo = m.worktree("api.git", "z-main");
        }
        m.worktree(&repo, "fix");
        m.memroute(&repo, &["assign", "acme"]).ok();
        m.git(
            &repo,
            &["worktree", "remove", "--force", &m.text_path("fix")],
        );
        m.memroute(&repo, &["assign", "zebra", "--yes"]).ok();

        let clone = m.repo_with_remote("clone", "https://git.invalid/team/api");
        for checkout in [m.worktree(&repo, "fix"), clone] {
            m.hook(&checkout, "start", json!({})).never_says("acme");
            assert!(m.read(checkout.join(LOCAL)).contains("zebra"));
        }
    }
}

#[test]
fn notes_from_before_a_hook_routed_the_path_wait_for_the_user() {
    let m = Machine::new();
    m.routed("api", "acme");
    let clone = m.repo_with_remote("reused", "https://git.invalid/team/api");
    m.save_note(m.default_folder(&clone), "old", "whose?");
    m.hook(&clone, "start", json!({}));
    let note = m.save_note(
        m.default_folder(&clone),
        "old",
        "touched by the window that was open",
    );
    m.hook(&clone, "start", json!({ "session_id": "s2" }));
    assert!(note.exists());
    m.memroute(&clone, &["assign", "acme"])
        .ok()
        .says("Moved old.md");
}

#[test]
fn a_route_in_a_checkout_that_was_unassigned_blocks() {
    let m = Machine::new();
    let (routed, declined) = (m.routed("api", "acme"), m.routed("shop", "zebra"));
    m.memroute(&declined, &["unassign"]).ok();
    m.write(declined.join(LOCAL), m.read(routed.join(LOCAL)));
    m.hook(&declined, "guard-prompt", json!({}))
        .says("block")
        .never_says("acme");
}

#[test]
fn undo_leaves_a_hooks_later_route_whole() {
    let m = Machine::new();
    let worktree = m.worktree(m.routed("api", "acme"), "fix");
    m.hook(&worktree, "start", json!({}));
    m.memroute("", &["undo"])
        .ok()
        .says("a hook has since routed ~/fix");
    assert!(m.client_at(&worktree) == "acme" && m.store().join("acme").is_dir());
    m.git(&worktree, &["status", "--porcelain"]).silent();

    m.memroute("", &["store", "move", "vault"]).ok();
    m.hook(m.worktree("api", "other"), "start", json!({}));
    m.memroute("", &["undo"])
        .code(2)
        .says("memroute store move");
}
