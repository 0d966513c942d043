//! What `--fix` does beyond each check's own case.

use serde_json::{Value, json};

use super::{
    API, SETTING, SHOP, by_hand, checks, doctor, laptop, local_file, remove, save_old_note,
};
use crate::support::{LOCAL, OVERRIDE, absolute, converse};

#[test]
fn a_lost_route_and_the_notes_that_it_stranded_take_one_run() {
    let m = laptop();
    remove(&m, local_file(API));
    let note = m.save_note(m.default_folder(API), "deploy", "on Fridays, as at globex");
    let text = m.read(&note);
    doctor(&m, &["--fix", "--dry-run"])
        .code(1)
        .says("Would repair the route of ~/work/api")
        .says("Would move deploy.md");
    let report = doctor(&m, &["--fix", "--json"]).json();
    assert_eq!(report["fixes"].as_array().unwrap().len(), 2);
    assert_eq!(
        m.read(m.store().join("acme/repos/team--api/deploy.md")),
        text
    );
    assert!(!m.exists(note));
    assert_eq!(m.git(API, &["status", "--porcelain"]).stdout, "");
}

#[test]
fn only_notes_from_under_the_current_assignment_are_moved() {
    let m = laptop();
    save_old_note(&m, &m.default_folder(API), "old");
    m.save_note(m.default_folder(API), "new", "a fact");
    doctor(&m, &["--fix"]).code(1).says("memroute notes import");
    assert!(
        m.exists(m.store().join("acme/repos/team--api/new.md"))
            && m.exists(m.default_folder(API).join("old.md"))
    );

    m.save_note(m.default_folder(SHOP), "theirs", "a fact");
    m.memroute(SHOP, &["assign", "acme", "--yes"]).ok();
    m.save_note(m.default_folder(SHOP), "theirs", "a fact, saved again");
    let before = m.snapshot();
    doctor(&m, &["--fix", "--yes"])
        .code(1)
        .says("work-shop/memory CLIENT");
    assert!(m.snapshot() == before);
}

#[test]
fn a_tracked_local_file_is_left_alone_and_the_rest_is_fixed() {
    let m = laptop();
    m.write(local_file(API), "{}");
    m.git(API, &["add", "--force", LOCAL]);
    remove(&m, local_file(SHOP));
    doctor(&m, &["--fix"])
        .code(1)
        .says("rm --cached")
        .never_says("--fix repairs");
    assert_eq!(
        (m.read(local_file(API)), m.client_at(SHOP)),
        ("{}".into(), json!("globex"))
    );
}

#[test]
fn what_decides_whose_a_thing_is_is_only_described_off_a_terminal() {
    let m = laptop();
    by_hand(
        &m,
        "work/old",
        &json!({ "env": { OVERRIDE: m.mkdir("notes/initech") } }),
    );
    m.write_json(".claude/settings.json", &json!({ SETTING: "~/pool" }));
    doctor(&m, &[]).code(1);
    let before = m.snapshot();
    doctor(&m, &["--fix", "--yes"])
        .code(1)
        .says("memroute assign initech ~/work/old");
    assert!(m.snapshot() == before);
}

#[test]
fn on_a_terminal_each_offer_is_taken_or_left() {
    let m = laptop();
    m.save_note("notes/initech", "deploy", "on Fridays");
    by_hand(
        &m,
        "work/old",
        &json!({ "env": { OVERRIDE: m.path("notes/initech") } }),
    );
    m.write(
        ".claude/settings.json",
        "{\n    \"model\": \"opus\",\n    \"autoMemoryDirectory\": \"~/pool\"\n}",
    );
    m.write_json(
        "work/api/.claude/settings.json",
        &json!({ SETTING: absolute("/ours") }),
    );
    save_old_note(&m, &m.default_folder(API), "old");
    m.write(m.store().join("globex/lost.md"), "a fact");
    let before = m.user_files();
    converse(
        &m,
        &m.home(),
        &["doctor", "--fix"],
        &[
            ("Assign ~/work/old to initech?", "y\r"),
            ("Move 1 note", "y\r"),
            ("from ~/work/api/.claude/settings.json?", "n\r"),
            ("from ~/.claude/settings.json?", "y\r"),
            ("Add 1 note to the index of globex?", "y\r"),
            ("Adopt ~/notes/initech", "y\r"),
        ],
    );
    assert_eq!(checks(&m, &[]), ["setting-committed"]);
    assert_eq!(
        m.read(".claude/settings.json"),
        "{\n    \"model\": \"opus\"\n}"
    );
    assert!(
        m.exists(m.store().join("initech/deploy.md"))
            && m.exists(m.store().join("acme/repos/team--api/old.md"))
    );
    m.memroute("", &["undo"]).ok();
    assert!(m.user_files() == before);
}

