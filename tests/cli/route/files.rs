//! The local file as people really have it.

use crate::support::{LOCAL, Machine, assert_mode, set_mode};

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect()
}

#[test]
fn every_file_that_claude_code_loads_is_routed_and_comes_back_whole() {
    let m = Machine::new();
    let repo = m.repo("api");
    let files: [Vec<u8>; 7] = [
        "".into(),
        "\u{feff}{\r\n\t\"model\": \"é\"\r\n}".into(),
        utf16("{\n  \"model\": \"é\"\n}\n"),
        r#"{"env":{"A":1},"env":{"B":1.50},"permissions":{"allow":[]}}"#.into(),
        r#"{"permissions":{"allow":["Bash(ls)", 7]},"hooks":{"Stop":[]}}"#.into(),
        "{ }".into(),
        "\n".into(),
    ];
    for bytes in files {
        let file = m.write(repo.join(LOCAL), &bytes);
        m.memroute(&repo, &["assign", "acme"]).ok();
        assert_eq!(
            std::fs::read(&file).unwrap().starts_with(b"\xff\xfe"),
            bytes.starts_with(b"\xff\xfe")
        );
        m.memroute(&repo, &["unassign"]).ok();
        assert_eq!(std::fs::read(&file).unwrap(), bytes);
    }
}

#[test]
fn layout_line_ends_and_mode_stay() {
    let m = Machine::new();
    let repo = m.repo("api");
    let file = m.write(
        repo.join(LOCAL),
        "{\r\n\t\"z\": 1.50,\r\n\t\"permissions\": {\r\n\t\t\"allow\": [\r\n\t\t\t\"Bash(ls)\"\r\n\t\t]\r\n\t}\r\n}",
    );
    set_mode(&file, 0o640);
    m.memroute(&repo, &["assign", "acme"]).ok();
    let text = m.read(&file);
    assert!(text.starts_with(
        "{\r\n\t\"z\": 1.50,\r\n\t\"permissions\": {\r\n\t\t\"allow\": [\r\n\t\t\t\"Bash(ls)\",\r\n\t\t\t\"Cd("
    ));
    assert!(
        text.ends_with("\r\n}")
            && !text.replace("\r\n", "").contains('\n')
            && !text.contains("\n ")
    );
    assert_mode(file, 0o640);
}

