//! A purge of the shared history, beside a laptop on the last release, and killed at each step.

use crate::support::Machine;
use crate::{installed, last_release};

const MARKER: &str = "zanzibar7";
const PURGE: [&str; 5] = ["client", "remove", "acme", "--purge", "--yes"];

/// A laptop that has synced a note of `acme` and one of `globex`, with its remote in its home.
fn laptop() -> (Machine, String) {
    let machine = Machine::new();
    for (client, fact) in [("acme", MARKER), ("globex", "a fact")] {
        machine.memroute("", &["client", "add", client]).ok();
        machine.save_note(machine.store().join(client), "note", fact);
    }
    machine.git(
        "",
        &["init", "--quiet", "--bare", "--template=", "remote.git"],
    );
    let remote = machine.text_path("remote.git");
    machine.memroute("", &["init", "--remote", &remote]).ok();
    (machine, remote)
}

#[test]
fn the_last_release_brings_nothing_back_and_loses_nothing() {
    let (new, remote) = laptop();
    let old = Machine::new();
    last_release::install(&old);
    old.memroute("", &["init", "--remote", &remote]).ok();
    old.save_note(old.store().join("globex"), "unpushed", "kept");
    new.memroute("", &PURGE).ok();

    for _ in 0..2 {
        old.memroute("", &["sync"])
            .code(1)
            .says("install a newer memroute");
    }
    assert_eq!(new.places_holding(MARKER), [""; 0]);

    let program = old.bin().join("memroute");
    std::fs::remove_file(&program).unwrap();
    old.symlink(env!("CARGO_BIN_EXE_memroute"), program);
    old.memroute("", &["sync"]).ok().says("a purge is waiting");
    old.memroute("", &PURGE).ok();
    new.memroute("", &["sync"])
        .ok()
        .says("received unpushed.md");
    for machine in [&new, &old] {
        assert_eq!(machine.places_holding(MARKER), [""; 0]);
    }
}

#[test]
fn the_same_command_completes_a_purge_that_was_killed() {
    let (machine, remote) = laptop();
    let saved = machine.outside("saved");
    let copy = |from, to| {
        machine
            .program(installed("cp"), machine.outside(""))
            .arg("-a")
            .arg(from)
            .arg(to)
            .run()
            .ok()
    };
    copy(machine.home(), saved.clone());
    let mut kills = 0;
    // Files are replaced by a rename, and each git command starts with a new process.
    for calls in ["?rename,?renameat2", "?clone,?clone3,?vfork"] {
        for nth in 1.. {
            let tracer = machine
                .program(installed("strace"), "")
                .args(&["-o", "/dev/null"]);
            let inject = format!("--inject={calls}:signal=KILL:when={nth}");
            if tracer
                .args(&[&inject, "memroute"])
                .args(&PURGE)
                .run()
                .exit_code
                == Some(0)
            {
                break;
            }
            kills += 1;
            machine.memroute("", &PURGE).ok();
            assert_eq!(machine.places_holding(MARKER), [""; 0], "{inject}");
            machine
                .memroute("", &["sync"])
                .ok()
                .says("globex: up to date")
                .never_says("waiting");
            assert!(
                machine.files_on(&remote).contains("globex/note.md"),
                "{inject}"
            );
            std::fs::remove_dir_all(machine.home()).unwrap();
            copy(saved.clone(), machine.home());
        }
        std::fs::remove_dir_all(machine.home()).unwrap();
        copy(saved.clone(), machine.home());
    }
    assert!(kills > 20, "only {kills} kills struck");
}
