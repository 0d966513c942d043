//! `client remove --purge` erases a client from every history, and from no other client's.

use serde_json::json;

use super::{Laptop, Remote, holds, pair_on};
use crate::support::Output;

/// It is in every version of every note of `acme`, and in their names.
const MARKER: &str = "zanzibar7";

/// Two laptops in step, after both have written, edited and deleted notes of both clients.
fn with_history(remote: Remote) -> (Remote, Laptop, Laptop) {
    let (remote, a, b) = pair_on(remote);
    remote.git(&["config", "receive.denyNonFastForwards", "false"]);
    for (laptop, name) in [(&a, "first"), (&b, "second")] {
        laptop.sync().ok();
        laptop.remember("acme", &format!("{MARKER}-{name}"), MARKER);
        laptop.remember("globex", name, "An early version.");
        laptop.sync().ok();
    }
    a.sync().ok();
    a.forget("acme", &format!("{MARKER}-first"));
    a.replace("globex/first.md", "An early", "A late");
    a.sync().ok();
    b.sync().ok();
    (remote, a, b)
}

fn purge(laptop: &Laptop, flags: &[&str]) -> Output {
    laptop.run(&[&["client", "remove", "acme", "--purge", "--yes"], flags].concat())
}

#[track_caller]
fn assert_erased(remote: &Remote, laptops: &[&Laptop]) {
    assert_eq!(remote.host.places_holding(MARKER), [""; 0]);
    for laptop in laptops {
        assert_eq!(laptop.places_holding(MARKER), [""; 0]);
        laptop.git(&laptop.root, &["fsck", "--strict"]);
        let stash = laptop.git(&laptop.root, &["stash", "list"]).stdout;
        let has_stash_log = laptop.exists(laptop.file(".git/logs/refs/stash"));
        assert_eq!(has_stash_log, !stash.is_empty());
    }
}

fn is_waiting(laptop: &Laptop) -> bool {
    laptop
        .run(&["doctor", "--json"])
        .stdout
        .contains("purge-waiting")
}

#[test]
fn no_byte_is_left_on_either_laptop_or_the_remote() {
    for remote in [Remote::new(), Remote::encrypted()] {
        let (remote, a, b) = with_history(remote);
        b.git(&b.root, &["gc", "--quiet"]);
        b.remember("globex", "offline", "Not pushed yet.");
        b.replace("globex/plan.md", "May", "June");
        b.forget("globex", "second");
        remote.while_down(|| b.sync().code(1));
        let before = (a.snapshot(), remote.tip());
        a.run(&["client", "remove", "acme", "--purge", "--dry-run"])
            .ok()
            .says("with a forced push");
        assert_eq!((a.snapshot(), remote.tip()), before);

        purge(&a, &[])
            .ok()
            .says("its notes from the history of")
            .says("a host may keep");
        assert_erased(&remote, &[&a]);
        assert!(!is_waiting(&a));

        b.sync()
            .ok()
            .says("a purge is waiting")
            .says("sent offline.md")
            .never_says("never synced");
        assert_erased(&remote, &[]);
        let set_aside = b.state().join(format!("removed/acme/{MARKER}-second.md"));
        assert!(b.exists(set_aside) && is_waiting(&b));
        purge(&b, &[]).ok();
        a.sync().ok().never_says("waiting");
        assert_erased(&remote, &[&a, &b]);
        assert!(!is_waiting(&b));

        let notes = a.notes("globex");
        assert_eq!(
            Vec::from_iter(notes.keys()),
            ["MEMORY.md", "first.md", "offline.md", "plan.md"]
        );
        assert!(holds(&notes, "June") && notes == b.notes("globex"));
        assert_eq!(a.git_status() + &b.git_status(), "");
        b.run(&["notes", "log", "globex"]).ok().says("second.md");
        b.run(&["notes", "restore", "first.md", "--client", "globex"])
            .ok();
        assert!(b.get("globex/first.md").contains("An early version."));
    }
}

