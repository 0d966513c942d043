//! `status`, `list` and `verify`.

use serde_json::{Value, json};

use crate::support::{Machine, OVERRIDE, absolute, slashed};

#[test]
fn status_names_the_layer_that_won_and_those_that_lost() {
    let m = Machine::new();
    let repo = m.routed("api", "acme");
    m.fake_claude("2.1.358");
    let overridden = || {
        m.command(&repo)
            .env(OVERRIDE, absolute("/pool"))
            .arg("status")
    };
    overridden()
        .arg("--verbose")
        .run()
        .ok()
        .says("the route has no effect")
        .says("in the shell")
        .says("autoMemoryDirectory (overridden)");
    let status = overridden().arg("--json").run().ok().json();
    assert_eq!(
        [
            &status["client"],
            &status["assigned"],
            &status["memory_dir"]
        ],
        [&Value::Null, &json!("acme"), &json!(absolute("/pool"))]
    );
}

#[test]
fn status_says_that_old_versions_need_the_root() {
    let m = Machine::new();
    let subfolder = m.mkdir(m.routed("api", "acme").join("src"));
    // On Windows, every version needs it.
    let line = if cfg!(windows) {
        "Memory   ~/.claude/projects/"
    } else {
        "2.1.157 to 2.1.210: ~/.claude/projects/"
    };
    m.memroute(&subfolder, &["status", "--verbose"])
        .ok()
        .says(line)
        .says("checkout's root");
    m.fake_claude("2.1.210");
    m.memroute(&subfolder, &["status"])
        .ok()
        .says("the route has no effect")
        .says("checkout's root")
        .never_says("memroute assign");
}

#[test]
fn the_short_status_is_the_client_a_mark_or_nothing() {
    let m = Machine::new();
    let repo = m.routed("api", "acme");
    let short = |dir| m.command(dir).args(&["status", "--short"]);
    assert_eq!(short(&repo).run().ok().stdout, "acme\n");
    assert_eq!(
        short(&repo)
            .env(OVERRIDE, absolute("/pool"))
            .run()
            .ok()
            .stdout,
        "!acme\n"
    );
    short(&m.repo("web")).run().ok().silent();
}

#[test]
fn the_version_is_asked_once_until_the_program_changes() {
    let m = Machine::new();
    let (repo, calls) = (m.repo("api"), m.outside("calls"));
    let version = || m.memroute(&repo, &["status", "--json"]).ok().json()["claude_code"].take();
    m.stand_in(
        "claude",
        &format!(
            "echo x >> {:?}; echo '2.1.200 (Claude Code)'",
            slashed(&calls)
        ),
    );
    assert_eq!([version(), version()], ["2.1.200", "2.1.200"]);
    assert_eq!(m.read(&calls), "x\n");
    m.fake_claude("2.1.999");
    assert_eq!(version(), "2.1.999");
    m.memroute(&repo, &["status"]).ok().says("memroute verify");
}

#[test]
fn list_counts_notes_and_index_use() {
    let m = Machine::new();
    m.memroute("", &["list"]).ok().says("no clients");
    let repo = m.routed("api", "acme");
    (0..20)
        .for_each(|at| drop(m.save_note(m.store().join("acme"), &format!("note{at}"), "a fact")));
    m.memroute("", &["list"])
        .ok()
        .says("acme  20 notes, index 10% full")
        .says("  ~/api");
    assert_eq!(
        m.memroute("", &["list", "--json"]).ok().json()["clients"][0]["checkouts"],
        json!([repo])
    );
}

#[test]
fn verify_gives_up_on_a_claude_code_that_hangs() {
    let m = Machine::new();
    let repo = m.routed("api", "acme");
    m.memroute(&repo, &["verify"]).code(2).says("no `claude`");
    m.write_json(
        ".claude.json",
        &json!({ "projects": { m.text_path(&repo): { "hasTrustDialogAccepted": true } } }),
    );
    m.stand_in("claude", "sleep 600");
    m.memroute(&repo, &["verify", "--timeout", "1"])
        .code(1)
        .says("Unchecked")
        .says("no answer");
}

#[test]
fn a_closed_pipe_ends_the_output_quietly() {
    let m = Machine::new();
    m.routed("api", "acme");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = m
        .command("")
        .arg("list")
        .into_command()
        .stdout(writer)
        .output()
        .unwrap();
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{output:?}"
    );
}
