//! `notes log` and `notes restore`.

use serde_json::{Value, json};

use super::{Laptop, Remote, converge, line, note, pair};

fn log(laptop: &Laptop) -> Vec<Value> {
    laptop.run(&["notes", "log", "acme", "--json"]).ok().json()["revisions"]
        .as_array()
        .unwrap()
        .clone()
}

#[test]
fn the_log_tells_what_changed_when_and_where() {
    let (remote, a, b) = pair();
    b.replace("acme/one.md", "Fact one.", "Edited on B.");
    converge(&b, &a);
    a.put("acme/draft.md", "Offline.\n");
    remote.while_down(|| a.sync().code(1).says("recorded 1 change"));

    let revisions = log(&a);
    let column = |key: &str| {
        revisions
            .iter()
            .map(|revision| revision[key].clone())
            .collect::<Value>()
    };
    assert_eq!(
        (column("this_laptop"), column("synced")),
        (json!([true, false, true]), json!([false, true, true]))
    );
    assert_eq!(
        revisions[0]["changes"],
        json!([{ "note": "draft.md", "kind": "added" }])
    );
    assert_eq!(
        revisions[1]["changes"],
        json!([{ "note": "one.md", "kind": "edited" }])
    );
    assert_eq!(
        (&revisions[1]["laptop"], &log(&b)[0]["this_laptop"]),
        (&log(&b)[0]["laptop"], &json!(true))
    );
    assert!(
        revisions[1]["time"]
            .as_str()
            .unwrap()
            .parse::<jiff::Timestamp>()
            .unwrap()
            <= jiff::Timestamp::now()
    );
    a.run(&["notes", "log"])
        .ok()
        .says("globex")
        .says("(this laptop)")
        .says("snapshot only")
        .says("one.md (edited)");
    a.run(&["notes", "log", "acme", "--note", "two.md"])
        .ok()
        .never_says("edited")
        .never_says("globex");
}

#[test]
fn a_deleted_note_comes_back_with_its_own_line() {
    let (_remote, a, b) = pair();
    a.replace("acme/MEMORY.md", "about two", "in the user's words");
    a.sync().ok();
    a.forget("acme", "two");
    let without = converge(&a, &b);
    b.run(&["notes", "restore", "two.md", "--dry-run"])
        .ok()
        .says("Would restore");
    b.run(&["notes", "restore", "two.md"]).ok();
    b.run(&["undo"]).ok();
    assert_eq!(b.notes("acme"), without);
    b.run(&["notes", "restore", "two.md"]).ok();
    let notes = converge(&b, &a);
    assert!(
        notes["two.md"] == note("two", "Fact two.")
            && notes["MEMORY.md"].contains("(two.md) — in the user's words")
    );
}

#[test]
fn any_version_comes_back_without_a_remote() {
    let a = Laptop::with_clients(&["acme"]);
    a.remember("acme", "one", "First.");
    a.sync()
        .ok()
        .says("recorded 2 changes")
        .says("init --remote");
    for (from, to) in [("First.", "Second."), ("Second.", "Third.")] {
        a.replace("acme/one.md", from, to);
        a.put("acme/MEMORY.md", line("one").replace("about one", to));
        a.sync().ok();
    }
    a.sync().ok().says("nothing new");
    a.run(&["notes", "restore", "one.md"]).ok();
    assert_eq!(a.get("acme/one.md"), note("one", "Second."));
    a.run(&[
        "notes",
        "restore",
        "one.md",
        "--revision",
        &log(&a)[2]["id"].as_str().unwrap()[..8],
    ])
    .ok();
    assert_eq!(
        (a.get("acme/one.md"), a.index("acme")),
        (note("one", "First."), line("one"))
    );
    a.run(&["notes", "restore", "never.md"])
        .code(2)
        .says("there is no note");
    a.run(&["notes", "restore", "../memroute.json"])
        .code(2)
        .says("there is no note");
}

#[test]
fn history_reaches_back_before_a_client_got_its_own_remote() {
    let ((_remote, a, _b), own) = (pair(), Remote::new());
    a.forget("acme", "two");
    a.sync().ok();
    a.give_remote("acme", &own).ok();
    a.run(&["notes", "restore", "two.md"]).ok();
    assert_eq!(a.get("acme/two.md"), note("two", "Fact two."));
}

