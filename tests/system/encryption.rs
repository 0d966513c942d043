//! Encrypted remotes beside other programs: the last release, `age`, and a kill at every step.

use crate::support::Machine;
use crate::{installed, last_release};

/// A laptop with one note of `acme`.
fn laptop(note: &str) -> Machine {
    let machine = Machine::new();
    machine.memroute("", &["client", "add", "acme"]).ok();
    save(&machine, note);
    machine
}

fn save(machine: &Machine, note: &str) {
    machine.save_note(machine.store().join("acme"), note, "a confidential fact");
}

#[track_caller]
fn assert_no_plain_text(machine: &Machine, remote: &str) {
    let objects = machine.git(remote, &["cat-file", "--batch-all-objects", "--batch"]);
    for word in ["confidential", "MEMORY.md", "\"clients\""] {
        assert!(!objects.stdout.contains(word), "{remote} has {word}");
    }
}

#[test]
fn the_last_release_pushes_nothing_to_an_encrypted_store() {
    let new = laptop("first");
    let remote = new.bare_remote("store.git");
    new.memroute("", &["init", "--remote", &remote, "--encrypt"])
        .ok();
    let tip = || new.git(&remote, &["rev-parse", "HEAD"]).stdout;
    let before = tip();

    let old = Machine::new();
    last_release::install(&old);
    old.memroute("", &["client", "add", "acme"]).ok();
    save(&old, "second");
    old.memroute("", &["client", "add", "acme", "--remote", &remote, "--yes"])
        .code(2);
    old.memroute("", &["init", "--remote", &remote, "--yes"])
        .code(1);
    old.memroute("", &["sync", "--yes"])
        .code(1)
        .says("install a newer memroute");
    assert_eq!(tip(), before);

    // The same laptop goes back to the last release, and the remote gives no sign of encryption.
    last_release::install(&new);
    new.git(&remote, &["update-ref", "-d", "refs/heads/main"]);
    save(&new, "third");
    new.memroute("", &["sync", "--yes"]).code(1);
    assert_no_plain_text(&new, &remote);
}

#[test]
fn the_last_release_does_not_follow_a_client_or_a_store_to_an_encrypted_remote() {
    let (new, old) = (laptop("first"), Machine::new());
    let [store, own, moved] =
        ["store.git", "own.git", "moved.git"].map(|name| new.bare_remote(name));
    last_release::install(&old);
    for machine in [&new, &old] {
        machine.memroute("", &["init", "--remote", &store]).ok();
    }
    let store_has_second = || new.files_on(&store).contains("second");

    new.memroute(
        "",
        &[
            "client",
            "add",
            "acme",
            "--remote",
            &own,
            "--encrypt",
            "--yes",
        ],
    )
    .ok();
    new.git(&own, &["update-ref", "-d", "refs/heads/main"]);
    save(&old, "second");
    old.memroute("", &["sync", "--yes"]).code(1);
    assert_no_plain_text(&new, &own);
    assert!(!store_has_second());

    new.memroute("", &["init", "--remote", &moved, "--encrypt", "--yes"])
        .ok();
    old.memroute("", &["sync", "--yes"]).code(1);
    assert_no_plain_text(&new, &moved);
    assert!(!store_has_second() && old.exists(old.store().join("acme/second.md")));
}

#[test]
fn the_manuals_commands_recover_the_notes_with_age_and_git() {
    let page = include_str!("../../docs/reference/encryption.md");
    let (_, rest) = page.split_once("```sh\n").unwrap();
    let (commands, _) = rest.split_once("```").unwrap();

    let machine = laptop("first");
    let remote = machine.bare_remote("store.git");
    machine
        .memroute("", &["init", "--remote", &remote, "--encrypt"])
        .ok();
    // Enough pushes for some files to be merged.
    for number in 0..14 {
        save(&machine, &format!("note{number}"));
        machine.memroute("", &["sync"]).ok();
    }

    let rescuer = Machine::new();
    std::fs::remove_file(rescuer.bin().join("memroute")).unwrap();
    rescuer.symlink(installed("age"), rescuer.bin().join("age"));
    rescuer.write("key.txt", machine.memroute("", &["store", "key"]).stdout);
    let shell = rescuer.program("sh", "").args(&["-ec", commands]);
    shell.env("URL", &remote).run().ok();
    let head = ["rev-parse", "HEAD"];
    assert_eq!(
        rescuer.git("notes", &head).stdout,
        machine.git(machine.store(), &head).stdout
    );
    assert!(
        rescuer
            .read("notes/acme/note13.md")
            .contains("a confidential fact")
    );
}

/// Kills `args` at each rename, and while it waits for git. Running it again must
/// then leave a remote from which a new laptop gets `notes` with the key.
fn survives_kills(machine: &Machine, remote: &str, args: &[&str], notes: &[&str]) {
    let copy = |from: &str, to: &str| {
        let _ = std::fs::remove_dir_all(machine.outside(to));
        let cp = machine.program("cp", machine.outside(""));
        cp.args(&["-a", from, to]).run().ok();
    };
    copy("home", "saved");
    let mut kills = 0;
    for call in ["rename", "renameat2", "wait4"] {
        for nth in 1.. {
            copy("saved", "home");
            let fault = format!("--inject=?{call}:signal=KILL:when={nth}");
            let tracer = machine.program(installed("strace"), "");
            let tracer = tracer.args(&["-o", "/dev/null", &format!("--trace=?{call}"), &fault]);
            let output = tracer.arg("memroute").args(args).run();
            if output.exit_code.is_some() {
                output.ok();
                break;
            }
            kills += 1;
            println!("{fault}");
            machine.memroute("", args).ok();
            assert_no_plain_text(machine, remote);
            let other = Machine::new();
            other.write("key", machine.memroute("", &["store", "key"]).ok().stdout);
            other
                .memroute("", &["init", "--remote", remote, "--key-file", "key"])
                .ok();
            for note in notes {
                assert!(
                    other.exists(other.store().join(format!("acme/{note}.md"))),
                    "{note}"
                );
            }
        }
    }
    assert!(kills >= 5, "only {kills} kills struck");
}

/// A remote inside the home, so that it is reset together with the laptop.
fn remote_at_home(machine: &Machine) -> String {
    machine.git(
        "",
        &[
            "init",
            "--quiet",
            "--bare",
            "--template=",
            "--initial-branch=main",
            "store.git",
        ],
    );
    machine.text_path("store.git")
}

#[test]
fn setting_up_survives_kills() {
    let machine = laptop("first");
    let remote = remote_at_home(&machine);
    let args = ["init", "--remote", &remote, "--encrypt"];
    survives_kills(&machine, &remote, &args, &["first"]);
}

#[test]
fn a_sync_and_a_change_of_key_survive_kills() {
    let (machine, other) = (laptop("first"), laptop("second"));
    let remote = remote_at_home(&machine);
    machine
        .memroute("", &["init", "--remote", &remote, "--encrypt"])
        .ok();
    other.write("key", machine.memroute("", &["store", "key"]).stdout);
    other
        .memroute("", &["init", "--remote", &remote, "--key-file", "key"])
        .ok();
    save(&machine, "third");
    let notes = ["first", "second", "third"];
    survives_kills(&machine, &remote, &["sync"], &notes);
    survives_kills(
        &machine,
        &remote,
        &["store", "key", "--replace", "--yes"],
        &notes,
    );
}
