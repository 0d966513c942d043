//! `sync` beside plain git, and over many slow remotes.

use std::cell::Cell;
use std::path::Path;

use super::office::{add_clients, age, client, fill};
use super::timing::{header, milliseconds, race};
use crate::support::Machine;

/// The start of a URL that the stand-in for `ssh` serves from this machine.
const SSH: &str = "ssh://localhost";
const ROUNDS: usize = 11;

struct Case {
    clients: usize,
    notes: usize,
    commits: usize,
}

const CASES: [Case; 4] = [
    Case {
        clients: 5,
        notes: 50,
        commits: 1,
    },
    Case {
        clients: 5,
        notes: 5000,
        commits: 1,
    },
    Case {
        clients: 5,
        notes: 50,
        commits: 10_000,
    },
    Case {
        clients: 1000,
        notes: 2000,
        commits: 1,
    },
];

pub fn over_ssh() {
    beside_git(&CASES, SSH);
}

pub fn local() {
    beside_git(&CASES[..2], "");
}

fn beside_git(cases: &[Case], url_start: &str) {
    header(&[
        "Clients",
        "Notes",
        "Commits",
        "Changed",
        "`sync`",
        "Plain git",
        "`sync` ÷ git",
    ]);
    for case in cases {
        let machine = with_slow_ssh(0.1);
        add_clients(&machine, case.clients);
        for number in 0..case.clients {
            fill(
                &machine,
                &machine.store().join(client(number)),
                case.notes / case.clients,
            );
        }
        let (remote, copy) = (
            machine.bare_remote("store.git"),
            machine.text_path("plain.git"),
        );
        machine
            .memroute("", &["init", "--remote", &format!("{url_start}{remote}")])
            .ok();
        age(&machine, &remote, case.clients, case.commits);
        machine.git("", &["clone", "--quiet", "--bare", &remote, &copy]);
        machine.git(
            "",
            &["clone", "--quiet", &format!("{url_start}{copy}"), "plain"],
        );
        machine.git("plain", &["config", "user.name", "Test"]);
        machine.git("plain", &["config", "user.email", "test@example.invalid"]);
        for is_changed in [false, true] {
            let [ours, git] = race_git(&machine, is_changed);
            let Case {
                clients,
                notes,
                commits,
            } = case;
            let times = [ours, git].map(milliseconds).join(" | ");
            println!(
                "| {clients} | {notes} | {commits} | {} | {times} | {:.2} |",
                u8::from(is_changed),
                ours / git
            );
        }
    }
}

/// Times `sync` beside the usual git commands in the clone `plain`.
pub fn race_git(machine: &Machine, is_changed: bool) -> [f64; 2] {
    let edits = Cell::new(0);
    let prepare = |root: &Path| {
        if is_changed {
            edit(machine, &root.join(client(0)), &edits);
        }
    };
    let ours = || {
        prepare(&machine.store());
        vec![machine.command("").arg("sync")]
    };
    let git = || {
        prepare(&machine.path("plain"));
        // With nothing to commit, `git commit` exits 1, so `status` stands in for its look at the tree.
        let commit: &[&str] = if is_changed {
            &["commit", "-qm", "Notes"]
        } else {
            &["status", "--porcelain"]
        };
        let steps = [
            &["add", "-A"],
            commit,
            &["pull", "-q", "--rebase"],
            &["push", "-q"],
        ];
        steps
            .map(|args| machine.program("git", "plain").args(args))
            .into()
    };
    race(ROUNDS, [&ours, &git])
}

pub fn many_remotes() {
    header(&["Remotes, each 200 ms a connection", "1", "20", "20 ÷ 1"]);
    let machines = [1, 20].map(|clients| (slow_remotes(clients), clients));
    for (name, is_changed) in [("no change", false), ("a change for each", true)] {
        let edits = Cell::new(0);
        let sync = |(machine, clients): &(Machine, usize)| {
            if is_changed {
                for number in 0..*clients {
                    edit(machine, &machine.store().join(client(number)), &edits);
                }
            }
            vec![machine.command("").arg("sync")]
        };
        let [one, twenty] = race(7, [&|| sync(&machines[0]), &|| sync(&machines[1])]);
        println!(
            "| {name} | {} | {} | {:.2} |",
            milliseconds(one),
            milliseconds(twenty),
            twenty / one
        );
    }
}

pub fn edit(machine: &Machine, folder: &Path, edits: &Cell<usize>) {
    let note = folder.join("note0.md");
    edits.set(edits.get() + 1);
    machine.write(
        &note,
        format!("{}Fact {}.\n", machine.read(&note), edits.get()),
    );
}

/// A machine whose `ssh` waits, and then runs git's command locally.
fn with_slow_ssh(seconds: f32) -> Machine {
    let machine = Machine::new();
    machine.fake_ssh(&format!("sleep {seconds}"));
    machine
}

fn slow_remotes(clients: usize) -> Machine {
    let machine = with_slow_ssh(0.0);
    for number in 0..clients {
        let url = format!("{SSH}{}", machine.bare_remote(&format!("{number}.git")));
        machine
            .memroute("", &["client", "add", &client(number), "--remote", &url])
            .ok();
        fill(&machine, &machine.store().join(client(number)), 10);
    }
    machine.memroute("", &["sync"]).ok();
    machine.fake_ssh("sleep 0.2");
    machine
}
