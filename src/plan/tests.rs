//! Plans and the journal, on a scratch folder.

use std::path::{Path, PathBuf};

use json_patch::jsonptr::PointerBuf;
use serde_json::json;
use tempfile::TempDir;

use super::journal::{Author, Journal, JournalEntry};
use super::*;
use crate::error::ErrorKind;
use crate::fs::json::Document;

struct Scratch(TempDir);

impl Scratch {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) -> PathBuf {
        std::fs::write(self.path(name), text).unwrap();
        self.path(name)
    }

    fn journal(&self) -> Journal {
        Journal {
            folder: self.path("journal"),
            lock_file: self.path("lock"),
            underway_file: self.path("underway"),
            attribute: Box::new(|_| Some(PathsByClient::new())),
        }
    }

    /// Applies `draft`, and makes any later plan with `plan_again`.
    fn apply(&self, draft: Plan, mut plan_again: impl FnMut() -> Plan) -> Result<()> {
        let author = Some(Author::Command("test".into()));
        let plan_again = || Ok((plan_again(), ()));
        self.journal().apply(author, (draft, ()), plan_again)?;
        Ok(())
    }

    fn entries(&self) -> Vec<JournalEntry> {
        let files = self.journal().files().unwrap();
        let entries = files.iter().map(|file| Journal::entry(file).unwrap());
        entries.collect()
    }
}

fn text(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap()
}

fn appending(file: &Path, line: &str) -> Plan {
    let mut plan = Plan::default();
    let before = plan.text(file).unwrap();
    plan.write(file, before + line).unwrap();
    plan
}

#[test]
fn a_plan_sees_its_own_writes_and_touches_no_file() {
    let scratch = Scratch::new();
    let file = scratch.write("file", "old");
    let mut plan = appending(&file, " new");
    assert_eq!(plan.text(&file).unwrap(), "old new");
    plan.remove(&file).unwrap();
    assert_eq!(plan.read(&file).unwrap(), None);
    assert_eq!(plan.changes().count(), 1);
    assert_eq!(text(&file), "old");
}

#[test]
fn a_plan_that_ends_where_it_began_is_empty_and_leaves_no_entry() {
    let scratch = Scratch::new();
    let file = scratch.write("file", "old");
    let mut plan = appending(&file, " new");
    plan.write(&file, "old").unwrap();
    assert!(plan.is_empty());
    scratch.apply(plan, || unreachable!()).unwrap();
    assert!(scratch.entries().is_empty());
}

#[test]
fn a_file_that_is_put_first_can_still_be_edited_like_the_others() {
    let scratch = Scratch::new();
    let files = ["a", "b", "c", "d"].map(|name| scratch.path(name));
    let mut plan = Plan::default();
    for file in &files {
        plan.write(file, "first").unwrap();
    }
    plan.put_first(&files[2]);
    for file in &files {
        plan.write(file, file.to_str().unwrap()).unwrap();
    }
    let order: Vec<&Path> = plan.changes().map(Change::path).collect();
    assert_eq!(order, [&files[2], &files[0], &files[1], &files[3]]);
    scratch.apply(plan, || unreachable!()).unwrap();
    for file in &files {
        assert_eq!(text(file), file.to_str().unwrap());
    }
}

#[test]
fn a_folder_is_found_where_the_plan_moves_it() {
    let scratch = Scratch::new();
    std::fs::create_dir_all(scratch.path("old/acme")).unwrap();
    let mut plan = Plan::default();
    plan.move_folder(&scratch.path("old"), &scratch.path("new"));
    assert!(plan.will_have_folder(&scratch.path("new/acme")));
    assert!(!plan.will_have_folder(&scratch.path("new/zebra")));
}

#[test]
fn an_edit_between_planning_and_applying_is_kept() {
    let scratch = Scratch::new();
    let file = scratch.write("file", "old");
    let draft = appending(&file, " ours");
    scratch.write("file", "theirs");
    scratch.apply(draft, || appending(&file, " ours")).unwrap();
    assert_eq!(text(&file), "theirs ours");
    assert_eq!(scratch.entries().len(), 1);
}

#[test]
fn a_file_that_keeps_changing_ends_the_run() {
    let scratch = Scratch::new();
    let file = scratch.write("file", "");
    let racing = || {
        let plan = appending(&file, "ours");
        scratch.write("file", &(text(&file) + "x"));
        plan
    };
    let error = scratch.apply(racing(), racing).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Outdated);
    assert!(!text(&file).contains("ours"));
}

