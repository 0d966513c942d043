//! `memroute verify` with the real Claude Code.

use serde_json::json;

use crate::claude::{self, on_oldest_and_newest};
use crate::support::Machine;
use crate::support::layouts::{LOCAL, OVERRIDE, merged};

fn assign_app(machine: &Machine) {
    machine
        .memroute(machine.repo("app"), &["assign", "acme", "--no-guards"])
        .ok();
}

fn trust_app(machine: &Machine) {
    let projects = json!({ machine.text_path("app"): { "hasTrustDialogAccepted": true } });
    machine.write_json(".claude.json", &json!({ "projects": projects }));
}

fn add_to_local(machine: &Machine, more: serde_json::Value) {
    let local = machine.path("app").join(LOCAL);
    machine.write_json(&local, &merged(machine.read_json(&local), more));
}

#[test]
fn it_agrees_with_a_route_that_works() {
    on_oldest_and_newest(|machine, claude| {
        assign_app(machine);
        trust_app(machine);
        if !claude.is_from(157) {
            machine
                .memroute("app", &["verify"])
                .code(1)
                .says("only with `-p`");
            return;
        }
        machine
            .memroute("app", &["verify"])
            .ok()
            .says(claude.version);
        machine
            .memroute("", &["doctor", "--verify"])
            .ok()
            .says("No problems found");
    });
}

#[test]
fn it_disagrees_when_only_a_key_that_this_version_ignores_is_left() {
    on_oldest_and_newest(|machine, claude| {
        assign_app(machine);
        trust_app(machine);
        if claude.is_from(157) {
            add_to_local(machine, json!({ "autoMemoryDirectory": null }));
        }
        if !claude.is_from(251) {
            add_to_local(machine, json!({ "env": { OVERRIDE: null } }));
        }
        machine
            .memroute("app", &["verify"])
            .code(1)
            .says(".claude/projects/");
        machine
            .memroute("", &["doctor", "--verify"])
            .code(1)
            .says(if claude.is_from(157) {
                "Found 1 error;"
            } else {
                "Found 2 errors;"
            });
    });
}

#[test]
fn it_sees_what_the_resolver_does_not_know() {
    on_oldest_and_newest(|machine, _| {
        assign_app(machine);
        trust_app(machine);
        // A wrapper stands in for a release that changes the rules.
        let (wrapper, real) = (
            machine.bin().join("claude"),
            machine.bin().join("real-claude"),
        );
        std::fs::rename(&wrapper, real).unwrap();
        machine.script(
            wrapper,
            r#"CLAUDE_CODE_DISABLE_AUTO_MEMORY=1 exec real-claude "$@""#,
        );
        machine.memroute("app", &["status"]).ok();
        machine.memroute("app", &["verify"]).code(1);
        machine
            .memroute("", &["doctor", "--verify"])
            .code(1)
            .says("verify-failed");
    });
}

#[test]
fn it_does_not_start_claude_code_in_an_untrusted_folder() {
    on_oldest_and_newest(|machine, claude| {
        assign_app(machine);
        add_to_local(
            machine,
            json!({ "apiKeyHelper": r#"touch "$HOME/ran"; echo none"# }),
        );
        machine.memroute("app", &["verify"]).code(1).says("trust");
        machine
            .memroute("", &["doctor", "--verify"])
            .says("verify-untrusted");
        assert!(!machine.exists("ran"));

        // The helper would have run: asking Claude Code skips its trust dialog.
        claude::memory_dir(claude.command("app")).unwrap();
        assert!(machine.exists("ran"));
    });
}
