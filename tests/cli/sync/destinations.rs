//! Nothing is sent on old or guessed knowledge of where it should go.

use serde_json::json;

use super::{Laptop, Remote, converge, holds, pair};
use crate::support::ssh_url;

#[test]
fn a_clients_remote_waits_for_a_slow_store() {
    let ((remote, a, b), old, new) = (pair(), Remote::new(), Remote::new());
    a.give_remote("acme", &old).ok();
    b.sync().ok();
    a.give_remote("acme", &new).ok();
    b.remember("acme", "late", "Too late for the old remote.");
    b.fake_ssh(&remote.delay(1.2));
    b.sync().code(1).says("memroute sync acme --yes");
    assert!(!old.everything().contains("Too late"));
}

#[test]
fn a_manifest_that_cannot_be_taken_stops_pushes_to_clients_remotes() {
    let ((remote, a, _b), own) = (pair(), Remote::new());
    a.give_remote("acme", &own).ok();
    remote.edit(|clone| {
        let newer = json!({ "format": 2, "requires": ["time-travel"], "clients": {} });
        clone.write_json("memroute.json", &newer);
    });
    a.remember("acme", "late", "Held for now.");
    a.sync().code(1).says("install a newer memroute");
    assert!(!own.everything().contains("Held for now."));
    remote.while_down(|| a.sync().code(1).says("sent late.md"));
}

#[test]
fn a_laptop_without_a_base_takes_the_remotes_manifest() {
    let lose_record = |_: &Remote, a: &Laptop| a.put(".git/memroute-ledger.json", "");
    let squash = |remote: &Remote, _: &Laptop| {
        let commit = remote.git(&["commit-tree", "-m", "Squash", "main^{tree}"]);
        remote.git(&["update-ref", "refs/heads/main", commit.trim()]);
    };
    let mishaps: [fn(&Remote, &Laptop); 2] = [lose_record, squash];
    for mishap in mishaps {
        let (remote, a, b) = pair();
        a.run(&["rule", "add", "example.invalid/acme/*", "acme"])
            .ok();
        converge(&a, &b);
        b.run(&["client", "rename", "acme", "Acme Ltd"]).ok();
        b.run(&["rule", "remove", "example.invalid/acme/*"]).ok();
        b.sync().ok();
        a.run(&["client", "rename", "globex", "Globex Inc"]).ok();
        mishap(&remote, &a);
        a.sync().ok();
        let manifest = remote.read("memroute.json");
        assert!(
            manifest.contains("Acme Ltd") && manifest.contains("Globex Inc"),
            "{manifest}"
        );
        assert!(!manifest.contains("example.invalid"), "{manifest}");
    }
}

/// Another URL of `remote`, which only the laptop's stand-in for ssh can see through.
fn alias_of(remote: &Remote, laptop: &Laptop) -> String {
    laptop.fake_ssh("");
    ssh_url(&remote.url)
}

#[test]
fn a_remote_is_recognised_under_any_url() {
    let with_readme = Remote::new();
    with_readme.edit(|clone| drop(clone.write("README.md", "# Notes\n")));
    for own in [Remote::new(), with_readme] {
        let a = Laptop::with_clients(&["acme", "globex"]);
        a.give_remote("acme", &own).ok();
        a.remember("globex", "plan", "Launch in May.");
        let alias = alias_of(&own, &a);
        a.run(&["client", "add", "globex", "--remote", &alias, "--yes"])
            .code(2)
            .says("the remote of another client");
        a.run(&["init", "--remote", &alias])
            .code(2)
            .says("a client's own remote");

        a.remember("acme", "rate", "The rate is 950.");
        a.set("globex", "remote", json!(alias));
        a.sync().code(1).says("the remote of another client");
        assert!(!own.everything().contains("Launch in May.") && !a.has("globex/rate.md"));
        a.run(&["notes", "log", "globex"]).never_says("rate.md");
    }
}

#[test]
fn two_clients_that_meet_one_empty_remote_at_once_do_not_share_it() {
    let (own, a) = (Remote::new(), Laptop::with_clients(&["acme", "globex"]));
    a.set("acme", "remote", json!(own.url));
    a.set("globex", "remote", json!(alias_of(&own, &a)));
    a.put("acme/acme.md", "One.\n");
    a.put("globex/globex.md", "Two.\n");
    a.sync().code(1).says("the remote of another client");
    assert_eq!(own.paths().len(), 1);
    assert_eq!((a.notes("acme").len(), a.notes("globex").len()), (1, 1));
}

#[test]
fn the_remote_of_a_client_that_this_laptop_never_had_is_recognised() {
    let ((_remote, a, b), own) = (pair(), Remote::new());
    b.run(&["client", "remove", "acme", "--here", "--yes"]).ok();
    a.give_remote("acme", &own).ok();
    b.sync().ok();
    b.run(&[
        "client",
        "add",
        "globex",
        "--remote",
        &alias_of(&own, &b),
        "--yes",
    ])
    .code(2)
    .says("the remote of another client");
}

#[test]
fn two_repos_from_one_template_are_two_remotes() {
    let (first, second, a) = (Remote::new(), Remote::new(), Laptop::new());
    first.edit(|clone| drop(clone.write("README.md", "# Notes\n")));
    first.git(&["push", "--quiet", &second.url, "main"]);
    a.give_remote("acme", &first).ok();
    a.give_remote("globex", &second).ok();
    a.sync().ok();
}

