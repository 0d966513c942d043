//! A purge beside git-filter-repo.

use std::cell::RefCell;

use super::office::{add_clients, age, client, fill};
use super::timing::{header, milliseconds, race};
use crate::support::Machine;

const CLIENTS: usize = 5;
const COMMITS: usize = 5000;

/// Both take a client out of a clone and its remote, and delete the old objects from both.
pub fn beside_filter_repo() {
    let filter_repo = which::which("git-filter-repo").expect("this section needs git-filter-repo");
    let python = which::which_in("python3", Some("/usr/bin:/usr/local/bin"), "/")
        .expect("git-filter-repo needs python3");
    // Each run uses up its machine, which has to outlive the run.
    let current = RefCell::new(None);
    let ours = || {
        let (machine, _) = aged_machine();
        let purge = machine
            .command("")
            .args(&["client", "remove", &client(1), "--purge", "--yes"]);
        current.replace(Some(machine));
        vec![purge]
    };
    let peer = || {
        let (machine, remote) = aged_machine();
        machine.git("", &["clone", "--quiet", "--no-local", &remote, "plain"]);
        let filter = machine.program(&python, "plain").arg(&filter_repo);
        let runs = vec![
            filter.args(&["--quiet", "--invert-paths", "--path", &client(1)]),
            machine
                .program("git", "plain")
                .args(&["push", "--quiet", "--force", &remote, "main"]),
            machine
                .program("git", &remote)
                .args(&["gc", "--quiet", "--prune=now"]),
        ];
        current.replace(Some(machine));
        runs
    };
    let [ours, peer] = race(3, [&ours, &peer]);
    header(&[
        "Commits",
        "`client remove --purge`",
        "git-filter-repo, push and gc",
        "Ratio",
    ]);
    println!(
        "| {COMMITS} | {} | {} | {:.2} |",
        milliseconds(ours),
        milliseconds(peer),
        ours / peer
    );
}

fn aged_machine() -> (Machine, String) {
    let machine = Machine::new();
    add_clients(&machine, CLIENTS);
    for number in 0..CLIENTS {
        fill(&machine, &machine.store().join(client(number)), 10);
    }
    let remote = machine.bare_remote("store.git");
    machine.memroute("", &["init", "--remote", &remote]).ok();
    age(&machine, &remote, CLIENTS, COMMITS);
    (machine, remote)
}
