//! Remotes that hold what no memroute would have put there.

use serde_json::json;

use super::{Laptop, Remote, converge, pair};
use crate::support::slashed;

fn object(remote: &Remote, kind: &str, bytes: &[u8]) -> String {
    let git = remote.host.program("git", &remote.url).args(&[
        "hash-object",
        "-w",
        "--literally",
        "--stdin",
        "-t",
        kind,
    ]);
    git.stdin(bytes).run().ok().stdout.trim().to_owned()
}

/// A tree of `(mode, name, id)`, which git itself would refuse to make.
fn tree(remote: &Remote, entries: &[(&str, &str, &str)]) -> String {
    let mut entries = entries.to_vec();
    entries.sort_by_key(|(mode, name, _)| {
        format!("{name}{}", if *mode == "40000" { "/" } else { "" })
    });
    let encode = |(mode, name, id): &(&str, &str, &str)| {
        [
            format!("{mode} {name}\0").into_bytes(),
            hex::decode(id).unwrap(),
        ]
    };
    object(
        remote,
        "tree",
        &entries
            .iter()
            .flat_map(encode)
            .flatten()
            .collect::<Vec<u8>>(),
    )
}

fn commit(remote: &Remote, tree: &str) {
    let commit = remote.git(&["commit-tree", tree, "-p", "HEAD", "-m", "Edit"]);
    remote.git(&["update-ref", "HEAD", commit.trim()]);
}

/// Puts an entry in place of `acme` on the store's remote.
fn commit_as_acme(remote: &Remote, mode: &str, id: &str) {
    let [manifest, globex] =
        ["HEAD:memroute.json", "HEAD:globex"].map(|path| remote.git(&["rev-parse", path]));
    let entries = [
        (mode, "acme", id),
        ("40000", "globex", globex.trim()),
        ("100644", "memroute.json", manifest.trim()),
    ];
    commit(remote, &tree(remote, &entries));
}

fn hostile_folder(remote: &Remote) -> String {
    let (planted, fine) = (
        object(remote, "blob", b"Planted.\n"),
        object(remote, "blob", b"Fine.\n"),
    );
    let inner = tree(
        remote,
        &[
            ("100644", "plan.md", &planted),
            ("100644", "config", &planted),
        ],
    );
    let upward = tree(remote, &[("40000", "globex", &inner)]);
    let (link, tip) = (object(remote, "blob", b"../globex"), remote.tip());
    let mut entries = vec![
        ("100755", "fine.md", &*fine),
        ("120000", "link", &link),
        ("160000", "nested", &tip),
    ];
    entries.extend([".git", ".GIT", "git~1", ".claude"].map(|name| ("40000", name, &*inner)));
    entries.extend([
        ("40000", "..", &*upward),
        ("100644", "../globex/x.md", &planted),
        ("100644", ".gitmodules", &planted),
    ]);
    tree(remote, &entries)
}

#[test]
fn no_link_submodule_or_reserved_path_reaches_the_disk() {
    for has_own_remote in [false, true] {
        let ((remote, a, _b), own) = (pair(), Remote::new());
        if has_own_remote {
            a.give_remote("acme", &own).ok();
            commit(&own, &hostile_folder(&own));
        } else {
            commit_as_acme(&remote, "40000", &hostile_folder(&remote));
        }
        let globex = a.notes("globex");
        a.sync().ok().says("left 9 paths on the remote");
        let on_disk = std::fs::read_dir(a.file("acme"))
            .unwrap()
            .map(|entry| entry.unwrap().file_name());
        assert_eq!(
            on_disk.filter(|name| name != ".git").collect::<Vec<_>>(),
            ["fine.md"]
        );
        assert!(
            !a.snapshot().values().any(|content| content == "Planted.\n")
                && a.notes("globex") == globex
        );
        #[cfg(unix)]
        assert_eq!(
            std::os::unix::fs::MetadataExt::mode(&a.file("acme/fine.md").metadata().unwrap())
                & 0o111,
            0
        );
        a.remember("acme", "after", "Still syncs.");
        a.sync().ok().says("sent after.md");
    }
}

#[test]
fn a_link_in_place_of_a_clients_folder_is_no_deletion() {
    let (remote, a, _b) = pair();
    for (mode, id) in [
        ("120000", object(&remote, "blob", b"globex")),
        ("160000", remote.tip()),
    ] {
        commit_as_acme(&remote, mode, &id);
        a.sync().code(1).says("globex: up to date");
        assert_eq!(a.notes("acme").len(), 4);
    }
}

#[test]
fn a_tree_past_the_limits_is_refused() {
    let (remote, a, _b) = pair();
    let mut bomb = tree(
        &remote,
        &[("100644", "x.md", &object(&remote, "blob", b"x"))],
    );
    for _ in 0..12 {
        bomb = tree(
            &remote,
            &["a", "b", "c", "d", "e", "f", "g", "h"].map(|name| ("40000", name, &*bomb)),
        );
    }
    commit_as_acme(&remote, "40000", &bomb);
    a.sync().code(1).says("more than 50000 files");
    assert_eq!(a.notes("acme").len(), 4);
}

