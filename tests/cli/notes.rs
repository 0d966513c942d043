//! `notes list`, `notes search` and `notes move`.

use serde_json::json;

use crate::support::Machine;

#[test]
fn the_list_tells_type_age_and_what_claude_code_sees() {
    let m = Machine::new();
    let (repo, folder) = (m.routed("api", "acme"), m.store().join("acme"));
    m.save_note(&folder, "fresh", "new");
    m.write(
        folder.join("MEMORY.md"),
        m.read(folder.join("MEMORY.md")) + &"- filler\n".repeat(200),
    );
    m.save_note(&folder, "late", "past the end");
    m.write(
        folder.join("old.md"),
        "---\ntype: feedback\nmetadata:\n  modified: 2020-01-01T00:00:00Z\n---\n",
    );

    let notes = m.memroute(&repo, &["notes", "list", "--json"]).ok().json()["notes"].take();
    let facts = notes
        .as_array()
        .unwrap()
        .iter()
        .map(|note| json!([note["name"], note["type"], note["indexed"], note["loaded"]]));
    assert_eq!(
        facts.collect::<serde_json::Value>(),
        json!([
            ["fresh.md", "project", true, true],
            ["late.md", "project", true, false],
            ["old.md", "feedback", false, false]
        ])
    );
    m.memroute(&repo, &["notes", "list"])
        .ok()
        .says("late.md   project   today  cut off");
    for age in ["90", "90d", "6mo", "1y"] {
        m.memroute("", &["notes", "list", "acme", "--older-than", age])
            .ok()
            .says("old.md")
            .never_says("fresh.md");
    }
    m.memroute("", &["notes", "list"]).code(2).says("no client");
}

#[test]
fn a_search_stays_with_one_client_unless_asked() {
    let m = Machine::new();
    let repo = m.routed("api", "acme");
    m.routed("shop", "zebra");
    m.write(
        m.store().join("acme/a.md"),
        "\u{feff}one\r\nThe CAFE\u{301} opens \u{1b}[2J\r\n",
    );
    m.write(m.store().join("zebra/z.md"), "another café");
    m.memroute(&repo, &["notes", "search", "Café"])
        .ok()
        .says("a.md:2: The")
        .never_says("another")
        .never_says("\u{1b}");
    m.memroute(&repo, &["notes", "search", "café", "--all"])
        .ok()
        .says("zebra: z.md:1: another café");
    m.memroute(&repo, &["notes", "search", "c.fé"]).code(1);
}

#[test]
fn a_note_moves_with_its_line_and_overwrites_nothing() {
    let m = Machine::new();
    let repo = m.routed("api", "acme");
    m.routed("shop", "zebra");
    let [acme, zebra] = ["acme", "zebra"].map(|client| m.store().join(client));
    m.save_note(&acme, "stays", "ours");
    m.save_note(&acme, "plan", "theirs");
    m.save_note(&zebra, "plan", "their first");
    let before = m.user_files();
    m.memroute(&repo, &["notes", "move", "plan", "zebra"]).ok();

    assert_eq!(
        m.read(acme.join("MEMORY.md")),
        "- [stays](stays.md) — ours\n"
    );
    assert_eq!(
        m.read(zebra.join("imported/MEMORY.md")),
        "- [plan](plan.md) — theirs\n"
    );
    assert!(m.read(zebra.join("plan.md")).contains("their first"));
    assert!(
        !m.exists(acme.join("plan.md"))
            && m.read(zebra.join("imported/plan.md")).contains("theirs")
    );
    m.memroute("", &["undo"]).ok();
    assert_eq!(m.user_files(), before);
    for note in ["MEMORY.md", "../memroute.json", "nothing"] {
        m.memroute(&repo, &["notes", "move", note, "zebra"])
            .code(2)
            .says("there is no note");
    }
}

