//! Writers, kills, a full disk and lost state.

use std::io::Write;
use std::process::Stdio;
use std::sync::Mutex;
use std::time::Duration;

use super::{Laptop, Remote, converge, holds, line, note, pair, token};

/// Saves as Claude Code does: a temporary file, renamed over the note.
fn save(laptop: &Laptop, path: &str, text: String) {
    let temporary = format!("{path}.tmp.4242.9f3ac1");
    laptop.put(&temporary, text);
    std::fs::rename(laptop.file(&temporary), laptop.file(path)).unwrap();
}

/// Eight writers on two laptops each save twenty notes, while both laptops sync without pause.
fn write_during_syncs(add_line: impl Fn(&Laptop, &str) + Sync) {
    let (_remote, a, b) = pair();
    let name = |writer: usize, number: usize| format!("w{writer}-{number}");
    std::thread::scope(|scope| {
        let (laptops, add_line) = ([&a, &b], &add_line);
        let write = move |writer: usize| {
            for number in 0..20 {
                let (laptop, name) = (laptops[writer % 2], name(writer, number));
                save(laptop, &format!("acme/{name}.md"), note(&name, "Saved."));
                add_line(laptop, &line(&name));
                save(
                    laptop,
                    &format!("acme/log{writer}.md"),
                    note("log", &format!("Up to {number}.")),
                );
                std::thread::sleep(Duration::from_millis(150));
            }
        };
        let writers: Vec<_> = (0..8)
            .map(|writer| scope.spawn(move || write(writer)))
            .collect();
        while !writers.iter().all(|writer| writer.is_finished()) {
            std::thread::scope(|scope| laptops.map(|laptop| drop(scope.spawn(|| laptop.sync()))));
        }
    });
    let notes = converge(&a, &b);
    for writer in 0..8 {
        assert_eq!(notes[&format!("log{writer}.md")], note("log", "Up to 19."));
        for name in (0..20).map(|number| name(writer, number)) {
            assert_eq!(notes[&format!("{name}.md")], note(&name, "Saved."));
            assert_eq!(
                notes["MEMORY.md"].matches(&line(&name)).count(),
                1,
                "{name}"
            );
        }
    }
    assert_eq!(notes.len(), 4 + 8 * 21);
}

#[test]
fn eight_writers_that_append_to_the_index_lose_nothing() {
    write_during_syncs(|laptop, line| {
        let mut index = std::fs::File::options()
            .append(true)
            .open(laptop.file("acme/MEMORY.md"))
            .unwrap();
        index.write_all(line.as_bytes()).unwrap();
    });
}

#[test]
fn eight_writers_that_rewrite_the_index_lose_nothing() {
    // The writers take turns, or they would lose each other's lines with no sync at all.
    let turn = Mutex::new(());
    write_during_syncs(|laptop, line| {
        let _turn = turn.lock().unwrap();
        save(laptop, "acme/MEMORY.md", laptop.index("acme") + line);
    });
}

#[test]
fn a_write_through_a_file_opened_before_the_sync_is_kept() {
    let (_remote, a, b) = pair();
    b.replace("acme/one.md", "About one", "Described on B");
    b.sync().ok();
    let mut open = std::fs::File::options()
        .append(true)
        .open(a.file("acme/one.md"))
        .unwrap();
    a.sync().ok().says("received one.md");
    open.write_all(b"\nAppended late.\n").unwrap();
    let notes = converge(&a, &b);
    assert!(
        notes["one.md"].contains("Described on B") && notes["one.md"].contains("Appended late.")
    );
}

#[test]
fn an_index_saved_from_before_the_sync_keeps_what_arrived() {
    let (_remote, a, b) = pair();
    b.remember("acme", "x", "From B.");
    b.sync().ok();
    let stale = a.index("acme");
    a.sync().ok();
    a.put("acme/y.md", note("y", "From A."));
    save(&a, "acme/MEMORY.md", stale + &line("y"));
    assert_eq!(converge(&a, &b)["MEMORY.md"].lines().count(), 5);
}

