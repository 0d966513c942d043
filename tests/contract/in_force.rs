//! What keeps a complete route from working, in the real Claude Code and in memroute's answers.

use serde_json::{Value, json};

use crate::api::ToolCall;
use crate::claude::{self, on_every_version, on_oldest_and_newest};
use crate::support::{Machine, OVERRIDE};
use crate::terminal::Terminal;

const CLIENT_FACT: &str = "the-fact-of-the-client";
const DEFAULT_FACT: &str = "the-fact-in-the-default-folder";

/// Assigns `app` to acme, which has one note.
fn assign_app(machine: &Machine, flags: &[&str]) {
    let app = machine.repo("app");
    machine
        .command(app)
        .args(&["assign", "acme"])
        .args(flags)
        .run()
        .ok();
    machine.save_note(machine.store().join("acme"), CLIENT_FACT, "true");
}

fn short_status(machine: &Machine) -> String {
    machine
        .memroute("app", &["status", "--short"])
        .stdout
        .trim()
        .to_owned()
}

/// Returns false if this machine cannot show Claude Code any managed settings.
fn set_policy(machine: &Machine, policy: &Value) -> bool {
    machine.write_json(machine.managed().join("managed-settings.json"), policy);
    claude::sees_scratch_managed_settings()
}

#[test]
fn an_interactive_session_obeys_the_route_only_from_2_1_157() {
    on_oldest_and_newest(|machine, claude| {
        assign_app(machine, &["--no-guards"]);
        machine.save_note(machine.default_folder("app"), DEFAULT_FACT, "true");
        let is_obeyed = claude.is_from(157);
        let sent = Terminal::open(machine, claude, "app").prompt("Hello", &[]);
        assert_eq!(sent.has_sent(CLIENT_FACT), is_obeyed);
        assert_eq!(sent.has_sent(DEFAULT_FACT), !is_obeyed);

        assert_eq!(
            short_status(machine),
            if is_obeyed { "acme" } else { "!acme" }
        );
        for command in [
            &["verify"][..],
            &["doctor", "--check", "claude-too-old"],
            &["status"],
        ] {
            let output = machine.memroute("app", command);
            if is_obeyed {
                output.ok().never_says("memroute run");
            } else {
                output.says("only with `-p`").says("memroute run");
            }
        }
    });
}

#[test]
fn the_guard_blocks_an_interactive_session_that_ignored_the_route() {
    on_oldest_and_newest(|machine, claude| {
        assign_app(machine, &[]);
        claude.prompt("app", &[]).sent(CLIENT_FACT);
        let terminal = Terminal::open(machine, claude, "app");
        if claude.is_from(157) {
            assert!(terminal.prompt("Hello", &[]).has_sent(CLIENT_FACT));
        } else {
            terminal.begin_prompt("a-blocked-prompt", &[]);
            terminal.wait_for("memroute run");
            assert!(!terminal.recording().has_sent("a-blocked-prompt"));
        }
    });
}

#[test]
fn an_override_in_the_shell_routes_an_interactive_session() {
    on_oldest_and_newest(|machine, claude| {
        assign_app(machine, &[]);
        let command = claude
            .command("app")
            .env(OVERRIDE, machine.store().join("acme"))
            .env(memroute::claude::RUN_MARK, "1");
        let terminal = Terminal::open_with(machine, "app", command);
        assert!(terminal.prompt("Hello", &[]).has_sent(CLIENT_FACT));
    });
}

#[test]
fn memroute_knows_which_variables_keep_the_index_from_loading() {
    let stores = json!([{ "path": "/v1/memory_stores/a/memories", "mode": "rw", "mount": "a" }]);
    let variables = [
        ("CLAUDE_CODE_DISABLE_CLAUDE_MDS", "1".to_owned()),
        ("CLAUDE_MEMORY_STORES", stores.to_string()),
    ];
    on_every_version(|machine, claude| {
        assign_app(machine, &["--no-guards"]);
        for (name, value) in &variables {
            for file in [".claude/settings.json", "app/.claude/settings.json"] {
                machine.write_json(file, &json!({ "env": { *name: value } }));
                let loads = claude.prompt("app", &[]).has_sent(CLIENT_FACT);
                let doctor = machine.memroute("", &["doctor", "--check", "index-withheld"]);
                assert_eq!(
                    doctor.exit_code == Some(0),
                    loads,
                    "{name} in {file}\n{doctor}"
                );
                machine.write(file, "{}");
            }
        }
    });
}

#[test]
fn a_policy_can_switch_off_the_rules_of_a_route() {
    on_oldest_and_newest(|machine, claude| {
        assign_app(machine, &["--no-guards"]);
        machine
            .memroute(machine.repo("shop"), &["assign", "globex"])
            .ok();
        let foreign = [ToolCall::read(machine.save_note(
            machine.store().join("globex"),
            "a",
            "b",
        ))];
        let allow = json!({ "allow": ["Read(//**)"] });
        if !set_policy(machine, &json!({ "permissions": allow })) {
            return;
        }
        claude.prompt("app", &foreign).succeeded(&[false]);
        set_policy(
            machine,
            &json!({ "permissions": allow, "allowManagedPermissionRulesOnly": true }),
        );
        claude.prompt("app", &foreign).succeeded(&[true]);
        machine.memroute("", &["doctor"]).says("rules-disabled");
    });
}

#[test]
fn a_policy_can_switch_off_the_hooks_of_a_route() {
    on_oldest_and_newest(|machine, claude| {
        assign_app(machine, &["--no-guards"]);
        let hook = json!({ "type": "command", "command": "echo the-hook-ran" });
        machine.edit_local("app", |settings| {
            settings["hooks"] = json!({ "UserPromptSubmit": [{ "hooks": [hook] }] })
        });
        for (kinds, runs) in [
            (json!(["skills"]), true),
            (json!(["hooks"]), false),
            (json!(true), false),
        ] {
            if !set_policy(machine, &json!({ "strictPluginOnlyCustomization": kinds })) {
                return;
            }
            assert_eq!(
                claude.prompt("app", &[]).has_sent("the-hook-ran"),
                runs,
                "{kinds}"
            );
            let doctor = machine.memroute("", &["doctor", "--check", "hooks-disabled"]);
            assert_eq!(doctor.exit_code == Some(0), runs, "{kinds}");
        }
    });
}

#[test]
fn a_policy_helper_can_move_the_folder_so_the_route_is_unchecked() {
    on_oldest_and_newest(|machine, claude| {
        if !claude.is_from(157) {
            return;
        }
        assign_app(machine, &["--no-guards"]);
        let answer = json!({ "managedSettings": { "autoMemoryDirectory": machine.path("pool") } });
        let helper = machine.script(machine.outside("helper"), &format!("echo '{answer}'"));
        if !set_policy(machine, &json!({ "policyHelper": { "path": helper } })) {
            return;
        }
        assert_eq!(
            claude::memory_dir(claude.command("app")),
            Ok(Some(machine.path("pool")))
        );
        assert_eq!(short_status(machine), "?acme");
    });
}
