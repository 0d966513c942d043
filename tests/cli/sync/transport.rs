//! How `git fetch` and `git push` are used: leases, hooks, configuration and kinds of repo.

use super::{Laptop, Remote, converge, pair, pair_on};
use crate::support::{escaped, slashed};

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
            .says("refused the push: [remote rejected] (pre-receive hook declined): Frozen");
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
                .replace("MIRROR", &slashed(&mirror.url))
                .replace("REMOTE", &escaped(&remote.url)),
        );
        a.remember("acme", "x", "New.");
        let [key, value] = ["include.path".into(), a.text_path(config)];
        let sync = a.command("").arg("sync").env("GIT_CONFIG_COUNT", "1");
        sync.env("GIT_CONFIG_KEY_0", key)
            .env("GIT_CONFIG_VALUE_0", value)
            .run()
            .ok();
        let reached = [&remote, &mirror].map(|remote| remote.everything().contains("New."));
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
#[cfg_attr(windows, ignore = "Windows has no FIFO to stand in for the share")]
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

fn sha256_remote() -> Remote {
    Remote::made_with(&["--object-format=sha256", "--initial-branch=main"])
}

#[test]
fn a_new_sha256_remote_takes_a_store_with_its_snapshots() {
    let (remote, a) = (sha256_remote(), Laptop::with_clients(&["acme"]));
    for fact in ["First.", "Second."] {
        a.put("acme/one.md", fact);
        a.sync().ok();
    }
    a.join(&remote).ok();
    let b = Laptop::joining(&remote);
    b.remember("acme", "two", "From B.");
    assert_eq!(converge(&a, &b).len(), 3);
    a.run(&["notes", "restore", "one", "--client", "acme"]).ok();
    assert_eq!(a.get("acme/one.md"), "First.");
    a.git(&a.root, &["fsck", "--strict"]);
}

#[test]
fn a_store_moves_to_a_sha256_remote_and_other_laptops_follow() {
    let ((_old, a, b), new) = (pair(), sha256_remote());
    a.run(&["init", "--remote", &new.url, "--yes"]).ok();
    b.remember("acme", "four", "From B.");
    b.sync().code(1).says("has moved");
    b.run(&["init", "--remote", &new.url, "--yes"]).ok();
    assert_eq!(converge(&a, &b).len(), 5);
    assert_eq!(a.git_status() + &b.git_status(), "");
}

#[test]
fn a_clients_remote_may_use_another_kind_of_id_than_the_store() {
    for (store, own) in [
        (Remote::new(), sha256_remote()),
        (sha256_remote(), Remote::new()),
    ] {
        let (store, a, b) = pair_on(store);
        b.forget("acme", "two");
        a.give_remote("acme", &own).ok();
        b.remember("acme", "four", "From B.");
        let notes = converge(&a, &b);
        assert_eq!(
            Vec::from_iter(notes.keys()),
            ["MEMORY.md", "four.md", "one.md", "three.md"]
        );
        let tip = store.tip();
        converge(&a, &b);
        assert_eq!(store.tip(), tip);
        assert!(!store.everything().contains("From B."));
        a.git_status();
    }
}

#[test]
fn a_partial_clone_receives_notes_and_has_their_history() {
    for filter in ["--filter=blob:none", "--filter=tree:0"] {
        let ((remote, a, _b), laptop) = (pair(), Laptop::new());
        a.replace("acme/one.md", "Fact one.", "Edited.");
        a.sync().ok();
        remote.git(&["config", "uploadpack.allowFilter", "true"]);
        laptop.git(
            "",
            &[
                "clone",
                "--quiet",
                filter,
                &format!("file://{}", slashed(&remote.url)),
                "notes",
            ],
        );
        laptop.run(&["init", "--store", "notes"]).ok();
        let c = Laptop {
            root: laptop.path("notes"),
            ..laptop
        };
        a.remember("acme", "four", "New.");
        assert_eq!(converge(&a, &c).len(), 5);
        c.run(&["notes", "restore", "one", "--client", "acme"]).ok();
        assert!(c.get("acme/one.md").contains("Fact one."));
    }
}

#[test]
fn an_ordinary_sync_makes_one_connection() {
    for remote in [Remote::new(), Remote::encrypted()] {
        let (_remote, a, b) = pair_on(remote);
        converge(&a, &b);
        b.fake_ssh("echo >> \"$HOME/connections\"");
        b.sync().ok();
        b.remember("acme", "x", "From B.");
        b.sync().ok().says("sent x.md");
        a.remember("acme", "y", "From A.");
        a.sync().ok();
        b.sync().ok().says("received y.md");
        assert_eq!(b.read("connections").lines().count(), 3);
    }
}

#[test]
#[cfg(unix)]
fn ctrl_c_ends_git_and_ssh() {
    use std::io::Read;
    use std::os::unix::process::ExitStatusExt;
    use std::process::Stdio;

    let (_remote, _a, b) = pair();
    b.fake_ssh("echo >&3; exec sleep 600");
    // Every process that the sync starts inherits descriptor 3, and so keeps the pipe open.
    let shell = b
        .program("sh", "")
        .args(&["-c", "exec memroute sync 3>&1 >/dev/null"]);
    let mut sync = shell.into_command().stdout(Stdio::piped()).spawn().unwrap();
    let mut pipe = sync.stdout.take().unwrap();
    pipe.read_exact(&mut [0]).unwrap();
    b.program("sh", "")
        .args(&["-c", &format!("kill -INT {}", sync.id())])
        .run()
        .ok();
    assert_eq!(sync.wait().unwrap().signal(), Some(2));

    let (sender, closed) = std::sync::mpsc::channel();
    std::thread::spawn(move || sender.send(pipe.read_to_end(&mut Vec::new())));
    let waited = closed.recv_timeout(std::time::Duration::from_secs(60));
    assert!(waited.is_ok(), "git or ssh is still running");
}

#[test]
fn an_error_gives_the_cause_and_not_the_banner() {
    let (_remote, _a, b) = pair();
    b.fake_ssh(
        "echo 'Authorised use only.' >&2; echo 'Permission denied (publickey).' >&2; exit 255",
    );
    b.sync()
        .code(1)
        .says("Permission denied (publickey).")
        .says("`ssh-add`")
        .never_says("Authorised")
        .never_says("password");
}

#[test]
fn a_store_without_a_remote_is_packed() {
    let a = Laptop::with_clients(&["acme"]);
    a.sync().ok();
    // Git estimates the number of objects from those whose id starts with 17.
    let id = |text: &String| git2::Oid::hash_object(git2::ObjectType::Blob, text.as_bytes());
    let texts = (0..).map(|number| format!("Fact {number}."));
    let texts = texts.filter(|text| id(text).unwrap().as_bytes()[0] == 0x17);
    for (number, text) in texts.take(30).enumerate() {
        a.put(&format!("acme/{number}.md"), text);
    }
    a.sync().ok();
    assert!(
        a.git(&a.root, &["count-objects", "-v"])
            .stdout
            .contains("packs: 1")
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
