//! Tests of the checks for what is in each client's folder.

use crate::doctor::case::Case;
use crate::doctor::remove;
use crate::support::Machine;

#[test]
fn index_cut() {
    Case::new("index-cut", |m| save_notes(m, 202))
        .near_miss(|m| save_notes(m, 200))
        .at("MEMORY.md:201")
        .says("n201.md")
        .run();
}

#[test]
fn index_nearly_full() {
    Case::new("index-nearly-full", |m| save_notes(m, 190))
        .near_miss(|m| save_notes(m, 170))
        .run();
}

#[test]
fn index_dead_link() {
    Case::new("index-dead-link", |m| {
        save_notes(m, 2);
        remove(m, m.store().join("acme/n2.md"));
    })
    .near_miss(|m| {
        m.write(
            m.store().join("acme/MEMORY.md"),
            "- [Docs](https://example.invalid/a.md)\n`[a](b.md)`\n",
        );
    })
    .at("MEMORY.md:2")
    .run();
}

#[test]
fn note_unindexed() {
    Case::new("note-unindexed", |m| {
        m.write(m.store().join("acme/lost.md"), "a fact");
    })
    .near_miss(|m| {
        m.write(m.store().join("acme/diagram.png"), "");
        m.write(m.store().join("acme/a.md.tmp.1.ff"), "");
    })
    .at("lost.md")
    .run();
}

#[test]
fn note_names_client() {
    Case::new("note-names-client", |m| own_note(m, "Do it as at Globex."))
        .near_miss(|m| {
            m.routed("work/blog", "personal");
            own_note(m, "A personal token of acme, for the globe.");
        })
        .at("deploy.md:2")
        .run();
    Case::new("note-names-client", |m| {
        own_note(m, "See git@git.invalid:team/shop.git")
    })
    .near_miss(|m| own_note(m, "See git@git.invalid:team/api.git"))
    .says("a repo of globex")
    .run();
}

fn own_note(m: &Machine, fact: &str) {
    m.save_note(m.store().join("acme"), "deploy", "");
    m.write(
        m.store().join("acme/deploy.md"),
        format!("# Deploy\n{fact}\n"),
    );
}

fn save_notes(m: &Machine, count: usize) {
    for number in 1..=count {
        m.save_note(m.store().join("acme"), &format!("n{number}"), "a fact");
    }
}
