//! Tests of the checks for routes and notes that git could carry to someone else.

use serde_json::json;

use super::note_from;
use crate::doctor::case::Case;
use crate::doctor::{API, by_hand, remove};
use crate::support::{LOCAL, Machine};

#[test]
fn local_tracked() {
    Case::new("local-tracked", |m| {
        m.git(API, &["add", "--force", LOCAL]);
    })
    .near_miss(|m| {
        by_hand(m, "work/hobby", &json!({}));
        m.git("work/hobby", &["add", "--force", LOCAL]);
    })
    .says("rm --cached .claude/settings.local.json")
    .run();
}

#[test]
fn local_not_ignored() {
    Case::new("local-not-ignored", |m| {
        remove(m, "work/api/.git/info/exclude")
    })
    .near_miss(|m| {
        remove(m, "work/api/.git/info/exclude");
        m.write("work/api/.gitignore", ".claude/\n");
    })
    .expect_fix()
    .run();
    Case::new("local-not-ignored", |m| {
        m.write("work/api/.gitignore", "target\n!*.json\n");
    })
    .near_miss(|m| {
        m.write("work/api/.gitignore", "!package.json\n");
    })
    .says(".gitignore:2")
    .run();
}

#[test]
fn memory_tracked() {
    Case::new("memory-tracked", |m| {
        store_in_dotfiles(m);
        m.git("dotfiles", &["add", "."]);
    })
    .near_miss(|m| {
        store_in_dotfiles(m);
        m.repo("dotfiles/memory");
        m.git(
            "dotfiles",
            &["submodule", "--quiet", "add", "./memory", "memory"],
        );
    })
    .says("rm -r --cached memory")
    .run();
    Case::new("memory-tracked", |m| {
        dotfiles(m, "");
        m.repo("hobby");
        note_from(m, "hobby");
        m.git("", &["add", ".claude"]);
    })
    .near_miss(|m| {
        dotfiles(m, ".claude/projects\n");
        m.repo("hobby");
        note_from(m, "hobby");
    })
    .run();
}

#[test]
fn memory_not_ignored() {
    Case::new("memory-not-ignored", store_in_dotfiles)
        .near_miss(|m| {
            store_in_dotfiles(m);
            m.write("dotfiles/.gitignore", "memory/\n");
        })
        .expect_fix()
        .run();
    Case::new("memory-not-ignored", |m| {
        dotfiles(m, "");
        m.repo("hobby");
        note_from(m, "hobby");
    })
    .near_miss(|m| dotfiles(m, ""))
    .expect_fix()
    .run();
}

fn dotfiles(m: &Machine, ignored: &str) {
    m.git("", &["init", "--quiet"]);
    m.write(".gitignore", ignored);
}

fn store_in_dotfiles(m: &Machine) {
    m.repo("dotfiles");
    m.memroute("", &["store", "move", "dotfiles/memory"]).ok();
}
