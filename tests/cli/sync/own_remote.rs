//! Clients with a remote of their own, and clients that are removed.

use serde_json::json;

use super::{Laptop, Remote, converge, holds, line, pair};
use crate::support::{Machine, escaped};

#[track_caller]
fn cloned(remote: &Remote) -> Machine {
    let other = Machine::new();
    other.git(
        "",
        &[
            "clone",
            "--quiet",
            "--recurse-submodules",
            &remote.url,
            "store",
        ],
    );
    other
}

#[test]
fn existing_notes_are_listed_and_go_only_with_consent() {
    let ((remote, a, _b), own) = (pair(), Remote::new());
    let before = a.snapshot();
    let add = ["client", "add", "acme", "--remote", &own.url];
    a.run(&add)
        .code(2)
        .says("one.md")
        .says("three.md")
        .says("others may read")
        .says("--yes");
    a.run(&[&add[..], &["--dry-run"]].concat())
        .ok()
        .says("two.md");
    assert_eq!((a.snapshot(), own.everything()), (before, String::new()));

    a.give_remote("acme", &own).ok().says(&format!(
        "earlier notes of acme stay in the history of {}",
        remote.url
    ));
    assert_eq!(own.paths(), ["MEMORY.md", "one.md", "three.md", "two.md"]);
    assert_eq!(
        own.git(&["log", "--format=%an %ae %s"]),
        "memroute memroute@invalid Sync notes\n"
    );
    for foreign in [
        "globex",
        "Launch in May",
        "plan.md",
        &remote.url,
        "memroute.json",
    ] {
        assert!(!own.everything().contains(foreign), "{foreign}");
    }
    assert_eq!(
        a.git(&a.root, &["submodule", "status"])
            .stdout
            .split(' ')
            .nth(1),
        Some(&*own.tip())
    );
    assert_eq!(a.git_status(), "");
}

#[test]
fn a_recursive_clone_works_after_every_sync() {
    let ((remote, a, b), own) = (pair(), Remote::new());
    a.run(&["client", "add", "initech", "--remote", &own.url])
        .ok();
    assert!(cloned(&remote).exists("store/initech/.git"));
    b.sync().ok();
    b.remember("initech", "tps", "Cover sheets.");
    own.host.script("notes.git/hooks/pre-receive", "exit 1");
    b.sync().code(1).says("refused the push");
    assert!(!cloned(&remote).exists("store/initech/tps.md"));
    std::fs::remove_file(own.host.path("notes.git/hooks/pre-receive")).unwrap();
    b.sync().ok();
    assert_eq!(cloned(&remote).read("store/initech/MEMORY.md"), line("tps"));
    assert!(!remote.everything().contains("Cover sheets"));
}

#[test]
fn a_new_url_gets_a_fresh_history_and_enters_the_store_with_its_pointer() {
    let ((remote, a, _b), first, second) = (pair(), Remote::new(), Remote::new());
    a.give_remote("acme", &first).ok();
    a.forget("acme", "one");
    a.sync().ok();
    let hook = second.host.script("notes.git/hooks/pre-receive", "exit 1");
    a.give_remote("acme", &second).code(1);
    assert!(cloned(&remote).exists("store/acme/two.md"));
    std::fs::remove_file(hook).unwrap();
    a.sync().ok();
    assert!(
        remote.read(".gitmodules").contains(&escaped(&second.url))
            && cloned(&remote).exists("store/acme/two.md")
    );
    assert!(!second.everything().contains("Fact one."));
}

#[test]
fn a_recursive_clone_can_be_the_store() {
    let ((remote, a, _b), own) = (pair(), Remote::new());
    a.give_remote("acme", &own).ok();
    let machine = cloned(&remote);
    let c = Laptop {
        root: machine.path("store"),
        machine,
    };
    c.run(&["init", "--store", "store"]).ok();
    a.forget("acme", "one");
    c.remember("acme", "four", "From C.");
    let notes = converge(&a, &c);
    assert_eq!(
        Vec::from_iter(notes.keys()),
        ["MEMORY.md", "four.md", "three.md", "two.md"]
    );
    c.git("store/acme", &["checkout", "--quiet", "HEAD~2"]);
    assert_eq!(converge(&c, &a), notes);
}

