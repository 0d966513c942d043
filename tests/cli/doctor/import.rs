//! `memroute notes import`.

use super::{API, checks, laptop};

#[test]
fn a_stranded_folder_is_previewed_imported_and_undone() {
    let m = laptop();
    let folder = m.default_folder("work/gone");
    m.save_note(&folder, "deploy", "on Fridays");
    m.save_note(&folder, "stack", "Rust");
    m.write(folder.with_file_name("s1.jsonl"), "{}\n");
    m.save_note(m.store().join("acme"), "deploy", "never");
    let (before, path) = (m.user_files(), m.text_path(&folder));
    m.memroute("", &["notes", "import", &path, "acme", "--dry-run"])
        .ok()
        .says("Would move 2 notes")
        .says("stack.md");
    m.memroute("", &["notes", "import", &path, "acme"])
        .code(2)
        .says("stack.md")
        .says("--yes");
    assert!(m.user_files() == before);

    m.memroute(
        "",
        &[
            "notes",
            "import",
            &m.text_path(folder.parent().unwrap()),
            "acme",
            "--yes",
        ],
    )
    .ok();
    assert!(m.read(m.store().join("acme/deploy.md")).contains("never"));
    assert!(
        m.read(m.store().join("acme/imported/deploy.md"))
            .contains("on Fridays")
    );
    assert!(!m.read(m.store().join("acme/MEMORY.md")).contains("gone"));
    assert!(m.exists(folder.with_file_name("s1.jsonl")));
    assert_eq!(checks(&m, &[]), [""; 0]);
    m.memroute("", &["undo"]).ok();
    assert!(m.user_files() == before);
}

#[test]
fn the_preview_points_out_a_note_that_names_another_client() {
    let m = laptop();
    m.save_note("old", "deploy", "as at Globex");
    m.memroute("", &["notes", "import", "old", "acme", "-n"])
        .ok()
        .says("deploy.md (it names \"globex\")");
}

#[test]
fn what_is_no_stranded_folder_is_refused() {
    let m = laptop();
    m.save_note(m.store().join("globex"), "theirs", "a fact");
    m.write("photos/a.jpg", "");
    m.mkdir("empty");
    m.save_note("tree", "plan", "a fact");
    m.write("tree/src/main.py", "");
    m.save_note(m.repo("book"), "plan", "a fact");
    m.write("book/chapter.md", "");
    let (before, theirs) = (m.snapshot(), m.text_path(m.store().join("globex")));
    for (folder, why) in [
        (&*theirs, "notes move"),
        (".", "more than notes"),
        (API, "more than notes"),
        ("photos", "more than notes"),
        ("tree", "such as src/main.py"),
        ("book", "such as README.md"),
        ("empty", "holds no notes"),
        ("nowhere", "cannot open"),
    ] {
        m.memroute("", &["notes", "import", folder, "acme", "--yes"])
            .code(2)
            .says(why);
    }
    assert!(m.snapshot() == before);
}
