//! Holds memroute's rules for the values that make Claude Code ignore a settings file to the real
//! Claude Code.

mod generator;
mod prober;

use std::cell::RefCell;

use memroute::claude::{Settings, Version};
use serde_json::{Value, json};

use self::generator::Table;
use self::prober::Prober;
use crate::claude::on_every_version;
use crate::support::assert_current;
use crate::support::layouts::{VERSIONS, merged};

/// With `MEMROUTE_UPDATE=1`, this test writes the table.
#[test]
fn the_table_of_rules_is_current() {
    let table = RefCell::new(Table::default());
    on_every_version(|machine, claude| {
        let schema = prober::published_schema(machine, claude);
        let rules = generator::probe(&schema, &mut Prober::start(machine, claude));
        if std::env::var_os("MEMROUTE_CONTRACT_VERSIONS").is_some() {
            for rule in &rules {
                assert!(
                    !memroute_loads(&rule.witness, claude.version),
                    "memroute misses {}",
                    rule.witness
                );
            }
        }
        table.borrow_mut().add(claude.version, rules);
    });
    if std::env::var_os("MEMROUTE_CONTRACT_VERSIONS").is_none() {
        assert_current("src/claude/schema.txt", &table.borrow().render());
    }
}

#[test]
fn memroute_applies_the_rules_as_claude_code_does() {
    on_every_version(|machine, claude| {
        let mut prober = Prober::start(machine, claude);
        let mut disagreements = Vec::new();
        for (key, value) in particular_values() {
            let settings = key
                .rsplit('.')
                .fold(value, |inner, name| json!({ name: inner }));
            let loads = prober.loads(&settings);
            let expected = memroute_loads(&settings, claude.version);
            // Between the probed versions, memroute may take a file for ignored that loads.
            if loads != expected && (expected || VERSIONS.contains(&claude.version)) {
                disagreements.push(format!("{settings}: loads is {loads}"));
            }
        }
        assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
    });
}

fn memroute_loads(settings: &Value, version: &str) -> bool {
    let version = Version::find(version).unwrap();
    Settings::strict(settings.to_string().as_bytes())
        .flaw(version)
        .is_none()
}

/// Right values for the keys with a narrow shape, and near misses.
fn particular_values() -> Vec<(&'static str, Value)> {
    let command = || json!({ "type": "command", "command": "true" });
    let words = [
        (
            "$schema",
            "https://json.schemastore.org/claude-code-settings.json",
        ),
        ("autoUpdatesChannel", "latest stable rc"),
        ("defaultShell", "bash powershell"),
        ("forceLoginMethod", "claudeai console"),
        (
            "permissions.defaultMode",
            "manual default acceptEdits plan auto dontAsk bypassPermissions delegate",
        ),
        ("permissions.disableAutoMode", "disable"),
        ("permissions.disableBypassPermissionsMode", "disable"),
        (
            "skillOverrides.deploy",
            "on name-only user-invocable-only off",
        ),
        ("tui", "default fullscreen"),
    ];
    let hooks = [
        command(),
        merged(
            command(),
            json!({ "timeout": 5, "async": true, "unknown": 1 }),
        ),
        merged(command(), json!({ "timeout": "5" })),
        merged(command(), json!({ "timeout": 0 })),
        merged(command(), json!({ "async": "yes" })),
        merged(
            command(),
            json!({ "shell": "bash", "args": ["a"], "if": "Bash(ls)" }),
        ),
        merged(command(), json!({ "shell": "zsh" })),
        merged(command(), json!({ "args": [1] })),
        merged(command(), json!({ "if": true })),
        json!({ "type": "command" }),
        json!({ "command": "true" }),
        json!({ "type": "prompt", "prompt": "Check" }),
        json!({ "type": "agent", "prompt": "Check" }),
        json!({ "type": "agent" }),
        json!({ "type": "http", "url": "http://127.0.0.1/" }),
        json!({ "type": "mcp_tool", "server": "a", "tool": "b" }),
        json!({ "type": "unknown" }),
    ];
    let mut values = vec![
        ("enabledPlugins", json!({ "a@b": true, "c@d": ["1"] })),
        (
            "extraKnownMarketplaces",
            json!({ "a": { "source": { "source": "directory", "path": "." } } }),
        ),
        ("allowedMcpServers", json!([{ "serverName": "a" }])),
        ("hooks", json!([{ "hooks": [command()] }])),
        ("hooks", json!([])),
        ("PreToolUse", json!([{ "hooks": [command()] }])),
        ("PermissionRequest", json!([{ "hooks": [command()] }])),
        ("permissions.PreToolUse", json!([])),
        ("permissions.PreToolUse", json!([{ "hooks": [command()] }])),
        ("hooks.hooks.PreToolUse", json!([{ "hooks": [command()] }])),
        ("permissions.allow", json!(["Read", 1])),
        ("env", json!({ "A": 1, "B": true })),
        ("unknownKey", json!(1)),
        ("fileSuggestion", command()),
        ("spinnerTipsOverride", json!({ "tips": ["Rest"] })),
        (
            "spinnerVerbs",
            json!({ "mode": "append", "verbs": ["Musing"] }),
        ),
        ("statusLine", merged(command(), json!({ "padding": 0 }))),
        ("statusLine", merged(command(), json!({ "padding": "0" }))),
        ("statusLine", json!({ "command": "true" })),
        ("subagentStatusLine", command()),
    ];
    values.extend(
        words
            .into_iter()
            .flat_map(|(key, words)| words.split(' ').map(move |word| (key, json!(word)))),
    );
    for event in ["hooks.PreToolUse", "hooks.Stop", "hooks.NoSuchEvent"] {
        values.extend(
            hooks
                .iter()
                .map(|hook| (event, json!([{ "matcher": "Bash", "hooks": [hook] }]))),
        );
        values.push((event, json!([{ "matcher": 1, "hooks": [command()] }])));
        values.push((event, json!([command()])));
    }
    values.push(("hooks.PreToolUse", json!({ "hooks": [command()] })));
    values
}