#[test]
fn a_laptop_that_was_offline_sends_nothing_more_to_the_stores_remote() {
    let ((remote, a, b), own) = (pair(), Remote::new());
    b.remember("acme", "late", "Written offline.");
    b.replace("acme/one.md", "Fact one.", "Edited offline.");
    remote.while_down(|| b.sync().code(1));
    a.give_remote("acme", &own).ok();
    a.forget("acme", "two");
    a.replace("acme/three.md", "Fact three.", "After the move.");

    let notes = converge(&a, &b);
    assert_eq!(
        Vec::from_iter(notes.keys()),
        ["MEMORY.md", "late.md", "one.md", "three.md"]
    );
    for fact in ["Written offline.", "Edited offline.", "After the move."] {
        assert!(
            holds(&notes, fact)
                && own.everything().contains(fact)
                && !remote.everything().contains(fact),
            "{fact}"
        );
    }
    assert_eq!(b.git_status(), "");
}

#[test]
fn what_another_laptop_pushed_just_before_the_move_goes_along() {
    let ((_remote, a, b), own) = (pair(), Remote::new());
    b.remember("acme", "last", "Pushed before the move.");
    b.sync().ok();
    a.give_remote("acme", &own).ok();
    assert!(own.read("last.md").contains("Pushed before the move."));
    assert_eq!(converge(&a, &b).len(), 5);
}

#[test]
fn a_move_that_one_laptop_could_not_finish_is_finished_by_another() {
    let ((remote, a, b), own) = (pair(), Remote::new());
    own.host.script("notes.git/hooks/pre-receive", "exit 1");
    a.give_remote("acme", &own).code(1);
    std::fs::remove_file(own.host.path("notes.git/hooks/pre-receive")).unwrap();
    b.remember("acme", "late", "From B.");
    assert_eq!(converge(&b, &a).len(), 5);
    assert!(!remote.everything().contains("From B.") && remote.paths().contains(&"acme".into()));
}

#[test]
fn a_teammate_gets_that_client_alone_under_any_name() {
    let ((remote, a, _b), own, mate) = (pair(), Remote::new(), Laptop::new());
    a.give_remote("acme", &own).ok();
    mate.run(&["client", "add", "roadrunner", "--remote", &own.url])
        .ok();
    assert_eq!(mate.notes("roadrunner"), a.notes("acme"));
    mate.remember("roadrunner", "team", "From a teammate.");
    mate.sync().ok().never_says("no remote");
    a.sync().ok();
    assert_eq!(mate.notes("roadrunner"), a.notes("acme"));
    assert!(cloned(&remote).exists("store/acme/team.md"));
    assert!(
        !format!("{:?}", mate.snapshot()).contains("globex")
            && !own.everything().contains("roadrunner")
    );
}

#[test]
fn joining_a_team_keeps_the_notes_of_both() {
    let ((_remote, a, b), own, mate) = (pair(), Remote::new(), Laptop::with_clients(&["acme"]));
    mate.remember("acme", "one", "The team's own.");
    mate.give_remote("acme", &own).ok();
    a.give_remote("acme", &own).ok();
    let notes = converge(&a, &b);
    assert!(
        ["The team's own.", "Fact one.", "Fact three."]
            .iter()
            .all(|fact| holds(&notes, fact))
    );
    assert_eq!(notes["MEMORY.md"].lines().count(), 4);
}