#[test]
fn after_a_kill_at_any_moment_files_are_whole_and_the_next_sync_finishes() {
    let (_remote, a, b) = pair();
    let version = |round: u64| note("n", &format!("Version {round}.\n").repeat(50));
    let names = || (0..20).map(|number| format!("acme/n{number}.md"));
    let mut kills = 0;
    for round in 0.. {
        names().for_each(|name| b.put(&name, version(round)));
        b.sync().ok();
        a.remember("acme", "brief", "Gone after the kill.");
        let mut sync = a
            .command("")
            .arg("sync")
            .into_command()
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        std::thread::sleep(Duration::from_millis(3 * round));
        sync.kill().unwrap();
        let was_killed = !sync.wait().unwrap().success();
        for name in names().filter(|name| a.has(name)) {
            assert!(
                [version(round), version(round.saturating_sub(1))].contains(&a.get(&name)),
                "{name}"
            );
        }
        a.forget("acme", "brief");
        let notes = converge(&a, &b);
        assert!(
            names().all(|name| a.get(&name) == version(round)),
            "round {round}"
        );
        assert_eq!(
            (
                notes.len(),
                notes["MEMORY.md"].lines().count(),
                a.git_status()
            ),
            (24, 3, String::new()),
            "{round}"
        );
        kills += usize::from(was_killed);
        if !was_killed && kills > 0 {
            break;
        }
    }
}

#[test]
#[cfg_attr(windows, ignore = "Windows has no limit on the size of a file")]
fn a_full_disk_leaves_whole_files_and_the_next_sync_finishes() {
    let (_remote, a, b) = pair();
    let long = note("one", &"The same line, which packs well.\n".repeat(4000));
    b.put("acme/one.md", &long);
    b.remember("acme", "four", "New.");
    b.sync().ok();
    a.remember("acme", "five", "From A.");
    let before = a.notes("acme");
    for blocks in ["0", "1", "64"] {
        let limited = a
            .program("sh", "")
            .args(&[
                "-c",
                "trap '' XFSZ; ulimit -f $0; exec memroute sync",
                blocks,
            ])
            .run();
        assert!(matches!(limited.exit_code, Some(1 | 2)), "{limited}");
        assert_eq!(a.notes("acme"), before);
    }
    let notes = converge(&a, &b);
    assert_eq!((&notes["one.md"], notes.len()), (&long, 6));
}

#[test]
fn lost_or_damaged_state_loses_nothing_and_leaks_nothing() {
    let damages: [fn(&Laptop); 4] = [
        |a| std::fs::remove_dir_all(a.state()).unwrap(),
        |a| {
            let files = walkdir::WalkDir::new(a.state().join("sync"))
                .into_iter()
                .flatten();
            files
                .filter(|entry| entry.file_type().is_file())
                .for_each(|entry| drop(a.write(entry.path(), "\0{ damaged")));
        },
        |a| a.put(".git/memroute-ledger.json", ""),
        |a| std::fs::remove_file(a.file(".git/memroute-ledger.json")).unwrap(),
    ];
    for damage in damages {
        let ((remote, a, b), own) = (pair(), Remote::new());
        a.give_remote("globex", &own).ok();
        b.remember("acme", "four", "From B.");
        b.replace("acme/one.md", "Fact one.", "Edited on B.");
        b.sync().ok();
        a.run(&["sync", "globex"]).ok();
        a.remember("acme", "five", "From A.");
        a.remember("globex", "late", "Apart.");
        a.remember("globex", "key", &token());
        damage(&a);
        a.sync().code(1);
        a.forget("globex", "key");
        let notes = converge(&a, &b);
        assert!(
            ["From A.", "From B.", "Edited on B.", "Fact two."]
                .iter()
                .all(|fact| holds(&notes, fact))
        );
        assert!(
            b.has("globex/late.md")
                && !remote.everything().contains("Apart.")
                && !own.everything().contains(&token())
        );
    }
}

#[test]
fn a_merge_that_the_user_began_in_the_store_is_not_synced() {
    let (remote, a, b) = pair();
    b.replace("acme/one.md", "Fact one.", "From B.");
    b.sync().ok();
    a.replace("acme/one.md", "Fact one.", "From A.");
    a.git(
        &a.root,
        &["commit", "--quiet", "--all", "--message", "By hand"],
    );
    a.program("git", &a.root)
        .args(&[
            "-c",
            "user.name=T",
            "-c",
            "user.email=t@t.invalid",
            "pull",
            "--no-rebase",
            "origin",
            "main",
        ])
        .run()
        .code(1);
    a.sync().code(1).says("a merge or rebase is under way");
    assert!(!remote.everything().contains("<<<<<<<"));
}
