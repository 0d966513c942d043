use serde_json::json;

use crate::support::{Machine, two_laptops};

#[test]
fn undo_goes_back_a_command_at_a_time() {
    let m = Machine::new();
    let repo = m.repo_with_remote("api", "git@git.invalid:acme/api.git");
    let note = m.save_note(m.default_folder(&repo), "plan", "ship it");
    let age = note.metadata().unwrap().modified().unwrap();
    let commands: [&[&str]; 5] = [
        &["assign", "acme"],
        &["assign", "zebra", "--yes"],
        &["client", "rename", "acme", "Acme Ltd"],
        &["store", "move", "../vault"],
        &["unassign"],
    ];
    let history = commands.map(|command| {
        let before = m.user_files();
        m.memroute(&repo, command).ok();
        before
    });
    let listed = m.memroute("", &["undo", "--list", "--json"]).ok().json();
    assert_eq!(listed["entries"][1]["command"], "store move");
    for before in history.iter().rev() {
        m.memroute("", &["undo"]).ok();
        assert_eq!(m.user_files(), *before);
    }
    assert_eq!(note.metadata().unwrap().modified().unwrap(), age);
    m.memroute("", &["undo"]).code(2).says("nothing to undo");
}

#[test]
fn undo_refuses_to_overwrite_a_later_edit() {
    let m = Machine::new();
    let repo = m.routed("api", "acme");
    m.edit_local(&repo, |settings| settings["model"] = json!("mine"));
    let before = m.user_files();
    m.memroute("", &["undo"])
        .code(2)
        .says("settings.local.json has changed since");
    assert_eq!(m.user_files(), before);
}

/// The paths in a client's folder, with the content of each.
fn files_of(m: &Machine, client: &str) -> Vec<(String, String)> {
    let folder = m.store().join(client);
    let files = m.snapshot().into_iter();
    files
        .filter_map(|(path, text)| {
            let name = m
                .path(path)
                .strip_prefix(&folder)
                .ok()?
                .to_str()?
                .to_owned();
            Some((name, text))
        })
        .collect()
}

fn has_fact(m: &Machine, client: &str, fact: &str) -> bool {
    let files = files_of(m, client);
    files.iter().any(|(_, text)| text.contains(fact))
}

#[test]
fn notes_that_have_synced_leave_the_client_on_every_laptop_and_the_remote_is_named() {
    let (m, other, remote) = two_laptops();
    let repo = m.repo("web");
    let notes = ["one", "two", "three", "four"]
        .map(|name| m.save_note(m.default_folder(&repo), name, "day rate"));
    m.memroute(&repo, &["assign", "zebra"]).ok();
    other.memroute("", &["client", "add", "newcomer"]).ok();
    for laptop in [&other, &m, &other] {
        laptop.memroute("", &["sync"]).ok();
    }
    assert!(has_fact(&other, "zebra", "day rate"));

    m.memroute("", &["undo"])
        .ok()
        .says(&format!("the history of {remote} already has"))
        .says("zebra stays a client");
    for laptop in [&m, &other] {
        laptop.memroute("", &["sync"]).ok();
    }
    assert!(notes.iter().all(|note| note.exists()) && !m.exists(repo.join(".claude")));
    assert!(!has_fact(&m, "zebra", "day rate") && !m.files_on(&remote).contains("one.md"));
    m.memroute("", &["list"]).ok().says("newcomer");
}

#[test]
fn a_misfiled_note_that_only_reached_a_snapshot_never_reaches_the_remote() {
    let (m, _, _) = two_laptops();
    let own = m.bare_remote("globex.git");
    m.memroute("", &["client", "add", "globex", "--remote", &own])
        .ok();
    m.save_note(m.store().join("acme"), "rates", "day rate");
    m.memroute("api", &["notes", "move", "rates.md", "globex"])
        .ok();
    std::fs::rename(&own, m.outside("away")).unwrap();
    m.memroute("", &["sync"]).code(1);
    std::fs::rename(m.outside("away"), &own).unwrap();

    m.memroute("", &["undo"]).ok().never_says("already has");
    m.memroute("", &["sync"]).ok();
    m.git(&own, &["cat-file", "--batch-all-objects", "--batch"])
        .never_says("day rate");
    assert!(has_fact(&m, "acme", "day rate") && !has_fact(&m, "globex", "day rate"));
}

#[test]
fn a_note_saved_under_the_wrong_client_is_named_before_it_reaches_that_clients_remote() {
    let m = Machine::new();
    let own = m.bare_remote("globex.git");
    m.memroute("", &["client", "add", "globex", "--remote", &own])
        .ok();
    m.routed("api", "globex");
    m.save_note(m.store().join("globex"), "rates", "day rate");
    m.memroute("", &["undo"])
        .ok()
        .says(&format!("the next sync sends rates.md to {own}"));
}

