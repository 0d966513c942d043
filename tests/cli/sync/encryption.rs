//! Encrypted remotes: what the host sees, what it can do, and the key.

use super::{Laptop, Remote, converge, holds, pair, pair_on};
use crate::support::{Machine, assert_mode, converse, slashed};

fn encrypted_pair() -> (Remote, Laptop, Laptop) {
    pair_on(Remote::encrypted())
}

/// Saves the key that `from` prints in a file on `to`, and returns that file.
fn hand_over_key(from: &Laptop, client: &[&str], to: &Laptop) -> String {
    let key = from.run(&[&["store", "key"], client].concat()).ok().stdout;
    to.text_path(to.write("key.txt", key))
}

#[track_caller]
fn assert_unreadable(remote: &Remote) {
    let everything = remote.everything();
    assert!(everything.contains("age-encryption.org"));
    for word in [
        "acme",
        "globex",
        "MEMORY",
        "one.md",
        "Fact one",
        "Laptop",
        "AGE-SECRET",
    ] {
        assert!(!everything.contains(word), "the host can read {word}");
    }
}

#[test]
fn the_host_learns_nothing_and_another_laptop_needs_the_key() {
    let (remote, a, b) = (
        Remote::new(),
        Laptop::with_clients(&["acme"]),
        Laptop::new(),
    );
    a.remember("acme", "one", "Fact one.");
    a.run(&["init", "--remote", &remote.url, "--encrypt"])
        .ok()
        .says("save the key now")
        .never_says("AGE-SECRET");
    assert_unreadable(&remote);
    assert_eq!(remote.paths(), ["00000001.age", "memroute.json"]);

    let before = b.snapshot();
    b.join(&remote)
        .code(2)
        .says("needs its key")
        .says("--key-file FILE");
    assert_eq!(b.snapshot(), before);
    let file = hand_over_key(&a, &[], &b);
    b.run(&["init", "--remote", &remote.url, "--key-file", &file])
        .ok()
        .never_says("save the key");
    b.remember("acme", "two", "From B.");
    b.run(&["sync", "--dry-run"]).ok().says("would send two.md");
    assert_eq!(converge(&a, &b).len(), 3);
    assert_unreadable(&remote);

    let key_file = b
        .state()
        .join("keys")
        .read_dir()
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    assert_mode(key_file.path(), 0o600);
    // Plain git in the store cannot push either.
    let push = a
        .program("git", &a.root)
        .args(&["push", "--force", "origin", "HEAD"]);
    assert_ne!(push.run().exit_code, Some(0));
}

#[test]
fn a_terminal_offers_encryption_and_asks_for_the_key() {
    let (remote, a, b) = (
        Remote::new(),
        Laptop::with_clients(&["acme"]),
        Laptop::new(),
    );
    a.remember("acme", "one", "Fact one.");
    let init = ["init", "--remote", &remote.url];
    converse(&a, &a.home(), &init, &[("[Y/n]", "y\r"), ("[Y/n]", "n\r")]).ok();
    assert_unreadable(&remote);
    let key = a.run(&["store", "key"]).stdout;
    converse(
        &b,
        &b.home(),
        &init,
        &[("Paste its key", &key), ("[Y/n]", "n\r")],
    )
    .ok();
    assert!(b.has("acme/one.md"));
}

#[test]
fn a_clients_own_remote_has_its_own_key() {
    let ((store, a, b), own) = (pair(), Remote::new());
    let add = ["client", "add", "acme", "--remote", &own.url, "--yes"];
    a.run(&[&add[..], &["--encrypt"]].concat())
        .ok()
        .says("`memroute store key acme`");
    b.remember("acme", "four", "From B.");
    b.sync().code(1).says("needs its key").says(&format!(
        "`memroute client add acme --remote {} --key-file FILE`",
        own.url
    ));
    let file = hand_over_key(&a, &["acme"], &b);
    b.run(&[&add[..], &["--key-file", &file]].concat()).ok();
    assert_eq!(converge(&a, &b).len(), 5);
    assert_unreadable(&own);
    assert!(!store.everything().contains("From B."));
    a.run(&["store", "key"]).code(2).says("is not encrypted");
    Machine::new().git(
        "",
        &[
            "clone",
            "--quiet",
            "--recurse-submodules",
            &store.url,
            "store",
        ],
    );

    let other = Remote::new();
    a.run(&[
        "client",
        "add",
        "globex",
        "--remote",
        &other.url,
        "--key-file",
        &file,
        "--yes",
    ])
    .code(2)
    .says("the key of another remote");
}

