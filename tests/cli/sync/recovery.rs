//! A missing file is not always a deletion: lost, restored, damaged and partly checked out folders.

use std::fs;
use std::path::Path;

use super::{Laptop, Remote, converge, holds, line, note, pair};
use crate::support::set_modified;

/// Copies the files of a flat folder, as `cp -r` does, or as `cp -a` does with `keep_times`.
pub fn copy_files(from: &Path, to: &Path, keep_times: bool) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let copy = to.join(entry.file_name());
        fs::copy(entry.path(), &copy).unwrap();
        if keep_times {
            let time = entry.metadata().unwrap().modified().unwrap();
            set_modified(copy, time);
        }
    }
}

/// Lets the disk's clock tick, so that what follows has another time than what came before.
fn tick() {
    std::thread::sleep(std::time::Duration::from_millis(20));
}

/// Two laptops in step. Since `backup` was made on the first, it has edited a note and added these.
fn pair_with_backup(newer: &[&str]) -> (Remote, Laptop, Laptop) {
    let (remote, a, b) = pair();
    copy_files(&a.file("acme"), &a.path("backup"), true);
    tick();
    a.replace("acme/one.md", "Fact one.", "Edited since.");
    for name in newer {
        a.remember("acme", name, &format!("Fact {name}."));
    }
    converge(&a, &b);
    tick();
    (remote, a, b)
}

#[test]
fn a_backup_restored_as_a_new_folder_is_brought_up_to_date() {
    let (remote, a, b) = pair_with_backup(&["four"]);
    let (expected, tip) = (a.notes("acme"), remote.tip());
    fs::remove_dir_all(a.file("acme")).unwrap();
    copy_files(&a.path("backup"), &a.file("acme"), false);
    a.run(&["sync", "--dry-run"])
        .ok()
        .says("would restore 3 files");
    a.run(&["sync", "--allow-delete"])
        .ok()
        .says("nothing was deleted");
    assert_eq!(converge(&a, &b), expected);
    assert_eq!(remote.tip(), tip);
}

#[test]
fn a_note_that_only_the_backup_has_comes_back_with_its_line() {
    let (_remote, a, b) = pair_with_backup(&["four"]);
    a.forget("acme", "two");
    converge(&a, &b);
    fs::remove_dir_all(a.file("acme")).unwrap();
    copy_files(&a.path("backup"), &a.file("acme"), true);
    let notes = converge(&a, &b);
    assert_eq!(notes.len(), 5);
    for name in ["one", "two", "three", "four"] {
        assert!(notes["MEMORY.md"].contains(&line(name)), "{name}");
    }
}

#[test]
fn a_new_note_with_an_old_name_in_a_fresh_folder_overwrites_nothing() {
    let (_remote, a, b) = pair();
    fs::remove_dir_all(a.file("acme")).unwrap();
    a.remember("acme", "one", "Something else.");
    let notes = converge(&a, &b);
    for fact in ["Fact one.", "Fact two.", "Fact three.", "Something else."] {
        assert!(holds(&notes, fact), "{fact}");
    }
}

#[test]
fn a_backup_restored_in_place_is_held_however_it_was_copied() {
    for (keep_times, deletes_newer) in [(true, true), (true, false), (false, true), (false, false)]
    {
        let (remote, a, b) = pair_with_backup(&["four"]);
        let (expected, tip) = (a.notes("acme"), remote.tip());
        copy_files(&a.path("backup"), &a.file("acme"), keep_times);
        if deletes_newer {
            fs::remove_file(a.file("acme/four.md")).unwrap();
        }
        a.sync().code(1).says("went back to an earlier state");
        assert_eq!(remote.tip(), tip);

        // The hold outlasts further work, which still syncs.
        a.remember("acme", "five", "Fact five.");
        a.sync().code(1).says("sent five.md");
        b.sync().ok();
        assert_eq!(
            b.index("acme"),
            expected["MEMORY.md"].clone() + &line("five")
        );
        assert!(b.get("acme/one.md").contains("Edited since.") && b.has("acme/four.md"));

        a.run(&["notes", "restore", "--deleted", "--client", "acme"])
            .ok();
        let notes = converge(&a, &b);
        assert_eq!((notes.len(), notes["MEMORY.md"].lines().count()), (6, 5));
        assert_eq!(notes["one.md"], expected["one.md"]);
    }
}

