use serde_json::json;

use crate::doctor::harness::{Case, described, mended};
use crate::doctor::{
    API, SHOP, both_keys, by_hand, doctor, folder_of, local_file, record_of, remove, remove_acme,
    rename,
};
use crate::support::Machine;

#[test]
fn claims_fire_mend_and_undo() {
    super::prove(CASES);
}

const API_URL: &str = "git@git.invalid:team/api.git";

fn rule(m: &Machine, pattern: &str, client: &str) {
    m.memroute("", &["rule", "add", pattern, client]).ok();
}

fn clone(m: &Machine, url: &str) {
    m.repo_with_remote("work/new", url);
}

fn copy(m: &Machine, from: &str) {
    m.program("cp", "")
        .args(&["-R", from, "work/new"])
        .run()
        .ok();
}

fn set_remote(m: &Machine, checkout: &str, url: &str) {
    m.git(checkout, &["remote", "set-url", "origin", url]);
}

fn move_store(m: &Machine) {
    m.memroute("", &["store", "move", "vault"]).ok();
}

pub const CASES: &[Case] = &[
    mended(
        "unrouted",
        |m| clone(m, API_URL),
        |m| clone(m, "git@git.invalid:team/api-docs.git"),
    )
    .at("work/new"),
    mended(
        "unrouted",
        |m| {
            rule(m, "github.com/acme/*", "acme");
            clone(m, "git@github.com:Acme/web.git");
        },
        |m| {
            rule(m, "github.com/acme/*", "acme");
            clone(m, "git@github.com:acme-labs/web.git");
        },
    )
    .says("the rule github.com/acme/*"),
    mended(
        "unrouted",
        |m| {
            rule(m, "~/work/n*", "acme");
            m.repo("work/new");
        },
        |m| {
            rule(m, "~/work/**", "acme");
            m.memroute(API, &["unassign"]).ok();
        },
    ),
    described(
        "claims-conflict",
        |m| {
            rule(m, "~/work/**", "acme");
            rule(m, "github.com/globex/*", "globex");
            clone(m, "https://github.com/globex/x");
        },
        |m| {
            rule(m, "~/work/**", "acme");
            rule(m, "git.invalid/team/*", "globex");
        },
    )
    .says("to acme by the rule ~/work/** and to globex by the rule github.com/globex/*"),
    described(
        "claims-conflict",
        |m| {
            rule(m, "github.com/acme/*", "acme");
            clone(m, "https://github.com/acme/fork");
            m.git(
                "work/new",
                &["remote", "add", "upstream", "https://git.invalid/team/shop"],
            );
        },
        |m| drop(m.git(m.repo("work/new"), &["remote", "add", "upstream", API_URL])),
    ),
    described(
        "route-copied",
        |m| {
            copy(m, SHOP);
            set_remote(m, "work/new", API_URL);
        },
        |m| drop(m.memroute(m.repo("work/new"), &["assign", "globex"]).ok()),
    )
    .says("routed to globex, but it seems to belong to acme"),
    described(
        "route-copied",
        |m| {
            copy(m, API);
            set_remote(m, "work/new", "https://git.invalid/new/one");
        },
        |_| (),
    ),
    described(
        "route-copied",
        |m| {
            copy(m, API);
            m.git("work/new", &["remote", "remove", "origin"]);
        },
        |_| (),
    ),
    mended(
        "route-unrecorded",
        |m| remove(m, record_of(m, API)),
        |m| remove(m, m.state().join("journal")),
    ),
    mended(
        "route-unrecorded",
        |m| drop(m.write(record_of(m, API), "{\"format\": 1, \"check")),
        |_| (),
    ),
    mended("route-unrecorded", |m| copy(m, API), |_| ()),
    described(
        "route-hand-made",
        |m| {
            by_hand(
                m,
                "work/old",
                &both_keys(&m.text_path(m.mkdir(".claude/memory/acme"))),
            )
        },
        |m| by_hand(m, "work/old", &json!({ "model": "opus" })),
    )
    .says("memroute assign acme ~/work/old"),
    described(
        "route-hand-made",
        |m| by_hand(m, "work/old", &both_keys(&folder_of(m, "acme"))),
        |_| (),
    ),
    mended(
        "checkout-moved",
        |m| rename(m, API, "work/renamed"),
        |m| {
            rename(m, API, "work/renamed");
            rename(m, "work/renamed", API);
        },
    )
    .at("work/renamed"),
    mended(
        "checkout-gone",
        |m| remove(m, API),
        |m| {
            m.memroute(API, &["unassign"]).ok();
            remove(m, API);
        },
    )
    .at(API),
    described(
        "checkout-gone",
        |m| {
            m.memroute(m.repo(m.outside("disk/work/x")), &["assign", "acme"])
                .ok();
            remove(m, m.outside("disk/work"));
        },
        |m| {
            drop(
                m.memroute(m.repo(m.outside("disk/work/x")), &["assign", "acme"])
                    .ok(),
            )
        },
    ),
    described(
        "checkout-replaced",
        |m| set_remote(m, API, "https://git.invalid/team/shop"),
        |m| set_remote(m, API, API_URL),
    )
    .says("still has a route"),
    described(
        "checkout-replaced",
        |m| {
            remove(m, API);
            m.repo(API);
        },
        |_| (),
    ),
    mended(
        "checkout-replaced",
        |m| {
            remove(m, SHOP);
            m.repo_with_remote(SHOP, API_URL);
        },
        |_| (),
    ),
    mended("client-removed", remove_acme, |m| {
        m.memroute(API, &["unassign"]).ok();
        remove_acme(m);
    }),
    mended(
        "client-removed",
        |m| {
            drop(m.write_json(
                m.state().join("preferences.json"),
                &json!({ "format": 1, "removed_here": ["acme"] }),
            ))
        },
        |_| (),
    ),
    described(
        "unchecked",
        |m| {
            remove(m, local_file(API));
            m.mkdir(local_file(API));
        },
        |m| {
            m.symlink("work", "work/api/loop");
            m.symlink("nowhere", "work/dangling");
        },
    )
    .says("not a regular file"),
    described(
        "unchecked",
        |m| drop(m.write(".claude.json", "{\"projects\": [")),
        |m| drop(m.write(".claude.json", "")),
    ),
    described(
        "root-gone",
        |m| {
            m.mkdir("old");
            doctor(m, &["old", "work"]);
            remove(m, "old");
        },
        |m| {
            m.mkdir("old");
            doctor(m, &["old", "work"]);
        },
    ),
    mended(
        "state-damaged",
        |m| drop(m.write(m.state().join("preferences.json"), "\0\0")),
        |m| {
            m.write(m.state().join("seen.json"), "\0\0");
        },
    ),
    mended(
        "state-damaged",
        |m| {
            m.write(record_of(m, API), "");
            remove(m, API);
        },
        |_| (),
    ),
    mended(
        "state-damaged",
        |m| {
            m.memroute(API, &["unassign"]).ok();
            m.write(record_of(m, API), "");
        },
        |_| (),
    ),
    mended(
        "store-forgotten",
        |m| {
            move_store(m);
            remove(m, m.state().join("preferences.json"));
        },
        move_store,
    )
    .at("vault"),
    described(
        "store-missing",
        |m| {
            move_store(m);
            remove(m, "vault");
        },
        move_store,
    )
    .at("vault"),
];
