//! Disks that lack a feature, and what a sync waits for the disk to have.

use crate::installed;
use crate::support::{Machine, Output, two_laptops};

/// Runs memroute as on exFAT or a shared folder: with no hard link, and no rename but the plain one.
fn on_a_plain_disk(machine: &Machine, args: &[&str]) -> Output {
    let log = machine.outside("strace.log");
    let output = (machine.program(installed("strace"), "").arg("-o").arg(&log))
        .args(&[
            "--trace=renameat2,?link,linkat",
            "--inject=renameat2:error=EINVAL",
        ])
        .args(&["--inject=?link,linkat:error=EPERM", "memroute"])
        .args(args)
        .run();
    assert!(machine.read(log).contains("INJECTED"));
    output
}

#[test]
fn a_disk_with_neither_hard_links_nor_special_renames_works() {
    let (a, b, _remote) = two_laptops();
    let folders = [&a, &b].map(|laptop| laptop.store().join("acme"));
    a.save_note(&folders[0], "plan", "ship it");
    a.save_note(&folders[0], "old", "soon gone");
    a.memroute("", &["sync"]).ok();
    on_a_plain_disk(&b, &["sync"]).ok();
    a.write(folders[0].join("plan.md"), "ship it on Tuesday\n");
    std::fs::remove_file(folders[0].join("old.md")).unwrap();
    a.memroute("", &["sync"]).ok();
    on_a_plain_disk(&b, &["sync"]).ok();
    assert_eq!(b.read(folders[1].join("plan.md")), "ship it on Tuesday\n");
    assert!(!b.exists(folders[1].join("old.md")));

    b.repo("web");
    on_a_plain_disk(&b, &["assign", "acme", "web"]).ok();
    assert_eq!(b.client_at("web"), "acme");
}

#[test]
fn a_received_note_is_on_the_disk_before_the_base_moves() {
    let (a, b, _remote) = two_laptops();
    a.save_note(a.store().join("acme"), "plan", "ship it");
    a.memroute("", &["sync"]).ok();
    let log = b.outside("strace.log");
    (b.program(installed("strace"), "").arg("-o").arg(&log))
        .args(&[
            "-y",
            "--trace=fsync,?rename,renameat,renameat2",
            "memroute",
            "sync",
        ])
        .run()
        .ok();

    let log = b.read(log);
    let mut calls = log.lines();
    for (call, path) in [
        ("fsync", ".draft/0.slot"),
        ("fsync", ".draft/contents.json"),
        ("rename", "memroute-ledger.json"),
        ("rename", "acme/plan.md"),
    ] {
        let is_next = |line: &str| line.starts_with(call) && line.contains(path);
        assert!(
            calls.any(is_next),
            "no {call} of {path} in its turn:\n{log}"
        );
    }
}