#[test]
fn deleting_exactly_the_newest_three_is_held_until_it_is_allowed() {
    let newer = ["four", "five", "six"];
    let (_remote, a, b) = pair_with_backup(&newer);
    for name in newer {
        a.forget("acme", name);
    }
    a.sync().code(1).says("would delete 3 notes");
    a.run(&["sync", "acme", "--allow-delete"]).ok();
    assert_eq!(converge(&a, &b).len(), 4);
}

#[test]
fn ordinary_deletions_and_reverts_sync_without_a_question() {
    let (_remote, a, b) = pair_with_backup(&["four", "five", "six", "seven"]);
    a.run(&["notes", "restore", "one.md"]).ok();
    for name in ["two", "five", "seven"] {
        a.forget("acme", name);
    }
    let notes = converge(&a, &b);
    assert_eq!(
        (notes.len(), &notes["one.md"]),
        (5, &note("one", "Fact one."))
    );
    a.remember("acme", "eight", "Soon forgotten.");
    a.sync().ok();
    a.forget("acme", "eight");
    assert_eq!(converge(&a, &b), notes);
}

#[test]
fn files_that_a_power_cut_left_blank_are_put_back() {
    let (remote, a, _b) = pair();
    let (expected, tip) = (a.notes("acme"), remote.tip());
    a.put("acme/one.md", "");
    a.put("acme/two.md", [0; 64]);
    a.put("acme/MEMORY.md", "");
    a.sync().ok().says("restored 3 files");
    assert_eq!((a.notes("acme"), remote.tip()), (expected, tip));
}

#[test]
fn a_folder_that_was_made_again_in_a_fresh_clone_sends_no_deletion() {
    let (remote, _a, _b) = pair();
    let c = Laptop::new();
    c.git("", &["clone", "--quiet", &remote.url, "clone"]);
    if c.path("clone").metadata().unwrap().created().is_err() {
        return;
    }
    c.make_old("clone/.git/index");
    c.remove("clone/acme");
    c.write("clone/acme/new.md", note("new", "A new fact."));
    c.run(&["init", "--store", &c.text_path("clone")]).ok();
    remote.while_down(|| c.sync().code(1));
    c.sync().ok();
    assert!(c.exists("clone/acme/two.md"));
    assert!(remote.paths().contains(&"acme/new.md".into()));
}

#[test]
fn a_sparse_checkout_sends_no_deletion() {
    let (remote, a, _b) = pair();
    // A new laptop adds itself to the manifest, so the tip moves in any case.
    let changes_to_notes = || remote.git(&["rev-list", "HEAD", "--", "acme"]);
    let before = changes_to_notes();
    let leave_out = ["sparse-checkout", "set", "--no-cone", "/*", "!/acme/two.md"];

    let c = Laptop::new();
    c.git("", &["clone", "--quiet", &remote.url, "clone"]);
    c.git("clone", &leave_out);
    c.run(&["init", "--store", &c.text_path("clone")]).ok();
    c.sync().ok();
    assert!(c.exists("clone/acme/two.md"));

    a.git(&a.root, &["status"]);
    a.git(&a.root, &leave_out);
    assert!(!a.has("acme/two.md"));
    a.sync().ok();
    assert!(a.has("acme/two.md"));
    assert_eq!(changes_to_notes(), before);
}

#[test]
fn housekeeping_files_neither_sync_nor_count_as_notes() {
    let (remote, a, _b) = pair();
    let tip = remote.tip();
    let folder_icon = if cfg!(windows) { "Thumbs.db" } else { "Icon\r" };
    for name in [".consolidate-lock", folder_icon, "desktop.ini"] {
        a.put(&format!("acme/{name}"), "4242");
    }
    a.sync().ok().never_says("held back");
    assert_eq!(remote.tip(), tip);
    let listed = a.run(&["notes", "list", "acme", "--json"]).ok().json();
    assert_eq!(listed["notes"].as_array().unwrap().len(), 3);
}
