use serde_json::json;

use crate::doctor::harness::{Case, described, mended};
use crate::doctor::{API, remove, save_old_note};
use crate::support::Machine;

#[test]
fn memory_fires_mends_and_undoes() {
    super::prove(CASES);
}

fn note_from(m: &Machine, folder: &str) {
    m.save_note(m.default_folder(folder), "deploy", "on Fridays");
}

fn own_note(m: &Machine, fact: &str) {
    m.save_note(m.store().join("acme"), "deploy", "");
    m.write(
        m.store().join("acme/deploy.md"),
        format!("# Deploy\n{fact}\n"),
    );
}

fn notes(m: &Machine, count: usize) {
    (1..=count).for_each(|number| {
        drop(m.save_note(m.store().join("acme"), &format!("n{number}"), "a fact"))
    });
}

fn dotfiles(m: &Machine, ignored: &str) {
    m.git("", &["init", "--quiet"]);
    m.write(".gitignore", ignored);
}

fn store_in_dotfiles(m: &Machine) {
    m.repo("dotfiles");
    m.memroute("", &["store", "move", "dotfiles/memory"]).ok();
}

fn transcript(m: &Machine, folder: &str) {
    let line = json!({ "cwd": m.path(folder) });
    m.write(
        m.default_folder(folder).with_file_name("s1.jsonl"),
        format!("{{}}\n{line}\n"),
    );
}

pub const CASES: &[Case] = &[
    mended(
        "notes-stranded",
        |m| note_from(m, API),
        |m| drop(m.mkdir(m.default_folder(API))),
    )
    .at("work-api/memory"),
    described(
        "notes-stranded",
        |m| save_old_note(m, &m.default_folder(API), "old"),
        |m| {
            m.repo("work/hobby");
            note_from(m, "work/hobby");
        },
    )
    .says("work-api/memory acme"),
    described(
        "notes-stranded",
        |m| {
            m.repo("work/web");
            save_old_note(m, &m.default_folder("work/web"), "old");
            m.memroute("work/web", &["assign", "acme", "--no-import"])
                .ok();
        },
        |m| drop(m.symlink(m.store().join("acme"), m.default_folder(API))),
    )
    .says(r#""severity": "note""#),
    described(
        "notes-orphaned",
        |m| {
            note_from(m, "work/gone");
            transcript(m, "work/gone");
        },
        |m| transcript(m, "work/gone"),
    )
    .says("~/work/gone, which moved or is gone"),
    described(
        "notes-outside-repo",
        |m| note_from(m, ""),
        |m| drop(m.mkdir(m.default_folder(""))),
    ),
    described(
        "notes-outside-repo",
        |m| {
            m.mkdir("papers");
            note_from(m, "papers");
        },
        |_| (),
    )
    .says("~/papers"),
    described(
        "default-folder-shared",
        |m| {
            m.repo("work-api");
            note_from(m, API);
        },
        |m| drop(m.repo("work-api")),
    )
    .says("~/work-api shares that folder"),
    described(
        "default-folder-shared",
        |m| {
            m.repo("work/客户");
            m.repo("work/顾客");
            note_from(m, "work/客户");
        },
        |m| {
            m.repo("work/客户");
            m.repo("work/顾客们");
            note_from(m, "work/客户");
        },
    ),
    described(
        "subagent-memory",
        |m| drop(m.save_note(".claude/agent-memory/reviewer", "style", "short")),
        |m| {
            m.mkdir(".claude/agent-memory/reviewer");
            m.save_note("work/api/.claude/agent-memory-local/x", "a", "b");
        },
    ),
    described("index-cut", |m| notes(m, 202), |m| notes(m, 200))
        .at("MEMORY.md:201")
        .says("n201.md"),
    described("index-nearly-full", |m| notes(m, 190), |m| notes(m, 170)),
    described(
        "index-dead-link",
        |m| {
            notes(m, 2);
            remove(m, m.store().join("acme/n2.md"));
        },
        |m| {
            drop(m.write(
                m.store().join("acme/MEMORY.md"),
                "- [Docs](https://example.invalid/a.md)\n`[a](b.md)`\n",
            ))
        },
    )
    .at("MEMORY.md:2"),
    described(
        "note-unindexed",
        |m| drop(m.write(m.store().join("acme/lost.md"), "a fact")),
        |m| {
            m.write(m.store().join("acme/diagram.png"), "");
            m.write(m.store().join("acme/a.md.tmp.1.ff"), "");
        },
    )
    .at("lost.md"),
    described(
        "note-names-client",
        |m| own_note(m, "Do it as at Globex."),
        |m| {
            m.routed("work/blog", "personal");
            own_note(m, "A personal token of acme, for globexpress.");
        },
    )
    .at("deploy.md:2"),
    described(
        "note-names-client",
        |m| own_note(m, "See git@git.invalid:team/shop.git"),
        |m| own_note(m, "See git@git.invalid:team/api.git"),
    )
    .says("a repo of globex"),
    described(
        "memory-tracked",
        |m| {
            store_in_dotfiles(m);
            m.git("dotfiles", &["add", "."]);
        },
        |m| {
            store_in_dotfiles(m);
            m.repo("dotfiles/memory");
            m.git(
                "dotfiles",
                &["submodule", "--quiet", "add", "./memory", "memory"],
            );
        },
    )
    .says("rm -r --cached memory"),
    described(
        "memory-tracked",
        |m| {
            dotfiles(m, "");
            m.repo("hobby");
            note_from(m, "hobby");
            m.git("", &["add", ".claude"]);
        },
        |m| {
            dotfiles(m, ".claude/projects\n");
            m.repo("hobby");
            note_from(m, "hobby");
        },
    ),
    mended("memory-not-ignored", store_in_dotfiles, |m| {
        store_in_dotfiles(m);
        m.write("dotfiles/.gitignore", "memory/\n");
    }),
    mended(
        "memory-not-ignored",
        |m| {
            dotfiles(m, "");
            m.repo("hobby");
            note_from(m, "hobby");
        },
        |m| dotfiles(m, ""),
    ),
];
