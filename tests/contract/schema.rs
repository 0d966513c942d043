//! Holds memroute's table of checked settings keys to the real Claude Code.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use memroute::claude::{Settings, Version, checked_keys};
use serde_json::{Value, json};

use crate::claude::on_every_version;
use crate::support::layouts::{LOCAL, VERSIONS, merged};

/// Tried on every key.
fn values_of_each_kind() -> Vec<Value> {
    let values = json!([null, true, 0, 1, 1.5, "x", [], ["x"], [1], {}, { "a": "x" }, { "a": 1 }]);
    serde_json::from_value(values).unwrap()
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

#[test]
fn memroute_knows_which_values_cost_the_whole_file() {
    let keys: BTreeSet<_> = checked_keys()
        .chain(["hooks", "theme", "unknownKey"])
        .collect();
    let mut cases = particular_values();
    cases.extend(keys.into_iter().flat_map(|key| {
        values_of_each_kind()
            .into_iter()
            .map(move |value| (key, value))
    }));

    on_every_version(|machine, claude| {
        let local = machine.write(format!("app/{LOCAL}"), "{}");
        let session = [
            "-p",
            "--input-format",
            "stream-json",
            "--output-format",
            "stream-json",
            "--verbose",
        ];
        let mut command = claude.command("app").args(&session).into_command();
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut requests = child.stdin.take().unwrap();
        let mut responses = BufReader::new(child.stdout.take().unwrap())
            .lines()
            .map(|line| line.unwrap().parse::<Value>().unwrap())
            .filter(|event| event["type"] == "control_response");
        // This request reads the files again, which spares a start for each case.
        let mut loaded_settings = || {
            let request = json!({ "subtype": "get_settings" });
            writeln!(
                requests,
                "{}",
                json!({ "type": "control_request", "request_id": "0", "request": request })
            )
            .unwrap();
            responses.next().unwrap()["response"]["response"]["effective"].take()
        };
        loaded_settings();

        let version = Version::find(claude.version).unwrap();
        let mut disagreements = Vec::new();
        for (number, (key, value)) in cases.iter().enumerate() {
            let mut settings = key
                .rsplit('.')
                .fold(value.clone(), |inner, name| json!({ name: inner }));
            settings["case"] = number.into();
            machine.write_json(&local, &settings);
            let loads = loaded_settings()["case"] == number;
            let expected = Settings::load(&local).flaw(version).is_none();
            // Between the default versions, memroute may take a file for dropped that loads.
            if loads != expected && (expected || VERSIONS.contains(&claude.version)) {
                disagreements.push(format!(
                    "{key} as {value}: Claude Code {}",
                    if loads { "loads" } else { "drops" }
                ));
            }
        }
        child.kill().and_then(|()| child.wait()).unwrap();
        assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
    });
}
