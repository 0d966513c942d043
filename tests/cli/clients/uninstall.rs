//! Leaving memroute: `uninstall` and `unassign --restore-notes`.

use std::path::Path;

use serde_json::json;

use crate::support::{LOCAL, Machine, OVERRIDE, two_laptops};

/// The text of each note that the index in `folder` links to, in the index's order.
fn indexed_notes(m: &Machine, folder: &Path) -> Vec<String> {
    let index = m.read(folder.join("MEMORY.md"));
    let targets = index.split("](").skip(1);
    targets
        .map(|rest| m.read(folder.join(rest.split_once(')').unwrap().0)))
        .collect()
}

#[track_caller]
fn assert_loads(m: &Machine, folder: &Path, facts: &[&str]) {
    let notes = indexed_notes(m, folder);
    assert_eq!(notes.len(), facts.len(), "{notes:?}");
    for (note, fact) in notes.iter().zip(facts) {
        assert!(note.contains(fact), "{fact} is not in {note}");
    }
}

/// Two repos of acme and one of zebra, each with a note from before, and one note of acme's own.
fn lived_in() -> Machine {
    let m = Machine::new();
    for (repo, client) in [("api", "acme"), ("web", "acme"), ("shop", "zebra")] {
        m.repo_with_remote(repo, &format!("git@git.invalid:team/{repo}"));
        m.save_note(m.default_folder(repo), "tests", &format!("fact of {repo}"));
        m.memroute(repo, &["assign", client]).ok();
    }
    m.save_note(m.store().join("acme"), "tests", "fact of the client");
    m
}

#[test]
fn each_repo_gets_its_own_notes_and_its_clients_and_nothing_of_memroute_stays() {
    let m = lived_in();
    let worktree = m.worktree("api", "api-fix");
    m.hook(&worktree, "start", json!({}));
    m.memroute("", &["hooks", "install"]).ok();
    let installed = m.user_files();
    m.memroute("", &["uninstall", "--dry-run"]).ok();
    m.memroute("", &["uninstall"]).code(2).says("--yes");
    assert_eq!(m.user_files(), installed);

    m.memroute("", &["uninstall", "--yes"])
        .ok()
        .says(&format!("remains in {}", m.shown(m.store())));
    let shared = "fact of the client";
    assert_loads(&m, &m.default_folder("api"), &["fact of api", shared]);
    assert_loads(&m, &m.default_folder("web"), &["fact of web", shared]);
    assert_loads(&m, &m.default_folder("shop"), &["fact of shop"]);
    for (path, text) in m.user_files() {
        if m.path(&path).starts_with(m.store()) {
            assert_eq!(installed[&path], text);
        } else {
            assert!(
                !text.contains("memroute") && !text.contains("settings.local"),
                "{path:?}"
            );
        }
    }
    m.memroute("", &["uninstall"])
        .ok()
        .says("no routes or hooks");

    m.memroute("", &["undo"]).ok();
    assert_eq!(m.user_files(), installed);
}

#[test]
fn a_personal_note_stays_with_every_repo_and_does_not_say_where_it_came_from() {
    let m = lived_in();
    m.save_note(m.store().join("acme"), "style", "short answers");
    m.memroute("api", &["notes", "share", "style.md", "--yes"])
        .ok();
    m.memroute("", &["uninstall", "--yes"]).ok();
    let folder = m.default_folder("shop");
    assert_loads(&m, &folder, &["fact of shop", "short answers"]);
    assert!(!m.read(folder.join("MEMORY.md")).contains("acme"));
}

/// Adds a note and its line to the memory folder.
fn add_note(m: &Machine, folder: &Path, name: &str, hook: &str) {
    m.write(folder.join(name), format!("the text about {hook}\n"));
    let index = std::fs::read_to_string(folder.join("MEMORY.md")).unwrap_or_default();
    let line = format!("- [note]({name}) — {hook}\n");
    m.write(folder.join("MEMORY.md"), index + &line);
}