#[test]
fn a_moved_checkout_keeps_its_choices_and_its_old_notes_are_pointed_out() {
    let m = laptop();
    m.memroute(API, &["assign", "acme", "--no-guards"]).ok();
    m.save_note(m.default_folder(API), "deploy", "on Fridays");
    super::rename(&m, API, "work/renamed");
    doctor(&m, &["--fix"]).code(1).says("notes-orphaned");
    assert_eq!(m.local("work/renamed")["hooks"]["PreToolUse"], Value::Null);
    m.memroute("", &["list"])
        .ok()
        .says("work/renamed")
        .never_says("work/api");
    m.memroute("work/renamed", &["unassign"]).ok();
    assert!(
        !m.read("work/renamed/.git/info/exclude")
            .contains("settings.local")
    );
}

#[test]
fn a_hand_made_route_is_hidden_from_git_and_otherwise_left_alone() {
    let m = laptop();
    let file = m.write_json(
        m.repo("work/old").join(LOCAL),
        &json!({ SETTING: m.mkdir("notes") }),
    );
    let text = m.read(&file);
    doctor(&m, &["work/old"])
        .code(1)
        .says("fix: memroute doctor --fix ~/work/old");
    doctor(&m, &["--fix"]).ok().says("route-hand-made");
    assert_eq!(
        (
            m.read(file),
            m.git("work/old", &["status", "--porcelain"]).stdout
        ),
        (text, String::new())
    );
}

#[test]
fn a_fix_that_fails_halfway_leaves_nothing_behind_and_stops_no_other() {
    let m = laptop();
    m.write(m.store().join("acme/MEMORY.md"), b"caf\xe9\n");
    let note = m.save_note(m.default_folder(API), "deploy", "on Fridays");
    remove(&m, local_file(SHOP));
    doctor(&m, &["--fix"]).code(1).says("not valid UTF-8");
    assert!(m.exists(note) && !m.exists(m.store().join("acme/repos/team--api/deploy.md")));
    assert_eq!(m.client_at(SHOP), "globex");
}

#[test]
fn a_repo_with_notes_is_routed_only_together_with_them_after_one_question() {
    let m = laptop();
    m.memroute("", &["rule", "add", "git.invalid/acme/*", "acme"])
        .ok();
    let [one, two, bare] = ["one", "two", "bare"].map(|name| {
        m.repo_with_remote(
            format!("work/{name}"),
            &format!("git@git.invalid:acme/{name}"),
        )
    });
    for repo in [&one, &two] {
        m.save_note(m.default_folder(repo), "tests", "run nextest");
    }
    doctor(&m, &["--fix"])
        .code(1)
        .says("memroute assign acme ~/work/one");
    assert_eq!(
        [&one, &two, &bare].map(|repo| m.exists(repo.join(LOCAL))),
        [false, false, true]
    );

    let question = "Route 2 repos, and import the notes?";
    converse(&m, &m.home(), &["doctor", "--fix"], &[(question, "y\r")]).ok();
    let asked = m.user_files();
    assert!(m.exists(m.store().join("acme/repos/acme--two/tests.md")));

    m.memroute("", &["undo"]).ok();
    doctor(&m, &["--fix", "--yes"]).ok();
    assert!(m.user_files() == asked);
}
