//! Every command at the usual size, and at ten times that.

use std::cell::Cell;

use serde_json::{Value, json};

use super::office::{checkout, client, fill, office};
use super::timing::{header, milliseconds, race};
use crate::support::{Machine, Run};

/// The hook as Claude Code runs it: the entry in the settings.
fn entry(m: &Machine, here: &str, settings: &Value, event: &str, input: &Value) -> Vec<Run> {
    let mut input = input.clone();
    (input["session_id"], input["cwd"]) = ("s1".into(), m.text_path(here).into());
    let entry = &settings["hooks"][event][0]["hooks"][0];
    let run = m
        .program(entry["command"].as_str().unwrap(), here)
        .args(&["hook", entry["args"][1].as_str().unwrap()])
        .stdin(input.to_string());
    vec![
        run.env("CLAUDE_PROJECT_DIR", m.path(here))
            .env("AI_AGENT", "claude-code_2-1-358_harness"),
    ]
}

pub fn quick() {
    let machines = [
        (office(5, 50, 200), checkout(0, 5)),
        (office(50, 1000, 2000), checkout(0, 50)),
    ];
    header(&[
        "Command",
        "5 clients, 50 checkouts",
        "× rev-parse",
        "50 clients, 1,000 checkouts",
        "× rev-parse",
    ]);
    let row = |name: &str, runs: &dyn Fn(&Machine, &str) -> Vec<Run>| {
        let cells = machines.iter().map(|(m, here)| {
            let git = || {
                vec![
                    m.program("git", here)
                        .args(&["rev-parse", "--show-toplevel"]),
                ]
            };
            let [ours, peer] = race(301, [&|| runs(m, here), &git]);
            format!("{} | {:.2}", milliseconds(ours), ours / peer)
        });
        println!("| {name} | {} |", cells.collect::<Vec<_>>().join(" | "));
    };
    for args in [
        &["status"][..],
        &["status", "--short"],
        &["assign", &client(0)],
    ] {
        row(&format!("`{}`", args.join(" ")), &|m, here| {
            vec![m.command(here).args(args)]
        });
    }
    let bash = json!({ "tool_name": "Bash", "tool_input": { "command": "cd src && grep -rn 'fn main' . | head -5; git status" } });
    let read = json!({ "tool_name": "Read", "tool_input": { "file_path": "README.md" } });
    let search = json!({ "tool_name": "Grep", "tool_input": { "pattern": "x", "path": ".." } });
    for (name, event, input) in [
        ("prompt hook", "UserPromptSubmit", &json!({})),
        ("tool hook, Read", "PreToolUse", &read),
        ("tool hook, Bash", "PreToolUse", &bash),
        (
            "tool hook, a search above the checkout",
            "PreToolUse",
            &search,
        ),
    ] {
        row(name, &|m, here| {
            entry(m, here, &m.local(here), event, input)
        });
    }
    for (m, here) in &machines {
        let line = |number| format!("{:x<123}\n", format!("- [Fact](n{number}.md) "));
        m.write(
            m.default_folder(here).join("MEMORY.md"),
            (0..200).map(line).collect::<String>(),
        );
        m.memroute(here, &["assign", &client(0)]).ok();
    }
    for hook in ["index-1", "index-3"] {
        row(
            &format!("start hook `{hook}`, with a full repo index"),
            &|m, here| vec![m.hook_call(here, hook, json!({}))],
        );
    }
}

