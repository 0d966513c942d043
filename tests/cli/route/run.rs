//! `memroute run` with a stand-in for Claude Code, and checkouts that only `run` routes.

use serde_json::json;

use crate::support::{LOCAL, Machine, OVERRIDE, absolute};

/// Puts on PATH a `claude` that prints its arguments and its environment, and then runs `end`.
fn echoing_claude(m: &Machine, end: &str) {
    let body = format!(
        "[ \"$1\" = --version ] && echo '2.1.358 (Claude Code)' && exit\n\
         printf '[%s]' \"$@\"; echo; env; {end}"
    );
    m.stand_in("claude", &body);
}

#[test]
fn without_a_client_it_only_starts_claude_code() {
    let m = Machine::new();
    m.memroute("", &["run"]).code(2).says("no `claude` on PATH");
    echoing_claude(&m, "exit 7");
    let output = m.memroute(m.repo("api"), &["run", "--", "-p", "a b", "--", "--help"]);
    output
        .code(7)
        .says("[-p][a b][--][--help]")
        .never_says(OVERRIDE);
    assert!(!m.exists(m.state()));

    let inherited = m
        .command("api")
        .env("MEMROUTE_RUN", "1")
        .env(OVERRIDE, "/other");
    inherited.arg("run").run().never_says(OVERRIDE);
}

#[test]
#[cfg(unix)]
fn a_signal_that_ends_claude_code_ends_run() {
    use std::os::unix::process::ExitStatusExt;

    let m = Machine::new();
    echoing_claude(&m, "kill -TERM $$");
    let output = m
        .command(m.routed("api", "acme"))
        .arg("run")
        .into_command()
        .output();
    assert_eq!(output.unwrap().status.signal(), Some(15));
}

#[test]
fn it_passes_the_route_and_the_login() {
    let m = Machine::new();
    m.routed("api", "acme");
    echoing_claude(&m, r#"cat "$2""#);
    let run = || {
        m.command(m.mkdir("api/src"))
            .env("CLAUDE_CONFIG_DIR", absolute("/other"))
            .env(OVERRIDE, "/other")
            .args(&["run", "--", "--settings", r#"{"model":"opus"}"#, "-c"])
            .run()
            .ok()
    };
    run()
        .says(&format!("{OVERRIDE}={}", m.store().join("acme").display()))
        .says(&format!("CLAUDE_CONFIG_DIR={}", absolute("/other")))
        .says("guard-prompt")
        .says("opus")
        .says(".json][-c]");
    m.memroute(
        "",
        &["client", "set", "acme", "--config-dir", ".claude-acme"],
    )
    .ok();
    run().says(&format!(
        "CLAUDE_CONFIG_DIR={}",
        m.text_path(".claude-acme")
    ));
    m.memroute("", &["client", "set", "acme", "--config-dir", ".claude"])
        .ok();
    run().never_says("CLAUDE_CONFIG_DIR");
    m.memroute("api", &["run", "--", "--settings", "nowhere.json"])
        .code(2)
        .says("nowhere.json");
}

#[test]
fn a_checkout_that_only_run_routes_is_recorded_and_never_written_to() {
    let m = Machine::new();
    let repo = m.repo_with_remote("api", "https://git.invalid/team/api");
    m.write(repo.join(LOCAL), "{}\n");
    m.git(&repo, &["add", "--force", LOCAL]);
    m.git(
        &repo,
        &["commit", "--quiet", "--message", "Share the settings"],
    );
    m.save_note(m.default_folder(&repo), "deploy", "a fact");
    let assert_untouched = |checkout| {
        m.git(checkout, &["status", "--porcelain", "--ignored"])
            .silent();
    };

    m.memroute(&repo, &["assign", "acme"])
        .code(2)
        .says("--run-only");
    m.memroute(&repo, &["assign", "acme", "--run-only"])
        .ok()
        .says("deploy.md");
    m.memroute(&repo, &["status"])
        .says("acme (only with `memroute run`)");
    m.worktree(&repo, "fix");
    for checkout in ["api", "fix"] {
        m.hook(checkout, "start", json!({}))
            .never_says("cannot be routed")
            .never_says("Restart");
        m.hook(checkout, "guard-prompt", json!({}))
            .says("block")
            .says("memroute run");
    }
    m.memroute("", &["store", "move", "vault"]).ok();
    m.memroute("", &["doctor", "--fix"]).ok();
    ["api", "fix"].into_iter().for_each(assert_untouched);

    m.memroute(&repo, &["unassign"])
        .ok()
        .says("Unassigned ~/fix");
    assert_untouched("api");
    m.memroute(m.routed("web", "acme"), &["assign", "acme", "--run-only"])
        .code(2)
        .says("memroute unassign");
}

#[test]
fn a_file_that_is_tracked_or_holds_no_route_is_never_changed() {
    let m = Machine::new();
    let repo = m.routed("api", "acme");
    m.write(repo.join(LOCAL), "{}\n");
    m.memroute(&repo, &["unassign"]).ok();
    assert_eq!(m.read(repo.join(LOCAL)), "{}\n");

    let commit = |repo| {
        m.git(repo, &["add", "--force", LOCAL]);
        m.git(repo, &["commit", "--quiet", "--message", "Settings"]);
    };
    m.memroute(&repo, &["assign", "acme"]).ok();
    m.write(repo.join(LOCAL), "{}\n");
    commit("api");
    m.memroute(&repo, &["assign", "acme", "--run-only"]).ok();
    m.memroute(&repo, &["status"])
        .says("only with `memroute run`");
    m.memroute(&repo, &["unassign"]).ok();

    m.routed("web", "acme");
    commit("web");
    m.memroute("", &["uninstall", "--yes"])
        .code(1)
        .says("git tracks");
    m.memroute("web", &["unassign"]).says("rm --cached");
    for repo in ["api", "web"] {
        m.git(repo, &["status", "--porcelain"]).silent();
    }
}

#[test]
fn a_run_only_checkout_is_followed_when_it_moves() {
    for remote in [None, Some("https://git.invalid/team/api")] {
        let m = Machine::new();
        echoing_claude(&m, "");
        let repo = match remote {
            Some(url) => m.repo_with_remote("api", url),
            None => m.repo("api"),
        };
        m.write(repo.join(LOCAL), "{}\n");
        m.git(&repo, &["add", "--force", LOCAL]);
        m.memroute(&repo, &["assign", "acme", "--run-only"]).ok();
        std::fs::rename(repo, m.path("api2")).unwrap();

        let route = format!("{OVERRIDE}={}", m.store().join("acme").display());
        m.memroute("api2", &["run"]).ok().says(&route);
        m.hook("api2", "guard-prompt", json!({}))
            .says("block")
            .says("memroute run");
        m.memroute("", &["doctor", "--fix"])
            .ok()
            .says("assignment of ~/api to ~/api2");
        m.memroute("api2", &["status"])
            .says("acme (only with `memroute run`)");
        assert_eq!(m.read(m.path("api2").join(LOCAL)), "{}\n");
    }
}