const RESTORE_DELETED: [&str; 5] = ["notes", "restore", "--deleted", "--client", "acme"];

#[test]
fn one_command_restores_all_that_a_teammate_deleted() {
    let (remote, a, b) = pair();
    a.remember("acme", "old", "Deleted on purpose, long ago.");
    a.sync().ok();
    a.forget("acme", "old");
    a.put("acme/repos/api/MEMORY.md", line("tests"));
    a.put("acme/repos/api/tests.md", note("tests", "Run make."));
    let before = converge(&a, &b);
    remote.edit(|mate| std::fs::remove_file(mate.path("acme/one.md")).unwrap());
    remote.edit(|mate| std::fs::remove_dir_all(mate.path("acme")).unwrap());

    a.sync()
        .ok()
        .says("4 notes were deleted")
        .says("notes restore --deleted");
    a.run(&RESTORE_DELETED).ok();
    assert_eq!(converge(&a, &b), before);

    // Running it again goes further back.
    a.run(&RESTORE_DELETED).ok().says("old.md");
    a.run(&RESTORE_DELETED).code(2).says("no deleted note");
}

/// A teammate's clone with a commit of its own, made before whatever the laptops do next.
fn teammate_of(remote: &Remote) -> Laptop {
    let mate = Laptop::new();
    mate.git("", &["clone", "--quiet", &remote.url, "clone"]);
    mate.write("clone/acme/mate.md", "From a teammate.\n");
    mate.git("clone", &["add", "--all"]);
    mate.git("clone", &["commit", "--quiet", "--message", "Add a note"]);
    mate
}

#[test]
fn history_is_found_through_a_merge_commit() {
    let (remote, a, b) = pair();
    let mate = teammate_of(&remote);
    a.remember("acme", "gone", "Precious.");
    a.sync().ok();
    a.forget("acme", "gone");
    a.sync().ok();
    mate.git("clone", &["pull", "--quiet", "--no-rebase", "--no-edit"]);
    mate.git("clone", &["push", "--quiet"]);
    b.sync().ok();

    // The deletion, the addition, the teammate's note and the start. The merge changed nothing.
    assert_eq!(log(&b).len(), 4);
    b.run(&["notes", "restore", "gone.md"]).ok();
    assert_eq!(b.get("acme/gone.md"), note("gone", "Precious."));
}

#[test]
fn notes_that_a_careless_merge_dropped_come_back() {
    let (remote, a, _b) = pair();
    let mate = teammate_of(&remote);
    a.remember("acme", "four", "Precious.");
    a.sync().ok();
    mate.git(
        "clone",
        &[
            "pull",
            "--quiet",
            "--no-rebase",
            "--no-edit",
            "--strategy",
            "ours",
        ],
    );
    mate.git("clone", &["push", "--quiet"]);
    a.sync().ok().says("four.md (deleted)");
    a.run(&RESTORE_DELETED).ok();
    assert!(a.has("acme/four.md") && a.index("acme").contains(&line("four")));
}

#[test]
fn a_limit_gives_the_start_of_the_whole_log() {
    let (_remote, a, _b) = pair();
    for client in ["globex", "acme", "globex"] {
        a.put(&format!("{client}/MEMORY.md"), a.index(client) + "More.\n");
        a.sync().ok();
    }
    let revisions = |limit: &str| {
        let log = a
            .run(&["notes", "log", "--json", "--limit", limit])
            .ok()
            .json();
        log["revisions"].as_array().unwrap().clone()
    };
    assert_eq!(revisions("2"), revisions("100")[..2]);
    a.run(&["notes", "log", "--limit", "2"])
        .ok()
        .says("there are more");
    a.run(&["notes", "log", "--limit", "5"])
        .ok()
        .never_says("there are more");
}

#[test]
fn the_log_shows_a_laptops_name_to_a_person_only() {
    let (_remote, a, _b) = pair();
    a.run(&["laptop", "name", "Globex MacBook"]).ok();
    a.run(&["notes", "log", "acme"]).ok().says("Globex MacBook");
    let repo = a.routed("api", "acme");
    let log = a.command(repo).args(&["notes", "log"]);
    let shown = log.env("CLAUDECODE", "1").run();
    shown.ok().says("laptop-").never_says("MacBook");
}