#[test]
fn notes_from_before_a_laptop_joined_wait_for_consent() {
    let ((remote, a, _b), own, c) = (pair(), Remote::new(), Laptop::with_clients(&["acme"]));
    a.give_remote("acme", &own).ok();
    c.remember("acme", "private", "Not for the team.");
    c.join(&remote)
        .code(1)
        .says("private.md")
        .says("memroute sync acme --yes");
    c.sync().code(1);
    assert!(!(own.everything() + &remote.everything()).contains("Not for the team."));
    c.run(&["sync", "acme", "--yes"]).ok();
    assert_eq!(converge(&c, &a).len(), 5);
}

#[test]
fn the_stores_remote_cannot_redirect_a_clients_notes() {
    let elsewhere = Remote::new();
    for url in [json!(elsewhere.url), json!(null)] {
        let ((remote, a, _b), own) = (pair(), Remote::new());
        a.give_remote("acme", &own).ok();
        a.remember("acme", "late", "For its own remote.");
        remote.edit(|clone| {
            let mut manifest = clone.read_json("memroute.json");
            manifest["clients"]["acme"]["remote"] = url;
            clone.write_json("memroute.json", &manifest);
        });
        a.sync().code(1);
        assert!(!(elsewhere.everything() + &remote.everything()).contains("For its own remote."));
    }
}

#[test]
fn one_remote_never_serves_two() {
    let ((remote, a, _b), own) = (pair(), Remote::new());
    a.give_remote("acme", &own).ok();
    a.give_remote("globex", &own)
        .code(2)
        .says("the remote of another client");
    a.give_remote("globex", &remote)
        .code(2)
        .says("the store's remote");
    a.join(&own).code(2).says("a client's own remote");
    Laptop::new()
        .give_remote("acme", &remote)
        .code(2)
        .says("holds a whole store");
    Laptop::with_clients(&["globex"])
        .join(&own)
        .code(2)
        .says("client add");
    a.git(&a.root, &["remote", "set-url", "origin", &own.url]);
    a.sync().code(1).says("not the store's");
    a.git(&a.root, &["remote", "set-url", "origin", &remote.url]);
    a.set("globex", "remote", json!(own.url));
    a.sync().code(1);
    assert!(!own.everything().contains("Launch in May"));
}

#[test]
fn an_unreachable_client_is_skipped_and_not_deleted() {
    let ((remote, a, b), own) = (pair(), Remote::new());
    a.give_remote("acme", &own).ok();
    b.remember("globex", "budget", "Small.");
    let c = own.while_down(|| {
        b.sync()
            .code(1)
            .says("acme: cannot reach")
            .says("sent budget.md");
        let c = Laptop::new();
        c.join(&remote).code(1).says("acme: not in sync");
        c.sync().code(1);
        c
    });
    assert!(
        c.has("globex/budget.md")
            && b.has("acme/one.md")
            && cloned(&remote).exists("store/acme/one.md")
    );
    assert_eq!((converge(&c, &a).len(), converge(&b, &a).len()), (4, 4));
}

#[test]
fn a_note_that_names_another_client_stays_off_a_clients_own_remote() {
    let ((_remote, a, b), own) = (pair(), Remote::new());
    a.set(
        "globex",
        "repos",
        json!(["git.example.invalid/hank/rockets"]),
    );
    a.remember("acme", "name", "Same trick as at Globex.");
    converge(&a, &b);
    a.remember(
        "acme",
        "repo",
        "See git@git.example.invalid:hank/rockets.git for it.",
    );
    a.put("acme/globex-style.md", "Harmless text.\n");
    a.remember("acme", "code", "Copy the retries from `GlobexClient`.");
    a.put("acme/globexDeploy.md", "Harmless text.\n");
    let held = a
        .give_remote("acme", &own)
        .code(1)
        .says("name.md:7 names another client (\"globex\")")
        .says("repo.md:7");
    held.says("the name of globex-style.md")
        .says("code.md:7")
        .says("the name of globexDeploy.md");
    b.sync().code(1).says("name.md:7");
    assert!(b.get("acme/MEMORY.md").contains("name.md"));
    assert_eq!(
        own.read("MEMORY.md"),
        [line("one"), line("two"), line("three")].concat()
    );
    assert!(
        !own.everything().to_lowercase().contains("globex")
            && !own.everything().contains("rockets")
    );

    a.run(&["notes", "allow", "name.md", "--client", "acme"])
        .ok();
    a.sync().code(1).says("sent name.md");
    a.replace("acme/name.md", "Globex.", "Globex.\nGlobex pays late.");
    a.sync().code(1).says("name.md:8");
}