#[test]
fn a_clock_that_was_ahead_does_not_let_undo_drop_a_synced_client() {
    let (m, other, _) = two_laptops();
    m.routed("web", "zebra");
    let journal = std::fs::read_dir(m.state().join("journal")).unwrap();
    let newest = journal.map(|file| file.unwrap().path()).max().unwrap();
    let mut entry = m.read_json(&newest);
    entry["time"] = json!("2099-01-01T00:00:00Z");
    m.write_json(&newest, &entry);
    m.memroute("", &["sync"]).ok();
    m.memroute("", &["undo"]).ok().says("has synced");
    for laptop in [&m, &other] {
        laptop.memroute("", &["sync"]).ok();
    }
    other.memroute("", &["list"]).ok().says("zebra");
}

#[test]
fn an_assign_is_undone_after_claude_code_has_saved_and_edited_notes() {
    let m = Machine::new();
    let repo = m.repo("api");
    let default = m.default_folder(&repo);
    m.save_note(&default, "plan", "ship it");
    m.memroute(&repo, &["assign", "acme"]).ok();
    let own = m.store().join("acme/repos/api");
    m.write(own.join("plan.md"), "ship it on Friday");
    m.save_note(m.store().join("acme"), "shared", "for all repos");
    m.save_note(&own, "later", "for this repo");
    m.save_note(&default, "meanwhile", "from an older window");

    m.memroute("", &["undo"]).ok().says("acme stays a client");
    assert!(!m.exists(repo.join(".claude")));
    assert_eq!(m.read(default.join("plan.md")), "ship it on Friday");
    let index = m.read(default.join("MEMORY.md"));
    assert!(index.contains("(plan.md)") && index.contains("(meanwhile.md)"));
    assert!(!has_fact(&m, "acme", "ship it") && !has_fact(&m, "acme", "plan.md"));
    assert!(m.read(own.join("MEMORY.md")).contains("(later.md)"));
    let index = m.read(m.store().join("acme/MEMORY.md"));
    assert!(index.contains("(shared.md)") && index.contains("(repos/api/MEMORY.md)"));
}

#[test]
fn an_edit_made_under_the_wrong_client_is_set_aside_and_reaches_neither() {
    let m = Machine::new();
    m.routed("api", "acme");
    m.routed("shop", "zebra");
    m.save_note(m.store().join("acme"), "rates", "day rate");
    let before = files_of(&m, "acme");
    m.memroute("api", &["notes", "move", "rates.md", "zebra"])
        .ok();
    m.write(m.store().join("zebra/rates.md"), "day rate, and the merger");

    m.memroute("", &["undo"])
        .ok()
        .says("removed/zebra/rates.md");
    assert_eq!(files_of(&m, "acme"), before);
    assert_eq!(files_of(&m, "zebra"), []);
    assert!(
        m.read(m.state().join("removed/zebra/rates.md"))
            .contains("merger")
    );
}

#[test]
fn a_note_saved_after_a_client_came_back_to_this_laptop_still_syncs() {
    let (a, b, _) = two_laptops();
    b.memroute("", &["client", "remove", "acme", "--here", "--yes"])
        .ok();
    b.memroute("api", &["assign", "acme"]).ok();
    b.save_note(b.store().join("acme"), "late", "a late fact");
    b.memroute("", &["undo"]).ok().says("stays on this laptop");
    for laptop in [&b, &a] {
        laptop.memroute("", &["sync"]).ok();
    }
    assert!(has_fact(&a, "acme", "a late fact"));
}

#[test]
fn a_client_that_has_gained_notes_outlives_the_undo_of_its_assign() {
    let m = Machine::new();
    m.routed("api", "acme");
    m.save_note(m.store().join("acme"), "plan", "ship it");
    m.memroute("", &["undo"]).ok();
    m.memroute("", &["list"])
        .ok()
        .says("acme  1 note")
        .never_says("api");
}

#[test]
fn an_entry_that_is_larger_than_any_note_may_be_is_undone() {
    let m = Machine::new();
    let note = m.default_folder(m.repo("api")).join("log.md");
    m.write(&note, "x".repeat(9 << 20));
    m.memroute("api", &["assign", "acme"]).ok();
    assert!(!m.exists(&note));
    m.memroute("api", &["undo"]).ok();
    assert_eq!(m.read(&note).len(), 9 << 20);
}

#[test]
fn an_edited_index_line_outlives_the_undo_of_its_import() {
    let m = Machine::new();
    let repo = m.repo("api");
    m.save_note(m.default_folder(&repo), "deploy", "staging first");
    m.memroute(&repo, &["assign", "acme"]).ok();
    let index = m.store().join("acme/repos/api/MEMORY.md");
    m.write(&index, "- [Deploy](deploy.md) — never on Fridays\n");
    m.memroute("", &["undo"])
        .ok()
        .says("the edited version is now");
    assert!(
        m.snapshot()
            .values()
            .any(|text| text.contains("never on Fridays"))
    );
    assert!(m.exists(m.default_folder(&repo).join("deploy.md")));
}
