//! Every command and hook: at the usual size, and at ten times that.

use std::cell::Cell;

use serde_json::{Value, json};

use super::office::{add_clients, age, checkout, client, fill, office};
use super::timing::{Contestant, header, milliseconds, race, race_for_cpu};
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
    for (m, _) in &machines {
        for number in 0..20 {
            let file = m.store().join(format!("personal.notes/style{number}.md"));
            m.write(
                file,
                "Keep answers short, and ask before you push.\n".repeat(15),
            );
        }
    }
    row(
        "start hook `personal-1`, with 20 personal notes",
        &|m, here| vec![m.hook_call(here, "personal-1", json!({}))],
    );
}

/// A command, and what comes before it, off the clock, so that it has work to do: another, or `write NOTE TEXT`.
const COMMANDS: &[(&str, &str)] = &[
    ("list", ""),
    ("verify", ""),
    ("doctor", ""),
    ("doctor --fix", ""),
    ("sync", ""),
    ("sync customer00", "write note8.md Fact #."),
    ("sync --dry-run", ""),
    ("status", ""),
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
    (
        "notes share short#.md --yes",
        "write short#.md Answer in # lines.",
    ),
    ("notes unshare short#.md", ""),
    ("client set customer01 --account me#@example.test", ""),
    ("client report customer00", ""),
    ("laptop name desk#", ""),
    ("laptop list", ""),
    ("run -- --version", ""),
    ("notes import ~/loose# customer02 --yes", ""),
    (
        "doctor --accept note-unindexed STORE/customer00/extra#.md",
        "write extra#.md Not in the index.",
    ),
    (
        "doctor --reopen note-unindexed STORE/customer00/extra#.md",
        "",
    ),
    ("client add customer03 --remote ~/own#.git --yes", ""),
    ("hooks uninstall", "hooks install"),
    ("hooks install", "hooks uninstall"),
];

/// These leave the history or the store's place behind, so they run last.
const LAST_COMMANDS: &[(&str, &str)] = &[
    ("init --remote ~/store#.git --yes", ""),
    ("store move ~/store#", ""),
    ("uninstall --yes", "undo"),
];

/// The hooks, by their name in the table, the settings file that has them, and their event.
const HOOKS: [(&str, Settings, &str); 5] = [
    ("prompt hook", Settings::Route, "UserPromptSubmit"),
    ("guard's start hook", Settings::Route, "SessionStart"),
    ("start hook, with its pull", Settings::User, "SessionStart"),
    ("stop hook", Settings::User, "Stop"),
    ("end hook", Settings::User, "SessionEnd"),
];

#[derive(Clone, Copy)]
enum Settings {
    Route,
    User,
}

#[derive(Clone, Copy)]
struct Size {
    clients: usize,
    repos: usize,
    notes: usize,
    commits: usize,
}

const USUAL: Size = Size {
    clients: 5,
    repos: 50,
    notes: 200,
    commits: 1,
};
/// The most CPU time that ten times the input may cost, as a multiple.
const MAX_GROWTH: f64 = 12.0;

pub fn every() {
    const ROUNDS: usize = 7;
    let large = Size {
        clients: 50,
        repos: 500,
        notes: 2000,
        commits: 1,
    };
    header(&["Command", "5 clients, 50 repos, 200 notes", "10 times that"]);
    let tables = [USUAL, large].map(|size| time_all(size, ROUNDS, |runs| race(ROUNDS, [runs])[0]));
    for ((name, usual), (_, large)) in tables[0].iter().zip(&tables[1]) {
        println!(
            "| {name} | {} | {} |",
            milliseconds(*usual),
            milliseconds(*large)
        );
    }
}

pub fn ten_times_the_clients() {
    // The commands add four clients, and a store holds 1,000.
    scaling("clients", [100, 996], |clients| Size {
        clients,
        repos: 5,
        ..USUAL
    });
}

pub fn ten_times_the_notes() {
    scaling("notes", [500, 5000], |notes| Size {
        notes,
        repos: 5,
        ..USUAL
    });
}

