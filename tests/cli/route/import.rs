//! The notes that a repo already has in its default folder.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::support::{LOCAL, Machine};

/// Every file below `folder`, with its content.
fn contents(m: &Machine, folder: &Path) -> Vec<(PathBuf, String)> {
    let below_folder = |(path, text): (PathBuf, String)| {
        Some((m.path(path).strip_prefix(folder).ok()?.to_owned(), text))
    };
    m.snapshot().into_iter().filter_map(below_folder).collect()
}

/// Saves notes that link to each other, and returns what the folder then holds.
fn save_linked_notes(m: &Machine, folder: &Path) -> Vec<(PathBuf, String)> {
    m.write(folder.join("MEMORY.md"), "\u{feff}# Memory\r\n## Ops\r\n");
    m.save_note(folder, "deploy", "see [[stack]] and ![](diagrams/flow.png)");
    m.save_note(folder, "stack", "see [deploy](deploy.md)");
    m.write(folder.join("diagrams/flow.png"), b"\x89PNG\xff");
    contents(m, folder)
}

#[test]
fn every_way_to_import_puts_the_same_unchanged_files_in_the_repos_folder() {
    let ways: [fn(&Machine, &Path); 4] = [
        |m, repo| drop(m.memroute(repo, &["assign", "acme"]).ok()),
        |m, repo| drop(m.memroute(repo, &["doctor", "--fix"]).ok()),
        |m, repo| drop(m.hook(repo, "start", json!({}))),
        |m, repo| {
            let folder = m.text_path(m.default_folder(repo));
            m.memroute("", &["notes", "import", &folder, "acme", "--yes"])
                .ok();
        },
    ];
    for import in ways {
        let m = Machine::new();
        m.fake_claude("2.1.358");
        let (repo, client) = (m.routed("api", "acme"), m.store().join("acme"));
        m.save_note(&client, "Deploy", "all repos deploy on Fridays");
        let saved = save_linked_notes(&m, &m.default_folder(&repo));
        import(&m, &repo);

        assert_eq!(contents(&m, &client.join("repos/team--api")), saved);
        assert!(!m.exists(m.default_folder(&repo)));
        assert_eq!(
            m.read(client.join("MEMORY.md")),
            "- [Deploy](Deploy.md) — all repos deploy on Fridays\n\
             - [repos/team--api](repos/team--api/MEMORY.md) — notes that are only about the repo team--api\n"
        );
    }
}

#[test]
fn notes_whose_names_are_taken_stay_together_in_a_subfolder() {
    let m = Machine::new();
    let repo = m.repo("api");
    m.routed("web", "acme");
    let folder = m.store().join("acme/repos/api");
    m.save_note(&folder, "Deploy", "from the other laptop");
    let saved = save_linked_notes(&m, &m.default_folder(&repo));
    m.memroute(&repo, &["assign", "acme"]).ok();
    assert_eq!(contents(&m, &folder.join("imported")), saved);
    assert!(m.read(folder.join("Deploy.md")).contains("other laptop"));

    let imported = contents(&m, &folder);
    save_linked_notes(&m, &m.default_folder(&repo));
    m.memroute(&repo, &["assign", "acme"]).ok();
    assert_eq!(contents(&m, &folder), imported);
}

#[test]
fn notes_of_a_worktree_behind_a_link_or_of_a_former_path_are_imported_or_reported() {
    let m = Machine::new();
    let repo = m.repo("api");
    m.save_note(m.default_folder(m.worktree(&repo, "fix")), "tree", "a fact");
    m.save_note(m.default_folder(&repo), "own", "a fact");
    m.symlink(
        m.write("mine.md", "a fact"),
        m.default_folder(&repo).join("linked.md"),
    );
    m.save_note(m.default_folder("old/api"), "former", "a fact");
    m.write_json(
        ".claude.json",
        &json!({ "projects": { m.text_path("old/api"): {} } }),
    );
    m.memroute(&repo, &["assign", "acme"])
        .ok()
        .says("linked.md was not imported")
        .says("old-api/memory acme --repo ~/api");

    let former = m.text_path(m.default_folder("old/api"));
    m.memroute("", &["notes", "import", &former, "acme", "--yes"])
        .ok();
    let index = m.read(m.store().join("acme/repos/api/MEMORY.md"));
    assert_eq!(index.matches("— a fact").count(), 3, "{index}");
}