#[test]
fn consent_carries_over_by_id_and_not_by_wording() {
    for (client, wording, is_applied) in [("acme", "Reworded?", true), ("zebra", "Go on?", false)] {
        let scratch = Scratch::new();
        let file = scratch.write("file", "old");
        let asking = |client: &str, wording: &str| {
            let mut plan = appending(&file, " ours");
            plan.ask(Topic::RemoveClient.about(client), wording);
            plan
        };
        let draft = asking("acme", "Go on?");
        scratch.write("file", "theirs");
        let result = scratch.apply(draft, || asking(client, wording));
        assert_eq!(result.is_ok(), is_applied);
        assert_eq!(text(&file).contains("ours"), is_applied);
    }
}

#[test]
fn the_entry_of_a_failed_run_holds_only_what_was_done() {
    let scratch = Scratch::new();
    let file = scratch.write("file", "old");
    let mut plan = appending(&file, " new");
    plan.create_folder(&file.join("below-a-file"));
    plan.write(&scratch.path("never"), "text").unwrap();
    assert!(scratch.apply(plan, || unreachable!()).is_err());
    let changes = &scratch.entries()[0].changes;
    assert_eq!(Vec::from_iter(changes.iter().map(Change::path)), [&file]);
}

#[test]
fn an_entry_keeps_any_bytes_and_the_client_that_the_plan_names() {
    let scratch = Scratch::new();
    let file = scratch.path("picture");
    std::fs::write(&file, [0xff, 0, 0xfe]).unwrap();
    let mut plan = Plan::default();
    plan.remove(&file).unwrap();
    plan.attribute(&file, "acme");
    scratch.apply(plan, || unreachable!()).unwrap();

    let entry = scratch.entries().remove(0);
    assert!(entry.clients.unwrap()["acme"].contains(&file));
    let Change::File(change) = &entry.changes[0] else {
        panic!("the change is not that of a file");
    };
    assert_eq!(change.before.as_ref().unwrap().bytes, [0xff, 0, 0xfe]);
}

fn start_edit(file: &Path, footprint: Option<Footprint>) -> SettingsEdit {
    let bytes = std::fs::read(file).ok();
    let document = Document::parse(bytes.as_deref().unwrap_or_default()).unwrap();
    SettingsEdit::new(file, bytes, document, footprint)
}

/// Adds a deny rule to the file, lets `between` run, and takes the rule out again.
fn add_and_withdraw(scratch: &Scratch, file: &Path, between: impl FnOnce()) {
    let list = PointerBuf::parse("/permissions/deny").unwrap();
    let mut edit = start_edit(file, None);
    let rule = Wanted::Item(list.clone(), json!("rule"));
    edit.ensure(&rule).unwrap();
    let rendered = edit.render().unwrap();
    let mut plan = Plan::default();
    edit.write(rendered, &mut plan).unwrap();
    scratch.apply(plan, || unreachable!()).unwrap();
    assert!(text(file).contains("rule"));

    between();
    let mut edit = start_edit(file, Some(edit.footprint));
    edit.remove_items(&list, |item| item == "rule").unwrap();
    let mut plan = Plan::default();
    edit.finish_withdrawal(&mut plan).unwrap();
    scratch.apply(plan, || unreachable!()).unwrap();
}

#[test]
fn a_withdrawal_restores_the_file_byte_for_byte() {
    let scratch = Scratch::new();
    let original = "\u{feff}{\r\n\t\"model\" : \"mine\"\r\n}";
    let file = scratch.write("settings.json", original);
    add_and_withdraw(&scratch, &file, || {});
    assert_eq!(text(&file), original);
}

#[test]
fn a_withdrawal_keeps_later_edits_and_drops_what_was_made_for_it() {
    let scratch = Scratch::new();
    let file = scratch.write("settings.json", r#"{"model": "old"}"#);
    add_and_withdraw(&scratch, &file, || {
        scratch.write("settings.json", &text(&file).replace("old", "new"));
    });
    let settings: serde_json::Value = serde_json::from_str(&text(&file)).unwrap();
    assert_eq!(settings, json!({ "model": "new" }));

    let made = scratch.path("folder/settings.json");
    add_and_withdraw(&scratch, &made, || {});
    assert!(!scratch.path("folder").exists());
}
