//! A store that is the user's own clone, with other files in it, which the user also works in with git.

use super::{Laptop, Remote, pair};

/// The store's remote has `README.md`, `old.txt` and `todo.txt`. Returns it, a laptop that
/// memroute set up, and one whose store is a clone.
fn with_clone() -> (Remote, Laptop, Laptop) {
    let (remote, a, _b) = pair();
    remote.edit(|clone| {
        for name in ["README.md", "old.txt", "todo.txt"] {
            clone.write(name, "First.\n");
        }
    });
    let mut c = Laptop::new();
    c.git("", &["clone", "--quiet", &remote.url, "notes"]);
    c.root = c.path("notes");
    c.run(&["init", "--store", "notes"]).ok();
    c.sync().ok();
    (remote, a, c)
}

#[test]
fn other_files_follow_the_remote_and_staged_changes_stay_staged() {
    let (remote, a, c) = with_clone();
    remote.edit(|clone| {
        clone.write("README.md", "Second.\n");
        clone.write("docs/new.txt", "New.\n");
        clone.write(".claude/settings.json", "{}\n");
        clone.write(".memroute/planted", "Planted.\n");
        clone.symlink("/etc", "link");
        std::fs::remove_file(clone.path("old.txt")).unwrap();
    });
    c.put("todo.txt", "Mine.\n");
    c.put("mine.txt", "Mine.\n");
    c.git(&c.root, &["add", "todo.txt", "mine.txt"]);
    c.remember("acme", "four", "New.");
    c.sync().ok();
    assert_eq!(c.git_status(), "A  mine.txt\nM  todo.txt\n");
    assert_eq!(
        c.get("README.md") + &c.get("docs/new.txt"),
        "Second.\nNew.\n"
    );
    for path in ["old.txt", ".claude", ".memroute/planted", "link"] {
        assert!(!c.has(path), "{path}");
    }

    // A store that memroute made gets no other files, and a commit there deletes none.
    a.sync().ok();
    assert!(!a.has("README.md"));
    assert_eq!(a.git_status(), "");
}

#[test]
fn a_commit_of_everything_does_not_revert_a_client_that_a_sync_left_out() {
    let (_remote, a, c) = with_clone();
    a.replace("globex/plan.md", "May", "June");
    a.remember("globex", "budget", "Small.");
    a.sync().ok();
    c.run(&["sync", "acme"]).ok();
    assert_eq!(c.git_status(), "");
    c.sync().ok();
    c.replace("globex/plan.md", "June", "July");
    assert_eq!(c.git_status(), " M globex/plan.md\n");
}

#[test]
fn a_file_that_both_changed_keeps_head_where_it_is() {
    let (remote, _a, c) = with_clone();
    remote.edit(|clone| drop(clone.write("todo.txt", "Theirs.\n")));
    c.put("todo.txt", "Mine.\n");
    c.remember("acme", "four", "New.");
    let head = || c.git(&c.root, &["rev-parse", "HEAD"]).stdout;
    let before = head();
    c.sync()
        .ok()
        .says("sent four.md")
        .says("has changed both here and on the remote");
    assert_eq!((head(), c.get("todo.txt")), (before, "Mine.\n".into()));

    let tip = remote.tip();
    c.git(
        &c.root,
        &[
            "restore",
            "--source",
            &tip,
            "--staged",
            "--worktree",
            "--",
            "todo.txt",
        ],
    );
    c.sync().ok().never_says("todo.txt");
    assert_eq!((head().trim(), c.git_status()), (&*tip, String::new()));
}

#[test]
fn a_local_commit_and_a_split_index_lose_nothing() {
    let (remote, _a, c) = with_clone();
    remote.edit(|clone| drop(clone.write("README.md", "Second.\n")));
    c.put("todo.txt", "Mine.\n");
    c.git(
        &c.root,
        &["commit", "--quiet", "--all", "--message", "By hand"],
    );
    c.git(&c.root, &["update-index", "--split-index"]);
    c.sync().ok();
    assert_eq!(c.get("README.md") + &c.get("todo.txt"), "Second.\nMine.\n");
    assert_eq!(c.git_status(), "M  todo.txt\n");
}
