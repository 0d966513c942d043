//! A client's life after its first note: rename, export and removal.

mod laptops;
mod transcripts;
mod uninstall;

use std::io::Read;

use serde_json::{Value, json};

use crate::support::{LOCAL, Machine, two_laptops};

#[test]
fn a_new_name_reaches_every_laptop_and_the_folder_stays() {
    let (a, b, _) = two_laptops();
    let route = a.read(a.path("api").join(LOCAL));
    a.memroute("", &["client", "add", "zebra"]).ok();
    a.memroute("", &["client", "rename", "acme", "Zebra"])
        .code(2);
    a.memroute("", &["client", "rename", "acme", "Acme Ltd"])
        .ok();
    [&a, &b]
        .iter()
        .for_each(|laptop| drop(laptop.memroute("", &["sync"]).ok()));
    assert_eq!(
        (b.client_at("api"), a.read(a.path("api").join(LOCAL))),
        ("Acme Ltd".into(), route)
    );
    a.memroute(a.repo("web"), &["assign", "acme"])
        .code(2)
        .says("now named Acme Ltd");
}

#[test]
fn an_export_holds_the_clients_notes_and_nothing_else() {
    let m = Machine::new();
    let theirs = m.routed("shop", "zebra");
    m.memroute(
        "",
        &[
            "client",
            "add",
            "acme",
            "--remote",
            &m.bare_remote("acme.git"),
        ],
    )
    .ok();
    let folder = m.store().join("acme");
    let note = m.save_note(&folder, "plan", "ship it");
    m.symlink(
        m.save_note(m.store().join("zebra"), "merger", "giraffe"),
        folder.join("link.md"),
    );
    m.write(folder.join("plan.md.tmp.12.ab"), "half");
    let bystander = m.write(".acme.zip.backup", "precious");
    m.memroute("", &["client", "export", "acme"]).ok();
    assert!(bystander.exists());

    let mut archive =
        zip::ZipArchive::new(std::fs::File::open(m.path("acme.zip")).unwrap()).unwrap();
    let names: Vec<String> = (0..archive.len())
        .map(|at| archive.by_index(at).unwrap().name().unwrap().to_string())
        .collect();
    assert_eq!(names, ["acme/MEMORY.md", "acme/plan.md"]);
    let mut text = String::new();
    archive
        .by_index(1)
        .unwrap()
        .read_to_string(&mut text)
        .unwrap();
    assert_eq!(text, m.read(note));

    m.memroute("", &["client", "export", "acme"])
        .code(2)
        .says("exists");
    m.memroute(&theirs, &["client", "export", "acme"])
        .code(2)
        .says("another client's checkout");
    std::fs::rename(&theirs, m.path("moved")).unwrap();
    m.memroute("moved", &["client", "export", "acme"])
        .code(2)
        .says("another client's checkout");
    for (name, text) in [
        ("slip.md", "as at zebra"),
        ("rates.csv", "zebra,900"),
        ("zebra-rates.md", "900"),
    ] {
        let slip = m.write(folder.join(name), text);
        let refusal = m
            .memroute("", &["client", "export", "acme", "-o", "second.zip"])
            .code(2);
        refusal.says(&format!("{name} names another client"));
        std::fs::remove_file(slip).unwrap();
    }
}

#[test]
fn a_removal_reaches_the_other_laptop_where_late_notes_are_set_aside() {
    let (a, b, remote) = two_laptops();
    a.save_note(a.store().join("acme"), "plan", "ship it");
    a.write(a.default_folder("api").with_file_name("1.jsonl"), "");
    a.memroute("", &["sync"]).ok();
    b.save_note(b.store().join("acme"), "late", "unsynced");

    a.memroute("", &["client", "remove", "acme"])
        .code(2)
        .says("--yes");
    let removal = a.memroute("", &["client", "remove", "acme", "--yes"]).ok();
    removal
        .says("state/removed/acme")
        .says(&remote)
        .says("undo journal")
        .says("~/.claude/projects/");
    assert!(!a.exists("api/.claude") && a.exists(a.state().join("removed/acme/plan.md")));
    a.memroute("", &["sync"]).ok();
    assert!(!a.files_on(&remote).contains("acme/"));

    b.memroute("", &["sync"]).says("late.md");
    assert!(
        b.exists(b.state().join("removed/acme/late.md")) && !b.files_on(&remote).contains("acme/")
    );
    b.hook("api", "start", json!({})).says("was removed");
    assert_eq!(b.client_at("api"), Value::Null);
    b.memroute("", &["client", "remove", "acme", "--purge", "--yes"])
        .code(2)
        .says("--allow-delete");

    a.memroute("", &["undo"]).ok();
    a.memroute("", &["sync"]).ok();
    assert!(a.client_at("api") == "acme" && a.files_on(&remote).contains("acme/plan.md"));
}

