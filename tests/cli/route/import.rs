//! The notes that a repo already has in its default folder.

use serde_json::json;

use crate::support::Machine;

#[test]
fn notes_move_under_a_heading_and_a_clash_keeps_both() {
    let m = Machine::new();
    m.routed("web", "acme");
    let (repo, client) = (m.repo("api"), m.store().join("acme"));
    let default = m.default_folder(&repo);
    m.save_note(&client, "Deploy", "web deploys on Fridays");
    m.save_note(&default, "deploy", "api deploys on Mondays");
    m.save_note(&default, "deploy-2", "and on Tuesdays");
    m.write(default.join("diagrams/flow.png"), b"\x89PNG\xff");
    m.memroute(&repo, &["assign", "acme"])
        .ok()
        .says("Moved 3 notes")
        .says("deploy-3.md");

    assert!(m.read(client.join("Deploy.md")).contains("Fridays"));
    assert!(m.read(client.join("deploy-3.md")).contains("Mondays"));
    assert!(m.exists(client.join("diagrams/flow.png")) && !m.exists(default));
    assert_eq!(
        m.read(client.join("MEMORY.md")),
        "- [Deploy](Deploy.md) — web deploys on Fridays\n\n## From api\n\n\
         - [deploy](deploy-3.md) — api deploys on Mondays\n- [deploy-2](deploy-2.md) — and on Tuesdays\n"
    );
}

#[test]
fn an_index_pushed_past_what_loads_is_reported() {
    let m = Machine::new();
    let repo = m.repo("api");
    m.write(
        m.default_folder(&repo).join("MEMORY.md"),
        (0..199)
            .map(|at| format!("- fact {at}\n"))
            .collect::<String>(),
    );
    m.memroute(&repo, &["assign", "acme"])
        .ok()
        .says("longer than Claude Code loads");
}

#[test]
fn a_folder_that_another_path_shares_is_not_imported_now_or_later() {
    let witnesses: [fn(&Machine) -> std::path::PathBuf; 3] = [
        |m| m.mkdir("a/b"),
        |m| {
            m.write_json(
                ".claude.json",
                &json!({ "projects": { m.text_path("a/b"): {} } }),
            )
        },
        |m| {
            m.write(
                m.default_folder("a-b").with_file_name("1.jsonl"),
                format!("{{}}\n{}\n", json!({ "cwd": m.path("a/b") })),
            )
        },
    ];
    for witness in witnesses {
        let m = Machine::new();
        let repo = m.repo("a-b");
        let note = m.save_note(m.default_folder(&repo), "plan", "whose?");
        let trace = witness(&m);
        m.memroute(&repo, &["assign", "acme"])
            .ok()
            .says("~/a/b shares that folder");
        std::fs::remove_file(&trace)
            .or_else(|_| std::fs::remove_dir(&trace))
            .unwrap();
        m.memroute(&repo, &["assign", "acme"]).ok();
        assert!(m.exists(note) && !m.exists(m.store().join("acme/plan.md")));
    }
}

#[test]
fn the_repos_own_transcripts_are_no_obstacle() {
    let m = Machine::new();
    let repo = m.repo("api");
    m.save_note(m.default_folder(&repo), "plan", "ship it");
    m.write(
        m.default_folder(&repo).with_file_name("1.jsonl"),
        json!({ "cwd": repo.join("src") }).to_string(),
    );
    m.write_json(
        ".claude.json",
        &json!({ "projects": { m.text_path(&repo): {}, m.text_path("api/src"): {} } }),
    );
    m.memroute(&repo, &["assign", "acme"])
        .ok()
        .says("Moved plan.md");
}

#[test]
fn a_default_folder_that_is_a_link_is_not_imported() {
    let m = Machine::new();
    let (repo, note) = (m.repo("api"), m.save_note("everyone", "plan", "whose?"));
    m.symlink(m.path("everyone"), m.default_folder(&repo));
    m.memroute(&repo, &["assign", "acme"])
        .ok()
        .says("it is a link");
    assert!(m.exists(note));
}

#[test]
fn no_import_holds_for_good() {
    let m = Machine::new();
    let repo = m.repo("api");
    let note = m.save_note(m.default_folder(&repo), "plan", "stay");
    m.memroute(&repo, &["assign", "acme", "--no-import"]).ok();
    m.memroute(m.worktree(&repo, "api-fix"), &["assign", "acme"])
        .ok();
    m.memroute(&repo, &["unassign"]).ok();
    m.memroute(&repo, &["assign", "acme"]).ok();
    assert!(m.exists(note));
}

#[test]
fn notes_come_from_every_config_folder_seen() {
    let m = Machine::new();
    m.command(m.repo("web"))
        .env("CLAUDE_CONFIG_DIR", m.mkdir("second"))
        .args(&["assign", "acme"])
        .run()
        .ok();
    let repo = m.repo("api");
    m.save_note(m.default_folder(&repo), "one", "first account");
    m.save_note(
        m.default_folder_in("second", &repo),
        "two",
        "second account",
    );
    m.memroute(&repo, &["assign", "acme"])
        .ok()
        .says("one.md")
        .says("two.md");
}

#[test]
fn a_note_with_the_longest_name_is_imported() {
    let m = Machine::new();
    let (repo, name) = (m.repo("api"), "n".repeat(252));
    m.save_note(m.default_folder(&repo), &name, "a fact");
    m.memroute(&repo, &["assign", "acme"]).ok();
    assert!(
        m.read(m.store().join(format!("acme/{name}.md")))
            .contains("a fact")
    );
}