#[test]
fn a_default_folder_that_another_project_reaches_is_not_imported() {
    let ways: [fn(&Machine, PathBuf, PathBuf); 6] = [
        |m, ours, theirs| drop(m.symlink(ours, theirs)),
        |m, ours, theirs| drop(m.symlink(ours.parent().unwrap(), theirs.parent().unwrap())),
        |m, ours, theirs| drop(m.symlink(ours, theirs.join("sub/shared"))),
        |m, ours, theirs| drop(m.symlink(ours.join("MEMORY.md"), theirs.join("MEMORY.md"))),
        |m, ours, theirs| drop(m.symlink(m.symlink(ours, "between"), theirs)),
        |m, ours, _| {
            let route = json!({ "autoMemoryDirectory": m.symlink(ours, "between") });
            m.write_json(m.repo("shop").join(LOCAL), &route);
            m.write_json(
                ".claude.json",
                &json!({ "projects": { m.text_path("shop"): {} } }),
            );
        },
    ];
    for reach in ways {
        let m = Machine::new();
        let repo = m.repo("api");
        let note = m.save_note(m.default_folder(&repo), "plan", "whose?");
        reach(&m, m.default_folder(&repo), m.default_folder("shop"));
        m.memroute(&repo, &["assign", "acme"])
            .ok()
            .says("leads there too");
        assert!(m.exists(note) && !m.exists(m.store().join("acme/repos")));
    }
}

#[test]
fn config_folders_that_share_their_projects_are_imported_once() {
    let m = Machine::new();
    let repo = m.repo("api");
    m.save_note(m.default_folder(&repo), "plan", "ship it");
    m.symlink(".claude/projects", "second/projects");
    let assign = m.command(&repo).env("CLAUDE_CONFIG_DIR", m.path("second"));
    assign.args(&["assign", "acme"]).run().ok();
    assert_eq!(contents(&m, &m.store().join("acme/repos/api")).len(), 2);
}

#[test]
fn notes_that_git_tracks_are_copied_and_only_once() {
    let m = Machine::new();
    m.fake_claude("2.1.358");
    let (repo, dotfiles) = (m.repo("api"), m.repo(".claude"));
    m.save_note(m.default_folder(&repo), "plan", "ship it");
    m.save_note(repo.join("notes"), "team", "staging goes first");
    for tracking in [&repo, &dotfiles] {
        m.git(tracking, &["add", "."]);
        m.git(tracking, &["commit", "--quiet", "--message", "Add notes"]);
    }
    m.memroute(&repo, &["assign", "acme"])
        .ok()
        .says("Copied plan.md");
    m.memroute(&repo, &["notes", "import", "notes", "acme", "--yes"])
        .ok()
        .says("Copied team.md");
    for tracking in [&repo, &dotfiles] {
        m.git(tracking, &["status", "--porcelain"]).silent();
    }

    let folder = m.store().join("acme/repos/api");
    m.write(folder.join("plan.md"), "shipped");
    let edited = contents(&m, &folder);
    m.memroute(&repo, &["assign", "acme"]).ok();
    m.memroute(&repo, &["doctor"]).never_says("notes-stranded");
    assert_eq!((edited.len(), contents(&m, &folder)), (3, edited));
}

#[test]
fn a_folder_that_another_path_shares_is_not_imported_now_or_later() {
    let witnesses: [fn(&Machine) -> std::path::PathBuf; 3] = [
        |m| m.mkdir("a/b"),
        |m| {
            m.write_json(
                ".claude.json",
                &json!({ "projects": { m.text_path("a/b"): {} } }),
            )
        },
        |m| {
            m.write(
                m.default_folder("a-b").with_file_name("1.jsonl"),
                format!("{{}}\n{}\n", json!({ "cwd": m.path("a/b") })),
            )
        },
    ];
    for witness in witnesses {
        let m = Machine::new();
        let repo = m.repo("a-b");
        let note = m.save_note(m.default_folder(&repo), "plan", "whose?");
        let trace = witness(&m);
        m.memroute(&repo, &["assign", "acme"])
            .ok()
            .says("~/a/b shares that folder");
        std::fs::remove_file(&trace)
            .or_else(|_| std::fs::remove_dir(&trace))
            .unwrap();
        m.memroute(&repo, &["assign", "acme"]).ok();
        assert!(m.exists(note) && !m.exists(m.store().join("acme/repos")));
    }
}

#[test]
fn the_repos_own_transcripts_are_no_obstacle() {
    let m = Machine::new();
    let repo = m.repo("api");
    m.save_note(m.default_folder(&repo), "plan", "ship it");
    m.write(
        m.default_folder(&repo).with_file_name("1.jsonl"),
        json!({ "cwd": repo.join("src") }).to_string(),
    );
    m.write_json(
        ".claude.json",
        &json!({ "projects": { m.text_path(&repo): {}, m.text_path("api/src"): {} } }),
    );
    m.memroute(&repo, &["assign", "acme"])
        .ok()
        .says("Moved plan.md");
}

