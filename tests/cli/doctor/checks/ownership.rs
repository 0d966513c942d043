//! Tests of the checks for checkouts whose assignment is missing, out of date or in doubt.

use serde_json::json;

use crate::doctor::case::Case;
use crate::doctor::{
    API, SHOP, both_keys, by_hand, folder_of, record_of, remove, remove_acme, rename,
};
use crate::support::Machine;

#[test]
fn unrouted() {
    Case::new("unrouted", |m| clone(m, API_URL))
        .near_miss(|m| clone(m, "git@git.invalid:team/api-docs.git"))
        .expect_fix()
        .at("work/new")
        .run();
    Case::new("unrouted", |m| {
        rule(m, "github.com/acme/*", "acme");
        clone(m, "git@github.com:Acme/web.git");
    })
    .near_miss(|m| {
        rule(m, "github.com/acme/*", "acme");
        clone(m, "git@github.com:acme-labs/web.git");
    })
    .expect_fix()
    .says("the rule github.com/acme/*")
    .run();
    Case::new("unrouted", |m| {
        rule(m, "~/work/n*", "acme");
        m.repo("work/new");
    })
    .near_miss(|m| {
        rule(m, "~/work/**", "acme");
        m.memroute(API, &["unassign"]).ok();
    })
    .expect_fix()
    .run();
}

#[test]
fn claims_conflict() {
    Case::new("claims-conflict", |m| {
        rule(m, "~/work/**", "acme");
        rule(m, "github.com/globex/*", "globex");
        clone(m, "https://github.com/globex/x");
    })
    .near_miss(|m| {
        rule(m, "~/work/**", "acme");
        rule(m, "git.invalid/team/*", "globex");
    })
    .says("to acme by the rule ~/work/** and to globex by the rule github.com/globex/*")
    .run();
    Case::new("claims-conflict", |m| {
        rule(m, "github.com/acme/*", "acme");
        clone(m, "https://github.com/acme/fork");
        m.git(
            "work/new",
            &["remote", "add", "upstream", "https://git.invalid/team/shop"],
        );
    })
    .near_miss(|m| {
        m.git(m.repo("work/new"), &["remote", "add", "upstream", API_URL]);
    })
    .run();
}

#[test]
fn route_copied() {
    Case::new("route-copied", |m| {
        copy(m, SHOP);
        set_remote(m, "work/new", API_URL);
    })
    .near_miss(|m| {
        m.memroute(m.repo("work/new"), &["assign", "globex"]).ok();
    })
    .says("routed to globex, but it seems to belong to acme")
    .run();
    Case::new("route-copied", |m| {
        copy(m, API);
        set_remote(m, "work/new", "https://git.invalid/new/one");
    })
    .run();
    Case::new("route-copied", |m| {
        copy(m, API);
        m.git("work/new", &["remote", "remove", "origin"]);
    })
    .run();
}

#[test]
fn route_unrecorded() {
    Case::new("route-unrecorded", |m| remove(m, record_of(m, API)))
        .near_miss(|m| remove(m, m.state().join("journal")))
        .expect_fix()
        .run();
    Case::new("route-unrecorded", |m| {
        m.write(record_of(m, API), "{\"format\": 1, \"check");
    })
    .expect_fix()
    .run();
    Case::new("route-unrecorded", |m| copy(m, API))
        .expect_fix()
        .run();
}

#[test]
fn route_hand_made() {
    Case::new("route-hand-made", |m| {
        by_hand(
            m,
            "work/old",
            &both_keys(&m.text_path(m.mkdir(".claude/memory/acme"))),
        )
    })
    .near_miss(|m| by_hand(m, "work/old", &json!({ "model": "opus" })))
    .says("memroute assign acme ~/work/old")
    .run();
    Case::new("route-hand-made", |m| {
        by_hand(m, "work/old", &both_keys(&folder_of(m, "acme")))
    })
    .run();
}

#[test]
fn checkout_moved() {
    Case::new("checkout-moved", |m| rename(m, API, "work/renamed"))
        .near_miss(|m| {
            rename(m, API, "work/renamed");
            rename(m, "work/renamed", API);
        })
        .expect_fix()
        .at("work/renamed")
        .run();
}

#[test]
fn checkout_gone() {
    Case::new("checkout-gone", |m| remove(m, API))
        .near_miss(|m| {
            m.memroute(API, &["unassign"]).ok();
            remove(m, API);
        })
        .expect_fix()
        .at(API)
        .run();
    Case::new("checkout-gone", |m| {
        m.memroute(m.repo(m.outside("disk/work/x")), &["assign", "acme"])
            .ok();
        remove(m, m.outside("disk/work"));
    })
    .near_miss(|m| {
        m.memroute(m.repo(m.outside("disk/work/x")), &["assign", "acme"])
            .ok();
    })
    .run();
}

#[test]
fn checkout_replaced() {
    Case::new("checkout-replaced", |m| {
        set_remote(m, API, "https://git.invalid/team/shop")
    })
    .near_miss(|m| set_remote(m, API, API_URL))
    .says("still has a route")
    .run();
    Case::new("checkout-replaced", |m| {
        remove(m, API);
        m.repo(API);
    })
    .run();
    Case::new("checkout-replaced", |m| {
        remove(m, SHOP);
        m.repo_with_remote(SHOP, API_URL);
    })
    .expect_fix()
    .run();
}

#[test]
fn client_removed() {
    Case::new("client-removed", remove_acme)
        .near_miss(|m| {
            m.memroute(API, &["unassign"]).ok();
            remove_acme(m);
        })
        .expect_fix()
        .run();
    Case::new("client-removed", |m| {
        m.write_json(
            m.state().join("preferences.json"),
            &json!({ "format": 1, "removed_here": ["acme"] }),
        );
    })
    .expect_fix()
    .run();
}

const API_URL: &str = "git@git.invalid:team/api.git";

fn rule(m: &Machine, pattern: &str, client: &str) {
    m.memroute("", &["rule", "add", pattern, client]).ok();
}

fn clone(m: &Machine, url: &str) {
    m.repo_with_remote("work/new", url);
}

fn copy(m: &Machine, from: &str) {
    m.copy(from, "work/new");
}

fn set_remote(m: &Machine, checkout: &str, url: &str) {
    m.git(checkout, &["remote", "set-url", "origin", url]);
}

#[test]
fn rule_folder_gone() {
    Case::new("rule-folder-gone", |m| {
        m.mkdir("work/clients");
        rule(m, "~/work/clients/**", "acme");
        rename(m, "work/clients", "work/customers");
    })
    .near_miss(|m| {
        m.mkdir("work/clients");
        rule(m, "~/work/clients/new-*", "acme");
    })
    .says("the rule ~/work/clients/**")
    .run();
}
