//! Checkouts that were routed by hand, with only the override.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{LOCAL, Machine, OVERRIDE, rule_path};

fn by_hand(m: &Machine, repo: &str, folder: &str) -> PathBuf {
    let (repo, folder) = (m.repo(repo), m.text_path(folder));
    m.write_json(
        repo.join(LOCAL),
        &json!({ "env": { OVERRIDE: folder }, "permissions": { "allow": [format!("Edit({}/**)", rule_path(&folder))] } }),
    );
    repo
}

#[test]
fn one_plan_adopts_the_folder_the_stranded_notes_and_the_other_checkouts() {
    let m = Machine::new();
    let [api, web] = ["api", "web"].map(|repo| by_hand(&m, repo, ".claude/memory/acme"));
    let theirs = by_hand(&m, "shop", ".claude/memory/zebra");
    m.write_json(
        ".claude.json",
        &json!({ "projects": { m.text_path(&web): {}, m.text_path(&theirs): {} } }),
    );
    m.save_note(".claude/memory/acme", "old", "from before");
    m.save_note(m.default_folder(&web), "new", "stranded since");
    let before = m.user_files();

    m.memroute(&api, &["assign", "acme"])
        .code(2)
        .says("Would assign ~/web")
        .says("Would move old.md")
        .says("Would move new.md");
    assert_eq!(m.user_files(), before);
    m.memroute(&api, &["assign", "acme", "--yes"]).ok();

    assert_eq!(
        [&api, &web, &theirs].map(|repo| m.client_at(repo)),
        ["acme".into(), "acme".into(), Value::Null]
    );
    let index = m.read(m.store().join("acme/MEMORY.md"));
    assert!(
        index.starts_with("- [old](old.md)") && index.contains("(repos/web/MEMORY.md)"),
        "{index}"
    );
    assert!(!m.read(api.join(LOCAL)).contains(".claude/memory"));
    m.memroute("", &["undo"]).ok();
    assert_eq!(m.user_files(), before);
}

#[test]
fn a_folder_under_another_name_is_someone_elses_until_adopted() {
    let m = Machine::new();
    let repo = by_hand(&m, "api", ".claude/memory/zebra");
    let notes = [
        m.save_note(".claude/memory/zebra", "old", "a"),
        m.save_note(m.default_folder(&repo), "new", "b"),
    ];
    m.memroute(&repo, &["assign", "acme", "--yes"])
        .ok()
        .says("--adopt");
    assert!(notes.iter().all(|note| note.exists()));

    m.memroute("", &["undo"]).ok();
    m.memroute(&repo, &["assign", "acme", "--adopt", "--yes"])
        .ok();
    assert!(
        m.exists(m.store().join("acme/repos/api/old.md"))
            && m.exists(m.store().join("acme/repos/api/new.md"))
    );
}

#[test]
fn a_pooled_folder_is_never_imported() {
    let m = Machine::new();
    let repo = by_hand(&m, "api", "notes/acme");
    m.write_json(
        ".claude/settings.json",
        &json!({ "autoMemoryDirectory": "~/notes/acme" }),
    );
    let note = m.save_note("notes/acme", "plan", "anyone's");
    m.memroute(&repo, &["assign", "acme", "--adopt", "--yes"])
        .ok()
        .says("every repo's notes");
    assert!(m.exists(note) && !m.exists(m.store().join("acme/plan.md")));
}

#[test]
fn a_git_repo_of_memory_is_offered_as_the_store_and_taken_as_it_is() {
    let m = Machine::new();
    let repo = by_hand(&m, "api", ".claude/memory/Acme Corp");
    m.repo(".claude/memory");
    let note = m.save_note(".claude/memory/Acme Corp", "old", "from before");
    m.save_note(m.default_folder(&repo), "new", "stranded since");
    m.memroute(&repo, &["assign", "Acme Corp", "--yes"])
        .code(2)
        .says("memroute init --store ~/.claude/memory");

    m.memroute("", &["init", "--store", ".claude/memory"])
        .ok()
        .says("Added client Acme Corp")
        .says("asks before each save");
    m.memroute(&repo, &["assign", "Acme Corp"]).ok();
    assert_eq!(
        m.local(&repo)["autoMemoryDirectory"],
        m.text_path(".claude/memory/Acme Corp")
    );
    assert!(note.exists() && note.with_file_name("repos/api/new.md").exists());
}

#[test]
fn the_notes_of_a_committed_route_are_pointed_out() {
    let m = Machine::new();
    m.write_json(
        m.repo("api").join(".claude/settings.json"),
        &json!({ "autoMemoryDirectory": "~/notes" }),
    );
    m.save_note("notes", "plan", "ship it");
    m.memroute("api", &["assign", "acme"])
        .ok()
        .says("memroute notes import ~/notes acme");
}

#[test]
fn conversations_from_someone_elses_folder_are_neither_resumed_nor_read() {
    let m = Machine::new();
    let repo = by_hand(&m, "api", ".claude/memory/zebra");
    let transcript = m.write(m.default_folder(&repo).with_file_name("old.jsonl"), "");
    std::thread::sleep(std::time::Duration::from_millis(30));
    m.memroute(&repo, &["assign", "acme", "--yes"]).ok();
    let read = json!({ "tool_name": "Read", "tool_input": { "file_path": transcript } });
    m.hook(&repo, "guard-tool", read).says("deny");
    m.hook(
        &repo,
        "guard-start",
        json!({ "session_id": "old", "source": "resume", "transcript_path": transcript }),
    );
    m.hook(&repo, "guard-prompt", json!({ "session_id": "old" }))
        .says("began under another client");
}