#[test]
fn the_other_laptops_are_told_when_the_store_moves() {
    let ((old, a, b), new) = (pair(), Remote::new());
    b.remember("acme", "before", "Pushed to the old remote.");
    b.sync().ok();
    a.run(&["init", "--remote", &new.url, "--yes"])
        .ok()
        .says("now tells your other laptops");
    assert!(new.paths().contains(&"acme/before.md".into()));

    b.remember("acme", "after", "Written after the move.");
    let command = format!("memroute init --remote {}", new.url);
    b.sync().code(1).says("the store has moved").says(&command);
    Laptop::new().join(&old).code(2).says(&command);
    assert!(!old.everything().contains("after the move"));
    b.run(&["init", "--remote", &new.url, "--yes"]).ok();
    assert!(holds(&converge(&a, &b), "after the move"));
    assert!(!new.read("memroute.json").contains("moved"));

    a.run(&["undo"]).ok();
    a.sync().ok();
    assert!(old.paths().contains(&"acme/after.md".into()));
    b.sync()
        .code(1)
        .says(&format!("memroute init --remote {}", old.url));
}

#[test]
fn a_laptop_that_lacks_a_client_does_not_move_the_store() {
    let ((_old, a, _b), new) = (pair(), Remote::new());
    a.run(&["client", "remove", "acme", "--here", "--yes"]).ok();
    let move_store = ["init", "--remote", &new.url, "--yes"];
    a.run(&move_store)
        .code(2)
        .says("`memroute client add acme`");
    a.run(&["client", "add", "acme"]).ok();
    a.run(&move_store).ok();
    assert!(new.paths().contains(&"acme/one.md".into()));
}

#[test]
fn an_old_remote_that_was_down_is_told_later_and_another_url_of_the_same_one_is_not() {
    let ((old, a, b), new) = (pair(), Remote::new());
    a.run(&["init", "--remote", &alias_of(&old, &a), "--yes"])
        .ok()
        .never_says("has moved");
    b.sync().ok();
    old.while_down(|| {
        a.run(&["init", "--remote", &new.url, "--yes"])
            .ok()
            .says("were not told")
    });
    a.sync().ok().says("now tells your other laptops");
    b.sync().code(1).says("the store has moved");
}

#[test]
fn every_laptop_follows_a_new_default_branch() {
    let (remote, a, b) = pair();
    remote.git(&["branch", "trunk", "main"]);
    remote.git(&["symbolic-ref", "HEAD", "refs/heads/trunk"]);
    b.remember("acme", "stray", "Pushed to the old branch.");
    b.sync().ok();
    let c = Laptop::joining(&remote);
    c.remember("acme", "new", "From C.");
    c.sync().ok();

    a.remember("acme", "late", "From A.");
    a.sync()
        .ok()
        .says("has changed to trunk")
        .says("received new.md");
    assert!(!remote.git(&["log", "--patch", "main"]).contains("From A."));
    let notes = converge(&c, &a);
    assert!(holds(&notes, "Pushed to the old branch.") && holds(&notes, "From A."));
    assert_eq!(converge(&b, &a), notes);
}

#[test]
fn a_default_branch_that_holds_no_store_is_left_alone() {
    let (remote, a, b) = pair();
    let empty = remote.git(&["mktree"]);
    let commit = remote.git(&["commit-tree", "-m", "Other work", empty.trim()]);
    remote.git(&["branch", "other", commit.trim()]);
    remote.git(&["symbolic-ref", "HEAD", "refs/heads/other"]);
    b.sync().ok().never_says("default branch");
    b.remember("acme", "four", "New.");
    assert_eq!((converge(&b, &a).len(), remote.paths().len()), (5, 0));
}

#[test]
fn an_ordinary_sync_takes_one_connection() {
    let (_remote, a, b) = pair();
    b.fake_ssh("printf . >> \"$HOME/connections\"");
    b.sync().ok();
    b.remember("acme", "four", "New.");
    b.sync().ok().says("sent four.md");
    a.remember("acme", "five", "New.");
    a.sync().ok();
    b.sync().ok().says("received five.md");
    assert_eq!(b.read("connections"), "...");
}

#[test]
fn a_move_to_a_new_own_remote_takes_along_what_the_old_one_has() {
    let ((_store, a, b), old, new) = (pair(), Remote::new(), Remote::new());
    a.give_remote("acme", &old).ok().never_says("teammates");
    b.sync().ok();
    b.replace("acme/one.md", "Fact one.", "Corrected.");
    b.sync().ok();
    let mate = Laptop::new();
    mate.give_remote("acme", &old).ok();
    mate.remember("acme", "early", "Before the move.");
    mate.sync().ok();

    let old_tip = old.tip();
    a.give_remote("acme", &new)
        .ok()
        .says("teammates are not told")
        .says(&format!("`memroute client add acme --remote {}`", new.url));
    assert!(new.read("early.md").contains("Before the move."));
    assert_eq!(old.tip(), old_tip);
    b.run(&["sync", "--yes"]).ok().never_says("two versions");

    mate.remember("acme", "late", "After the move.");
    mate.sync().ok();
    mate.give_remote("acme", &new).ok();
    let notes = converge(&a, &b);
    assert!(holds(&notes, "After the move.") && !holds(&notes, "Fact one."));
}

#[test]
fn a_move_says_when_the_old_own_remote_cannot_be_read() {
    let (a, old, new) = (
        Laptop::with_clients(&["acme"]),
        Remote::new(),
        Remote::new(),
    );
    a.remember("acme", "one", "Fact one.");
    a.give_remote("acme", &old).ok();
    old.while_down(|| a.give_remote("acme", &new))
        .ok()
        .says("notes that only it has do not move along");
    assert!(new.read("one.md").contains("Fact one."));
}
