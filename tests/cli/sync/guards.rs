//! What is held back on this laptop.

use std::fs::{remove_dir_all, remove_file};

use super::{Laptop, converge, holds, line, note, pair, token};
use crate::support::set_modified;

fn local_objects(laptop: &Laptop) -> String {
    laptop
        .git(
            &laptop.root,
            &["cat-file", "--batch-all-objects", "--batch"],
        )
        .stdout
}

#[test]
fn a_secret_is_held_with_its_line_and_the_rest_syncs() {
    let (remote, a, b) = pair();
    a.remember("acme", "deploy", &format!("The token is {}", token()));
    a.remember("acme", "clean", "Nothing to hide.");
    let output = a
        .sync()
        .code(1)
        .says("deploy.md:7")
        .says("GitHub token")
        .never_says(&token());
    output
        .says("memroute notes allow deploy.md --client acme")
        .says("sent clean.md");
    a.run(&["sync", "--json"])
        .code(1)
        .says("\"line\": 7")
        .never_says(&token());
    b.sync().ok();
    assert!(
        b.has("acme/clean.md") && !b.has("acme/deploy.md") && !b.index("acme").contains("deploy")
    );
    assert!(!remote.everything().contains("deploy") && !local_objects(&a).contains(&token()));
    assert!(a.get("acme/deploy.md").contains(&token()) && a.index("acme").contains("deploy.md"));

    a.replace("acme/deploy.md", &token(), "in the vault");
    assert!(converge(&a, &b)["MEMORY.md"].contains("deploy.md"));
}

#[test]
fn a_cleaned_note_merges_with_what_changed_meanwhile() {
    let (remote, a, b) = pair();
    a.replace(
        "acme/one.md",
        "Fact one.",
        &format!("Fact one.\n\nLog in with {}", token()),
    );
    a.replace("acme/MEMORY.md", "about one", "how to log in");
    a.sync().code(1);
    b.replace("acme/one.md", "About one", "Described on B");
    b.remember("acme", "four", "New.");
    b.sync().ok();
    a.sync().code(1).says("received four.md");
    b.sync().ok();
    assert!(
        b.get("acme/one.md").contains("Described on B")
            && !remote.everything().contains("how to log in")
    );

    a.replace("acme/one.md", &token(), "the vault");
    let notes = converge(&a, &b);
    assert_eq!(
        notes["one.md"],
        note("one", "Fact one.\n\nLog in with the vault").replace("About one", "Described on B")
    );
    assert!(notes.len() == 5 && notes["MEMORY.md"].contains("how to log in"));
}

#[test]
fn a_held_note_outlives_its_deletion_elsewhere() {
    let (_remote, a, b) = pair();
    a.replace("acme/one.md", "Fact one.", &token());
    b.forget("acme", "one");
    b.sync().ok();
    a.sync().code(1);
    a.replace("acme/one.md", &token(), "Cleaned.");
    let notes = converge(&a, &b);
    assert!(holds(&notes, "Cleaned.") && notes["MEMORY.md"].contains(&line("one")));
}

#[test]
fn a_secret_in_the_index_holds_only_itself() {
    let key = [
        "-----BEGIN RSA PRI",
        "VATE KEY-----\nMIIEowIBAAKCAQEA7bq8Zk3Qw8Rt5Yu1Io9Pa7Sd2Fg6\n",
    ]
    .concat();
    for secret in [
        format!("- [x](x.md) — {}\n", token()),
        format!("Use {}\n", token()),
        key,
    ] {
        let (remote, a, b) = pair();
        a.put("acme/MEMORY.md", a.index("acme") + &secret);
        a.remember("acme", "four", "From A.");
        b.remember("acme", "five", "From B.");
        b.sync().ok();
        a.sync().code(1).says("MEMORY.md:");
        b.sync().ok();
        assert!(a.index("acme").contains(&secret) && a.index("acme").contains("five.md"));
        assert_eq!(b.index("acme").lines().count(), 5);
        assert!(!(remote.everything() + &local_objects(&a)).contains("Zk3Qw8Rt"));
    }
}

#[test]
fn a_false_alarm_is_allowed_once_for_every_laptop() {
    let (remote, a, b) = pair();
    a.remember("acme", "sample", &token());
    a.run(&["notes", "allow", "one.md"])
        .code(2)
        .says("not held back");
    a.run(&["notes", "allow", "sample.md"])
        .ok()
        .never_says(&token());
    a.run(&["undo"]).ok();
    a.sync().code(1);
    a.run(&["notes", "allow", "sample.md"]).ok();
    converge(&a, &b);
    b.replace("acme/sample.md", "About sample", "A made-up token");
    b.sync().ok();
    let another = token().replace("Zk3", "Mn7");
    a.put("acme/sample.md", a.get("acme/sample.md") + &another);
    a.sync().code(1);
    assert!(!remote.everything().contains(&another));
}

#[test]
fn hashes_ids_and_placeholders_are_no_secrets() {
    let (_remote, a, _b) = pair();
    let text = "commit 3f786850e387550fdab836ed7e6dc881de23001b\nid: 123e4567-e89b-12d3-a456-426614174000\n\
        password=<your-password>\nAPI_KEY=${API_KEY}\npostgres://user:PASSWORD@localhost/db";
    a.remember("acme", "config", text);
    a.sync().ok();
}

