//! Assigning, moving and unassigning one checkout.

use serde_json::{Value, json};

use crate::support::{LOCAL, Machine, OVERRIDE, absolute, assert_mode, rule_path};

#[test]
fn the_first_assign_makes_a_private_store_and_writes_both_keys() {
    let m = Machine::new();
    let repo = m.repo("api");
    m.memroute(&repo, &["assign", "acme"])
        .ok()
        .says("Created the store")
        .says("Created client acme")
        .says("restart");

    let (settings, folder) = (m.local(&repo), m.text_path(m.store().join("acme")));
    assert_eq!(settings["env"][OVERRIDE], folder);
    assert_eq!(settings["autoMemoryDirectory"], folder);
    assert_eq!(
        settings["permissions"]["allow"],
        json!([
            "Cd(/**)",
            format!("Read({}/**)", rule_path(&folder)),
            format!("Edit({}/**)", rule_path(&folder))
        ])
    );
    assert!(
        settings["permissions"]["deny"]
            .to_string()
            .contains(&format!("Read({}/**)", rule_path(m.state())))
    );
    for private in [m.store(), m.state()] {
        assert_mode(private, 0o700);
    }
    m.git(&repo, &["status", "--porcelain"]).silent();
}

#[test]
fn a_second_run_and_a_dry_run_write_nothing() {
    let m = Machine::new();
    let repo = m.repo("api");
    let untouched = m.snapshot();
    m.memroute(&repo, &["assign", "acme", "--dry-run"])
        .ok()
        .says("Would assign ~/api to acme");
    assert_eq!(m.snapshot(), untouched);

    m.memroute(&repo, &["assign", "acme"]).ok();
    let written = || repo.join(LOCAL).metadata().unwrap().modified().unwrap();
    let before = (m.snapshot(), written());
    m.memroute(&repo, &["assign", "acme"])
        .ok()
        .says("Already routed");
    assert_eq!((m.snapshot(), written()), before);
}

#[test]
fn a_route_names_no_other_client() {
    let m = Machine::new();
    m.routed("web", "zebra");
    assert!(
        !m.local(m.routed("api", "acme"))
            .to_string()
            .contains("zebra")
    );
}

#[test]
fn a_move_needs_a_confirmation_and_leaves_nothing_of_the_old_client() {
    let m = Machine::new();
    let repo = m.routed("api", "zebra");
    let old = m.text_path(m.store().join("zebra"));
    m.save_note(&old, "plan", "zebra's plan");
    m.save_note(m.default_folder(&repo), "stranded", "zebra's other plan");
    m.edit_local(&repo, |settings| {
        settings["permissions"]["allow"]
            .as_array_mut()
            .unwrap()
            .push(json!(format!("Bash(ls {old})")))
    });

    let before = m.snapshot();
    m.memroute(&repo, &["assign", "acme"]).code(2).says("--yes");
    assert_eq!(m.snapshot(), before);

    m.memroute(&repo, &["assign", "acme", "--yes"])
        .ok()
        .says("do not resume");
    assert!(!m.read(repo.join(LOCAL)).contains("zebr"));
    // The old note is still the old client's after Claude Code has touched it.
    m.save_note(
        m.default_folder(&repo),
        "stranded",
        "zebra's other plan, again",
    );
    m.memroute(&repo, &["assign", "acme"])
        .ok()
        .says("not imported");
    assert_eq!(m.store().join("acme").read_dir().unwrap().count(), 0);
    let clients = m.read_json(m.store().join("memroute.json"))["clients"].take();
    assert_eq!(
        (&clients["zebra"]["repos"], &clients["acme"]["repos"]),
        (&Value::Null, &json!(["git.invalid/team/api"]))
    );

    m.memroute(&repo, &["unassign"]).ok();
    assert!(!m.exists(repo.join(LOCAL)));
}