#[test]
fn other_branches_tags_stashes_and_messages_are_erased_after_a_second_question() {
    let (remote, a, _b) = with_history(Remote::new());
    remote.git(&["branch", "backup", "main~1"]);
    remote.git(&["tag", "--annotate", "--message", "Old", "v1", "main~2"]);
    remote.edit(|clone| {
        clone.write("acme/mate.md", MARKER);
        clone.git("", &["add", "."]);
        clone.git("", &["commit", "--quiet", "--message", MARKER]);
        clone.write("README.md", "By a teammate.\n");
    });
    let mut c = Laptop::new();
    c.git(
        "",
        &["clone", "--quiet", "--no-local", &remote.url, "notes"],
    );
    c.root = c.path("notes");
    c.run(&["init", "--store", "notes"]).ok();
    c.sync().ok();
    for text in ["First stash.\n", "Second stash.\n"] {
        c.put("README.md", text);
        c.git(&c.root, &["stash", "--quiet"]);
    }

    let before = (c.snapshot(), remote.tip());
    purge(&c, &[])
        .code(2)
        .says("that memroute did not make")
        .says("--allow-rewrite");
    assert_eq!((c.snapshot(), remote.tip()), before);
    purge(&c, &["--allow-rewrite"]).ok();
    assert_erased(&remote, &[&c]);
    assert_eq!(remote.read("README.md"), "By a teammate.\n");
    assert!(
        remote
            .git(&["show", "v1:globex/first.md", "backup:globex/plan.md"])
            .contains("May")
    );
    let stashed = c.git(
        &c.root,
        &["show", "stash@{1}:README.md", "stash@{0}:README.md"],
    );
    assert_eq!(stashed.stdout, "First stash.\nSecond stash.\n");

    a.sync().ok();
    purge(&a, &[]).ok();
    assert_erased(&remote, &[&a]);
}

#[test]
fn a_remote_that_refuses_or_is_down_is_no_success() {
    let (remote, a, b) = with_history(Remote::new());
    remote.while_down(|| purge(&a, &[]).code(1).says("are still in the history"));
    remote.git(&["config", "receive.denyNonFastForwards", "true"]);
    purge(&a, &[])
        .code(1)
        .says("are still in the history")
        .says("allow forced pushes")
        .never_says("Deleted its notes from the");
    assert!(is_waiting(&a));
    a.remember("globex", "meanwhile", "Still syncs.");
    a.sync().ok();
    b.sync().ok().says("received meanwhile.md");

    remote.git(&["config", "receive.denyNonFastForwards", "false"]);
    purge(&b, &[]).ok();
    purge(&a, &[]).ok();
    assert_erased(&remote, &[&a, &b]);
}

#[test]
fn a_push_that_gets_in_before_the_rewrite_is_kept() {
    let (remote, a, b) = with_history(Remote::new());
    a.remember("globex", "race", "Just in time.");
    let memroute = a.memroute_in_script();
    // B's first push is the tombstone, and its second is the rewrite.
    b.fake_ssh(&format!(
        "case $last in *receive-pack*) printf . >> \"$HOME/pushes\"\n\
         [ $(cat \"$HOME/pushes\") = .. ] && {memroute} sync </dev/null >/dev/null 2>&1;; esac"
    ));
    purge(&b, &[]).ok();

    assert!(remote.read("globex/race.md").contains("Just in time."));
    assert_erased(&remote, &[&b]);
}

#[test]
fn a_remote_deletes_nothing_and_a_new_laptop_has_nothing_to_do() {
    let (remote, a, b) = with_history(Remote::new());
    b.repo("work/rockets");
    b.memroute("work/rockets", &["assign", "globex"]).ok();
    b.remember("acme", "late", "Only on B.");
    purge(&a, &[]).ok();
    let start = b.hook_call("work/rockets", "start", json!({ "source": "startup" }));
    start.run().says("a purge is waiting").never_says("acme");
    b.sync().ok();
    purge(&b, &[]).code(2).says("never reached its remote");
    assert!(b.exists(b.state().join("removed/acme/late.md")));
    purge(&b, &["--allow-delete"]).ok();
    assert_erased(&remote, &[&b]);
    assert!(!is_waiting(&Laptop::joining(&remote)));
}

