use serde_json::{Value, json};

use crate::doctor::harness::{Case, described, mended};
use crate::doctor::{
    API, SETTING, SHOP, both_keys, by_hand, folder_of, local_file, record_of, remove, rename, trust,
};
use crate::support::{LOCAL, Machine, OVERRIDE};

#[test]
fn routes_fire_mend_and_undo() {
    super::prove(CASES);
}

fn point(m: &Machine, folder: &str) {
    m.edit_local(API, |it| {
        (it[SETTING], it["env"][OVERRIDE]) = (folder.into(), folder.into())
    });
}

fn set(m: &Machine, key: &str, value: Value) {
    m.edit_local(API, |it| it[key] = value);
}

fn rules(m: &Machine, list: &str, edit: impl FnOnce(&mut Vec<Value>)) {
    m.edit_local(API, |it| {
        edit(it["permissions"][list].as_array_mut().unwrap())
    });
}

/// What Claude Code does when the user approves a tool.
fn approve(m: &Machine) {
    rules(m, "allow", |it| {
        it.extend([json!("Bash(cargo test:*)"), json!("Read(/src/**)")])
    });
}

fn user(m: &Machine, settings: Value) {
    m.write_json(".claude/settings.json", &settings);
}

fn assign_again(m: &Machine) {
    m.memroute(API, &["assign", "acme"]).ok();
}

fn install_hooks(m: &Machine) {
    m.memroute("", &["hooks", "install"]).ok();
}

fn second_account(m: &Machine) {
    m.command("")
        .arg("doctor")
        .env("CLAUDE_CONFIG_DIR", m.mkdir(".claude-second"))
        .run();
}

fn container(m: &Machine, mounted: &str) {
    let mount = format!("source={mounted},target={mounted},type=bind");
    m.write_json(
        "work/api/.devcontainer/devcontainer.json",
        &json!({ "image": "rust", "mounts": [mount] }),
    );
}

/// A Claude Code that is trusted in both checkouts, and names this folder in that of acme.
fn answering(m: &Machine, folder: &str) {
    let (shop, globex) = (m.text_path(SHOP), folder_of(m, "globex"));
    let body = format!(
        r#"[ "$1" = --version ] && echo 2.1.358 && exit
        [ "$PWD" = '{shop}' ] && folder='{globex}' || folder='{folder}'
        echo '{{"subtype":"init","memory_paths":{{"auto":"'"$folder"'"}}}}'"#
    );
    m.script(m.bin().join("claude"), &body);
    trust(m, &[API, SHOP]);
}

fn blocks_outside_reads(m: &Machine) {
    user(
        m,
        json!({ "permissions": { "blockReadsOutsideWorkingDirectories": true } }),
    );
}