/// A command, and what comes before it, off the clock, so that it has work to do: another, or `write NOTE TEXT`.
const COMMANDS: &[(&str, &str)] = &[
    ("list", ""),
    ("verify", ""),
    ("doctor", ""),
    ("doctor --fix", ""),
    ("sync", ""),
    ("sync --dry-run", ""),
    ("notes list", ""),
    ("notes list --all", ""),
    ("notes search note1 --all", ""),
    ("notes log", ""),
    ("rule list", ""),
    ("completions bash", ""),
    ("undo --list", ""),
    ("assign customer00", "unassign"),
    ("unassign", "assign customer00"),
    ("undo", "assign customer01 --yes"),
    ("assign customer00 --yes", "assign customer01 --yes"),
    ("rule add git.invalid/new#/* customer00", ""),
    ("rule remove git.invalid/new#/*", ""),
    ("client add new#", ""),
    ("client rename new# renamed#", ""),
    ("client remove renamed# --yes", ""),
    ("client remove renamed# --purge --yes", ""),
    ("client export customer00 --output ~/#.zip", ""),
    ("notes move note#.md customer01", ""),
    ("notes restore note#.md", "sync"),
    (
        "notes resolve note9 --keep original",
        "write note9.clash-0123abcd.md Another version.",
    ),
    (
        "notes allow login#",
        "write login#.md The password is Tr0ub4dor#",
    ),
    ("notes import ~/loose# customer02 --yes", ""),
    (
        "doctor --accept note-unindexed STORE/customer00/extra#.md",
        "write extra#.md Not in the index.",
    ),
    (
        "doctor --reopen note-unindexed STORE/customer00/extra#.md",
        "",
    ),
    ("init --remote ~/store#.git --yes", ""),
    ("client add customer03 --remote ~/own#.git --yes", ""),
    ("hooks uninstall", "hooks install"),
    ("hooks install", "hooks uninstall"),
    ("store move ~/store#", ""),
];

const ROUNDS: usize = 7;

pub fn every() {
    let machines = [(5, 50, 200), (50, 500, 2000)].map(|(clients, repos, notes)| {
        let m = office(clients, repos, notes);
        m.memroute("", &["init", "--remote", &m.bare_remote("store.git")])
            .ok();
        for round in 0..=ROUNDS {
            fill(&m, &m.path(format!("loose{round}")), 10 + round);
            for name in ["store", "own"] {
                m.git(
                    "",
                    &["init", "--quiet", "--bare", &format!("{name}{round}.git")],
                );
            }
        }
        // It answers at once, so that `verify` shows memroute's share of the time.
        let answer =
            json!({ "subtype": "init", "memory_paths": { "auto": m.store().join(client(0)) } });
        m.script(
            m.bin().join("claude"),
            &format!("echo '2.1.358 (Claude Code)'; echo '{answer}'"),
        );
        (m, checkout(0, clients))
    });
    header(&["Command", "5 clients, 50 repos, 200 notes", "10 times that"]);
    let row = |name: &str, runs: &dyn Fn(&Machine, &str, usize) -> Vec<Run>| {
        let cells = machines.iter().map(|(m, here)| {
            let round = Cell::new(0);
            milliseconds(race(ROUNDS, [&|| runs(m, here, round.replace(round.get() + 1))])[0])
        });
        println!("| {name} | {} |", cells.collect::<Vec<_>>().join(" | "));
    };
    for &(timed, before) in COMMANDS {
        let is_shown = !before.is_empty() && before != "sync" && !before.starts_with("write ");
        let name = if is_shown {
            format!(", after `{before}`")
        } else {
            String::new()
        };
        row(
            &format!("`{}`{name}", timed.replace('#', "N")),
            &|m, here, round| {
                let spelled = |word: &str| {
                    word.replace('#', &round.to_string())
                        .replace("STORE", &m.text_path(m.store()))
                };
                let command = |line: &str| {
                    line.split(' ')
                        .fold(m.command(here), |run, word| run.arg(spelled(word)))
                };
                match before
                    .strip_prefix("write ")
                    .and_then(|rest| rest.split_once(' '))
                {
                    Some((note, text)) => {
                        drop(m.write(m.store().join(client(0)).join(spelled(note)), spelled(text)))
                    }
                    None if before.is_empty() => {}
                    None => drop(command(before).run().ok()),
                }
                vec![command(timed)]
            },
        );
    }
    machines
        .iter()
        .for_each(|(m, _)| drop(m.memroute("", &["sync"]).ok()));
    row("guard's start hook", &|m, here, _| {
        entry(m, here, &m.local(here), "SessionStart", &json!({}))
    });
    for (name, event) in [
        ("start hook, with its pull", "SessionStart"),
        ("stop hook", "Stop"),
        ("end hook", "SessionEnd"),
    ] {
        row(name, &|m, here, _| {
            entry(
                m,
                here,
                &m.read_json(".claude/settings.json"),
                event,
                &json!({}),
            )
        });
    }
}