#[test]
fn history_that_is_pushed_back_with_git_is_noticed() {
    let (remote, a, b) = with_history(Remote::new());
    purge(&a, &[]).ok();
    b.git(&b.root, &["fetch", "--quiet", &remote.url, "main"]);
    let merge = [
        "commit-tree",
        "-m",
        "Merge",
        "-p",
        "FETCH_HEAD",
        "-p",
        "HEAD",
        "FETCH_HEAD^{tree}",
    ];
    let merge = b.git(&b.root, &merge).stdout;
    b.git(
        &b.root,
        &[
            "push",
            "--quiet",
            &remote.url,
            &format!("{}:main", merge.trim()),
        ],
    );
    a.sync().ok().says("a purge is waiting");
    purge(&a, &["--allow-rewrite"]).ok();
    assert_erased(&remote, &[&a]);
}

#[test]
fn a_client_with_its_own_remote_keeps_it_and_loses_its_earlier_history() {
    let ((remote, a, _b), own) = (with_history(Remote::new()), Remote::new());
    a.give_remote("acme", &own).ok();
    let own_before = own.everything();
    purge(&a, &[]).ok().says("its own remote");
    assert_erased(&remote, &[&a]);
    assert_eq!(own.everything(), own_before);
}

#[test]
fn without_a_remote_the_snapshots_go_and_no_other_laptop_is_mentioned() {
    let a = Laptop::with_clients(&["acme", "globex"]);
    a.remember("acme", MARKER, MARKER);
    a.put(
        "globex/acme/kept.md",
        "A folder that only has the same name.\n",
    );
    a.sync().ok();
    purge(&a, &[])
        .ok()
        .never_says("other laptop")
        .never_says("the store's git history");
    assert_eq!(a.places_holding(MARKER), [""; 0]);
    a.run(&["notes", "log", "globex"]).ok().says("acme/kept.md");
}

#[test]
fn a_purge_of_one_laptop_leaves_the_shared_history_and_says_so() {
    let (remote, a, b) = with_history(Remote::new());
    let tip = remote.tip();
    purge(&b, &["--here"]).ok().says("the store's git history");
    assert_eq!(remote.tip(), tip);
    b.sync().ok().never_says("waiting");
    a.sync().ok().says("acme: up to date");
}

#[test]
fn a_note_that_came_back_goes_from_the_history_of_the_folders_where_it_lay() {
    let (remote, a, b) = with_history(Remote::new());
    let run_and_sync = |command: &str| {
        let words: Vec<&str> = command.split(' ').chain(["--yes"]).collect();
        a.run(&words).ok();
        a.sync().ok();
        b.sync().ok();
    };
    for name in ["shared", "moved"] {
        a.put(&format!("acme/{name}.md"), format!("{MARKER} {name}\n"));
        let line = format!("- [{name}]({name}.md) - {MARKER}\n");
        a.put("acme/MEMORY.md", a.index("acme") + &line);
    }
    a.sync().ok();
    run_and_sync("notes move moved globex --from acme");
    run_and_sync("undo");
    run_and_sync("notes move first acme --from globex");
    run_and_sync("undo");
    run_and_sync("notes share shared --client acme");
    a.replace("personal.notes/shared.md", "7 shared", "7 edited");
    a.sync().ok();
    a.run(&["notes", "unshare", "shared", "--yes"]).ok();
    purge(&a, &["--allow-delete"])
        .code(2)
        .says("personal.notes/shared.md");
    a.sync().ok();

    purge(&b, &[]).code(2).says("has not synced");

    let globex = a.notes("globex");
    purge(&a, &[]).ok();
    b.sync().ok();
    purge(&b, &[]).ok();
    a.sync().ok();
    assert_erased(&remote, &[&a, &b]);
    assert!(a.notes("globex") == globex && b.notes("globex") == globex);
    let history = remote.git(&["log", "--patch", "main", "--", "globex/first.md"]);
    assert!(history.contains("An early version."));
}

#[test]
fn a_note_that_came_back_goes_from_the_snapshots_of_a_store_without_a_remote() {
    let a = Laptop::with_clients(&["acme", "globex"]);
    a.remember("acme", "moved", MARKER);
    a.remember("globex", "kept", "Stays.");
    a.run(&[
        "notes", "move", "moved", "globex", "--from", "acme", "--yes",
    ])
    .ok();
    a.sync().ok();
    a.run(&["undo", "--yes"]).ok();
    purge(&a, &[]).ok();
    assert_eq!(a.places_holding(MARKER), [""; 0]);
    a.run(&["notes", "log", "globex"]).ok().says("kept.md");
}

