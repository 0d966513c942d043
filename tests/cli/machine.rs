//! The scratch machine must hide the real one, or no other test means anything.

use crate::support::Machine;

#[test]
#[cfg(windows)]
fn a_machine_inherits_no_variable() {
    // Git's `env` would add variables of its own.
    let machine = Machine::new();
    let cmd = which::which("cmd").unwrap();
    let output = machine
        .program(cmd, "")
        .args(&["/d", "/c", "set"])
        .run()
        .ok();
    output
        .says(&format!("USERPROFILE={}", machine.text_path("")))
        .never_says("COMPUTERNAME=")
        .never_says("HOMEPATH=")
        .never_says("CARGO");
}

#[test]
#[cfg(unix)]
fn a_machine_inherits_no_variable() {
    let output = Machine::new().program("env", "").run().ok();
    let names: Vec<_> = output
        .stdout
        .lines()
        .filter_map(|line| line.split('=').next())
        .collect();
    assert_eq!(
        names,
        [
            "GIT_CONFIG_NOSYSTEM",
            "HOME",
            "MEMROUTE_MANAGED_SETTINGS_DIR",
            "PATH",
            "TMPDIR"
        ]
    );
}

#[test]
fn a_machine_has_only_the_claude_that_a_test_gives_it() {
    let machine = Machine::new();
    let version = || {
        machine
            .program("sh", "")
            .args(&["-c", "claude --version"])
            .run()
    };
    version().code(127);
    machine.fake_claude("2.1.200");
    version().ok().says("2.1.200 (Claude Code)");
}

#[test]
fn a_machine_is_in_no_repo_and_has_no_git_identity() {
    let machine = Machine::new();
    machine.program("git", "").arg("rev-parse").run().code(128);
    let repo = machine.repo("app");
    machine.submodule(&repo, "lib");
    machine.worktree(&repo, "feature");
    machine
        .program("git", &repo)
        .args(&["config", "user.name"])
        .run()
        .code(1);
}
