//! The hooks that pull, hand over and sync in the background.

use serde_json::json;

use crate::support::two_laptops;

#[test]
fn what_arrived_is_handed_over_once_and_what_was_written_here_never() {
    let (a, b, _) = two_laptops();
    a.routed("shop", "zebra");
    a.save_note(a.store().join("acme"), "early", "pulled by hand");
    a.memroute("", &["sync"]).ok();
    b.save_note(b.store().join("acme"), "local", "written here");
    b.memroute("", &["sync"]).ok();
    a.save_note(a.store().join("acme"), "handoff", "finish the migration");
    a.save_note(
        a.store().join("acme/repos/team--api"),
        "own",
        "about this repo",
    );
    a.save_note(
        a.store().join("acme/repos/team--web"),
        "other",
        "about the web repo",
    );
    a.save_note(a.store().join("acme"), "slip", "as at zebra");
    a.save_note(a.store().join("zebra"), "theirs", "the giraffe merger");
    a.memroute("", &["sync"]).ok();

    for source in ["compact", "clear"] {
        b.hook("api", "start", json!({ "source": source })).silent();
    }
    assert!(!b.exists(b.store().join("acme/handoff.md")));
    let reply = b
        .hook("api", "start", json!({}))
        .never_says("zebra")
        .never_says("written here")
        .never_says("about the web repo")
        .says("about this repo")
        .json();
    let handed = reply["hookSpecificOutput"]["additionalContext"]
        .as_str()
        .unwrap();
    assert!(
        handed.contains("pulled by hand") && handed.contains("finish the migration"),
        "{handed}"
    );
    b.hook("api", "start", json!({ "session_id": "s2" }))
        .never_says("additionalContext");
}

#[test]
fn a_remote_that_hangs_costs_the_start_no_error() {
    let (a, _b, _) = two_laptops();
    a.stand_in("ssh", "sleep 600");
    a.git(
        a.store(),
        &["remote", "set-url", "origin", "ssh://localhost/store.git"],
    );
    let reply = a.hook("api", "start", json!({})).json();
    assert_eq!(
        reply["systemMessage"],
        "memroute: acme, 0 notes, not synced"
    );
}

#[test]
fn a_turn_that_changed_notes_syncs_and_one_that_did_not_starts_nothing() {
    let (a, _b, remote) = two_laptops();
    a.hook("api", "stop", json!({})).silent();
    assert!(!a.exists(a.state().join("background-waiting.lock")));
    a.save_note(a.store().join("acme"), "plan", "ship it");
    a.hook("api", "stop", json!({})).silent();
    a.await_background(|| a.files_on(&remote).contains("acme/plan.md"));
    let log = a.read(a.state().join("background.log"));
    assert!(log.ends_with("Z acme: received 0, sent 2\n"), "{log}");
}

#[test]
fn a_held_note_and_a_failure_are_shown_at_the_next_start() {
    let (a, _b, remote) = two_laptops();
    let theirs = a.routed("shop", "zebra");
    let token = ["ghp", "_", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"].concat();
    a.write(a.store().join("acme/keys.md"), &token);
    std::fs::rename(&remote, a.outside("offline")).unwrap();
    a.hook("api", "end", json!({})).silent();
    a.await_background(|| {
        a.read(a.state().join("sync/last.json"))
            .contains("cannot reach")
    });

    let shown = a.hook("api", "start", json!({})).never_says(&token).json();
    let message = shown["systemMessage"].as_str().unwrap();
    assert!(
        message.contains("keys.md") && message.contains("could not be synced"),
        "{message}"
    );
    a.hook(&theirs, "start", json!({ "session_id": "s2" }))
        .says("1 more problem")
        .never_says("acme")
        .never_says("keys.md");
}
