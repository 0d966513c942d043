//! `client set`, the login that `assign` infers, and the prompt guard's check of both.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Machine, Output};

/// The prompt guard's answer in `repo`, for a Claude Code that uses the config folder `config`.
fn prompt(m: &Machine, repo: impl AsRef<Path>, config: &str) -> Output {
    let session = repo.as_ref().to_string_lossy().into_owned();
    let call = m.hook_call(repo, "guard-prompt", json!({ "session_id": session }));
    match config {
        ".claude" => call.run().ok(),
        _ => call.env("CLAUDE_CONFIG_DIR", m.path(config)).run().ok(),
    }
}

fn log_in(m: &Machine, email: &str) {
    m.write_json(
        ".claude.json",
        &json!({ "oauthAccount": { "emailAddress": email } }),
    );
}

fn set(m: &Machine, args: &[&str]) -> Output {
    m.command("").args(&["client", "set"]).args(args).run()
}

/// A repo that Claude Code has been used in under `config`, and that has a note there if one is named.
fn used_repo(m: &Machine, repo: &str, config: &str, note: Option<&str>) {
    let folder = m.mkdir(m.default_folder_in(config, m.repo(repo)));
    if let Some(note) = note {
        m.save_note(folder, note, "a fact");
    }
    let file = m.path(config).join(".claude.json");
    let mut global = if m.exists(&file) {
        m.read_json(&file)
    } else {
        json!({})
    };
    global["projects"][m.text_path(repo)] = json!({});
    m.write_json(file, &global);
}

#[test]
fn a_config_folder_is_checked_both_ways_until_it_is_dropped() {
    let m = Machine::new();
    m.routed("api", "acme");
    m.routed("shop", "zebra");
    set(
        &m,
        &["zebra", "--config-dir", "~/.claude-zebra", "--dry-run"],
    )
    .ok();
    prompt(&m, "shop", ".claude").silent();
    set(&m, &["zebra", "--config-dir", "~/.claude-zebra"])
        .ok()
        .says("does not exist yet");
    m.memroute("shop", &["status"])
        .says("Login    ~/.claude-zebra");

    prompt(&m, "shop", ".claude")
        .says("block")
        .says("memroute run");
    prompt(&m, "shop", ".claude-zebra").silent();
    prompt(&m, "api", ".claude-zebra")
        .says("block")
        .never_says("zebra");
    prompt(&m, "api", ".claude").silent();
    prompt(&m, m.repo("no-client"), ".claude-zebra").silent();

    set(&m, &["zebra", "--no-login"]).ok();
    prompt(&m, "shop", ".claude").silent();
    m.memroute("", &["undo"]).ok();
    prompt(&m, "shop", ".claude").says("block");
    m.memroute("", &["client", "remove", "zebra", "--yes"]).ok();
    prompt(&m, "api", ".claude-zebra").silent();
}

#[test]
fn the_account_is_checked_at_every_prompt() {
    let m = Machine::new();
    m.routed("api", "acme");
    m.routed("shop", "zebra");
    set(&m, &["zebra", "--account", "Me@Zebra.test"]).ok();
    log_in(&m, "me@zebra.test");
    prompt(&m, "shop", ".claude").silent();
    prompt(&m, "api", ".claude")
        .says("block")
        .never_says("zebra");
    log_in(&m, "me@home.test");
    prompt(&m, "shop", ".claude").says("block").says("/login");
    prompt(&m, "api", ".claude").silent();
    m.write(".claude.json", "{\"oauthAccount\":");
    prompt(&m, "api", ".claude").says("cannot tell which account");

    // The check needs nothing from the store.
    log_in(&m, "me@home.test");
    m.write(m.store().join("memroute.json"), "{");
    prompt(&m, "shop", ".claude").says("block");
}

