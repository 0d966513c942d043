//! Tests of the checks for the state of sync, as far as this laptop knows it without the network.

use super::{connect, note, remote};
use crate::doctor::case::Case;
use crate::doctor::{API, SHOP, checks, doctor, laptop, remove, remove_acme};
use crate::support::Machine;

#[test]
fn sync_failing() {
    Case::new("sync-failing", |m| {
        connect(m);
        remove(m, remote(m));
        sync(m);
    })
    .near_miss(connect)
    .run();
}

#[test]
fn sync_stale() {
    Case::new("sync-stale", |m| last_synced(m, 9))
        .near_miss(|m| last_synced(m, 6))
        .says("9 days ago")
        .run();
}

#[test]
fn notes_held() {
    Case::new("notes-held", |m| {
        connect(m);
        note(
            m,
            &["postgres://app:", "Xk29", "fjq0Lm@db.invalid/app"].concat(),
        );
    })
    .near_miss(|m| {
        connect(m);
        note(m, "postgres://app:<password>@db.invalid/app");
    })
    .at("deploy.md:3")
    .run();
}

#[test]
fn notes_clash() {
    Case::new("notes-clash", |m| both_write(m, "on Mondays", "on Sundays"))
        .near_miss(|m| both_write(m, "on Mondays", "on Mondays"))
        .run();
}

#[test]
fn notes_set_aside() {
    Case::new("notes-set-aside", |m| off_board(m, "a late fact"))
        .near_miss(|m| off_board(m, "on Fridays"))
        .at("removed/acme")
        .run();
}

#[test]
fn purge_waiting() {
    const PURGE: [&str; 5] = ["client", "remove", "initech", "--purge", "--yes"];
    fn purge_elsewhere(m: &Machine) {
        m.memroute("", &["client", "add", "initech"]).ok();
        m.write(m.store().join("initech/tps.md"), "Cover sheets.\n");
        connect(m);
        join(m).memroute("", &PURGE).ok();
        m.memroute("", &["sync"]).ok();
    }
    Case::new("purge-waiting", purge_elsewhere)
        .near_miss(|m| {
            purge_elsewhere(m);
            m.memroute("", &PURGE).ok();
        })
        .says("client remove initech --purge")
        .run();
}

#[test]
fn repo_contested() {
    Case::new("repo-contested", |m| assigned_elsewhere(m, "globex"))
        .near_miss(|m| assigned_elsewhere(m, "acme"))
        .says(r#""severity": "warning""#)
        .run();
}

#[test]
fn a_new_laptop_takes_two_commands() {
    let first = laptop();
    first
        .memroute("", &["rule", "add", "~/work/acme/**", "acme"])
        .ok();
    connect(&first);
    let second = join(&first);
    second.repo_with_remote("work/elsewhere", "git@git.invalid:team/shop.git");
    second.repo("work/acme/new");
    doctor(&second, &["--fix", "work"]).ok();
    assert_eq!(
        [
            second.client_at("work/elsewhere"),
            second.client_at("work/acme/new")
        ],
        ["globex", "acme"]
    );
}

#[test]
fn a_client_that_another_laptop_removed_is_unrouted_here() {
    let m = laptop();
    connect(&m);
    remove_acme_elsewhere(&m);
    assert_eq!(checks(&m, &[]), ["client-removed"]);
    doctor(&m, &["--fix"]).ok();
    assert!(!m.exists("work/api/.claude") && m.client_at(SHOP) == "globex");
}

fn join(first: &Machine) -> Machine {
    let second = Machine::new();
    second
        .memroute("", &["init", "--remote", &remote(first)])
        .ok();
    second
}

fn sync(m: &Machine) {
    m.memroute("", &["sync"]);
}

fn last_synced(m: &Machine, days_ago: i64) {
    connect(m);
    let file = m.state().join("sync/last.json");
    let (mut last, time) = (
        m.read_json(&file),
        jiff::Timestamp::now() - jiff::SignedDuration::from_hours(24 * days_ago),
    );
    last["converged"]
        .as_object_mut()
        .unwrap()
        .values_mut()
        .for_each(|value| *value = time.to_string().into());
    m.write_json(file, &last);
}

fn both_write(m: &Machine, ours: &str, theirs: &str) {
    connect(m);
    let other = join(m);
    for (laptop, fact) in [(&other, theirs), (m, ours)] {
        note(laptop, fact);
        sync(laptop);
    }
}

fn remove_acme_elsewhere(m: &Machine) {
    let other = join(m);
    remove_acme(&other);
    sync(&other);
    sync(m);
}

fn off_board(m: &Machine, last_fact: &str) {
    connect(m);
    m.memroute(API, &["unassign"]).ok();
    note(m, last_fact);
    remove_acme_elsewhere(m);
}

fn assigned_elsewhere(m: &Machine, client: &str) {
    connect(m);
    let other = join(m);
    other.routed(API, client);
    sync(&other);
    sync(m);
}