/// [`lived_in`], with a personal note and with client-wide text that is no note's line.
fn lived_in_with_personal_note() -> Machine {
    let m = lived_in();
    let acme = m.store().join("acme");
    add_note(&m, &acme, "style.md", "never push unasked");
    m.memroute("api", &["notes", "share", "style.md", "--yes"])
        .ok();
    let index = m.read(acme.join("MEMORY.md"));
    m.write(acme.join("MEMORY.md"), format!("# All\n- be kind\n{index}"));
    m
}

#[test]
fn a_personal_note_keeps_its_index_line_unless_that_names_a_client() {
    let m = lived_in_with_personal_note();
    let index = m.default_folder("shop").join("MEMORY.md");
    m.memroute("shop", &["unassign", "--restore-notes"]).ok();
    assert!(
        m.read(index)
            .ends_with("- [note](style.md) — never push unasked\n")
    );

    let personal = m.store().join("personal.notes/MEMORY.md");
    m.write(&personal, m.read(&personal).replace("unasked", "at zebra"));
    m.memroute("api", &["unassign", "--restore-notes"]).ok();
    let index = m.read(m.default_folder("api").join("MEMORY.md"));
    assert!(index.contains("(style.md)") && !index.contains("zebra"));
}

#[test]
fn notes_come_back_whatever_their_folders_are_called() {
    let m = Machine::new();
    let folder = m.default_folder(m.repo("api"));
    add_note(&m, &folder, "repos/x/y.md", "nested");
    add_note(&m, &folder, "repos/x/MEMORY.md", "listing");
    m.memroute("api", &["assign", "acme"]).ok();
    add_note(&m, &m.store().join("acme"), "repos/z/w.md", "for all");
    m.memroute("", &["uninstall", "--yes"]).ok();
    assert_loads(&m, &folder, &["nested", "listing", "for all"]);
}

#[test]
fn leaving_and_coming_back_changes_no_note() {
    for leave in [&["uninstall", "--yes"], &["unassign", "--restore-notes"]] {
        let m = lived_in_with_personal_note();
        m.routed("docs", "acme");
        let notes = || {
            let mut files = m.user_files();
            files.retain(|path, _| m.path(path).starts_with(m.store()));
            files
        };
        let before = notes();
        let repos = [("api", "acme"), ("docs", "acme"), ("shop", "zebra")];
        for (repo, _) in repos {
            m.memroute(repo, leave).ok();
        }
        for (repo, client) in repos {
            m.memroute(repo, &["assign", client, "--yes"])
                .ok()
                .says("that the store already has");
            assert!(!m.exists(m.default_folder(repo)), "{repo}");
        }
        assert_eq!(notes(), before);
    }
}

#[test]
fn coming_back_keeps_edited_copies_edited_lines_and_what_they_link_to() {
    let m = lived_in_with_personal_note();
    let acme = m.store().join("acme");
    for name in ["linked", "reworded", "untouched"] {
        add_note(&m, &acme, &format!("{name}.md"), name);
    }
    m.memroute("", &["uninstall", "--yes"]).ok();
    let folder = m.default_folder("api");
    m.write(folder.join("style.md"), "edited, see [[linked]]");
    let index = m.read(folder.join("MEMORY.md"));
    m.write(
        folder.join("MEMORY.md"),
        index.replace("— reworded", "— new"),
    );

    m.memroute("api", &["assign", "acme", "--yes"]).ok();
    let facts = ["fact of api", "about linked", "about reworded", "edited"];
    assert_loads(&m, &acme.join("repos/team--api"), &facts);
}

#[test]
fn the_other_laptops_notice_nothing() {
    let (a, _, _) = two_laptops();
    let manifest = a.read(a.store().join("memroute.json"));
    a.memroute("", &["uninstall", "--yes"]).ok();
    assert_eq!(a.read(a.store().join("memroute.json")), manifest);
    assert!(!a.exists("api/.claude"));
}

