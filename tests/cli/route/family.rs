//! Worktrees, submodules, nested repos and plain folders.

use serde_json::Value;

use crate::support::{LOCAL, Machine};

#[test]
fn from_a_subfolder_of_a_worktree_the_whole_repo_is_routed_and_unrouted() {
    let m = Machine::new();
    let repo = m.repo("api");
    let (library, worktree) = (m.submodule(&repo, "library"), m.worktree(&repo, "api-fix"));
    let subfolder = m.mkdir(worktree.join("src"));
    let before = m.user_files();
    m.memroute(&subfolder, &["assign", "acme"]).ok();

    m.fake_claude("2.1.200");
    for checkout in [&repo, &worktree, &library] {
        assert_eq!(m.client_at(checkout), "acme");
        m.git(checkout, &["status", "--porcelain"]).silent();
    }
    assert!(!m.exists(subfolder.join(".claude")));
    assert!(!m.read(m.store().join("memroute.json")).contains("library"));

    m.memroute(&subfolder, &["unassign"]).ok();
    let mut after = m.user_files();
    after.retain(|path, _| !m.path(path).starts_with(m.store()));
    assert!(after.keys().eq(before.keys()));
    assert_eq!(
        after.iter().find(|(path, _)| path.ends_with("exclude")),
        before.iter().find(|(path, _)| path.ends_with("exclude"))
    );
}

#[test]
fn every_worktree_of_a_bare_repo_is_routed() {
    let m = Machine::new();
    m.git(
        "",
        &[
            "clone",
            "--quiet",
            "--bare",
            &m.text_path(m.repo("origin")),
            "api.git",
        ],
    );
    m.memroute("api.git", &["assign", "acme"])
        .code(2)
        .says("no worktree");
    let worktrees = [m.worktree("api.git", "one"), m.worktree("api.git", "two")];
    m.save_note(m.default_folder("api.git"), "plan", "ship it");
    m.memroute("one", &["assign", "acme"]).ok();
    for worktree in worktrees {
        assert_eq!(m.client_at(&worktree), "acme");
        m.git(&worktree, &["status", "--porcelain"]).silent();
    }
    assert!(m.exists(m.store().join("acme/repos/api/plan.md")));
}

#[test]
fn a_submodule_with_a_client_of_its_own_keeps_it() {
    let m = Machine::new();
    let repo = m.repo("api");
    let library = m.submodule(&repo, "library");
    m.memroute(&library, &["assign", "zebra"]).ok();
    m.memroute(&repo, &["assign", "acme"]).ok();
    m.memroute(&repo, &["unassign"]).ok();
    assert_eq!(m.client_at(&library), "zebra");
}

#[test]
fn a_submodule_that_cannot_be_routed_is_reported_and_the_rest_is_done() {
    let m = Machine::new();
    let repo = m.repo("api");
    let library = m.submodule(&repo, "library");
    m.write(library.join(LOCAL), "{}");
    m.git(&library, &["add", "--force", LOCAL]);
    m.memroute(&repo, &["assign", "acme"])
        .code(1)
        .says("library")
        .says("tracked");
    assert_eq!(m.client_at(&repo), "acme");
}

#[test]
fn repos_inside_are_mentioned_and_never_assumed() {
    let m = Machine::new();
    let (outer, nested) = (m.repo("work/api"), m.repo("work/api/vendor/tool"));
    m.memroute(&outer, &["assign", "acme", "--yes"])
        .ok()
        .says("memroute assign acme ~/work/api/vendor/tool");
    m.memroute("work", &["assign", "acme", "--yes"])
        .ok()
        .says("1 repo inside will not inherit");
    assert_eq!(
        (m.client_at("work"), m.client_at(&nested)),
        ("acme".into(), Value::Null)
    );
}

#[test]
fn a_folder_in_a_home_that_is_a_repo_is_routed_alone_and_nothing_shows() {
    let m = Machine::new();
    m.repo("");
    m.memroute(m.mkdir("papers"), &["assign", "acme"]).ok();
    m.save_note(m.store().join("acme"), "plan", "ship it");
    assert_eq!(m.client_at("papers"), "acme");
    m.git("", &["status", "--porcelain"]).silent();
}

#[test]
fn a_reused_path_does_not_keep_its_client() {
    for remote in [Some("https://git.invalid/zebra/web"), None] {
        let m = Machine::new();
        let repo = if remote.is_some() {
            m.routed("app", "acme")
        } else {
            m.repo("app")
        };
        m.memroute(&repo, &["assign", "acme"]).ok();
        std::fs::remove_dir_all(&repo).unwrap();
        remote.map_or_else(|| m.repo("app"), |url| m.repo_with_remote("app", url));
        m.memroute(&repo, &["status"])
            .ok()
            .says("warning")
            .never_says("acme");
    }
}

#[test]
fn a_git_dir_inherited_from_a_git_hook_is_not_followed() {
    let m = Machine::new();
    let (repo, other) = (m.repo("api"), m.repo("other"));
    m.write(other.join(LOCAL), "{}");
    m.git(&other, &["add", LOCAL]);
    let run = m
        .command(&repo)
        .env("GIT_DIR", other.join(".git"))
        .env("GIT_INDEX_FILE", other.join(".git/index"));
    run.env("GIT_WORK_TREE", &other)
        .args(&["assign", "acme"])
        .run()
        .ok();
    m.git(&repo, &["status", "--porcelain"]).silent();
    assert!(!m.read(other.join(".git/info/exclude")).contains(".claude"));
}

#[test]
fn odd_paths_work_or_are_refused_by_name() {
    let m = Machine::new();
    let mut names = vec![
        "a b",
        "[x]",
        "it's",
        "$(touch pwned)",
        "%PATH% & ^",
        "-n",
        "工作",
    ];
    if cfg!(unix) {
        names.extend(["[x]*?", "it's \"q\"", "new\nline"]);
    }
    for name in names {
        let repo = m.repo(name);
        m.memroute(&repo, &["assign", "acme"]).ok();
        assert_eq!(m.client_at(&repo), "acme");
        m.git(&repo, &["status", "--porcelain"]).silent();
    }
    if cfg!(unix) {
        m.memroute("", &["list"]).ok().says("new\\nline");
    }
    // Other systems' disks refuse such a name.
    #[cfg(target_os = "linux")]
    {
        use std::os::unix::ffi::OsStrExt;

        let repo = m.repo(std::ffi::OsStr::from_bytes(b"caf\xe9"));
        m.memroute(&repo, &["assign", "acme"])
            .code(2)
            .says("not valid UTF-8");
        assert_eq!(m.client_at(&repo), Value::Null);
    }
}

#[test]
fn a_folder_whose_dot_git_leads_to_a_bare_repo_is_routed_with_its_worktrees() {
    let m = Machine::new();
    m.git(
        "",
        &[
            "clone",
            "--quiet",
            "--bare",
            &m.text_path(m.repo("origin")),
            "api/.bare",
        ],
    );
    m.write("api/.git", "gitdir: ./.bare\n");
    let worktree = m.worktree("api", "api/main");
    m.save_note(m.default_folder("api/.bare"), "plan", "ship it");
    m.memroute("api", &["assign", "acme"])
        .ok()
        .says("Moved plan.md");
    assert_eq!(
        [m.client_at("api"), m.client_at(worktree)],
        ["acme", "acme"]
    );
}
