//! Working copies of jj that have no `.git`, laid out by hand as jj 0.40 does it.

use crate::support::{LOCAL, Machine};

const GIT_DIR: &str = "api/.jj/repo/store/git";

/// `jj git init --no-colocate api`, and `jj workspace add ../second`.
fn jj_repo() -> Machine {
    let m = Machine::new();
    m.git(m.mkdir(GIT_DIR), &["init", "--quiet", "--bare"]);
    m.write("api/.jj/repo/store/git_target", "git");
    m.write("second/.jj/repo", "../../api/.jj/repo");
    m
}

/// What jj would commit: it reads the same patterns as git.
fn new_files(m: &Machine, workspace: &str, git_dir: &str) -> String {
    let git_dir = m.text_path(git_dir);
    let list = [
        "--git-dir",
        &git_dir,
        "--work-tree=.",
        "ls-files",
        "--others",
        "--exclude-standard",
        "--exclude=.jj",
    ];
    m.git(workspace, &list).stdout
}

#[test]
fn each_workspace_ignores_its_route_for_as_long_as_it_has_one() {
    let m = jj_repo();
    for workspace in ["api", "second"] {
        m.memroute(workspace, &["assign", "acme"]).ok();
        assert_eq!(new_files(&m, workspace, GIT_DIR), "");
    }
    m.memroute("api", &["unassign"]).ok();
    assert_eq!(new_files(&m, "second", GIT_DIR), "");

    m.write(format!("{GIT_DIR}/info/exclude"), "");
    assert_eq!(new_files(&m, "second", GIT_DIR).trim(), LOCAL);
    m.memroute("", &["doctor"]).says("local-not-ignored");
    m.memroute("", &["doctor", "--fix"]).ok();
    assert_eq!(new_files(&m, "second", GIT_DIR), "");
}

#[test]
fn a_workspace_of_a_git_checkout_does_not_rely_on_that_checkouts_line() {
    let m = Machine::new();
    m.routed("api", "acme");
    m.write("api/.jj/repo/store/git_target", "../../../.git");
    m.write("second/.jj/repo", m.text_path("api/.jj/repo"));
    m.memroute("second", &["assign", "acme"]).ok();
    m.memroute("api", &["unassign"]).ok();
    assert_eq!(new_files(&m, "second", "api/.git"), "");
}

#[test]
fn a_file_that_jj_tracks_or_un_ignores_gets_no_route() {
    let m = jj_repo();
    let track = |path: &str| {
        let entry = [&[b'\n', path.len() as u8], path.as_bytes()].concat();
        m.write("api/.jj/working_copy/tree_state", entry);
    };
    track(LOCAL);
    m.memroute("api", &["assign", "acme"])
        .code(2)
        .says("tracked by jj")
        .says("file untrack");

    track(&format!("docs/{LOCAL}"));
    m.write("api/.gitignore", "!*.json\n");
    m.memroute("api", &["assign", "acme"])
        .code(2)
        .says("un-ignores");
    m.write("api/.gitignore", "");
    m.memroute("api", &["assign", "acme"]).ok();
}