#[test]
fn a_file_past_the_limit_stays_on_the_remote() {
    let (remote, a, _b) = pair();
    remote.edit(|clone| {
        drop((
            clone.write("acme/huge.md", vec![b'x'; (16 << 20) + 1]),
            clone.write("acme/ok.md", "Ok.\n"),
        ))
    });
    a.remember("acme", "four", "New.");
    a.sync()
        .code(1)
        .says("huge.md was not taken")
        .says("sent four.md");
    assert!(
        a.has("acme/ok.md")
            && !a.has("acme/huge.md")
            && remote.paths().contains(&"acme/huge.md".into())
    );
}

#[test]
fn a_remote_that_is_a_folder_on_another_system_is_not_contacted() {
    let (remote, a, _b) = pair();
    a.stand_in("ssh", "echo > \"$HOME/ran\"; exit 1");
    let folder = if cfg!(windows) {
        "/srv/x.git"
    } else {
        r"D:\x.git"
    };
    remote.edit(|clone| {
        let mut manifest = clone.read_json("memroute.json");
        manifest["clients"]["initech"] = json!({ "name": "initech", "remote": folder });
        clone.write_json("memroute.json", &manifest);
    });
    a.sync()
        .code(1)
        .says("is a folder on a laptop with another system")
        .says("globex: up to date");
    assert!(!a.exists("ran"));
}

#[test]
fn no_url_from_a_remote_runs_a_command() {
    let (remote, a, _b) = pair();
    a.write(".gitconfig", "[protocol]\n\tallow = always\n");
    let trap = a.script(a.bin().join("git-remote-trap"), "touch \"$HOME/ran\"");
    let (trap, inside, checkout) = (
        slashed(trap),
        a.text_path(a.file("globex")),
        a.text_path(a.repo("project")),
    );
    let urls = [
        format!("ext::{trap}"),
        "trap::x".into(),
        "trap://x/y".into(),
        format!("--upload-pack={trap}"),
        inside,
        checkout,
    ];
    remote.edit(|clone| {
        let mut manifest = clone.read_json("memroute.json");
        for (number, url) in urls.iter().enumerate() {
            manifest["clients"][format!("c{number}")] =
                json!({ "name": format!("c{number}"), "remote": url });
        }
        clone.write_json("memroute.json", &manifest);
        clone.write(
            ".gitmodules",
            format!("[submodule \"x\"]\n\tpath = x\n\turl = ext::{trap}\n\tupdate = !{trap}\n"),
        );
    });
    let report = a.run(&["sync", "--json"]).code(1).json();
    assert_eq!(
        report["problems"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|problem| problem["kind"] == "failed")
            .count(),
        urls.len()
    );
    assert!(!a.exists("ran") && !a.has(".gitmodules"));
}

#[test]
fn a_manifest_that_cannot_be_taken_is_left_untouched() {
    let newer = json!({ "format": 2, "clients": {} });
    let escaping = json!({ "format": 1, "clients": { "../x": { "name": "x" } } });
    for (manifest, complaint) in [
        (newer, "install a newer memroute"),
        (escaping, "cannot name a client's folder"),
    ] {
        let (remote, a, b) = pair();
        let good = a.get("memroute.json");
        remote.edit(|clone| {
            drop((
                clone.write_json("memroute.json", &manifest),
                clone.write("acme/new.md", "New.\n"),
            ))
        });
        let tip = remote.tip();
        a.remember("acme", "four", "New.");
        a.sync().code(1).says(complaint);
        assert_eq!(
            (a.get("memroute.json"), remote.tip(), a.has("acme/new.md")),
            (good.clone(), tip, false)
        );
        remote.edit(|clone| drop(clone.write("memroute.json", &good)));
        assert_eq!(converge(&a, &b).len(), 6);
    }
}

#[test]
fn a_rewound_or_emptied_remote_deletes_nothing_and_gets_no_old_history() {
    let (remote, a, b) = pair();
    let start = remote.tip();
    a.remember("acme", "four", "Purged from history.");
    a.sync().ok();
    a.replace("acme/four.md", "Purged from history.", "Kept.");
    converge(&a, &b);
    remote.git(&["update-ref", "HEAD", &start]);
    a.remember("acme", "five", "New.");
    assert_eq!(converge(&a, &b).len(), 6);
    assert!(
        !remote
            .git(&["log", "--patch"])
            .contains("Purged from history.")
    );

    remote.git(&["update-ref", "-d", "refs/heads/main"]);
    assert_eq!(converge(&b, &a).len(), 6);
    assert_eq!(Laptop::joining(&remote).notes("acme"), a.notes("acme"));
}
