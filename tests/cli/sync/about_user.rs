//! What a client does not get unasked: notes about the user, and imported notes.

use super::{Laptop, Remote, converge, line, note, pair, token};

fn save_rate(laptop: &Laptop, section: &str) {
    let text = note("rate", "950 a day.").replace("type: project", "type: user");
    laptop.put(&format!("{section}/rate.md"), text);
    let index = laptop.index(section) + "- [Rate](rate.md) — 950 a day\n| `rate.md` | 950 |\n";
    laptop.put(&format!("{section}/MEMORY.md"), index);
}

#[test]
fn notes_about_the_user_stay_off_a_clients_own_remote_and_sync_succeeds() {
    let ((store, a, b), own) = (pair(), Remote::new());
    save_rate(&a, "acme");
    converge(&a, &b);
    assert!(store.everything().contains("950"));

    a.give_remote("acme", &own).ok();
    save_rate(&a, "acme/repos/api");
    a.remember("acme", "four", "New.");
    a.sync()
        .ok()
        .says("2 notes of type user")
        .says("sent four.md");
    b.remember("acme", "five", "From B.");
    b.sync().ok();
    a.sync().ok();
    assert!(!own.everything().contains("950 ") && !own.everything().contains("rate.md"));
    assert!(own.read("MEMORY.md").contains(&line("four")));
    for laptop in [&a, &b] {
        assert!(laptop.has("acme/rate.md") && laptop.index("acme").contains("950 a day"));
        assert!(laptop.index("acme").contains(&line("five")));
    }
    a.run(&["list"]).ok().never_says("changes unsynced");

    a.run(&["notes", "allow", "rate.md", "--client", "acme"])
        .ok();
    a.sync().ok().says("1 note of type user");
    assert!(own.read("rate.md").contains("950") && own.read("MEMORY.md").contains("(rate.md)"));
}

#[test]
fn list_and_a_restored_folder_tell_of_notes_that_no_remote_has() {
    let (a, own) = (Laptop::with_clients(&["acme"]), Remote::new());
    a.remember("acme", "one", "Fact one.");
    a.give_remote("acme", &own).ok();
    a.run(&["list"]).ok().says("nothing unsynced");
    save_rate(&a, "acme");
    a.sync().ok();
    a.run(&["list"])
        .ok()
        .says("1 file kept off the remote")
        .never_says("unsynced");
    a.remember("acme", "key", &token());
    a.sync().code(1);
    a.run(&["list"])
        .ok()
        .says("1 change unsynced, 1 file kept off the remote");

    std::fs::remove_dir_all(a.file("acme")).unwrap();
    a.sync()
        .ok()
        .says("restored its missing folder")
        .says("the history lacks notes of type user, notes that were held back");
    assert!(a.has("acme/one.md") && !a.has("acme/rate.md") && !a.has("acme/key.md"));
}

#[test]
fn an_export_leaves_out_notes_about_the_user_unless_asked() {
    let a = Laptop::with_clients(&["acme"]);
    a.remember("acme", "one", "Fact one.");
    save_rate(&a, "acme");
    let unpacked = |file: &str| {
        let file = std::fs::File::open(a.path(file)).unwrap();
        let mut archive = zip::ZipArchive::new(file).unwrap();
        let texts = (0..archive.len())
            .map(|number| std::io::read_to_string(archive.by_index(number).unwrap()).unwrap());
        texts.collect::<Vec<_>>()
    };
    a.run(&["client", "export", "acme"])
        .ok()
        .says("--with-user-notes");
    assert_eq!(
        unpacked("acme.zip"),
        [line("one"), note("one", "Fact one.")]
    );
    a.run(&[
        "client",
        "export",
        "acme",
        "--with-user-notes",
        "-o",
        "all.zip",
    ])
    .ok();
    assert_eq!(unpacked("all.zip").concat().matches("950").count(), 3);
}

#[test]
fn imported_notes_go_to_a_clients_own_remote_only_once_they_are_confirmed() {
    let (a, own) = (Laptop::with_clients(&["acme"]), Remote::new());
    a.give_remote("acme", &own).ok();
    let folder = a.default_folder(a.repo("api"));
    a.write(folder.join("old.md"), note("old", "Candid remark."));
    a.write(
        folder.join("MEMORY.md"),
        format!("Candid heading\n{}", line("old")),
    );
    a.run(&["assign", "acme", "api"])
        .ok()
        .says("memroute sync acme");
    a.remember("acme", "new", "Saved since.");

    a.sync()
        .code(1)
        .says("repos/api/old.md")
        .says("memroute sync acme --yes");
    assert!(own.paths().contains(&"new.md".into()));
    assert!(!own.everything().contains("Candid") && !own.everything().contains("old.md"));
    a.run(&["sync", "acme", "--yes"]).ok();
    assert_eq!(own.everything().matches("Candid").count(), 2);

    // `notes import` lists the notes and asks by itself.
    a.write("loose/found.md", note("found", "In a folder."));
    a.run(&["notes", "import", "loose", "acme"])
        .code(2)
        .says(&own.url);
    a.run(&["notes", "import", "loose", "acme", "--yes"]).ok();
    a.sync().ok().says("found.md");
}
