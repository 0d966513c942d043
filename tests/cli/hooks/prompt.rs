use serde_json::json;

use crate::support::{DATA_VARIABLE, LOCAL, Machine, OVERRIDE, Output};

#[track_caller]
fn blocked(output: Output) -> Output {
    assert_eq!(output.json()["decision"], "block");
    output.never_says("zebra")
}

#[test]
fn a_right_route_and_an_unknown_folder_are_silent() {
    let m = Machine::new();
    let unknown = m.repo("other");
    m.hook(&unknown, "guard-prompt", json!({})).silent();
    let repo = m.routed("api", "acme");
    for hook in ["guard-start", "guard-prompt", "guard-tool", "stop"] {
        m.hook(&repo, hook, json!({})).silent();
    }
    let before = m.snapshot();
    for hook in [
        "guard-start",
        "start",
        "guard-prompt",
        "guard-tool",
        "stop",
        "end",
    ] {
        m.hook_call(&unknown, hook, json!({ "session_id": "s2" }))
            .env(OVERRIDE, m.store().join("acme"))
            .run()
            .ok()
            .silent();
    }
    assert_eq!(m.snapshot(), before);
}

#[test]
fn a_copied_file_blocks_until_a_restart_even_once_it_is_mended() {
    let m = Machine::new();
    let (repo, theirs) = (m.routed("api", "acme"), m.routed("web", "zebra"));
    m.write(repo.join(LOCAL), m.read(theirs.join(LOCAL)));
    m.hook(&repo, "start", json!({}))
        .says("Restart")
        .never_says("zebra");
    m.hook(&repo, "guard-start", json!({})).silent();
    assert_eq!(m.client_at(&repo), "acme");
    blocked(m.hook(&repo, "guard-prompt", json!({}))).says("restart");

    m.hook(
        &repo,
        "guard-start",
        json!({ "session_id": "s2", "source": "clear" }),
    );
    blocked(m.hook(&repo, "guard-prompt", json!({ "session_id": "s2" })));

    m.hook(
        &repo,
        "guard-start",
        json!({ "session_id": "s3", "source": "startup" }),
    );
    m.hook(&repo, "guard-prompt", json!({ "session_id": "s3" }))
        .silent();
}

#[test]
fn an_override_in_the_shell_blocks() {
    let m = Machine::new();
    let repo = m.routed("api", "acme");
    m.routed("web", "zebra");
    for (session, folder) in [m.store().join("zebra"), m.store(), m.path("pool")]
        .iter()
        .enumerate()
    {
        let call = |hook| {
            m.hook_call(&repo, hook, json!({ "session_id": session.to_string() }))
                .env(OVERRIDE, folder)
                .run()
                .ok()
        };
        call("guard-start");
        blocked(call("guard-prompt")).says(OVERRIDE);
    }
}

#[test]
fn an_unassigned_copy_is_judged_by_its_remote() {
    let m = Machine::new();
    m.routed("api", "acme");
    let (theirs, clone) = (
        m.routed("web", "zebra"),
        m.repo_with_remote("api-2", "git@git.invalid:team/api.git"),
    );
    m.write(clone.join(LOCAL), m.read(theirs.join(LOCAL)));
    blocked(m.hook(&clone, "guard-prompt", json!({})));
}

#[test]
fn a_copy_that_nothing_speaks_for_blocks_until_it_is_assigned() {
    let m = Machine::new();
    let theirs = m.routed("web", "zebra");
    let renamed = m.routed("site", "zebra");
    m.git(
        &renamed,
        &[
            "remote",
            "set-url",
            "origin",
            "https://git.invalid/team/new-name",
        ],
    );
    let copies = [
        m.repo("no-remote"),
        m.repo_with_remote("new", "https://git.invalid/new/api"),
        m.mkdir("no-repo"),
    ];
    for checkout in copies.iter().chain([&renamed]) {
        m.write(checkout.join(LOCAL), m.read(theirs.join(LOCAL)));
        blocked(m.hook(checkout, "guard-prompt", json!({}))).says("memroute assign CLIENT");
        m.memroute(checkout, &["assign", "zebra"]).ok();
        m.hook(checkout, "guard-prompt", json!({})).silent();
    }
}

#[test]
fn taking_a_copied_route_out_does_not_lift_the_block() {
    let m = Machine::new();
    let theirs = m.routed("web", "zebra");
    for (name, by_hand) in [("copy", false), ("other-copy", true)] {
        let file = m.write(m.repo(name).join(LOCAL), m.read(theirs.join(LOCAL)));
        m.hook(name, "guard-start", json!({}));
        if by_hand {
            std::fs::remove_file(file).unwrap()
        } else {
            drop(m.memroute(name, &["unassign"]).ok())
        }
        blocked(m.hook(name, "guard-prompt", json!({})));
    }
}