#[test]
fn a_default_folder_that_is_a_link_is_not_imported() {
    let m = Machine::new();
    let (repo, note) = (m.repo("api"), m.save_note("everyone", "plan", "whose?"));
    m.symlink(m.path("everyone"), m.default_folder(&repo));
    m.memroute(&repo, &["assign", "acme"])
        .ok()
        .says("it is a link");
    assert!(m.exists(note));
}

#[test]
fn no_import_holds_for_good() {
    let m = Machine::new();
    let repo = m.repo("api");
    let note = m.save_note(m.default_folder(&repo), "plan", "stay");
    m.memroute(&repo, &["assign", "acme", "--no-import"]).ok();
    m.memroute(m.worktree(&repo, "api-fix"), &["assign", "acme"])
        .ok();
    m.memroute(&repo, &["unassign"]).ok();
    m.memroute(&repo, &["assign", "acme"]).ok();
    assert!(m.exists(note));
}

#[test]
fn notes_come_from_every_config_folder_seen() {
    let m = Machine::new();
    m.command(m.repo("web"))
        .env("CLAUDE_CONFIG_DIR", m.mkdir("second"))
        .args(&["assign", "acme"])
        .run()
        .ok();
    let repo = m.repo("api");
    m.save_note(m.default_folder(&repo), "one", "first account");
    m.save_note(
        m.default_folder_in("second", &repo),
        "two",
        "second account",
    );
    m.memroute(&repo, &["assign", "acme", "--yes"])
        .ok()
        .says("one.md")
        .says("two.md");
}

#[test]
fn a_note_with_the_longest_name_is_imported() {
    let m = Machine::new();
    let (repo, name) = (m.repo("api"), "n".repeat(252));
    m.save_note(m.default_folder(&repo), &name, "a fact");
    m.memroute(&repo, &["assign", "acme"]).ok();
    assert!(
        m.read(m.store().join(format!("acme/repos/api/{name}.md")))
            .contains("a fact")
    );
}

#[test]
fn two_repos_without_a_remote_and_with_one_name_keep_their_notes_apart() {
    let m = Machine::new();
    for path in ["v1/app", "v2/app"] {
        m.save_note(m.default_folder(m.repo(path)), "tests", path);
    }
    m.memroute("", &["assign", "acme", "v1/app", "v2/app"]).ok();
    for (path, other) in [("v1/app", "v2/app"), ("v2/app", "v1/app")] {
        m.hook(path, "index-1", json!({}))
            .says(path)
            .never_says(other);
    }
}

/// A repo of globex at `work/app`, whose default folder has a note from long before the clone.
fn cloned_over_old_notes(m: &Machine, files_worked_on: &[&str]) {
    let folder = m.default_folder("work/app");
    let note = m.save_note(&folder, "deploy", "an old fact");
    let call = |file| json!({ "input": { "file_path": m.path("work/app").join(file) } });
    let calls: Vec<_> = files_worked_on.iter().map(call).collect();
    let line = json!({ "message": { "content": calls } });
    let transcript = m.write(folder.with_file_name("old.jsonl"), line.to_string());
    m.make_old(note);
    m.make_old(transcript);
    m.repo_with_remote("work/app", "git@git.invalid:globex/app");
}

#[test]
fn notes_that_another_repo_left_at_the_path_are_held_back() {
    let cases = [
        ("old/app", &[][..], "~/old/app may have been at that path"),
        ("app.bak", &[], "~/app.bak may have been at that path"),
        (
            "",
            &["README.md", "a.py", "b.py", "c.py"],
            "files that it does not have",
        ),
    ];
    for (moved_to, files, sign) in cases {
        let m = Machine::new();
        if !moved_to.is_empty() {
            m.repo_with_remote(moved_to, "git@git.invalid:acme/app");
        }
        cloned_over_old_notes(&m, files);
        m.memroute("work/app", &["assign", "globex"])
            .ok()
            .says(sign)
            .says("memroute notes import");
        m.memroute("work/app", &["assign", "globex"]).ok();
        m.memroute("", &["doctor", "--fix"]);
        m.memroute("work/app", &["notes", "list"])
            .never_says("deploy.md");
        assert!(m.exists(m.default_folder("work/app").join("deploy.md")));
    }
}

#[test]
fn a_repo_that_was_cloned_again_keeps_its_notes() {
    let m = Machine::new();
    m.repo_with_remote("old/app", "git@git.invalid:globex/app");
    cloned_over_old_notes(&m, &["README.md", "renamed.py"]);
    m.memroute("work/app", &["assign", "globex"])
        .ok()
        .says("older than the clone");
    m.memroute("work/app", &["notes", "list"]).says("deploy.md");
}