#[test]
fn a_file_that_claude_code_drops_is_left_alone_with_its_place_and_cause() {
    let m = Machine::new();
    let repo = m.repo("api");
    let cases: [(Vec<u8>, &str); 10] = [
        (
            r#"{"hooks": {"SessionStart": {}}}"#.into(),
            "line 1, column 28: `hooks.SessionStart` is not a list",
        ),
        (
            r#"{"hooks": {"PreToolUse": [7]}}"#.into(),
            "hooks.PreToolUse",
        ),
        (r#"{"note": "\ud83d"}"#.into(), "cannot read"),
        ("{\n  // mine\n}".into(), "line 2, column 3: a comment"),
        (
            "{\n  \"é\": 1,\n}".into(),
            "line 3, column 1: trailing comma",
        ),
        (
            "{\"permissions\": {\n  \"allow\": \"Bash\"}}".into(),
            "line 2, column 12: `permissions.allow` is not a list",
        ),
        ("[]".into(), "not an object"),
        (b"{\"model\": \"caf\xe9\"}".into(), "not valid text"),
        ("[".repeat(100_000).into(), "recursion limit"),
        (vec![b' '; 17 << 20], "limit of 16 MiB"),
    ];
    for (bytes, cause) in cases {
        let file = m.write(repo.join(LOCAL), &bytes);
        m.memroute(&repo, &["assign", "acme"])
            .code(2)
            .says("settings.local.json")
            .says(cause);
        assert!(std::fs::read(file).unwrap() == bytes && !m.exists(m.store()));
    }
}

#[test]
fn a_file_that_git_would_show_is_not_written() {
    type Arrange = fn(&Machine, &std::path::Path);
    let cases: [(Arrange, &str); 5] = [
        (
            |m, repo| drop(m.git(repo, &["add", "--force", LOCAL])),
            "rm --cached",
        ),
        (
            |m, repo| {
                m.git(repo, &["add", LOCAL]);
                m.git(repo, &["update-index", "--split-index"]);
            },
            "tracked",
        ),
        (
            |m, repo| {
                m.write(repo.join(".claude/settings.json"), "{}");
                m.git(repo, &["add", ".claude"]);
                m.git(repo, &["update-index", "--index-version=4"]);
            },
            "tracked",
        ),
        (
            |m, repo| drop(m.write(repo.join(".gitignore"), "*.log\n!*.json\n")),
            "line 2 of ~/api/.gitignore",
        ),
        (
            |m, repo| {
                std::fs::rename(repo.join(LOCAL), repo.join("team.json")).unwrap();
                m.git(repo, &["add", "team.json"]);
                m.symlink(repo.join("team.json"), repo.join(LOCAL));
            },
            "is a link to ~/api/team.json",
        ),
    ];
    for (arrange, cause) in cases {
        let m = Machine::new();
        let repo = m.repo("api");
        m.write(repo.join(LOCAL), "{}");
        arrange(&m, &repo);
        let before = m.snapshot();
        m.memroute(&repo, &["assign", "acme"])
            .code(2)
            .says(cause)
            .says("--run-only");
        assert_eq!(m.snapshot(), before);
    }
}

#[test]
fn a_link_is_followed_only_while_the_file_is_this_repos_alone() {
    let m = Machine::new();
    let (repo, private) = (
        m.repo("work/api"),
        m.write("private/claude/settings.local.json", "{}"),
    );
    m.symlink(&private, repo.join(LOCAL));
    let other = m.symlink(
        private.parent().unwrap(),
        m.repo("elsewhere/web").join(".claude"),
    );
    m.memroute(&repo, &["assign", "acme"])
        .code(2)
        .says("which ~/elsewhere/web shares");

    m.remove(other);
    m.symlink(&private, m.worktree(&repo, "work/api-fix").join(LOCAL));
    m.memroute(&repo, &["assign", "acme"]).ok();
    assert!(repo.join(LOCAL).is_symlink() && m.read(&private).contains("acme"));
    m.git(&repo, &["status", "--porcelain"]).silent();
    m.memroute(&repo, &["unassign"]).ok();
    assert_eq!(m.read(&private), "{}");
}

#[test]
#[cfg_attr(windows, ignore = "a script cannot stand in for git.exe")]
fn a_file_that_changes_after_planning_is_planned_again() {
    let m = Machine::new();
    let (repo, folder) = (m.repo("api"), m.mkdir(m.state()));
    let lock = std::fs::File::create(folder.join("plan.lock")).unwrap();
    lock.lock().unwrap();
    m.write(repo.join(LOCAL), r#"{"model": "first"}"#);
    // Planning ends with git's verdict on the next checkout, after this one's file was read.
    let (next, planned) = (m.repo("next"), m.outside("planned"));
    m.write(next.join(".gitignore"), "![x].json\n");
    let git = m.bin().join("git").canonicalize().unwrap();
    m.stand_in(
        "git",
        &format!(r#"case $PWD in */next) : > {planned:?};; esac; exec {git:?} "$@""#),
    );
    std::thread::scope(|scope| {
        let assign = scope.spawn(|| {
            m.memroute(&repo, &["assign", "acme", ".", &m.text_path(&next)])
                .ok()
        });
        while !planned.exists() && !assign.is_finished() {
            std::thread::yield_now();
        }
        m.write(repo.join(LOCAL), r#"{"model": "second"}"#);
        drop(lock);
    });
    assert_eq!(
        (m.local(&repo)["model"].take(), m.client_at(&repo)),
        ("second".into(), "acme".into())
    );
}