/// Takes `steps`, which are commands or "edit FILE", and stops at the first that fails.
fn play(laptop: &Laptop, steps: &str) {
    for (number, step) in steps.split("; ").enumerate() {
        if let Some(file) = step.strip_prefix("edit ") {
            laptop.put(file, format!("{}Edit {number}.\n", laptop.get(file)));
        } else {
            let words: Vec<&str> = step.split(' ').chain(["--yes"]).collect();
            laptop.run(&words).ok();
        }
    }
}

fn save_marked_note(laptop: &Laptop) {
    laptop.put("acme/deal.md", format!("{MARKER}\n"));
    let line = format!("- [Deal](deal.md) - {MARKER}\n");
    laptop.put("acme/MEMORY.md", laptop.index("acme") + &line);
}

const MOVE_AND_EDIT: &str = "notes move deal globex --from acme; edit globex/deal.md";
const EDIT_AND_MOVE_BACK: &str =
    "edit globex/deal.md; notes move deal acme --from globex; edit acme/deal.md";

#[test]
fn a_note_that_came_back_is_erased_although_no_sync_saw_one_text_in_both_folders() {
    for first_to_purge in [0, 1] {
        let (remote, a, b) = with_history(Remote::new());
        save_marked_note(&a);
        play(&a, &format!("{MOVE_AND_EDIT}; sync"));
        let offline = Laptop::joining(&remote);
        play(&a, &format!("{EDIT_AND_MOVE_BACK}; sync"));

        // Only `a` knows of the moves, so a purge that `b` has completed before it is reopened.
        let laptops = &[&b, &a, &b, &offline][first_to_purge..];
        for (turn, laptop) in laptops.iter().enumerate() {
            laptop.sync().ok().never_says("sent deal.md");
            assert_eq!(is_waiting(laptop), turn > 0);
            purge(laptop, &[]).ok();
        }
        assert_erased(&remote, &[&a, &b, &offline]);
    }
}

#[test]
fn a_note_that_another_folder_kept_is_listed_however_it_was_edited() {
    for (steps, place) in [
        ("sync", "globex/deal.md"),
        ("edit globex/deal.md", "globex/deal.md"),
        ("sync; undo; sync", "removed/globex/deal.md"),
    ] {
        let (remote, a, b) = with_history(Remote::new());
        save_marked_note(&a);
        play(&a, &format!("{MOVE_AND_EDIT}; {steps}"));
        purge(&a, &["--allow-delete"]).ok().says(place);
        let report = |laptop: &Laptop| laptop.run(&["client", "report", "acme"]);
        report(&a)
            .says("1 note that it once had")
            .never_says("it holds no note")
            .never_says("globex");

        play(&a, "sync");
        play(&b, "sync");
        if a.exists(a.file("globex/deal.md")) {
            report(&b).says("1 note that it once had");
        } else {
            assert_erased(&remote, &[]);
            assert_eq!(a.places_holding(MARKER).len(), 1);
        }
    }
}

#[test]
fn the_journal_loses_the_index_line_of_a_note_that_lay_in_another_folder() {
    for sync in ["", "sync; "] {
        let a = Laptop::with_clients(&["acme", "globex", "initech"]);
        save_marked_note(&a);
        a.remember("globex", "plan", "Launch in May.");
        play(
            &a,
            &format!(
                "notes move deal initech --from acme; notes move deal globex --from initech; {sync}\
                 notes move plan initech --from globex; notes move deal acme --from globex"
            ),
        );
        purge(&a, &[]).ok();
        assert_eq!(a.places_holding(MARKER), [""; 0]);
        let journal = a.text_path(a.state().join("journal"));
        let places = a.places_holding("Launch in May.");
        assert!(places.iter().any(|place| place.starts_with(&journal)));
    }
}

#[test]
fn the_report_finds_old_history_on_any_branch() {
    let (remote, a, b) = with_history(Remote::new());
    let report = || a.run(&["client", "report", "acme"]);
    purge(&a, &[]).ok();
    report().says("it holds no note");
    b.git(
        &b.root,
        &["push", "--quiet", &remote.url, "HEAD:refs/heads/wip"],
    );
    report()
        .says("it holds earlier notes")
        .says("run the purge again");
    purge(&a, &[]).ok();
    report().says("it holds no note");
    assert_erased(&remote, &[&a]);
}