pub fn ten_times_the_history() {
    scaling("commits", [1000, 10_000], |commits| Size {
        commits,
        repos: 5,
        ..USUAL
    });
}

/// Prints the CPU time of every command at two sizes, and fails if one grows too fast.
fn scaling(unit: &str, amounts: [usize; 2], size: fn(usize) -> Size) {
    const ROUNDS: usize = 3;
    let [small, large] = amounts.map(|amount| format!("CPU at {amount} {unit}"));
    header(&["Command", &small, &large, "Growth"]);
    let tables = amounts
        .map(|amount| time_all(size(amount), ROUNDS, |runs| race_for_cpu(ROUNDS, [runs])[0]));
    let mut too_steep = Vec::new();
    for ((name, small), (_, large)) in tables[0].iter().zip(&tables[1]) {
        let growth = large / small;
        println!(
            "| {name} | {} | {} | {growth:.1} |",
            milliseconds(*small),
            milliseconds(*large)
        );
        if growth > MAX_GROWTH {
            too_steep.push(name);
        }
    }
    assert!(
        too_steep.is_empty(),
        "more than {MAX_GROWTH} times the CPU: {too_steep:?}"
    );
}

/// The name and time of every command and hook on one machine. `measure` runs each `rounds + 1` times.
fn time_all(size: Size, rounds: usize, measure: impl Fn(Contestant) -> f64) -> Vec<(String, f64)> {
    let m = &machine(size, rounds);
    let here = &checkout(0, size.clients);
    let time_command = |&(timed, before): &(&str, &str)| {
        let round = Cell::new(0);
        let time = measure(&|| {
            let round = round.replace(round.get() + 1);
            prepare(m, here, before, round);
            vec![command(m, here, timed, round)]
        });
        (title(timed, before), time)
    };
    let mut times: Vec<_> = COMMANDS.iter().map(time_command).collect();
    m.memroute("", &["sync"]).ok();
    for (name, settings, event) in HOOKS {
        let settings = match settings {
            Settings::Route => m.local(here),
            Settings::User => m.read_json(".claude/settings.json"),
        };
        times.push((
            name.to_owned(),
            measure(&|| entry(m, here, &settings, event, &json!({}))),
        ));
    }
    times.extend(LAST_COMMANDS.iter().map(time_command));
    times
}

fn machine(size: Size, rounds: usize) -> Machine {
    let routed = size.clients.min(size.repos);
    let m = office(routed, size.repos, size.notes);
    add_clients(&m, size.clients);
    for number in routed..size.clients {
        fill(&m, &m.store().join(client(number)), 2);
    }
    let remote = m.bare_remote("store.git");
    m.memroute("", &["init", "--remote", &remote]).ok();
    age(&m, &remote, routed, size.commits);
    for round in 0..=rounds {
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
    m
}

fn title(timed: &str, before: &str) -> String {
    let timed = timed.replace('#', "N");
    if before.is_empty() || before == "sync" || before.starts_with("write ") {
        format!("`{timed}`")
    } else {
        format!("`{timed}`, after `{before}`")
    }
}

fn prepare(m: &Machine, here: &str, before: &str, round: usize) {
    if let Some((note, text)) = before
        .strip_prefix("write ")
        .and_then(|rest| rest.split_once(' '))
    {
        m.write(
            m.store().join(client(0)).join(spelled(m, note, round)),
            spelled(m, text, round),
        );
    } else if !before.is_empty() {
        command(m, here, before, round).run().ok();
    }
}

fn command(m: &Machine, here: &str, line: &str, round: usize) -> Run {
    let mut run = m.command(here);
    for word in line.split(' ') {
        run = run.arg(spelled(m, word, round));
    }
    run
}

/// `text` with the round for `#`, and the store's path for `STORE`.
fn spelled(m: &Machine, text: &str, round: usize) -> String {
    text.replace('#', &round.to_string())
        .replace("STORE", &m.text_path(m.store()))
}
