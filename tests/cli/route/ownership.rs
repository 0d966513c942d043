//! Hooks, `doctor`, `status` and commands give one answer to "whose checkout is this?".

use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::support::{LOCAL, Machine, OVERRIDE, set_modified};

fn rule(m: &Machine, pattern: &str, client: &str) {
    m.memroute("", &["rule", "add", pattern, client]).ok();
}

fn rename(m: &Machine, from: &str, to: &str) {
    fs::rename(m.path(from), m.path(to)).unwrap();
}

fn short_status(m: &Machine, checkout: &str) -> String {
    m.memroute(checkout, &["status", "--short"]).ok().stdout
}

fn is_blocked(m: &Machine, checkout: impl AsRef<Path>) -> bool {
    m.hook(checkout, "guard-prompt", json!({}))
        .stdout
        .contains(r#""block""#)
}

#[test]
fn a_new_worktree_of_another_clients_repo_is_closed_to_the_model() {
    let m = Machine::new();
    let own = m.routed("api", "acme");
    m.worktree(m.routed("shop", "zebra"), "fix");
    m.repo_with_remote("clone", "https://git.invalid/team/shop");
    m.fake_claude("2.1.358");
    for verb in ["status", "verify", "unassign"] {
        for target in ["../fix", "../clone"] {
            let output = m
                .command(&own)
                .env("CLAUDECODE", "1")
                .args(&[verb, target])
                .run();
            assert_ne!(output.never_says("zebra").exit_code, Some(0));
        }
    }
    assert_eq!(m.client_at("shop"), "zebra");
}

#[test]
fn a_checkout_that_was_unassigned_and_then_moved_stays_unrouted() {
    let m = Machine::new();
    rule(&m, "git.invalid/team/*", "acme");
    m.memroute(m.routed("api", "acme"), &["unassign"]).ok();
    rename(&m, "api", "moved");
    m.worktree("moved", "fix");
    for checkout in ["moved", "fix"] {
        m.hook(checkout, "start", json!({})).silent();
        assert_eq!(m.client_at(checkout), Value::Null);
    }
}

#[test]
fn the_guard_blocks_nothing_that_doctor_finds_healthy() {
    let m = Machine::new();
    m.routed("api", "acme");
    let folder = m.store().join("acme");
    let keys = json!({ "autoMemoryDirectory": folder, "env": { OVERRIDE: folder } });
    m.write(".config/git/ignore", LOCAL);
    m.write_json(m.repo("by-hand").join(LOCAL), &keys);
    m.memroute("", &["doctor"]).ok();
    assert!(!is_blocked(&m, "by-hand"));

    // The user's word moves with the checkout, also under another client's rule.
    rule(&m, &m.text_path(m.mkdir("other")), "zebra");
    m.memroute(m.repo("local"), &["assign", "acme"]).ok();
    rename(&m, "local", "other/local");
    assert!(!is_blocked(&m, "other/local"));
    m.memroute("", &["doctor", "--fix"]).ok();
    assert_eq!(short_status(&m, "other/local"), "acme\n");
}

#[test]
fn a_rename_that_a_rule_covers_raises_no_alarm() {
    let m = Machine::new();
    rule(&m, "git.invalid/team/*", "acme");
    let set_origin = |url| m.git("moved", &["remote", "set-url", "origin", url]);
    m.routed("api", "acme");
    rename(&m, "api", "moved");
    assert_eq!(short_status(&m, "moved"), "acme\n");
    m.hook("moved", "start", json!({}));

    set_origin("https://git.invalid/team/renamed");
    assert_eq!(short_status(&m, "moved"), "acme\n");
    assert!(!is_blocked(&m, "moved"));
    m.hook("moved", "start", json!({ "session_id": "s2" }));
    m.memroute("", &["doctor"]).ok();

    set_origin("https://git.invalid/other/api");
    assert_eq!(short_status(&m, "moved"), "!unassigned\n");
    m.memroute("moved", &["status"])
        .says("origin changed from git.invalid/team/renamed to git.invalid/other/api")
        .says("memroute assign acme ~/moved");
    assert!(is_blocked(&m, "moved"));
}

#[test]
fn a_moved_repo_takes_its_own_record_and_not_a_worktrees() {
    let m = Machine::new();
    let repo = m.repo_with_remote("main", "https://git.invalid/team/api");
    for name in ["a-fix", "z-fix"] {
        m.worktree(&repo, name);
    }
    m.memroute(&repo, &["assign", "acme"]).ok();
    for name in ["a-fix", "z-fix"] {
        m.git(
            &repo,
            &["worktree", "remove", "--force", &m.text_path(name)],
        );
    }
    rename(&m, "main", "moved");
    m.memroute("", &["doctor", "--fix"])
        .ok()
        .says("the assignment of ~/main to ~/moved");
    m.memroute("moved", &["unassign"]).ok();
    assert!(!m.read("moved/.git/info/exclude").contains(LOCAL));
}

#[test]
fn another_laptops_route_is_blocked_except_in_a_container() {
    let (m, other) = (Machine::new(), Machine::new());
    let repo = m.routed("api", "acme");
    let route = other.read(other.routed("api", "acme").join(LOCAL));
    drop(other);
    for checkout in [&repo, &m.repo("unknown")] {
        m.write(checkout.join(LOCAL), &route);
        assert!(is_blocked(&m, checkout));
    }
    let prompt = || m.hook_call(&repo, "guard-prompt", json!({}));
    prompt()
        .env("REMOTE_CONTAINERS", "true")
        .run()
        .ok()
        .never_says("block");

    fs::remove_dir_all(m.state()).unwrap();
    prompt().run().ok().says("not a store on this laptop");
}

#[test]
fn a_resumed_session_does_not_trust_the_record_of_an_earlier_process() {
    let m = Machine::new();
    let repo = m.routed("api", "acme");
    m.routed("shop", "zebra");
    m.hook(&repo, "guard-start", json!({}));
    let last_month = SystemTime::now() - Duration::from_secs(30 * 24 * 3600);
    for record in m.state().join("windows").read_dir().unwrap() {
        set_modified(record.unwrap().path(), last_month);
    }
    let resumed = |hook| {
        m.hook_call(
            &repo,
            hook,
            json!({ "session_id": "s2", "source": "resume" }),
        )
        .env(OVERRIDE, m.store().join("zebra"))
        .run()
        .ok()
    };
    resumed("guard-start");
    resumed("guard-prompt").says("block").says(OVERRIDE);
}

#[test]
fn the_prompt_guard_works_from_the_route_when_it_cannot_read_the_store() {
    let m = Machine::new();
    let (repo, theirs) = (m.routed("api", "acme"), m.routed("shop", "zebra"));
    m.write(m.store().join("memroute.json"), "{");
    m.hook(&repo, "guard-prompt", json!({}))
        .says("memroute doctor")
        .never_says("block");
    m.hook_call(&repo, "guard-prompt", json!({}))
        .env(OVERRIDE, m.store().join("zebra"))
        .run()
        .says("block")
        .says("memroute doctor")
        .never_says("zebra");
    m.write(repo.join(LOCAL), m.read(theirs.join(LOCAL)));
    assert!(is_blocked(&m, &repo));
}

#[test]
fn a_route_that_did_not_take_effect_blocks_with_the_cause() {
    let m = Machine::new();
    let repo = m.routed("api", "acme");
    let route = m.read(repo.join(LOCAL));
    let prompt_in = |folder: &Path, session: &str, version: &str| {
        let call = |hook| {
            m.hook_call(folder, hook, json!({ "session_id": session }))
                .env("AI_AGENT", format!("claude-code_{version}_harness"))
                .env("CLAUDE_CODE_ENTRYPOINT", "cli")
                .run()
        };
        call("start");
        call("guard-prompt").says("block")
    };
    prompt_in(&m.mkdir("api/src"), "s1", "2-1-200").says("from this subfolder");
    prompt_in(&repo, "s2", "2-1-144").says("memroute run");
    // The route's own hook has not run, and memroute knows of no reason.
    prompt_in(&repo, "s5", "2-1-358").says("did not load");
    m.write(repo.join(LOCAL), route.replacen('{', "{ // a comment", 1));
    prompt_in(&repo, "s3", "2-1-358").says("ignores all of");
    fs::remove_file(repo.join(LOCAL)).unwrap();
    prompt_in(&repo, "s4", "2-1-358").says("had no route");
}

#[test]
fn assign_asks_before_it_takes_a_whole_repo_for_a_subfolder() {
    let m = Machine::new();
    m.repo("agency");
    m.write("agency/clients/one/CLAUDE.md", "x");
    m.mkdir("agency/src");
    m.memroute("", &["assign", "alpha", "agency/src"])
        .code(2)
        .says("Assign all of ~/agency to alpha?");
    m.memroute("agency/clients/one", &["assign", "alpha"])
        .code(2);
    assert!(!m.exists(m.store()));
    m.memroute("", &["assign", "alpha", "agency/src", "--yes"])
        .ok();
    m.memroute("", &["assign", "alpha", "agency/src"]).ok();
}

#[test]
fn a_submodule_that_was_unassigned_by_itself_stays_so() {
    let m = Machine::new();
    let library = m.submodule(m.repo("api"), "library");
    m.memroute("api", &["assign", "acme"]).ok();
    m.memroute(&library, &["unassign"]).ok();
    m.hook(&library, "start", json!({})).silent();
    assert_eq!(m.client_at(&library), Value::Null);
}

#[test]
fn a_healthy_status_is_two_lines() {
    let m = Machine::new();
    let output = m.memroute(m.routed("api", "acme"), &["status"]).ok();
    assert_eq!((output.stdout.lines().count(), &*output.stderr), (2, ""));
}