#[test]
fn a_repeated_purge_spares_a_new_client_of_the_same_name() {
    let (_remote, a, b) = with_history(Remote::new());
    purge(&a, &[]).ok();
    a.run(&["client", "add", "acme"]).ok();
    let manifest: serde_json::Value = serde_json::from_str(&a.get("memroute.json")).unwrap();
    let mut folders = manifest["clients"].as_object().unwrap().keys();
    let folder = folders.find(|id| id.starts_with("acme-")).unwrap();
    let note = format!("{folder}/new.md");
    a.put(&note, "A new contract.\n");
    a.sync().ok();
    b.sync().ok();
    purge(&b, &[]).ok().says("means the removed client");
    purge(&b, &[])
        .code(2)
        .says(&format!("client remove {folder}"));
    assert_eq!(b.get(&note), "A new contract.\n");
    b.run(&["client", "remove", folder, "--purge", "--yes"])
        .ok();
    assert_eq!(b.places_holding("A new contract"), [""; 0]);
}

#[test]
fn files_that_never_synced_are_named_with_a_step_that_works() {
    let (remote, a, b) = with_history(Remote::new());
    b.put("acme/late.md", MARKER);
    purge(&a, &[]).ok();
    b.sync().ok();
    b.run(&["client", "remove", "acme", "--purge", "--dry-run"])
        .ok()
        .says("removed/acme/late.md");
    purge(&b, &[])
        .code(2)
        .says("removed/acme/late.md")
        .says("copy what you want to keep");
    purge(&b, &["--allow-delete"]).ok();
    assert_erased(&remote, &[&b]);
}

#[test]
fn a_note_and_a_key_that_only_this_laptop_has_are_named() {
    let (_remote, a, _b) = with_history(Remote::new());
    a.put("acme/rate.md", "---\ntype: user\n---\nMy rate.\n");
    a.sync().ok();
    let own = Remote::encrypted();
    a.give_remote("acme", &own).ok();
    a.run(&["client", "remove", "acme", "--purge", "--dry-run"])
        .ok()
        .says("key of its own remote")
        .says("memroute store key acme");
    purge(&a, &[]).code(2).says("rate.md");
    purge(&a, &["--allow-delete"])
        .ok()
        .says("key of its own remote");
}

#[test]
fn a_shared_note_stays_and_is_listed_and_loses_its_origin() {
    let (remote, a, _b) = with_history(Remote::new());
    play(
        &a,
        "notes share one --client acme; notes share plan --client globex; sync",
    );
    purge(&a, &[]).ok().says("one.md");
    play(&a, "sync");
    let index = remote.read("personal.notes/MEMORY.md");
    assert!(index.contains("(one.md)") && index.contains("from globex/"));
    assert!(!index.contains("acme"), "{index}");
    let journal = a.text_path(a.state().join("journal"));
    let places = a.places_holding("from acme/");
    assert!(!places.iter().any(|place| place.starts_with(&journal)));
}

#[test]
fn the_report_says_how_far_each_laptop_has_got() {
    let (remote, a, b) = with_history(Remote::new());
    let report = || a.run(&["client", "report", "acme"]);
    remote.while_down(|| purge(&a, &["--transcripts"]).code(1));
    report().says("has begun, and is not complete on this laptop");
    purge(&a, &["--transcripts"]).ok();
    report().says("and not yet on 1 other laptop");
    b.sync().ok().says("--purge --transcripts");
    purge(&b, &[]).ok();
    report()
        .says("complete on each laptop")
        .says("but not of Claude Code's files");
    purge(&b, &["--transcripts"]).ok();
    report().never_says("but not of");
}

#[test]
fn every_remote_that_the_client_has_had_is_listed() {
    let (_remote, a, b) = with_history(Remote::new());
    let [first, wrong, last] = [(); 3].map(|()| Remote::new());
    a.give_remote("acme", &first).ok();
    a.give_remote("acme", &wrong).ok();
    a.run(&["undo", "--yes"])
        .ok()
        .says(&wrong.url)
        .says("are still there");
    a.give_remote("acme", &last).ok();
    let purged = purge(&a, &[]).ok();
    b.sync();
    let report = b.run(&["client", "report", "acme", "--offline"]);
    for output in [purged, report] {
        output.says(&first.url).says(&wrong.url).says(&last.url);
    }
}