#[test]
fn unassigning_first_does_not_carry_stranded_notes_over_either() {
    let m = Machine::new();
    let repo = m.routed("api", "zebra");
    m.save_note(m.default_folder(&repo), "stranded", "zebra's plan");
    m.memroute(&repo, &["unassign"]).ok();
    m.memroute(&repo, &["assign", "acme"])
        .ok()
        .says("do not resume");
    assert!(!m.exists(m.store().join("acme/stranded.md")));
}

#[test]
fn a_copied_settings_file_is_a_move() {
    let m = Machine::new();
    let (theirs, repo) = (m.routed("web", "zebra"), m.repo("api"));
    m.write(repo.join(LOCAL), m.read(theirs.join(LOCAL)));
    m.memroute(&repo, &["assign", "acme"])
        .code(2)
        .says("from zebra to acme");
    m.memroute(&repo, &["assign", "acme", "--yes"]).ok();
    assert!(!m.read(repo.join(LOCAL)).contains("zebr"));
    m.memroute(&repo, &["unassign"]).ok();
    assert!(!m.exists(repo.join(LOCAL)));
}

#[test]
fn a_route_from_another_machine_is_replaced_whole() {
    let (m, other) = (Machine::new(), Machine::new());
    let repo = m.repo("api");
    m.write(
        repo.join(LOCAL),
        other.read(other.routed("api", "acme").join(LOCAL)),
    );
    drop(other);
    m.memroute(&repo, &["assign", "acme"]).ok();
    assert_eq!(m.local(&repo), m.local(m.routed("web", "acme")));
}

#[test]
fn names_in_any_script_get_a_folder_each() {
    let m = Machine::new();
    let names = [
        "Khách hàng A",
        "Khach hang A",
        "客户",
        "顾客",
        "con",
        "a\"b $(x)",
    ];
    for (at, name) in names.iter().enumerate() {
        assert_eq!(m.client_at(m.routed(&format!("repo{at}"), name)), *name);
    }
    assert_eq!(
        m.store()
            .read_dir()
            .unwrap()
            .filter(|entry| entry.as_ref().unwrap().path().is_dir())
            .count(),
        names.len()
    );
    m.memroute(m.repo("twin"), &["assign", "KHÁCH HÀNG A"])
        .code(2)
        .says("Khách hàng A");
}

#[test]
fn bad_names_and_places_are_refused_untouched() {
    let m = Machine::new();
    let repo = m.routed("api", "acme");
    let before = m.snapshot();
    for name in ["../x", ".git", "a/b", "", "a\u{1b}[31m"] {
        m.memroute(&repo, &["assign", name])
            .code(2)
            .says("cannot name a client")
            .never_says("\u{1b}");
    }
    m.memroute("", &["assign", "acme"])
        .code(2)
        .says("home folder");
    m.memroute(m.store().join("acme"), &["assign", "acme"])
        .code(2)
        .says("store");
    m.memroute(
        m.store().parent().unwrap().parent().unwrap(),
        &["assign", "acme"],
    )
    .code(2)
    .says("store");
    m.memroute(&repo, &["assign", "acme", "nowhere"])
        .code(2)
        .says("nowhere");
    m.memroute(&repo, &["assign"])
        .code(2)
        .says("no client was named");
    assert_eq!(m.snapshot(), before);
}

#[test]
fn whatever_overrides_the_route_is_named() {
    let m = Machine::new();
    let repo = m.repo("api");
    let assign = || m.command(&repo).args(&["assign", "acme"]);
    assign()
        .env(OVERRIDE, absolute("/pool"))
        .run()
        .code(1)
        .says("the shell")
        .never_says("Routed");
    assign()
        .env("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1")
        .run()
        .code(1)
        .says("switches memory off");

    let user = m.write_json(
        ".claude/settings.json",
        &json!({ "env": { OVERRIDE: absolute("/pool") } }),
    );
    assign()
        .run()
        .code(1)
        .says("~/.claude/settings.json")
        .says("2.1.251 and later");
    m.fake_claude("2.1.250");
    assign().run().ok();
    std::fs::remove_file(user).unwrap();

    m.write_json(
        m.managed().join("managed-settings.json"),
        &json!({ "autoMemoryEnabled": false }),
    );
    assign().run().code(1).says("managed-settings.json");
}

