//! How `git fetch` and `git push` are used: leases, hooks, configuration and kinds of repo.

use super::{Laptop, Remote, converge, pair};

#[test]
fn a_remote_that_has_moved_on_gets_nothing_from_a_push() {
    let (remote, a, b) = pair();
    for (late, other) in [(&a, &b), (&b, &a)] {
        converge(&a, &b);
        remote.edit(|clone| drop(clone.write("README.md", remote.tip())));
        late.remember("acme", &remote.tip(), "New.");
        late.sync().ok();
        assert_eq!(
            remote.git(&["fsck", "--strict", "--unreachable", "--no-reflogs"]),
            ""
        );
        other.sync().ok().says("received");
    }
}

#[test]
fn the_remotes_hooks_have_their_say() {
    let (remote, a, b) = pair();
    for (laptop, name) in [(&a, "x"), (&b, "y")] {
        converge(&a, &b);
        let (tip, hook) = (
            remote.tip(),
            remote
                .host
                .script("notes.git/hooks/pre-receive", "echo Frozen; exit 1"),
        );
        laptop.remember("acme", name, "New.");
        laptop
            .sync()
            .code(1)
            .says("took no push: [remote rejected] (pre-receive hook declined): Frozen");
        assert_eq!(remote.tip(), tip);
        std::fs::remove_file(hook).unwrap();
        laptop.sync().ok().says(&format!("sent {name}.md"));
    }
}

#[test]
fn a_push_goes_where_the_users_configuration_sends_it() {
    for (setting, reaches_remote, reaches_mirror) in [
        ("[url \"MIRROR\"]\npushInsteadOf = REMOTE", false, true),
        ("[url \"MIRROR\"]\ninsteadOf = REMOTE", false, true),
        ("[remote \"origin\"]\npushurl = MIRROR", false, true),
        ("[remote \"origin\"]\nurl = MIRROR", true, true),
        (
            "[remote \"origin\"]\nreceivepack = \"git receive-pack MIRROR #\"",
            false,
            true,
        ),
    ] {
        let ((remote, a, _b), mirror) = (pair(), Remote::new());
        remote.git(&["push", "--quiet", &mirror.url, "main"]);
        // Only git itself knows of this file.
        let config = a.write(
            "elsewhere",
            setting
                .replace("MIRROR", &mirror.url)
                .replace("REMOTE", &remote.url),
        );
        a.remember("acme", "x", "New.");
        let [key, value] = ["include.path".into(), a.text_path(config)];
        let sync = a.command("").arg("sync").env("GIT_CONFIG_COUNT", "1");
        sync.env("GIT_CONFIG_KEY_0", key)
            .env("GIT_CONFIG_VALUE_0", value)
            .run()
            .ok();
        let reached = [&remote, &mirror].map(|it| it.everything().contains("New."));
        assert_eq!(reached, [reaches_remote, reaches_mirror], "{setting}");
    }
}

#[test]
fn a_remote_with_two_urls_is_fetched_from_the_first() {
    let ((remote, a, b), mirror) = (pair(), Remote::new());
    remote.git(&["push", "--quiet", &mirror.url, "main"]);
    a.git(
        &a.root,
        &["remote", "set-url", "--add", "origin", &mirror.url],
    );
    b.remember("acme", "x", "From B.");
    b.sync().ok();
    a.sync().ok().says("received x.md");
}

#[test]
fn a_share_that_hangs_is_given_up_on() {
    let (remote, a, _b) = pair();
    std::fs::remove_file(remote.host.path("notes.git/refs/heads/main")).unwrap();
    remote
        .host
        .program(which::which("mkfifo").unwrap(), "")
        .arg("notes.git/packed-refs")
        .run()
        .ok();
    a.run(&["sync", "--timeout", "1"])
        .code(1)
        .says("no answer within");
}

#[test]
fn copies_folders_and_an_emptied_store_reach_the_remote_whole() {
    let (remote, a, b) = pair();
    for path in [
        "acme/deep/er/one.md",
        "acme/deep/one.md",
        "globex/deep/one.md",
    ] {
        a.put(path, a.get("acme/one.md"));
    }
    assert_eq!(converge(&a, &b).len(), 6);
    for client in ["acme", "globex"] {
        a.run(&["client", "remove", client, "--yes"]).ok();
    }
    a.sync().ok();
    assert_eq!(
        (remote.paths(), remote.git(&["fsck", "--strict"])),
        (vec!["memroute.json".into()], String::new())
    );
}

#[test]
fn a_store_may_be_a_clone_with_sha256_ids() {
    let (remote, a) = (
        Remote::made_with(&["--object-format=sha256"]),
        Laptop::new(),
    );
    a.git("", &["init", "--quiet", "--object-format=sha256", "first"]);
    a.git(
        "first",
        &["commit", "--quiet", "--allow-empty", "--message", "Start"],
    );
    a.git("first", &["push", "--quiet", &remote.url, "main"]);
    let laptops = [a, Laptop::far_away()].map(|laptop| {
        laptop.git("", &["clone", "--quiet", &remote.url, "notes"]);
        laptop.run(&["init", "--store", "notes"]).ok();
        Laptop {
            root: laptop.path("notes"),
            ..laptop
        }
    });
    for (laptop, name) in laptops.iter().cycle().zip(["w", "x", "y", "z"]) {
        laptop.run(&["client", "add", "acme"]).ok();
        laptop.remember("acme", name, "New.");
        laptop.sync().ok();
    }
    assert_eq!(converge(&laptops[0], &laptops[1]).len(), 5);
}