pub const CASES: &[Case] = &[
    mended(
        "route-missing",
        |m| remove(m, local_file(API)),
        |m| drop(m.repo("work/hobby")),
    )
    .at(LOCAL),
    mended(
        "route-missing",
        |m| drop(m.write_json(local_file(API), &json!({ "model": "opus" }))),
        approve,
    ),
    mended(
        "route-not-inherited",
        |m| drop(m.worktree(API, m.path("work/fix"))),
        |m| {
            m.worktree(API, "work/fix");
            assign_again(m);
        },
    )
    .says("2.1.210"),
    mended(
        "route-not-inherited",
        |m| drop(m.submodule(API, "vendor/lib")),
        |m| drop(m.repo("work/api/tools")),
    )
    .says("submodule"),
    mended(
        "route-overwritten",
        |m| point(m, &m.text_path("notes")),
        |m| {
            point(
                m,
                &m.text_path(m.symlink(m.store().join("acme"), "shortcut")),
            );
        },
    ),
    mended(
        "route-wrong-client",
        |m| drop(m.write(local_file(API), m.read(local_file(SHOP)))),
        approve,
    )
    .says("assigned to acme, but routed to the folder of globex"),
    mended(
        "route-other-machine",
        |m| {
            drop(
                m.write(
                    local_file(API),
                    m.read(local_file(API))
                        .replace(&m.text_path(""), "/Users/someone"),
                ),
            )
        },
        approve,
    ),
    described(
        "route-other-machine",
        |m| by_hand(m, "work/old", &both_keys("/Users/someone/notes")),
        approve,
    ),
    mended(
        "folder-gone",
        |m| remove(m, m.store().join("acme")),
        approve,
    )
    .at("store/acme"),
    described(
        "folder-gone",
        |m| by_hand(m, "work/old", &both_keys(&m.text_path("notes"))),
        |m| by_hand(m, "work/old", &both_keys(&m.text_path(m.mkdir("notes")))),
    ),
    described(
        "route-beaten",
        |m| {
            m.memroute(
                m.worktree(m.repo("work/main"), "work/side"),
                &["assign", "acme"],
            )
            .ok();
            remove(m, record_of(m, "work/main"));
            m.write_json(
                local_file("work/main"),
                &both_keys(&m.text_path(m.mkdir("notes"))),
            );
        },
        |m| {
            drop(
                m.memroute(
                    m.worktree(m.repo("work/main"), "work/side"),
                    &["assign", "acme"],
                )
                .ok(),
            )
        },
    )
    .at("work/side")
    .beside("route-hand-made"),
    described(
        "memory-off",
        |m| set(m, "autoMemoryEnabled", false.into()),
        |m| set(m, "autoMemoryEnabled", true.into()),
    ),
    described(
        "memory-off",
        |m| {
            user(
                m,
                json!({ "env": { "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1" } }),
            )
        },
        |m| by_hand(m, "work/hobby", &json!({ "autoMemoryEnabled": false })),
    )
    .says("every client"),
    described(
        "index-withheld",
        |m| {
            blocks_outside_reads(m);
            m.memroute(m.mkdir("work/papers"), &["assign", "acme"]);
        },
        blocks_outside_reads,
    )
    .at("work/papers"),
    described(
        "settings-dropped",
        |m| {
            drop(m.write(
                local_file(API),
                m.read(local_file(API)).replacen('{', "{\n  // mine", 1),
            ))
        },
        |m| {
            drop(m.write(
                local_file(API),
                format!("\u{feff}{}", m.read(local_file(API)).replace('\n', "\r\n")),
            ))
        },
    )
    .at("settings.local.json:2"),
    described(
        "settings-dropped",
        |m| set(m, "cleanupPeriodDays", "soon".into()),
        |m| drop(m.write(m.repo("work/hobby").join(LOCAL), "{,}")),
    )
    .says("cleanupPeriodDays"),
    mended(
        "deny-missing",
        |m| rules(m, "deny", |it| drop(it.remove(1))),
        approve,
    )
    .says("1 deny rule"),
    mended("allow-missing", |m| rules(m, "allow", Vec::clear), approve),
    mended(
        "permission-stale",
        |m| {
            rules(m, "allow", |it| {
                it.push(format!("Read(/{}/**)", folder_of(m, "globex")).into())
            })
        },
        approve,
    ),
    mended(
        "permission-one-slash",
        |m| {
            rules(m, "allow", |it| {
                it[0] = it[0].as_str().unwrap().replace("(//", "(/").into()
            })
        },
        approve,
    ),
    described(
        "permission-one-slash",
        |m| {
            rules(m, "deny", |it| {
                it.push(format!("Edit({}/**)", folder_of(m, "globex")).into())
            })
        },
        approve,
    ),
    described(
        "deny-too-wide",
        |m| {
            drop(m.write_json(
                ".claude/settings.json",
                &json!({ "permissions": { "deny": ["Read(~/**)"] } }),
            ))
        },
        |m| {
            drop(m.write_json(
                ".claude/settings.json",
                &json!({ "permissions": { "deny": ["Read(~/.ssh/**)", "Read(/**)"] } }),
            ))
        },
    ),
    #[cfg(target_os = "linux")]
    described(
        "deny-gap",
        |m| drop(m.mkdir(m.store().join("ACME"))),
        |m| drop(m.mkdir(m.store().join("ACME Ü"))),
    ),
    described(
        "deny-gap",
        |m| {
            rename(m, m.store().join("acme"), "elsewhere");
            m.symlink("elsewhere", m.store().join("acme"));
        },
        approve,
    ),
    mended(
        "guards-missing",
        |m| set(m, "hooks", json!({})),
        |m| drop(m.memroute(API, &["assign", "acme", "--no-guards"]).ok()),
    ),
    described(
        "hooks-disabled",
        |m| set(m, "disableAllHooks", true.into()),
        |m| set(m, "disableAllHooks", false.into()),
    ),
    described(
        "hooks-disabled",
        |m| user(m, json!({ "disableAllHooks": true })),
        install_hooks,
    )
    .at("settings.json:2"),
    described(
        "hooks-stale",
        |m| {
            install_hooks(m);
            m.write(
                ".claude/settings.json",
                m.read(".claude/settings.json")
                    .replace("hook stop", "hook old"),
            );
        },
        install_hooks,
    )
    .says("memroute hooks install"),
    described(
        "hooks-partial",
        |m| {
            install_hooks(m);
            second_account(m);
        },
        |m| {
            second_account(m);
            install_hooks(m);
        },
    )
    .at(".claude-second/settings.json"),
    described(
        "devcontainer",
        |m| container(m, &m.text_path(m.store())),
        |m| container(m, &folder_of(m, "acme")),
    )
    .says("store/acme,type=bind"),
    described(
        "local-tracked",
        |m| drop(m.git(API, &["add", "--force", LOCAL])),
        |m| {
            by_hand(m, "work/hobby", &json!({}));
            m.git("work/hobby", &["add", "--force", LOCAL]);
        },
    )
    .says("rm --cached .claude/settings.local.json"),
    mended(
        "local-not-ignored",
        |m| remove(m, "work/api/.git/info/exclude"),
        |m| {
            remove(m, "work/api/.git/info/exclude");
            m.write("work/api/.gitignore", ".claude/\n");
        },
    ),
    described(
        "local-not-ignored",
        |m| drop(m.write("work/api/.gitignore", "target\n!*.json\n")),
        |m| drop(m.write("work/api/.gitignore", "!package.json\n")),
    )
    .says(".gitignore:2"),
    described(
        "verify-failed",
        |m| answering(m, "/somewhere/new"),
        |m| answering(m, &folder_of(m, "acme")),
    )
    .with(&["--verify"])
    .says("/somewhere/new"),
    described(
        "verify-untrusted",
        |m| {
            answering(m, "/never/asked");
            trust(m, &[SHOP]);
        },
        |m| answering(m, &folder_of(m, "acme")),
    )
    .with(&["--verify"])
    .at(API),
    described(
        "unchecked",
        |m| {
            trust(m, &[API]);
        },
        |m| answering(m, &folder_of(m, "acme")),
    )
    .with(&["--verify"])
    .beside("verify-untrusted"),
];