#[test]
fn one_checkout_leaves_with_its_notes_and_keeps_what_its_default_folder_had() {
    let m = lived_in();
    m.save_note(m.default_folder("api"), "tests", "saved outside");
    m.memroute("api", &["unassign", "--restore-notes"]).ok();
    let facts = ["fact of api", "fact of the client", "saved outside"];
    assert_loads(&m, &m.default_folder("api"), &facts);
    assert!(!m.exists("api/.claude") && m.client_at("web") == "acme");
    assert!(!m.exists(m.default_folder("web")));
}

#[test]
fn a_default_folder_that_another_repo_loads_gets_no_notes() {
    let m = Machine::new();
    m.routed("a-b", "acme");
    m.repo("a/b");
    m.save_note(m.store().join("acme"), "plan", "ship it");
    m.memroute("", &["uninstall", "--yes"])
        .code(1)
        .says("~/a-b did not get its notes back");
    assert!(!m.exists(m.default_folder("a/b")) && !m.exists("a-b/.claude"));
}

#[test]
fn a_hand_made_route_comes_back_with_notes_only_if_its_folder_was_the_clients() {
    for (folder, is_filled) in [("notes/acme", true), ("notes/zebra", false)] {
        let m = Machine::new();
        let route = json!({ "env": { OVERRIDE: m.path(folder) } });
        m.write_json(m.repo("api").join(LOCAL), &route);
        m.save_note(folder, "old", "from before");
        m.memroute("api", &["assign", "acme", "--yes"]).ok();
        m.save_note(m.store().join("acme"), "new", "saved since");

        m.memroute("", &["uninstall", "--yes"])
            .code(i32::from(!is_filled));
        assert_eq!(m.local("api"), route);
        assert!(m.exists(m.path(folder).join("old.md")));
        assert_eq!(m.exists(m.path(folder).join("new.md")), is_filled);
    }
}

#[test]
fn moved_and_copied_checkouts_are_found_and_a_missing_one_is_reported() {
    let m = lived_in();
    m.save_note(m.default_folder(m.repo("local")), "tests", "fact of local");
    m.memroute("local", &["assign", "zebra"]).ok();
    m.rename("api", "api2");
    m.rename("local", "local2");
    m.copy("shop", "shop2");
    m.rename("web", m.outside("web"));
    m.memroute("", &["uninstall", "--yes"])
        .code(1)
        .says("cannot find ~/web")
        .never_says("cannot find ~/api")
        .never_says("you can delete");
    for repo in ["api2", "local2", "shop2"] {
        assert!(!m.exists(m.path(repo).join(LOCAL)), "{repo}");
    }
    let shared = "fact of the client";
    assert_loads(&m, &m.default_folder("api2"), &["fact of api", shared]);
    assert_loads(&m, &m.default_folder("local2"), &["fact of local"]);
    assert!(!m.read("api2/.git/info/exclude").contains("settings.local"));

    let web = m.outside("web");
    m.memroute(&web, &["unassign", "--restore-notes"]).ok();
    assert_loads(&m, &m.default_folder(&web), &["fact of web", shared]);
    m.memroute("", &["uninstall", "--yes"]).ok();
}

#[test]
fn a_copied_checkout_loses_its_ignore_line_with_its_route() {
    let m = Machine::new();
    let repo = m.routed("api", "acme");
    for copy in ["unassigned", "reassigned"] {
        m.copy(&repo, copy);
    }
    m.memroute("unassigned", &["unassign"]).ok();
    m.memroute("reassigned", &["assign", "zebra", "--yes"]).ok();
    m.memroute("", &["uninstall", "--yes"]).ok();
    for checkout in ["api", "unassigned", "reassigned"] {
        let file = m.path(checkout).join(".git/info/exclude");
        let lines = std::fs::read_to_string(file).unwrap_or_default();
        assert!(!lines.contains(".claude"), "{checkout}: {lines}");
    }
}