#[test]
fn a_removal_from_one_laptop_leaves_the_others_alone() {
    let (a, b, remote) = two_laptops();
    a.save_note(a.store().join("acme"), "plan", "ship it");
    a.memroute("", &["sync"]).ok();
    a.memroute("", &["client", "remove", "acme", "--here", "--yes"])
        .ok();
    [&a, &b]
        .iter()
        .for_each(|laptop| drop(laptop.memroute("", &["sync"]).ok()));
    assert!(!a.exists(a.store().join("acme")) && a.files_on(&remote).contains("acme/plan.md"));
    assert!(b.client_at("api") == "acme" && b.exists(b.store().join("acme/plan.md")));

    a.memroute("api", &["assign", "acme"]).ok();
    a.memroute("", &["sync"]).ok();
    assert!(a.exists(a.store().join("acme/plan.md")));
}

#[test]
fn a_purge_leaves_nothing_here_and_deletes_nothing_there() {
    let m = Machine::new();
    let remote = m.bare_remote("acme.git");
    m.memroute("", &["init", "--remote", &m.bare_remote("store.git")])
        .ok();
    m.memroute("", &["client", "add", "acme", "--remote", &remote])
        .ok();
    m.save_note(
        m.default_folder(m.repo("api")),
        "plan",
        "the giraffe merger",
    );
    m.memroute("api", &["assign", "acme"]).ok();
    m.memroute("", &["client", "remove", "acme", "--purge", "--yes"])
        .code(2)
        .says("never reached");
    m.memroute("", &["client", "remove", "acme", "--yes"])
        .ok()
        .says("never reached");
    m.memroute("", &["client", "remove", "acme", "--purge", "--yes"])
        .code(2)
        .says("never reached");
    m.memroute("", &["undo"]).ok();
    m.memroute("", &["sync", "--yes"]).ok();

    m.memroute("", &["client", "remove", "acme", "--purge"])
        .code(2)
        .says("for good");
    m.memroute("", &["client", "remove", "acme", "--purge", "--yes"])
        .ok()
        .says(&remote)
        .never_says("undo journal");
    m.memroute("", &["sync"]).ok();
    assert!(
        m.snapshot()
            .values()
            .all(|content| !content.contains("giraffe"))
    );
    let repos = walkdir::WalkDir::new(m.store().parent().unwrap())
        .into_iter()
        .map(Result::unwrap);
    for objects in repos.filter(|entry| entry.file_name() == "objects") {
        m.git(
            objects.path().parent().unwrap(),
            &["cat-file", "--batch-all-objects", "--batch"],
        )
        .never_says("giraffe");
    }
    assert!(m.files_on(&remote).contains("plan.md"));
}

#[test]
fn a_removal_finds_moved_checkouts_and_spares_other_clients() {
    let m = Machine::new();
    let [reused, moved, broken, passed_on] =
        ["reused", "moved", "broken", "passed-on"].map(|path| m.routed(path, "acme"));
    std::fs::remove_dir_all(&reused).unwrap();
    std::fs::rename(m.routed("theirs", "zebra"), &reused).unwrap();
    std::fs::rename(moved, m.path("known")).unwrap();
    m.write_json(
        ".claude.json",
        &json!({ "projects": { m.text_path("known"): {} } }),
    );
    std::fs::rename(m.routed("hidden", "acme"), m.path("unknown")).unwrap();
    m.write(broken.join(LOCAL), "// mine");
    m.write(m.default_folder(&passed_on).with_file_name("1.jsonl"), "");
    m.memroute(&passed_on, &["assign", "zebra", "--yes"]).ok();

    m.memroute("", &["client", "remove", "acme", "--yes"])
        .code(1)
        .says("a comment")
        .says("home-passed-on");
    assert!(m.client_at(&reused) == "zebra" && !m.exists("known/.claude"));
    m.hook("unknown", "start", json!({})).says("was removed");
    assert!(!m.exists("unknown/.claude"));
}

