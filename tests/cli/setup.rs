//! `memroute setup` on a machine where Claude Code has been in use for a while.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{LOCAL, Machine, converse};

const ENTER: &str = "\r";
const QUESTION: &str = "Set up these clients?";

/// A repo on GitHub in which Claude Code has saved one note.
fn used_repo(m: &Machine, path: &str, remote: &str) -> PathBuf {
    let repo = m.repo_with_remote(path, &format!("git@github.com:{remote}.git"));
    m.save_note(m.default_folder(path), "fact", &format!("fact of {remote}"));
    repo
}

/// Two certain clients, a guess, and a clone in which Claude Code never ran.
fn lived_in() -> Machine {
    let m = Machine::new();
    m.fake_claude("2.1.358");
    used_repo(&m, "work/acme/api", "acme/api");
    used_repo(&m, "work/acme/web", "acme/web");
    used_repo(&m, "work/globex/shop", "globex-inc/shop");
    used_repo(&m, "work/portal", "initech/portal");
    m.repo_with_remote("oss/tokio", "https://github.com/tokio-rs/tokio");
    m
}

fn clients_at<const N: usize>(m: &Machine, paths: [&str; N]) -> Value {
    paths.map(|path| m.client_at(path)).into_iter().collect()
}

const REPOS: [&str; 4] = [
    "work/acme/api",
    "work/globex/shop",
    "work/portal",
    "oss/tokio",
];

#[test]
fn yes_sets_up_what_is_certain_and_one_undo_reverses_it() {
    let m = lived_in();
    let before = m.user_files();
    m.memroute("", &["setup", "--yes"])
        .ok()
        .says("Routed 3 repos to 2 clients")
        .says("~/work/portal")
        .says("No problems found");
    assert_eq!(clients_at(&m, REPOS), json!(["acme", "globex", null, null]));
    m.memroute("work/acme/web", &["notes", "search", "fact of"])
        .ok()
        .says("fact of acme/web")
        .never_says("globex");
    m.memroute("", &["rule", "list"])
        .says("github.com/globex-inc/**");
    assert!(m.read(".claude/settings.json").contains("memroute"));

    m.memroute("", &["undo"]).ok();
    assert_eq!(m.user_files(), before);
}

#[test]
fn the_table_counts_no_note_that_stays_behind() {
    let m = Machine::new();
    m.fake_claude("2.1.358");
    m.repo_with_remote("old/api", "git@github.com:globex/api.git");
    used_repo(&m, "work/acme/api", "acme/api");
    used_repo(&m, "work/acme/web", "acme/web");
    let old_note = m.default_folder("work/acme/api").join("fact.md");
    m.make_old(&old_note);

    let output = m.memroute("", &["setup", "--yes", "work"]);
    let notes_of = |repo: &str| {
        let mut words = output.stdout.split_whitespace();
        words.find(|word| word.ends_with(repo)).and(words.next())
    };
    assert_eq!([notes_of("api"), notes_of("web")], [Some("0"), Some("1")]);
    assert!(
        output.stdout.contains("not imported: 1 note"),
        "{}",
        output.stdout
    );
    assert!(m.exists(&old_note));
}

#[test]
fn nothing_changes_without_agreement() {
    let m = lived_in();
    let before = m.user_files();
    m.memroute("", &["setup", "--dry-run"])
        .ok()
        .says("Would route 4 repos to 3 clients")
        .never_says("tokio");
    m.memroute("", &["setup"]).code(2).says("pass --yes");
    converse(&m, &m.home(), &["setup"], &[(QUESTION, "Cancel\r")]).code(2);
    assert_eq!(m.user_files(), before);
}

#[test]
fn one_confirmation_on_a_terminal_of_80_columns() {
    let m = lived_in();
    let dialogue = [(QUESTION, ENTER), ("Enter to skip", ENTER)];
    let output = converse(&m, &m.home(), &["setup"], &dialogue)
        .ok()
        .says("No problems found");
    let (table, _) = output.stdout.split_once(QUESTION).unwrap();
    for line in table.lines() {
        assert!(line.chars().count() <= 80, "{line}");
    }
    assert_eq!(
        clients_at(&m, REPOS),
        json!(["acme", "globex", "initech", null])
    );
}

#[test]
fn clients_can_be_renamed_merged_and_skipped() {
    let m = lived_in();
    let remote = m.bare_remote("notes.git") + ENTER;
    let dialogue = [
        (QUESTION, "Rename\r"),
        ("Rename which client?", "globex\r"),
        ("New name", "Globex Inc\r"),
        (QUESTION, "Merge\r"),
        ("Merge which client?", "initech\r"),
        ("Into which client?", "Globex\r"),
        (QUESTION, "Skip\r"),
        ("include which client?", "acme\r"),
        ("(skipped)", ENTER),
        ("Enter to skip", &remote),
        ("ncrypt", "n\r"),
    ];
    converse(&m, &m.home(), &["setup"], &dialogue).ok();
    assert_eq!(
        clients_at(&m, REPOS),
        json!([null, "Globex Inc", "Globex Inc", null])
    );
    assert!(m.files_on(remote.trim()).contains("fact.md"));
}

#[test]
fn a_repo_that_cannot_be_routed_does_not_stop_the_rest() {
    let m = lived_in();
    m.write(m.path("work/acme/api").join(LOCAL), "{ // a comment\n}");
    m.memroute("", &["setup", "--yes"])
        .code(1)
        .says("~/work/acme/api is left out");
    assert_eq!(m.client_at("work/acme/web"), "acme");
    assert!(m.exists(m.default_folder("work/acme/api").join("fact.md")));
}

