//! An encrypted remote beside git-remote-gcrypt, and beside a plain remote.

use std::cell::{Cell, RefCell};

use super::office::{add_clients, client, fill};
use super::sync::{edit, race_git};
use super::timing::{header, milliseconds, race};
use crate::support::Machine;

const CLIENTS: usize = 5;
/// git-remote-gcrypt, gpg, and the programs that they start.
const GCRYPT_PROGRAMS: &str =
    "git-remote-gcrypt gpg gpg-agent gpgconf awk cut expr mktemp sort tail tee wc xargs";

/// A laptop whose store has been pushed to a local remote, and that remote.
fn laptop(notes: usize, flags: &[&str]) -> (Machine, String) {
    let machine = Machine::new();
    add_clients(&machine, CLIENTS);
    for number in 0..CLIENTS {
        fill(
            &machine,
            &machine.store().join(client(number)),
            notes / CLIENTS,
        );
    }
    let remote = machine.bare_remote("store.git");
    machine
        .memroute("", &[&["init", "--remote", &remote], flags].concat())
        .ok();
    (machine, remote)
}

pub fn beside_gcrypt() {
    header(&[
        "Notes",
        "Changed",
        "`sync`",
        "Git with gcrypt",
        "`sync` ÷ gcrypt",
    ]);
    for notes in [50, 5000] {
        let (machine, _) = laptop(notes, &["--encrypt"]);
        set_up_gcrypt(&machine);
        for is_changed in [false, true] {
            let [ours, gcrypt] = race_git(&machine, is_changed);
            let times = [ours, gcrypt].map(milliseconds).join(" | ");
            println!(
                "| {notes} | {} | {times} | {:.2} |",
                u8::from(is_changed),
                ours / gcrypt
            );
        }
        machine
            .program("gpgconf", "")
            .args(&["--kill", "gpg-agent"])
            .run()
            .ok();
    }
}

/// Makes `plain`, a clone of the store that pushes through gcrypt with an elliptic-curve key.
fn set_up_gcrypt(machine: &Machine) {
    for name in GCRYPT_PROGRAMS.split(' ') {
        let program = which::which(name).unwrap_or_else(|_| panic!("this section needs {name}"));
        machine.symlink(program, machine.bin().join(name));
    }
    let gpg = machine
        .program("gpg", "")
        .args(&["--batch", "--passphrase", ""]);
    gpg.args(&[
        "--quick-generate-key",
        "test@example.invalid",
        "future-default",
    ])
    .run()
    .ok();
    let url = format!("gcrypt::{}", machine.bare_remote("gcrypt.git"));
    machine.git(
        "",
        &[
            "clone",
            "--quiet",
            &machine.text_path(machine.store()),
            "plain",
        ],
    );
    for [key, value] in [
        ["remote.origin.url", &url],
        ["user.name", "Test"],
        ["user.email", "test@example.invalid"],
    ] {
        machine.git("plain", &["config", key, value]);
    }
    machine.git("plain", &["push", "--quiet", "origin", "main"]);
}

pub fn join() {
    const SYNCS: usize = 2000;
    header(&[
        "Syncs before the join",
        "Encrypted",
        "Plain",
        "Encrypted ÷ plain",
    ]);
    let (machine, encrypted) = laptop(50, &["--encrypt"]);
    let edits = Cell::new(0);
    for number in 0..SYNCS {
        edit(
            &machine,
            &machine.store().join(client(number % CLIENTS)),
            &edits,
        );
        machine.memroute("", &["sync"]).ok();
    }
    // The store on the laptop has the commits that the same syncs would push to a plain remote.
    let plain = machine.bare_remote("plain.git");
    machine.git(machine.store(), &["push", "--quiet", &plain, "HEAD:main"]);
    for remote in [&encrypted, &plain] {
        // Hosts keep their repos packed.
        machine.git(remote, &["gc", "--quiet"]);
    }
    let key = machine.memroute("", &["store", "key"]).ok().stdout;
    let key_file = machine.text_path(machine.write("key", key));

    let newcomer = RefCell::new(Machine::new());
    let join = |flags: &[&str]| {
        newcomer.replace(Machine::new());
        vec![newcomer.borrow().command("").arg("init").args(flags)]
    };
    let [ours, peer] = race(
        7,
        [
            &|| join(&["--remote", &encrypted, "--key-file", &key_file]),
            &|| join(&["--remote", &plain]),
        ],
    );
    let times = [ours, peer].map(milliseconds).join(" | ");
    println!("| {SYNCS} | {times} | {:.2} |", ours / peer);
}