#[test]
fn bad_input_and_a_damaged_login_are_reported() {
    let m = Machine::new();
    m.routed("api", "acme");
    set(&m, &["acme"]).code(2);
    set(&m, &["acme", "--account", "me"])
        .code(2)
        .says("not an email address");
    set(&m, &["acme", "--config-dir", "api/README.md"])
        .code(2)
        .says("not a folder");
    set(&m, &["nobody", "--account", "me@x.test"])
        .code(2)
        .says("no client");

    m.write(m.state().join("logins/acme.json"), "");
    prompt(&m, "api", ".claude")
        .says("block")
        .says("memroute doctor");
    m.memroute("", &["doctor"])
        .code(1)
        .says("memroute client set acme --no-login");
    set(&m, &["acme", "--no-login"]).ok();
    prompt(&m, "api", ".claude").silent();
}

#[test]
fn assign_imports_from_a_config_folder_that_it_finds_and_ties_the_client() {
    let m = Machine::new();
    used_repo(&m, "api", ".claude-acme", Some("deploy"));
    m.memroute("api", &["assign", "acme"])
        .ok()
        .says("the login ~/.claude-acme for acme");
    m.memroute("api", &["notes", "list"]).says("deploy.md");
    prompt(&m, "api", ".claude").says("block");

    // A repo that was used there by mistake gives its client no share in that login.
    used_repo(&m, "shop", ".claude-acme", Some("plan"));
    m.memroute("shop", &["assign", "zebra"])
        .ok()
        .says("not tied");
    prompt(&m, "shop", ".claude-acme").says("block");

    for _ in 0..2 {
        m.memroute("", &["undo"]).ok();
    }
    assert!(!m.exists(m.state().join("logins/acme.json")));
}

#[test]
fn assign_asks_before_notes_reach_a_login_that_lacks_them() {
    let m = Machine::new();
    used_repo(&m, "api", ".claude-acme", Some("deploy"));
    m.save_note(m.default_folder("api"), "private", "a fact");
    m.memroute("api", &["assign", "acme"])
        .code(2)
        .says("has notes in");
    m.memroute("api", &["assign", "acme", "--no-import"]).ok();
    assert_eq!(
        m.memroute("api", &["status", "--json"]).json()["login"],
        Value::Null
    );

    set(&m, &["acme", "--config-dir", ".claude-acme"]).ok();
    m.save_note(m.default_folder(m.repo("web")), "private", "a fact");
    m.memroute("web", &["assign", "acme"])
        .code(2)
        .says("load under ~/.claude-acme");
    m.memroute("web", &["assign", "acme", "--yes"]).ok();
}

#[test]
fn a_folder_that_several_clients_use_locks_none_of_them_out() {
    let repos = [
        ("api", "acme", Some("a")),
        ("shop", "zebra", None),
        ("web", "initech", Some("b")),
    ];
    for first in 0..repos.len() {
        let m = Machine::new();
        for (repo, _, note) in repos {
            used_repo(&m, repo, ".claude-work", note);
        }
        for (repo, client, _) in repos.iter().cycle().skip(first).take(repos.len()) {
            m.memroute(repo, &["assign", client]).ok();
        }
        for (repo, ..) in repos {
            prompt(&m, repo, ".claude-work").silent();
        }
    }
}

#[test]
fn a_tie_locks_no_repo_of_the_client_out_in_silence() {
    let m = Machine::new();
    m.mkdir(m.default_folder(m.repo("shop")));
    used_repo(&m, "pay", ".claude-globex", Some("plan"));
    m.memroute("shop", &["assign", "globex"]).ok();
    m.memroute("pay", &["assign", "globex"])
        .ok()
        .says("not tied to it, because its repo ~/shop is used under ~/.claude");
    prompt(&m, "shop", ".claude").silent();
    prompt(&m, "pay", ".claude-globex").silent();

    set(&m, &["globex", "--config-dir", ".claude-globex"]).ok();
    m.mkdir(m.default_folder(m.repo("web")));
    m.memroute("web", &["assign", "globex"])
        .ok()
        .says("~/web has been used under ~/.claude, but");
}
