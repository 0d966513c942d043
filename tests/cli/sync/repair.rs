//! What a power cut or a file-syncing program leaves in the git directory is repaired by the next sync.

use std::path::PathBuf;

use super::{Laptop, Remote, converge, pair, pair_on};

fn git_file(laptop: &Laptop, path: &str) -> PathBuf {
    laptop.file(".git").join(path)
}

fn object_file(laptop: &Laptop, revision: &str) -> PathBuf {
    let id = laptop.git(&laptop.root, &["rev-parse", revision]).stdout;
    git_file(laptop, &format!("objects/{}/{}", &id[..2], id[2..].trim()))
}

/// Replaces a file, also a read-only one.
fn overwrite(file: &PathBuf, bytes: &[u8]) {
    std::fs::remove_file(file).unwrap();
    std::fs::write(file, bytes).unwrap();
}

/// An edit arrives as an edit and not as a clash, which shows that the base has survived.
#[track_caller]
fn assert_recovers(damaged: &Laptop, other: &Laptop) {
    other.replace("acme/one.md", "About one", "The first");
    other.sync().ok();
    damaged.remember("acme", "four", "Written after the damage.");
    damaged.sync().ok();
    let notes = converge(damaged, other);
    assert!(notes["one.md"].contains("The first"), "{notes:#?}");
    assert_eq!(notes.len(), 5);
    damaged.git(
        &damaged.root,
        &["fsck", "--connectivity-only", "--no-reflogs"],
    );
    assert_eq!(damaged.git_status(), "");
}

#[test]
fn a_damaged_object_is_fetched_again() {
    for (revision, bytes) in [
        ("HEAD", &[][..]),
        ("HEAD:acme", &[]),
        ("HEAD:acme/one.md", &[0; 90]),
    ] {
        let (_remote, a, b) = pair();
        overwrite(&object_file(&a, revision), bytes);
        assert_recovers(&a, &b);
    }
}

#[test]
fn an_empty_ref_or_index_is_replaced() {
    for path in ["refs/heads/main", "refs/memroute/remote", "HEAD", "index"] {
        let (_remote, a, b) = pair();
        overwrite(&git_file(&a, path), b"");
        assert_recovers(&a, &b);
    }
}

#[test]
fn a_conflicted_copy_of_a_ref_is_removed() {
    let (_remote, a, b) = pair();
    let copy = git_file(&a, "refs/heads/main (conflicted copy)");
    std::fs::copy(git_file(&a, "refs/heads/main"), copy).unwrap();
    assert_recovers(&a, &b);
}

#[test]
fn a_pack_that_was_cut_off_is_fetched_again() {
    for remote in [Remote::new(), Remote::encrypted()] {
        let (_remote, a, b) = pair_on(remote);
        a.git(&a.root, &["gc", "--quiet"]);
        for file in std::fs::read_dir(git_file(&a, "objects/pack")).unwrap() {
            let file = file.unwrap().path();
            if file.extension().unwrap() == "pack" {
                overwrite(&file, &std::fs::read(&file).unwrap()[..400]);
            }
        }
        assert_recovers(&a, &b);
    }
}

#[test]
fn a_damaged_copy_of_an_encrypted_remote_is_fetched_again() {
    let (_remote, a, b) = pair_on(Remote::encrypted());
    let files = walkdir::WalkDir::new(git_file(&a, "memroute-encrypted/objects"));
    for file in files.into_iter().flatten() {
        if file.file_type().is_file() && file.metadata().unwrap().len() > 1000 {
            overwrite(&file.into_path(), b"");
        }
    }
    assert_recovers(&a, &b);
}

#[test]
fn without_a_remote_the_snapshots_before_the_damage_are_kept() {
    let a = Laptop::with_clients(&["acme"]);
    for fact in ["First.", "Second."] {
        a.put("acme/one.md", fact);
        a.sync().ok();
    }
    let listing = a.git(
        &a.root,
        &[
            "for-each-ref",
            "--format=%(refname)",
            "refs/memroute/snapshots",
        ],
    );
    overwrite(
        &object_file(&a, &format!("{}^{{tree}}", listing.stdout.trim())),
        b"",
    );
    a.put("acme/one.md", "Third.");
    a.sync().ok();
    a.run(&["notes", "restore", "one", "--client", "acme"]).ok();
    assert_eq!(a.get("acme/one.md"), "First.");
}