#[test]
fn a_note_moves_between_a_repo_and_its_client() {
    let m = Machine::new();
    let repo = m.routed("api", "acme");
    m.routed("shop", "zebra");
    let acme = m.store().join("acme");
    m.save_note(&acme, "tests", "run nextest");
    let line = "- [tests](tests.md) — run nextest\n";

    m.memroute(&repo, &["notes", "move", "tests", "--repo", "."])
        .ok();
    assert_eq!(m.read(acme.join("repos/team--api/MEMORY.md")), line);
    let link = m.read(acme.join("MEMORY.md"));
    assert!(
        link.starts_with("- [repos/team--api](repos/team--api/MEMORY.md)") && !link.contains(line)
    );
    let notes = m.memroute(&repo, &["notes", "list", "--json"]).json();
    assert_eq!(notes["notes"][0]["repo"], "team--api");
    m.memroute(&repo, &["notes", "move", "tests", "--repo", "team--api"])
        .code(2)
        .says("already");
    m.memroute(&repo, &["notes", "move", "tests", "--repo", "../shop"])
        .code(2)
        .says("not a repo of acme");

    m.memroute(&repo, &["notes", "move", "tests"]).ok();
    assert_eq!(m.read(acme.join("MEMORY.md")), link + line);
    assert!(m.exists(acme.join("tests.md")));
    m.memroute(&repo, &["doctor"]).never_says("index");
}

#[test]
fn notes_stay_with_a_former_client_until_the_printed_command_moves_them() {
    let m = Machine::new();
    let repo = m.repo("poc");
    m.save_note(m.default_folder(&repo), "deploy", "by hand");
    m.save_note(m.default_folder(&repo), "tests", "run nextest");
    m.memroute(&repo, &["assign", "initech"]).ok();
    let [acme, initech] = ["acme", "initech"].map(|client| m.store().join(client));
    let index = m.read(initech.join("repos/poc/MEMORY.md"));

    let command = "memroute notes move repos/poc acme --from initech";
    m.memroute(&repo, &["assign", "acme", "--dry-run"])
        .ok()
        .says("initech keeps 2 notes")
        .never_says(command);
    m.memroute(&repo, &["assign", "acme", "--yes"])
        .ok()
        .says("initech keeps 2 notes")
        .says(command);
    assert!(!m.exists(acme.join("repos/poc/tests.md")));

    let before = m.user_files();
    let args: Vec<&str> = command.split(' ').skip(1).collect();
    m.memroute(&repo, &args).ok().says("2 notes");
    assert_eq!(m.read(acme.join("repos/poc/MEMORY.md")), index);
    assert!(m.read(acme.join("MEMORY.md")).contains("repos/poc"));
    assert!(m.exists(acme.join("repos/poc/tests.md")));
    assert!(!m.exists(initech.join("repos/poc")));
    assert!(!m.read(initech.join("MEMORY.md")).contains("poc"));
    m.memroute(&repo, &["notes", "move", "repos/poc/"])
        .code(2)
        .says("already");
    m.memroute("", &["undo"]).ok();
    assert_eq!(m.user_files(), before);
}

#[test]
fn a_short_name_means_this_repos_note_for_every_verb() {
    let m = Machine::new();
    let api = m.routed("api", "acme");
    m.routed("web", "acme");
    let folder = |repo: &str| m.store().join("acme/repos").join(repo);
    for repo in ["team--api", "team--web"] {
        m.save_note(folder(repo), "tests", repo);
    }
    m.memroute("", &["sync"]).ok();
    std::fs::remove_file(folder("team--api").join("tests.md")).unwrap();
    m.memroute(&api, &["notes", "log", "--note", "tests"])
        .ok()
        .says("repos/team--api/tests.md");
    m.memroute(&api, &["notes", "restore", "tests.md"])
        .ok()
        .says("repos/team--api/tests.md");

    let copy = m.write(folder("team--api").join("tests.clash-0123abcd.md"), "Other");
    m.memroute(&api, &["notes", "resolve", "tests", "--keep", "original"])
        .ok();
    assert!(!m.exists(copy));

    for verb in ["move", "share", "restore", "resolve", "allow"] {
        m.memroute(&api, &["notes", verb, "nothing.md"])
            .code(2)
            .says("there is no note");
        m.memroute("", &["notes", verb, "tests.md"])
            .code(2)
            .says("several notes");
    }
    m.memroute(&api, &["notes", "move", "tests"]).ok();
    assert!(
        m.read(m.store().join("acme/tests.md"))
            .contains("team--api")
    );
}