#[test]
fn a_second_run_shows_only_what_is_new() {
    let m = lived_in();
    m.memroute("", &["setup", "--yes", "work/acme"]).ok();
    m.memroute("", &["setup", "--yes", "work/acme"])
        .ok()
        .says("no new repo");
    used_repo(&m, "work/acme/jobs", "acme/jobs");
    m.memroute("", &["setup", "--yes", "work/acme"])
        .ok()
        .says("~/work/acme/jobs")
        .never_says("~/work/acme/api");
}

#[test]
fn a_second_laptop_uses_the_clients_that_the_store_knows() {
    let (first, second) = (lived_in(), Machine::new());
    let remote = first.bare_remote("notes.git");
    first
        .memroute("", &["assign", "Initech GmbH", "work/portal"])
        .ok();
    second.repo_with_remote("src/portal", "https://github.com/initech/portal");
    used_repo(&second, "src/billing", "initech/billing");
    for laptop in [&first, &second] {
        laptop.memroute("", &["init", "--remote", &remote]).ok();
    }
    second.memroute("", &["setup", "--yes"]).ok();
    assert_eq!(
        clients_at(&second, ["src/portal", "src/billing"]),
        json!(["Initech GmbH", "Initech GmbH"])
    );
}

#[test]
fn routes_made_by_hand_and_config_folders_name_clients() {
    let m = Machine::new();
    m.fake_claude("2.1.358");
    m.save_note("memory/hooli", "fact", "the fact of hooli");
    for path in ["work/site", "work/app"] {
        let route = json!({ "autoMemoryDirectory": m.path("memory/hooli") });
        m.write_json(m.repo(path).join(LOCAL), &route);
    }
    m.repo_with_remote("work/shop", "git@github.com:globex/shop.git");
    m.write_json(".claude-globex/.claude.json", &json!({}));
    let folder = m.default_folder_in(".claude-globex", "work/shop");
    m.write(
        folder.join("me.md"),
        "---\ntype: user\n---\nWorks in Lisbon.\n",
    );

    m.memroute("", &["setup", "--yes"])
        .ok()
        .says("~/.claude-globex")
        .says("look personal: me.md (globex)");
    assert_eq!(m.client_at("work/app"), "hooli");
    m.memroute("", &["notes", "list", "hooli"]).says("fact.md");
    m.memroute("", &["notes", "list", "globex"]).says("me.md");
}

#[test]
fn a_copied_route_takes_no_repo_to_the_wrong_client() {
    let m = lived_in();
    m.save_note("memory/acme", "fact", "a fact of either");
    let route = json!({ "autoMemoryDirectory": m.path("memory/acme") });
    for repo in ["work/acme/api", "work/globex/shop"] {
        m.write_json(m.path(repo).join(LOCAL), &route);
    }
    m.memroute("", &["setup", "--yes"])
        .code(1)
        .says("~/work/globex/shop is left out");
    assert!(m.exists("memory/acme/fact.md"));

    let dialogue = [(QUESTION, ENTER), ("Enter to skip", ENTER)];
    converse(&m, &m.home(), &["setup"], &dialogue).code(1);
    assert_eq!(m.client_at("work/acme/api"), "acme");
    assert_eq!(m.local("work/globex/shop"), route);
    assert!(m.exists(m.default_folder("work/globex/shop").join("fact.md")));
}

#[test]
fn a_repo_with_notes_under_two_logins_waits_for_its_own_answer() {
    let m = lived_in();
    m.write(".claude-acme/settings.json", "{}");
    let under_acme = m.default_folder_in(".claude-acme", "work/acme/api");
    m.save_note(&under_acme, "plan", "for this login only");
    m.memroute("", &["setup", "--yes"])
        .says("~/work/acme/api is left out");
    assert_eq!(m.client_at("work/acme/web"), "acme");
    assert!(m.exists(under_acme.join("plan.md")));
}

#[test]
fn a_purged_client_does_not_come_back_from_another_laptops_clones() {
    let first = lived_in();
    let remote = first.bare_remote("store.git");
    first.memroute("", &["setup", "--yes"]).ok();
    first.memroute("", &["init", "--remote", &remote]).ok();
    first
        .memroute("", &["client", "remove", "globex", "--purge", "--yes"])
        .ok();

    let second = Machine::new();
    used_repo(&second, "work/globex/cart", "globex-inc/cart");
    used_repo(&second, "src/globex-inc/shop", "globex-inc/shop");
    second.memroute("", &["init", "--remote", &remote]).ok();
    second
        .memroute("", &["setup", "--yes"])
        .says("seems to be globex, who was removed")
        .never_says("Routed");
    second.memroute("", &["list"]).never_says("globex");
}

#[test]
fn a_teammates_clone_is_proposed_for_the_client_that_has_its_notes() {
    let m = Machine::new();
    m.memroute("", &["client", "add", "gx"]).ok();
    m.save_note(m.store().join("gx/repos/globex--shop"), "plan", "ship it");
    used_repo(&m, "jobs/shop", "globex/shop");
    m.memroute("", &["setup", "--dry-run"])
        .ok()
        .says("gx      ~/jobs/shop  1      its notes ?");
}

#[test]
fn a_folder_rule_from_a_laptop_with_another_layout_is_no_problem() {
    let first = Machine::new();
    let remote = first.bare_remote("store.git");
    first.routed("work/acme/api", "acme");
    first
        .memroute("", &["rule", "add", "~/work/acme/**", "acme"])
        .ok();
    first.memroute("", &["init", "--remote", &remote]).ok();

    let second = Machine::new();
    second.memroute("", &["init", "--remote", &remote]).ok();
    second.routed("src/api", "acme");
    let check = ["doctor", "--check", "rule-folder-gone"];
    second.memroute("", &check).ok().says("no other laptop");
    first.rename("work", "clients");
    first.memroute("", &check).code(1);
}
