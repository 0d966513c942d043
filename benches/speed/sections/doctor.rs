//! `doctor` and `setup` beside gfold, which audits many repos, and fd, which only finds them.

use std::path::PathBuf;

use super::office::{checkout, fill, office, unrouted};
use super::timing::{header, milliseconds, race};
use crate::support::Machine;

fn peer(names: &[&str]) -> PathBuf {
    names
        .iter()
        .find_map(|name| which::which(name).ok())
        .unwrap_or_else(|| panic!("put {} on PATH", names[0]))
}

pub fn run() {
    header(&[
        "Machine",
        "`doctor`",
        "Peak memory",
        "gfold",
        "`doctor` ÷ gfold",
        "fd",
    ]);
    row("1,000 routed repos", &office(20, 1000, 400));
    row("10,000 routed repos", &office(20, 10_000, 400));
    row(
        "50 repos, 10 with `node_modules`, one of 50,000 files",
        &lived_in(),
    );
}

pub fn setup() {
    header(&["Machine", "`setup --yes`", "gfold", "`setup` ÷ gfold"]);
    let gfold = peer(&["gfold"]);
    for (repos, notes_per_repo) in [(25, 12), (1000, 0), (1000, 3)] {
        let clients = (repos / 5).min(20);
        let m = unrouted(clients, repos);
        for repo in (0..repos).filter(|_| notes_per_repo > 0) {
            fill(
                &m,
                &m.default_folder(checkout(repo, clients)),
                notes_per_repo,
            );
        }
        let setup = || m.command("").args(&["setup", "--yes", "work"]);
        setup().run().ok();
        let [ours, theirs] = race(
            5,
            [
                &|| {
                    m.memroute("", &["undo"]).ok();
                    vec![setup()]
                },
                &|| vec![m.program(&gfold, "").arg("work")],
            ],
        );
        println!(
            "| {repos} repos, {} notes | {} | {} | {:.2} |",
            repos * notes_per_repo,
            milliseconds(ours),
            milliseconds(theirs),
            ours / theirs
        );
    }
}

fn row(name: &str, m: &Machine) {
    let (gfold, fd) = (peer(&["gfold"]), peer(&["fd", "fdfind"]));
    let [ours, theirs, floor] = race(
        7,
        [
            &|| vec![m.command("").args(&["doctor", "work"])],
            &|| vec![m.program(&gfold, "").arg("work")],
            &|| {
                vec![m.program(&fd, "").args(&[
                    "--hidden",
                    "--no-ignore",
                    "--prune",
                    "--glob",
                    ".git",
                    "work",
                ])]
            },
        ],
    );
    let report = m
        .program(peer(&["time"]), "")
        .args(&["-f", "%M", "memroute", "doctor", "work"])
        .run()
        .ok()
        .stderr;
    let megabytes = report.lines().last().unwrap().parse::<u64>().unwrap() / 1024;
    let [shown, gfold, fd] = [ours, theirs, floor].map(milliseconds);
    println!(
        "| {name} | {shown} | {megabytes} MB | {gfold} | {:.2} | {fd} |",
        ours / theirs
    );
}

fn lived_in() -> Machine {
    let m = office(5, 50, 200);
    for repo in 0..10 {
        for file in 0..5000 {
            m.write(
                format!(
                    "{}/node_modules/package{}/lib/{file}.js",
                    checkout(repo, 5),
                    file / 10
                ),
                "",
            );
        }
    }
    let large = checkout(49, 5);
    for file in 0..50_000 {
        m.write(
            format!(
                "{large}/modules/m{}/part{}/{file}.c",
                file / 1000,
                file / 20
            ),
            "",
        );
    }
    m.git(&large, &["add", "modules"]);
    m.git(&large, &["commit", "--quiet", "--message", "Grow"]);
    m
}
