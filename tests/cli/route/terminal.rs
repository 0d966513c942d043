//! The questions that are asked only on a terminal.

use serde_json::Value;

use crate::support::{Machine, converse};

#[test]
fn the_picker_finds_a_client_by_a_few_letters() {
    let m = Machine::new();
    m.routed("api", "acme");
    m.routed("shop", "zebra-foods");
    let repo = m.repo("web");
    converse(&m, &repo, &["assign"], &[("zebra-foods", "zbf\r")]);
    assert_eq!(m.client_at(&repo), "zebra-foods");
}

#[test]
fn the_first_assign_asks_for_a_name_and_offers_the_hooks() {
    let m = Machine::new();
    let repo = m.repo("api");
    converse(
        &m,
        &repo,
        &["assign"],
        &[
            ("Name of the new client", "acme\r"),
            ("Install hooks", "y\r"),
        ],
    );
    assert_eq!(m.client_at(&repo), "acme");
    assert!(m.read(".claude/settings.json").contains("guard-tool"));
}

#[test]
fn a_likely_typo_is_questioned() {
    let m = Machine::new();
    m.routed("api", "acme");
    let repo = m.repo("web");
    converse(
        &m,
        &repo,
        &["assign", "amce"],
        &[("Yes, create amce", "\r")],
    );
    assert_eq!(m.client_at(&repo), "acme");
}

#[test]
fn a_move_waits_for_a_yes() {
    let m = Machine::new();
    let repo = m.routed("api", "acme");
    for (answer, client) in [("\r", "acme"), ("no\r", "acme"), ("Yes\r", "zebra")] {
        converse(
            &m,
            &repo,
            &["assign", "zebra"],
            &[("from acme to zebra?", answer)],
        );
        assert_eq!(m.client_at(&repo), client);
    }
}

#[test]
fn the_repos_in_a_plain_folder_are_offered() {
    let m = Machine::new();
    m.routed("api", "acme");
    let nested = m.repo("work/web");
    for (answer, client) in [("n\r", Value::Null), ("y\r", "acme".into())] {
        converse(
            &m,
            &m.path("work"),
            &["assign", "acme"],
            &[("Assign them to acme too?", answer)],
        );
        assert_eq!(m.client_at(&nested), client);
    }
}

#[test]
fn one_line_answers_one_question() {
    let m = Machine::new();
    let repos = [m.routed("api", "acme"), m.routed("web", "acme")];
    let dialogue = [
        ("api from acme to zebra?", "not yet\r"),
        ("Answer y or n.", "y\r"),
        ("web from acme to zebra?", "y\r"),
    ];
    converse(&m, &m.home(), &["assign", "zebra", "api", "web"], &dialogue).ok();
    assert_eq!(repos.map(|repo| m.client_at(&repo)), ["zebra", "zebra"]);
}