#[test]
fn a_missing_folder_is_restored_with_what_was_only_in_a_snapshot() {
    for is_made_again in [false, true] {
        let (remote, a, b) = pair();
        a.remember("acme", "offline", "Only in a snapshot.");
        remote.while_down(|| a.sync().code(1));
        let before = a.notes("acme");
        remove_dir_all(a.file("acme")).unwrap();
        if is_made_again {
            a.remember("acme", "fresh", "Saved into the new folder.");
        }
        a.run(&["sync", "--dry-run"]).says("would restore");
        a.sync().ok().says("restored its missing folder");
        let notes = converge(&a, &b);
        assert!(before.keys().all(|name| notes.contains_key(name)));
        assert_eq!(
            notes["MEMORY.md"].lines().count(),
            4 + usize::from(is_made_again)
        );
    }
}

#[test]
fn deleting_most_notes_is_held_until_it_is_allowed() {
    let (remote, a, b) = pair();
    ["one", "two", "three"]
        .into_iter()
        .for_each(|name| a.forget("acme", name));
    a.remember("acme", "four", "New.");
    a.sync()
        .code(1)
        .says("the deletion of 3 of 3 notes")
        .says("memroute sync acme --allow-delete");
    a.sync().code(1);
    b.sync().ok();
    assert_eq!(
        (b.notes("acme").len(), b.index("acme").lines().count()),
        (5, 4)
    );
    a.run(&["sync", "acme", "--allow-delete"]).ok();
    assert_eq!(
        Vec::from_iter(converge(&a, &b).keys()),
        ["MEMORY.md", "four.md"]
    );
    assert_eq!(remote.read("acme/MEMORY.md"), line("four"));
}

#[test]
fn an_emptied_folder_is_held_and_can_be_taken_back() {
    let (_remote, a, _b) = pair();
    let before = a.notes("globex");
    before
        .keys()
        .for_each(|name| remove_file(a.file("globex").join(name)).unwrap());
    a.sync()
        .code(1)
        .says("memroute notes restore --deleted --client globex");
    a.run(&["notes", "restore", "--deleted", "--client", "globex"])
        .ok();
    assert_eq!(a.notes("globex"), before);
    a.sync().ok();
}

#[test]
fn moving_every_note_to_a_subfolder_is_no_deletion() {
    let (_remote, a, b) = pair();
    a.mkdir(a.file("acme/old"));
    for name in ["one.md", "two.md", "three.md"] {
        std::fs::rename(a.file("acme").join(name), a.file("acme/old").join(name)).unwrap();
    }
    assert!(converge(&a, &b).contains_key("old/two.md"));
}

#[test]
fn local_links_are_not_followed() {
    let (remote, a, b) = pair();
    a.write("private/diary.md", "Dear diary.\n");
    a.symlink("private/diary.md", a.file("acme/link.md"));
    a.symlink("private", a.file("acme/folder"));
    remove_file(a.file("acme/one.md")).unwrap();
    a.symlink("private/diary.md", a.file("acme/one.md"));
    a.sync().ok().says("link.md is a link");
    b.put("acme/folder/diary.md", "Overwritten.\n");
    b.replace("acme/one.md", "Fact one.", "Overwritten.");
    b.sync().ok();
    a.sync().code(1).says("in its way");

    std::fs::rename(a.file("globex"), a.path("moved")).unwrap();
    a.symlink("private", a.file("globex"));
    a.sync().code(1).says("is a link or a file");
    assert_eq!(a.read("private/diary.md"), "Dear diary.\n");
    assert!(
        !remote.everything().contains("Dear diary")
            && remote.paths().contains(&"globex/plan.md".into())
    );
}

#[test]
fn saves_in_progress_and_settings_do_not_sync() {
    let (remote, a, _b) = pair();
    for path in [
        "acme/one.md.tmp.4242.9f3ac1",
        "acme/.DS_Store",
        "acme/.claude/settings.json",
        "stray.md",
    ] {
        a.put(path, "Litter.\n");
    }
    a.sync().ok();
    assert!(!remote.everything().contains("Litter."));
}

#[test]
fn a_file_past_the_limit_is_held_and_the_rest_syncs() {
    let (remote, a, _b) = pair();
    std::fs::File::create(a.file("acme/huge.md"))
        .unwrap()
        .set_len((16 << 20) + 1)
        .unwrap();
    a.remember("acme", "four", "New.");
    a.sync()
        .code(1)
        .says("huge.md is larger than the limit of 16 MiB");
    assert!(
        remote.paths().contains(&"acme/four.md".into())
            && !remote.paths().contains(&"acme/huge.md".into())
    );
}

#[test]
fn an_edit_that_keeps_size_and_time_is_seen() {
    let (remote, a, _b) = pair();
    let file = a.file("acme/one.md");
    // Only a file that has been still for a moment is trusted without being read.
    std::thread::sleep(std::time::Duration::from_millis(100));
    a.sync().ok();
    for fact in ["Fact uno.", "Fact une.", "Fact ein."] {
        let time = file.metadata().unwrap().modified().unwrap();
        a.put("acme/one.md", note("one", fact));
        set_modified(&file, time);
        a.sync().ok();
        assert_eq!(remote.read("acme/one.md"), note("one", fact));
    }
}
