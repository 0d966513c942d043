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
        .says("no earlier version");
    a.run(&["notes", "restore", "../memroute.json"])
        .code(2)
        .says("no path of a note");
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
