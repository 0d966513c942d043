//! `sync` beside plain git, and over many slow remotes.

use std::cell::Cell;
use std::path::Path;

use super::office::{client, fill};
use super::timing::{header, milliseconds, race};
use crate::support::Machine;

const SSH: &str = "ssh://localhost";

pub fn run() {
    header(&[
        "Remote",
        "Notes",
        "Changed",
        "`sync`",
        "Plain git",
        "`sync` ÷ git",
    ]);
    for (remote, prefix) in [("local", ""), ("ssh, 50 ms a connection", SSH)] {
        for notes in [50, 5000] {
            beside_git(remote, prefix, notes);
        }
    }
    println!();
    header(&["Remotes, each 200 ms a connection", "1", "20", "20 ÷ 1"]);
    let machines = [slow_remotes(1), slow_remotes(20)];
    for (name, changes) in [("no change", false), ("a change for each", true)] {
        let edits = Cell::new(0);
        let sync = |(m, clients): &(Machine, usize)| {
            (0..*clients)
                .filter(|_| changes)
                .for_each(|it| edit(m, &m.store().join(client(it)), &edits));
            vec![m.command("").arg("sync")]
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

fn edit(m: &Machine, folder: &Path, edits: &Cell<usize>) {
    let note = folder.join("note0.md");
    m.write(
        &note,
        format!(
            "{}Fact {}.\n",
            m.read(&note),
            edits.replace(edits.get() + 1)
        ),
    );
}

fn beside_git(remote: &str, prefix: &str, notes: usize) {
    let m = with_slow_ssh(0.05);
    let url = |name| format!("{prefix}{}", m.bare_remote(name));
    let plain = m.repo_with_remote("plain", &url("plain.git"));
    for number in 0..5 {
        m.memroute("", &["client", "add", &client(number)]).ok();
        [m.store(), plain.clone()]
            .iter()
            .for_each(|root| fill(&m, &root.join(client(number)), notes / 5));
    }
    m.memroute("", &["init", "--remote", &url("store.git")])
        .ok();
    for args in [
        "config user.name Test",
        "config user.email test@example.invalid",
        "add .",
        "commit -qm Notes",
        "push -qu origin main",
    ] {
        m.git(&plain, &args.split(' ').collect::<Vec<_>>());
    }
    for changed in [false, true] {
        let edits = Cell::new(0);
        let prepare = |root: &Path| changed.then(|| edit(&m, &root.join(client(0)), &edits));
        let ours = || {
            prepare(&m.store());
            vec![m.command("").arg("sync")]
        };
        let git = || {
            prepare(&plain);
            // With nothing to commit, `git commit` exits 1, so `status` stands in for its look at the tree.
            let commit: &[&str] = if changed {
                &["commit", "-qm", "Notes"]
            } else {
                &["status", "--porcelain"]
            };
            [
                &["add", "-A"],
                commit,
                &["pull", "-q", "--rebase"],
                &["push", "-q"],
            ]
            .map(|args| m.program("git", &plain).args(args))
            .into()
        };
        let [ours, git] = race(31, [&ours, &git]);
        let [shown, whole] = [ours, git].map(milliseconds);
        println!(
            "| {remote} | {notes} | {} | {shown} | {whole} | {:.2} |",
            u8::from(changed),
            ours / git
        );
    }
}

/// Its `ssh` waits, and then runs git's command on this machine.
fn with_slow_ssh(seconds: f32) -> Machine {
    let m = Machine::new();
    m.fake_ssh(&format!("sleep {seconds}"));
    m
}

fn slow_remotes(clients: usize) -> (Machine, usize) {
    let m = with_slow_ssh(0.2);
    for number in 0..clients {
        let url = format!("{SSH}{}", m.bare_remote(&format!("{number}.git")));
        m.memroute("", &["client", "add", &client(number), "--remote", &url])
            .ok();
        fill(&m, &m.store().join(client(number)), 10);
    }
    m.memroute("", &["sync"]).ok();
    (m, clients)
}
