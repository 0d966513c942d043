//! One client's report names no other.

use serde_json::json;

use super::{
    API, SHOP, both_keys, by_hand, checks, doctor, findings_of, folder_of, laptop, local_file,
    remove,
};
use crate::support::{Machine, OVERRIDE, Output};

/// Every way in which another client's name, folder, repo or checkout could get into acme's report.
fn entangled() -> Machine {
    let m = laptop();
    m.routed("work/diary", "personal");
    m.write(local_file(API), m.read(local_file(SHOP)));
    remove(&m, local_file(SHOP));
    m.routed("work/globex-port", "acme");
    m.edit_local("work/globex-port", |settings| settings["hooks"] = json!({}));
    m.routed("work/web", "acme");
    m.write_json(
        local_file("work/web"),
        &both_keys(&m.text_path("notes/personal")),
    );
    m.write_json(local_file("work/diary"), &both_keys(&folder_of(&m, "acme")));
    by_hand(
        &m,
        "work/secret-prospect",
        &json!({ "env": { OVERRIDE: "/notes/secret-prospect" } }),
    );
    m.save_note(
        m.store().join("acme"),
        "like-globex",
        "as in git.invalid/team/shop",
    );
    m.write(m.store().join("acme/MEMORY.md"), "- [Globex](globex.md)\n");
    m.save_note(m.default_folder("work/secret-gone"), "a", "b");
    m.write_json(
        ".claude-personal/settings.json",
        &json!({ "env": { OVERRIDE: folder_of(&m, "globex") } }),
    );
    m.command("")
        .arg("doctor")
        .env("CLAUDE_CONFIG_DIR", m.path(".claude-personal"))
        .run()
        .code(1);
    for (pattern, client) in [
        ("~/acme/**", "acme"),
        ("github.com/globex/for-acme", "acme"),
        ("~/g/**", "globex"),
    ] {
        m.memroute("", &["rule", "add", pattern, client]).ok();
    }
    m
}

#[track_caller]
fn is_discreet(output: Output) -> Output {
    ["globex", "Globex", "shop", "personal", "diary", "secret"]
        .iter()
        .fold(output, |output, word| output.never_says(word))
}

fn in_claude_code(m: &Machine, args: &[&str]) -> Output {
    m.command(API)
        .args(args)
        .env("AI_AGENT", "claude-code_2-1-358_agent")
        .run()
}

#[test]
fn one_clients_report_names_no_other() {
    let m = entangled();
    for args in [
        &["--all"][..],
        &["--json"],
        &["--fix", "--dry-run"],
        &["--fix", "--dry-run", "--json"],
    ] {
        let named = is_discreet(doctor(&m, &[args, &["--client", "acme"]].concat())).code(1);
        let confined = is_discreet(in_claude_code(&m, &[&["doctor"], args].concat())).code(1);
        assert_eq!(named.stdout.replace(" --client acme", ""), confined.stdout);
    }
    let found = checks(&m, &["--client", "acme"]);
    for check in [
        "override-global",
        "route-overwritten",
        "guards-missing",
        "index-dead-link",
        "note-names-client",
    ] {
        assert!(found.iter().any(|id| id == check), "{check} in {found:?}");
    }
    // Its own checkout that is routed elsewhere, and another's that is routed to it.
    assert_eq!(
        found
            .iter()
            .filter(|id| *id == "route-wrong-client")
            .count(),
        2
    );
    assert_eq!(
        findings_of(&doctor(&m, &["--client", "acme", "--json"])).len(),
        found.len()
    );
}

#[test]
fn a_hook_hides_a_failure_that_names_another_client() {
    let m = laptop();
    let start = |checkout: &str| {
        let input = json!({ "session_id": checkout, "cwd": m.path(checkout), "source": "startup" });
        m.command(checkout)
            .args(&["hook", "start"])
            .stdin(input.to_string())
            .run()
    };
    let state = m.state().join("background-failure.json");
    m.write_json(
        state,
        &json!({ "format": 1, "message": "cannot read the folder of globex" }),
    );
    start(API)
        .says("the last sync could not run")
        .never_says("globex");
    start(SHOP).says("cannot read the folder of globex");
}

#[test]
fn a_fix_for_one_client_touches_no_other() {
    let m = entangled();
    let diary = m.read(local_file("work/diary"));
    is_discreet(in_claude_code(&m, &["doctor", "--fix"])).says("Repaired the route of ~/work/api");
    assert_eq!(
        [m.client_at(API), m.client_at("work/web")],
        ["acme", "acme"]
    );
    assert!(!m.exists(local_file(SHOP)));
    assert_eq!(m.read(local_file("work/diary")), diary);
}

#[test]
fn claude_code_hears_its_own_clients_rules_and_decides_nothing() {
    let m = entangled();
    is_discreet(in_claude_code(&m, &["rule", "list"]))
        .ok()
        .says("~/acme/**")
        .never_says("~/g/");
    is_discreet(in_claude_code(&m, &["rule", "list", "--json"])).ok();
    let before = m.snapshot();
    for args in [
        &["doctor", "--client", "globex"][..],
        &["doctor", "--accept", "route-wrong-client", "."],
        &["rule", "add", "~/**", "acme"],
        &["rule", "remove", "~/g/**"],
        &[
            "notes",
            "import",
            &m.text_path(m.default_folder("work/secret-gone")),
            "acme",
            "--yes",
        ],
    ] {
        is_discreet(in_claude_code(&m, args))
            .code(2)
            .says("a terminal of their own");
    }
    assert!(m.snapshot() == before);
}