#[test]
fn a_route_whose_index_would_not_load_is_not_called_routed() {
    let m = Machine::new();
    m.write_json(
        ".claude/settings.json",
        &json!({ "permissions": { "blockReadsOutsideWorkingDirectories": true } }),
    );
    m.memroute(m.repo("api"), &["assign", "acme"]).ok();
    let folder = m.mkdir("papers");
    m.memroute(&folder, &["assign", "acme"])
        .code(1)
        .says("keeps the index from loading");
    m.memroute(&folder, &["status"])
        .ok()
        .says("keeps the index from loading")
        .never_says("(routed)");
}

#[test]
fn a_layer_that_cannot_be_read_is_unchecked() {
    let m = Machine::new();
    m.mkdir(".claude/settings.json");
    m.memroute(m.repo("api"), &["assign", "acme"])
        .code(1)
        .says("unchecked")
        .never_says("Routed");
}

#[test]
fn unassign_keeps_what_was_added_since_and_the_notes() {
    let m = Machine::new();
    let repo = m.routed("api", "acme");
    let note = m.save_note(m.store().join("acme"), "plan", "ship it");
    m.edit_local(&repo, |settings| {
        settings["permissions"]["allow"]
            .as_array_mut()
            .unwrap()
            .push(json!("Bash(make)"));
        settings["hooks"]["PreToolUse"][0]["hooks"]
            .as_array_mut()
            .unwrap()
            .push(json!({ "type": "command", "command": "lint" }));
    });
    m.memroute(&repo, &["unassign"]).ok();

    let settings = m.local(&repo);
    assert_eq!(settings["permissions"], json!({ "allow": ["Bash(make)"] }));
    assert_eq!(
        settings["hooks"]["PreToolUse"][0]["hooks"],
        json!([{ "type": "command", "command": "lint" }])
    );
    assert_eq!(settings.as_object().unwrap().len(), 2);
    assert!(m.exists(note));
    m.git(&repo, &["status", "--porcelain"]).silent();
    m.memroute(&repo, &["unassign"]).ok().says("no route");
}

#[test]
fn a_checkout_that_is_gone_can_be_unassigned() {
    let m = Machine::new();
    std::fs::remove_dir_all(m.routed("api", "acme")).unwrap();
    m.memroute("", &["list"]).ok().says("(gone)");
    m.memroute("", &["unassign", "api"]).ok();
    m.memroute("", &["list"]).ok().never_says("api");
    assert!(!m.exists("api"));
}

#[test]
fn guards_can_be_left_out_and_that_is_remembered() {
    let m = Machine::new();
    let repo = m.routed("api", "acme");
    let guarded = m.local(&repo);
    m.memroute(&repo, &["assign", "acme", "--no-guards"]).ok();
    m.memroute(&repo, &["assign", "acme"]).ok();
    assert_eq!(m.local(&repo)["hooks"]["PreToolUse"], Value::Null);
    m.memroute(&repo, &["assign", "acme", "--guards"]).ok();
    assert_eq!(m.local(&repo), guarded);
}

#[test]
fn eight_assigns_at_once_lose_no_client() {
    let m = Machine::new();
    let repos: Vec<_> = (0..8)
        .map(|at| (m.repo(format!("repo{at}")), format!("client{at}")))
        .collect();
    std::thread::scope(|scope| {
        for (repo, client) in &repos {
            let mut assign = m.command(repo).args(&["assign", client]).into_command();
            scope.spawn(move || assert!(assign.output().unwrap().status.success()));
        }
    });
    for (repo, client) in &repos {
        assert_eq!(m.client_at(repo), *client);
    }
}