#[test]
fn a_wrong_key_changes_nothing() {
    let ((remote, _a, _b), c) = (encrypted_pair(), Laptop::with_clients(&["acme"]));
    let file = c.text_path(c.write("key.txt", memroute::git::RemoteKey::generate().reveal()));
    let (before, tip) = (c.snapshot(), remote.tip());
    c.run(&["init", "--remote", &remote.url, "--key-file", &file])
        .code(2)
        .says("the key does not open");
    assert_eq!((c.snapshot(), remote.tip()), (before, tip));
}

#[test]
fn what_someone_without_the_key_commits_is_not_taken_in() {
    let ((remote, a, _b), (other, ..)) = (encrypted_pair(), encrypted_pair());
    a.remember("acme", "four", "New.");
    a.sync().ok();
    let foreign = Machine::new();
    foreign.git("", &["clone", "--quiet", &other.url, "."]);
    let copy = |from: std::path::PathBuf, clone: &Machine, to: &str| {
        clone.write(to, std::fs::read(from).unwrap());
    };
    type Forgery<'a> = (&'a str, &'a dyn Fn(&Machine));
    let forgeries: [Forgery; 6] = [
        ("holds acme, which is not encrypted", &|clone| {
            clone.write("acme/forged.md", "Forged.");
        }),
        ("holds memroute.json, which is not encrypted", &|clone| {
            clone.write("memroute.json", r#"{ "format": 1, "clients": {} }"#);
        }),
        ("damaged or forged", &|clone| {
            copy(foreign.path("00000001.age"), clone, "00000009.age");
        }),
        ("damaged or forged", &|clone| {
            let bytes = std::fs::read(clone.path("00000002.age")).unwrap();
            clone.write("00000002.age", &bytes[..bytes.len() - 1]);
        }),
        ("lacks the file that comes before", &|clone| {
            copy(clone.path("00000001.age"), clone, "00000009.age");
        }),
        ("lacks the file that comes before", &|clone| {
            std::fs::remove_file(clone.path("00000001.age")).unwrap();
        }),
    ];
    a.remember("acme", "five", "Waiting.");
    let (notes, good) = (a.notes("acme"), remote.tip());
    for (finding, forge) in forgeries {
        remote.edit(forge);
        let forged = remote.tip();
        a.sync().code(1).says(finding).says("`git revert`");
        assert_eq!((a.notes("acme"), remote.tip()), (notes.clone(), forged));
        remote.edit(|clone| drop(clone.git("", &["revert", "--no-commit", "HEAD"])));
        assert_eq!(remote.git(&["diff", &good, "HEAD"]), "");
    }
    a.sync().ok().says("sent five.md");
}

#[test]
fn a_remote_that_was_rolled_back_or_emptied_deletes_nothing_and_stays_encrypted() {
    let (remote, a, b) = encrypted_pair();
    let earlier = remote.tip();
    a.remember("acme", "four", "New.");
    let notes = converge(&a, &b);
    remote.git(&["update-ref", "refs/heads/main", &earlier]);
    assert_eq!(converge(&a, &b), notes);
    remote.git(&["update-ref", "-d", "refs/heads/main"]);
    a.run(&["init", "--remote", &remote.url, "--no-encrypt"])
        .code(2)
        .says("was encrypted");
    a.run(&["init", "--remote", &remote.url]).ok();
    assert_eq!(converge(&a, &b), notes);
    assert_eq!(Laptop::joining(&remote).notes("acme"), notes);
    assert_unreadable(&remote);
}

#[test]
fn the_stores_remote_cannot_turn_a_clients_encryption_off() {
    let ((store, a, _b), own) = (pair(), Remote::encrypted());
    a.give_remote("acme", &own).ok();
    own.git(&["update-ref", "-d", "refs/heads/main"]);
    store.edit(|clone| {
        clone.write(
            "memroute.json",
            clone.read("memroute.json").replace("encrypted::", ""),
        );
    });
    a.sync().code(1);
    a.run(&["sync", "--yes"]).code(1).says("was encrypted");
    assert_unreadable(&own);
}

#[test]
fn a_replaced_key_opens_nothing_new() {
    for allows_force in [true, false] {
        let (remote, a, b) = encrypted_pair();
        remote.git(&[
            "config",
            "receive.denyNonFastForwards",
            &(!allows_force).to_string(),
        ]);
        let old_key = a.run(&["store", "key"]).stdout;
        b.remember("acme", "four", "Pushed before.");
        b.sync().ok();
        a.run(&["store", "key", "--replace"]).code(2).says("--yes");
        let replaced = a.run(&["store", "key", "--replace", "--yes"]).ok();
        assert_eq!(
            replaced.stderr.contains("refused a forced push"),
            !allows_force
        );
        assert_eq!(
            remote.git(&["rev-list", "--count", "HEAD"]) == "1\n",
            allows_force
        );
        assert_ne!(a.run(&["store", "key"]).stdout, old_key);
        a.remember("acme", "five", "After.");
        a.sync().ok().says("received four.md");

        b.remember("acme", "six", "With the old key.");
        let tip = remote.tip();
        b.sync().code(1).says("it was replaced");
        assert!(!b.has("acme/five.md") && remote.tip() == tip);
        let file = hand_over_key(&a, &[], &b);
        b.run(&["init", "--remote", &remote.url, "--key-file", &file])
            .ok();
        assert_eq!(converge(&a, &b).len(), 7);
    }
}

#[test]
fn a_new_key_survives_a_push_whose_answer_is_lost() {
    let (remote, a, b) = encrypted_pair();
    // The push lands, and git is told that it failed.
    b.fake_ssh("case $last in *receive-pack*) sh -c \"git ${last#git-}\"; exit 255;; esac");
    let old_key = b.run(&["store", "key"]).stdout;
    remote.git(&["config", "receive.denyNonFastForwards", "false"]);
    b.run(&["store", "key", "--replace", "--yes"]).code(2);
    a.sync().code(1).says("it was replaced");
    b.fake_ssh("");
    b.sync().ok();
    assert_ne!(b.run(&["store", "key"]).stdout, old_key);
}

#[test]
fn a_store_moves_to_a_new_encrypted_remote_and_stays_encrypted() {
    let ((old, a, b), new, newer) = (pair(), Remote::new(), Remote::new());
    a.run(&["init", "--remote", &old.url, "--encrypt"])
        .code(2)
        .says("holds plain text");
    new.edit(|clone| drop(clone.write("README.md", "Made by the host.")));
    a.run(&["init", "--remote", &new.url, "--encrypt", "--yes"])
        .ok()
        .says("still holds your notes in plain text");
    b.remember("acme", "four", "From B.");
    let url = format!("encrypted::{}", new.url);
    b.sync()
        .code(1)
        .says(&format!("memroute init --remote {url}"));
    let file = hand_over_key(&a, &[], &b);
    b.run(&["init", "--remote", &url, "--key-file", &file, "--yes"])
        .ok();
    assert!(holds(&converge(&a, &b), "From B."));
    assert!(!old.everything().contains("From B."));

    a.run(&["init", "--remote", &newer.url, "--yes"])
        .ok()
        .says("save the key");
    b.sync()
        .code(1)
        .says(&format!("has moved from {url} to encrypted::{}", newer.url));
    assert_unreadable(&new);
    assert_unreadable(&newer);
}

#[test]
fn the_chain_is_shortened_without_a_forced_push() {
    let sha256 = Remote::made_with(&["--object-format=sha256", "--initial-branch=trunk"]);
    let (remote, a, b) = pair_on(sha256.with_key());
    for number in 0..15 {
        a.put("acme/one.md", format!("Version {number}."));
        a.sync().ok();
        if number == 5 {
            b.sync().ok();
        }
    }
    assert!(remote.paths().len() < 8, "{:?}", remote.paths());
    let c = Laptop::joining(&remote);
    assert_eq!(converge(&a, &b), c.notes("acme"));
    c.run(&["notes", "restore", "one", "--client", "acme"]).ok();
    assert_eq!(c.get("acme/one.md"), "Version 13.");
}

#[test]
fn a_model_cannot_get_the_key() {
    let (_remote, a, _b) = encrypted_pair();
    let checkout = a.routed("api", "acme");
    let run = a
        .command(&checkout)
        .args(&["store", "key"])
        .env("CLAUDECODE", "1");
    run.run().code(2).never_says("AGE-SECRET");
    let file = a
        .state()
        .join("keys")
        .read_dir()
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    let command = format!("cat '{}'", slashed(file.path()));
    let call = serde_json::json!({ "tool_name": "Bash", "tool_input": { "command": command } });
    a.hook(&checkout, "guard-tool", call).says("deny");
}

#[test]
fn a_laptop_that_lost_the_only_key_is_told_how_to_start_again() {
    let (_remote, a, _b) = super::pair_on(Remote::encrypted());
    a.remove(a.state().join("keys"));
    a.sync().says("`memroute init --remote NEW_URL --encrypt`");
    let new = Remote::new();
    a.run(&["init", "--remote", &new.url, "--encrypt", "--yes"])
        .ok();
    a.sync().ok();
    assert_unreadable(&new);
}
