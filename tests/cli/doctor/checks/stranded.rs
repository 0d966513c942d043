//! Tests of the checks for notes in Claude Code's own folders, where no client's route loads them.

use serde_json::json;

use super::note_from;
use crate::doctor::case::Case;
use crate::doctor::{API, save_old_note};
use crate::support::Machine;

#[test]
fn notes_stranded() {
    Case::new("notes-stranded", |m| note_from(m, API))
        .near_miss(|m| {
            m.mkdir(m.default_folder(API));
        })
        .expect_fix()
        .at("work-api/memory")
        .run();
    Case::new("notes-stranded", |m| {
        save_old_note(m, &m.default_folder(API), "old")
    })
    .near_miss(|m| {
        m.repo("work/hobby");
        note_from(m, "work/hobby");
    })
    .says("work-api/memory acme")
    .run();
    Case::new("notes-stranded", |m| {
        m.repo("work/web");
        save_old_note(m, &m.default_folder("work/web"), "old");
        m.memroute("work/web", &["assign", "acme", "--no-import"])
            .ok();
    })
    .near_miss(|m| {
        m.symlink(m.store().join("acme"), m.default_folder(API));
    })
    .says(r#""severity": "note""#)
    .run();
}

#[test]
fn notes_in_former_store() {
    fn move_store(m: &Machine) {
        m.memroute("", &["store", "move", "vault"]).ok();
    }
    Case::new("notes-in-former-store", |m| {
        move_store(m);
        m.save_note(m.store().join("acme"), "late", "a fact");
    })
    .near_miss(|m| {
        move_store(m);
        m.write(m.store().join("acme/main.rs"), "fn main() {}");
    })
    .expect_fix()
    .run();
}

#[test]
fn notes_orphaned() {
    Case::new("notes-orphaned", |m| {
        note_from(m, "work/gone");
        transcript(m, "work/gone");
    })
    .near_miss(|m| transcript(m, "work/gone"))
    .says("~/work/gone, which moved or is gone")
    .run();
}

#[test]
fn notes_outside_repo() {
    Case::new("notes-outside-repo", |m| note_from(m, ""))
        .near_miss(|m| {
            m.mkdir(m.default_folder(""));
        })
        .run();
    Case::new("notes-outside-repo", |m| {
        m.mkdir("papers");
        note_from(m, "papers");
    })
    .says("~/papers")
    .run();
}

#[test]
fn default_folder_shared() {
    Case::new("default-folder-shared", |m| {
        m.repo("work-api");
        note_from(m, API);
    })
    .near_miss(|m| {
        m.repo("work-api");
    })
    .says("~/work-api shares that folder")
    .run();
    Case::new("default-folder-shared", |m| {
        m.repo("work/客户");
        m.repo("work/顾客");
        note_from(m, "work/客户");
    })
    .near_miss(|m| {
        m.repo("work/客户");
        m.repo("work/顾客们");
        note_from(m, "work/客户");
    })
    .run();
}

#[test]
fn subagent_memory() {
    Case::new("subagent-memory", |m| {
        m.save_note(".claude/agent-memory/reviewer", "style", "short");
    })
    .near_miss(|m| {
        m.mkdir(".claude/agent-memory/reviewer");
        m.save_note("work/api/.claude/agent-memory-local/x", "a", "b");
    })
    .run();
}

fn transcript(m: &Machine, folder: &str) {
    let line = json!({ "cwd": m.path(folder) });
    m.write(
        m.default_folder(folder).with_file_name("s1.jsonl"),
        format!("{{}}\n{line}\n"),
    );
}