#[test]
fn undo_brings_a_client_back_into_the_store() {
    let ((remote, a, b), own) = (pair(), Remote::new());
    a.give_remote("acme", &own).ok();
    converge(&a, &b);
    a.run(&["undo"]).ok();
    a.run(&["sync"]).code(1);
    a.run(&["sync", "acme", "--yes"]).ok();
    b.sync().code(1).says("the store's remote");
    b.run(&["sync", "--yes"]).ok();
    assert_eq!((converge(&a, &b).len(), own.paths().len()), (4, 4));
    assert_eq!(
        (remote.paths().len(), a.git_status(), b.git_status()),
        (7, String::new(), String::new())
    );
}

#[test]
fn a_removed_client_leaves_other_laptops_and_can_come_back() {
    for has_own_remote in [false, true] {
        let ((remote, a, b), own) = (pair(), Remote::new());
        if has_own_remote {
            a.give_remote("acme", &own).ok();
        }
        b.remember("acme", "unseen", "Pushed, and never pulled by A.");
        b.sync().ok();
        a.set("acme", "removed", json!(true));
        std::fs::rename(a.file("acme"), a.path("away")).unwrap();
        let own_before = own.everything();
        a.sync().ok();
        assert_eq!(
            remote.paths(),
            ["globex/MEMORY.md", "globex/plan.md", "memroute.json"]
        );

        b.remember("acme", "late", "Too late.");
        b.sync().ok().says("never synced: MEMORY.md, late.md");
        assert!(
            !b.has("acme")
                && b.read(b.state().join("removed/acme/late.md"))
                    .contains("Too late.")
        );
        assert!(own.everything() == own_before && !remote.everything().contains("Too late."));

        a.set("acme", "removed", json!(false));
        std::fs::rename(a.path("away"), a.file("acme")).unwrap();
        a.run(&["sync", "globex"]).ok();
        let notes = converge(&b, &a);
        assert!(
            ["Fact one.", "never pulled by A"]
                .iter()
                .all(|fact| holds(&notes, fact)),
            "{notes:?}"
        );
    }
}

#[test]
fn a_client_removed_here_is_neither_restored_nor_deleted() {
    let (remote, a, b) = pair();
    b.write_json(
        b.state().join("preferences.json"),
        &json!({ "format": 1, "removed_here": ["acme"] }),
    );
    std::fs::rename(b.file("acme"), b.path("away")).unwrap();
    a.remember("acme", "four", "New.");
    a.sync().ok();
    b.remember("globex", "budget", "Small.");
    b.sync().ok().never_says("acme");
    assert!(!b.has("acme") && remote.paths().contains(&"acme/one.md".into()));
    b.run(&["client", "add", "acme"]).ok();
    assert_eq!(converge(&b, &a).len(), 5);
}

#[test]
fn a_mistyped_name_does_not_take_the_remote() {
    let ((_remote, a, _b), own) = (pair(), Remote::new());
    a.give_remote("globx", &own)
        .code(2)
        .says("if you meant globex");
    assert_eq!(own.everything(), "");
    a.give_remote("globex", &own).ok();

    a.run(&["client", "add", "globx", "--dry-run"])
        .ok()
        .says("close to globex")
        .never_says("undo");
    a.run(&["client", "add", "globx"])
        .ok()
        .says("`memroute undo`");
    a.give_remote("globx", &Remote::new()).ok();
    for numbered in ["shop1", "shop2"] {
        a.give_remote(numbered, &Remote::new()).ok();
    }
}