#[test]
fn a_purge_cannot_be_undone_and_spares_the_history_of_others() {
    let m = Machine::new();
    m.routed("api", "acme");
    let theirs = m.routed("shop", "zebra");
    m.memroute("", &["client", "remove", "acme", "--purge", "--yes"])
        .ok();
    let journal = m.state().join("journal");
    assert!(
        m.snapshot()
            .iter()
            .all(|(path, text)| !m.path(path).starts_with(&journal) || !text.contains("acme"))
    );
    m.memroute("", &["undo"]).code(1).says("cannot be undone");
    m.memroute("", &["undo"]).ok();
    assert_eq!(m.client_at(theirs), Value::Null);
}

/// Makes the journal as version 0.1.0 wrote it, without client ids.
fn drop_recorded_clients(m: &Machine) {
    for file in std::fs::read_dir(m.state().join("journal")).unwrap() {
        let file = file.unwrap().path();
        let mut entry = m.read_json(&file);
        entry.as_object_mut().unwrap().remove("clients").unwrap();
        m.write_json(&file, &entry);
    }
}

#[test]
fn a_purge_goes_by_client_and_not_by_the_words_in_the_journal() {
    for is_old_journal in [false, true] {
        let m = Machine::new();
        for (repo, client, fact) in [("own", "work", "giraffe"), ("work/api", "acme", "okapi")] {
            m.save_note(m.default_folder(m.repo(repo)), "plan", fact);
            m.memroute(repo, &["assign", client]).ok();
        }
        m.save_note(m.store().join("acme"), "stray", "tapir");
        m.memroute("work/api", &["notes", "move", "stray.md", "work"])
            .ok();
        m.memroute("", &["store", "move", "vault"]).ok();
        // The journal has the only copy of this note.
        std::fs::remove_file(m.path("vault/acme/repos/api/plan.md")).unwrap();
        if is_old_journal {
            drop_recorded_clients(&m);
        }

        m.memroute("", &["client", "remove", "work", "--purge", "--yes"])
            .ok()
            .never_says("undo journal");
        let everything = m.snapshot().into_values().collect::<String>();
        assert!(everything.contains("okapi") && !everything.contains("giraffe"));
        let is_note = |text: &String| text.contains("name: stray");
        assert!(!m.snapshot().values().any(is_note));
        m.memroute("", &["undo", "--list"])
            .ok()
            .says("Assigned ~/work/api to acme");
    }
}

#[test]
fn a_purge_spares_a_note_that_was_saved_while_it_waited_for_a_sync() {
    let (m, _, _) = two_laptops();
    let lock = std::fs::File::open(m.state().join("sync.lock")).unwrap();
    lock.lock().unwrap();
    let run = m
        .command("")
        .args(&["client", "remove", "acme", "--purge", "--yes"]);
    let output = std::thread::scope(|scope| {
        let purge = scope.spawn(|| run.run());
        // If the purge is slower than this, it refuses at its first count, which is right too.
        std::thread::sleep(std::time::Duration::from_millis(300));
        m.save_note(m.store().join("acme"), "late", "a late fact");
        drop(lock);
        purge.join().unwrap()
    });
    output.code(2).says("never reached");
    assert!(m.snapshot().keys().any(|path| path.ends_with("late.md")));
}

#[test]
fn a_teammate_without_a_store_remote_hears_of_no_other_laptop() {
    let m = Machine::new();
    let remote = m.bare_remote("acme.git");
    m.memroute("", &["client", "add", "acme", "--remote", &remote])
        .ok();
    m.memroute("", &["client", "remove", "acme", "--yes"])
        .ok()
        .says("Removed acme from this laptop")
        .never_says("other");
}

#[test]
fn a_client_past_the_limit_is_refused_where_it_is_added() {
    let m = Machine::new();
    let mut manifest = json!({ "format": 1, "clients": {} });
    for name in (1..1000).map(|number| format!("c{number}")) {
        manifest["clients"][&name] = json!({ "name": name });
    }
    m.write_json(m.store().join("memroute.json"), &manifest);
    m.memroute("", &["client", "add", "last"]).ok();
    m.memroute("", &["client", "add", "one-more"])
        .code(2)
        .says("the limit is 1000 clients");
}