#[test]
fn a_copy_is_blocked_where_the_clients_folder_is_a_link() {
    let m = Machine::new();
    let theirs = m.routed("web", "zebra");
    std::fs::rename(m.store().join("zebra"), m.path("vault")).unwrap();
    m.symlink("vault", m.store().join("zebra"));
    m.hook(&theirs, "guard-prompt", json!({})).silent();
    m.write(m.repo("copy").join(LOCAL), m.read(theirs.join(LOCAL)));
    blocked(m.hook("copy", "guard-prompt", json!({})));
}

#[test]
fn a_submodule_is_no_more_the_clients_than_its_parent() {
    let m = Machine::new();
    m.routed("api", "acme");
    m.submodule(
        m.repo_with_remote("web", "https://git.invalid/team/web"),
        "lib",
    );
    m.memroute("web", &["assign", "zebra"]).ok();
    std::fs::rename(m.path("web"), m.path("moved")).unwrap();
    m.hook("moved/lib", "guard-prompt", json!({})).silent();
    m.git(
        "moved",
        &[
            "remote",
            "set-url",
            "origin",
            "https://git.invalid/team/api",
        ],
    );
    blocked(m.hook("moved/lib", "guard-prompt", json!({})));
    m.memroute("", &["doctor", "--fix", "moved"])
        .code(1)
        .never_says("Moved the assignment");
}

#[test]
fn a_checkout_that_moved_or_lost_its_record_is_not_blocked() {
    let m = Machine::new();
    m.routed("api", "acme");
    m.memroute(m.repo("local"), &["assign", "acme"]).ok();
    m.memroute(m.repo("late"), &["assign", "acme"]).ok();
    m.git(
        "late",
        &["remote", "add", "origin", "https://git.invalid/team/late"],
    );
    for (from, to) in [("api", "api-2"), ("local", "local-2"), ("late", "late-2")] {
        std::fs::rename(m.path(from), m.path(to)).unwrap();
        m.hook(to, "guard-prompt", json!({})).silent();
    }
    std::fs::remove_dir_all(m.state().join("checkouts")).unwrap();
    for checkout in ["api-2", "local-2"] {
        m.hook(checkout, "guard-prompt", json!({})).silent();
    }
}

#[test]
fn a_conversation_does_not_change_clients() {
    let m = Machine::new();
    let (theirs, repo) = (m.routed("web", "zebra"), m.routed("api", "acme"));
    m.hook(&theirs, "guard-start", json!({}));
    m.hook(&repo, "guard-start", json!({ "source": "resume" }));
    blocked(m.hook(&repo, "guard-prompt", json!({}))).says("began under another client");
    blocked(m.hook(
        &repo,
        "guard-prompt",
        json!({ "session_id": "forked-in-silence" }),
    ));
    m.hook(
        &repo,
        "guard-start",
        json!({ "session_id": "s2", "source": "clear" }),
    );
    m.hook(&repo, "guard-prompt", json!({ "session_id": "s2" }))
        .silent();

    // The blocked fork can be resumed, and is still the other client's.
    let fork = json!({ "session_id": "forked-in-silence", "source": "resume" });
    m.hook(&repo, "guard-start", fork.clone());
    blocked(m.hook(&repo, "guard-prompt", fork)).says("began under another client");
}

#[test]
fn a_fault_of_memroutes_own_locks_nobody_out() {
    let m = Machine::new();
    let repo = m.routed("api", "acme");
    m.command(&repo)
        .args(&["hook", "from-the-future", "--flag"])
        .run()
        .ok()
        .silent();
    m.command(&repo)
        .args(&["hook", "guard-prompt"])
        .stdin("not json")
        .run()
        .ok()
        .never_says("block");
    for record in m.state().join("checkouts").read_dir().unwrap() {
        m.write(record.unwrap().path(), "damaged");
    }
    m.hook(&repo, "guard-prompt", json!({})).silent();
    m.write(m.store().join("memroute.json"), "damaged");
    m.hook(&repo, "guard-prompt", json!({}))
        .says("memroute doctor")
        .never_says("block");
    m.hook(
        &repo,
        "guard-tool",
        json!({ "tool_name": "Bash", "tool_input": { "command": "ls" } }),
    )
    .silent();
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "no variable moves the data folder")]
fn guards_that_find_no_state_say_so_at_the_start() {
    let m = Machine::new();
    let repo = m.routed("api", "acme");
    let elsewhere = |hook| {
        m.hook_call(&repo, hook, json!({}))
            .env(DATA_VARIABLE, m.path("other"))
            .run()
            .ok()
    };
    elsewhere("guard-start").says("from the route alone");
    elsewhere("guard-prompt").silent();
}

#[test]
fn a_window_of_a_removed_client_is_told_so() {
    let m = Machine::new();
    let repo = m.routed("api", "acme");
    m.hook(&repo, "guard-start", json!({})).silent();
    m.memroute("", &["client", "remove", "acme", "--yes"]).ok();
    blocked(m.hook(&repo, "guard-prompt", json!({})))
        .says("that client has been removed")
        .never_says("you unassigned");
}
