//! What an audit covers.

use serde_json::json;

use super::{
    API, SETTING, SHOP, by_hand, checks, doctor, findings, laptop, local_file, remove, trust,
};
use crate::support::{LOCAL, Machine, set_mode, slashed};

/// A repo with a fault of its own, which shows whether the audit got there.
fn marked(m: &Machine, checkout: &str) {
    by_hand(m, checkout, &json!({ SETTING: "relative" }));
}

fn reached(m: &Machine, args: &[&str]) -> Vec<String> {
    let home = slashed(m.home()) + "/";
    findings(m, args)
        .iter()
        .map(|finding| slashed(finding["checkout"].as_str().unwrap()).replace(&home, ""))
        .collect()
}

#[test]
fn the_first_run_covers_the_home_and_so_do_later_ones() {
    let m = Machine::new();
    marked(&m, "anywhere/deep/app");
    assert_eq!(reached(&m, &[]), ["anywhere/deep/app"]);
    assert_eq!(reached(&m, &[]), ["anywhere/deep/app"]);
}

#[test]
fn roots_bound_the_audit_and_are_remembered() {
    let m = Machine::new();
    ["a/one", "b/two", "c/three"]
        .iter()
        .for_each(|checkout| marked(&m, checkout));
    assert_eq!(reached(&m, &["a"]), ["a/one"]);
    assert_eq!(reached(&m, &["b", "b/two"]), ["b/two"]);
    assert_eq!(reached(&m, &[]), ["a/one", "b/two"]);
    doctor(&m, &["c", "--fix", "--dry-run"]).code(1);
    assert_eq!(reached(&m, &[]), ["a/one", "b/two"]);
    doctor(&m, &["nowhere"]).code(2).says("nowhere");
}

#[test]
fn assigned_checkouts_and_the_projects_of_every_config_folder_are_covered_wherever_they_lie() {
    let m = laptop();
    doctor(&m, &[&m.text_path(m.mkdir("empty"))]).ok();
    remove(&m, local_file(API));
    marked(&m, "known");
    trust(&m, &["known", "deleted"]);
    marked(&m, "second");
    m.write_json(
        "other/.claude.json",
        &json!({ "projects": { m.text_path("second"): {} } }),
    );
    assert_eq!(reached(&m, &[]), [API, "known"]);
    m.command("")
        .arg("doctor")
        .env("CLAUDE_CONFIG_DIR", m.path("other"))
        .run()
        .code(1);
    assert_eq!(reached(&m, &[]), [API, "known", "second"]);

    m.save_note(m.default_folder_in("other", SHOP), "deploy", "on Fridays");
    doctor(&m, &["--fix"]);
    assert!(m.exists(m.store().join("globex/repos/team--shop/deploy.md")));
}

#[test]
fn a_root_inside_a_repo_covers_that_repo() {
    let m = Machine::new();
    marked(&m, "app");
    m.mkdir("app/src");
    assert_eq!(reached(&m, &["app/src"]), ["app"]);
}

#[test]
fn worktrees_bare_layouts_submodules_and_nested_repos_are_found() {
    let m = Machine::new();
    m.repo("work/app");
    m.git(
        "",
        &["clone", "--quiet", "--bare", "work/app", "work/bare.git"],
    );
    let mut places = [
        "far/bare",
        "far/linked",
        "work/app/.claude/worktrees/x",
        "work/app/in/nested",
        "work/app/vendor/lib",
    ];
    m.worktree("work/bare.git", places[0]);
    m.worktree("work/app", places[1]);
    m.repo(places[2]);
    m.repo(places[3]);
    m.submodule("work/app", "vendor/lib");
    for place in places {
        m.write_json(local_file(place), &json!({ SETTING: "relative" }));
    }
    m.write(".config/git/ignore", LOCAL);
    places.sort_unstable();
    assert_eq!(reached(&m, &["work"]), places);
}

#[test]
fn trees_that_tools_fill_are_skipped_unless_they_are_repos() {
    let m = laptop();
    m.write("work/cache/CACHEDIR.TAG", "");
    m.write("second/.claude.json", "{}");
    let store = m.text_path(m.store().join("acme/clone"));
    for skipped in [
        "work/api/node_modules/x",
        "work/api/target/deep/x",
        "work/cache/x",
        ".cache/x",
        "Library/x",
    ] {
        marked(&m, skipped);
    }
    for skipped in [".claude/plugins/marketplaces/x", "second/plugins/x", &store] {
        marked(&m, skipped);
    }
    let found = [
        "clients/target/app",
        "work/api/build",
        "work/api/vendor/tool",
        "work/node_modules",
    ];
    found.iter().for_each(|checkout| marked(&m, checkout));
    remove(&m, format!("{store}/README.md"));
    assert_eq!(reached(&m, &[]), found);
}

#[test]
fn an_unreadable_folder_is_a_finding_and_not_the_end() {
    let m = laptop();
    marked(&m, "work/last");
    let closed = m.mkdir("work/closed");
    set_mode(&closed, 0o000);
    // That closes nothing to root or on Windows, but this is too deep for anyone.
    let expected = if std::fs::read_dir(&closed).is_ok() {
        1
    } else {
        2
    };
    m.mkdir(format!("work/{}", "d/".repeat(140)));
    let found = checks(&m, &[]);
    set_mode(&closed, 0o700);
    assert_eq!(
        found,
        [vec!["setting-relative"], vec!["unchecked"; expected]].concat()
    );
    doctor(&m, &["--client", "acme"])
        .code(1)
        .says("unchecked")
        .never_says("work/");
}

#[test]
#[cfg(target_os = "linux")]
fn odd_paths_give_findings_and_valid_json() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    use super::findings_of;

    let m = laptop();
    m.memroute("", &["rule", "add", "~/odd/**", "acme"]).ok();
    let bytes = m.path("odd").join(OsStr::from_bytes(b"caf\xe9"));
    for name in [
        m.path("odd/two\nlines \u{1b}[31m"),
        m.path("odd/[a] *'\""),
        bytes.clone(),
    ] {
        m.repo(name);
    }
    assert_eq!(checks(&m, &[]), ["unrouted"; 3]);
    doctor(&m, &["--fix"])
        .code(1)
        .says("two\\nlines")
        .says("not valid UTF-8")
        .never_says("\u{1b}");
    let again = m
        .command("")
        .args(&["doctor", "--json"])
        .arg(&bytes)
        .run()
        .code(1);
    assert_eq!(findings_of(&again).len(), 1);
    m.command("")
        .args(&["doctor", "--accept", "unrouted"])
        .arg(&bytes)
        .run()
        .ok();
    doctor(&m, &[]).ok();
}

#[test]
fn a_generated_machine_of_200_healthy_repos_yields_nothing_and_starts_no_git() {
    let (m, mut random) = (Machine::new(), fastrand::Rng::with_seed(3));
    let clients = ["acme", "globex", "Khách hàng A", "personal"];
    let mut assigned = vec![Vec::new(); clients.len()];
    m.repo("template");
    for number in 0..200 {
        let (client, repo) = (
            random.usize(..=clients.len()),
            format!("work/{}/app {number}", random.u8(..8)),
        );
        m.copy("template", &repo);
        let remote =
            format!("[remote \"origin\"]\n\turl = git@git.invalid:team{client}/app{number}.git\n");
        m.write(
            format!("{repo}/.git/config"),
            m.read("template/.git/config") + if number % 9 == 0 { "" } else { &remote },
        );
        match random.u8(..12) {
            0 => drop(m.worktree(&repo, format!("trees/{number}"))),
            1 => drop(m.submodule(&repo, &format!("lib{number}"))),
            2 => drop(m.write(
                local_file(&repo),
                "\u{feff}{\r\n\t\"permissions\": {\"allow\": [\"Read(/src/**)\"]}\r\n}",
            )),
            3 => drop(m.write(
                format!("{repo}/.claude/settings.json"),
                r#"{"model": "opus"}"#,
            )),
            4 => drop(m.write(
                format!("{repo}/.gitignore"),
                "*.log\n!keep.log\nnode_modules\n",
            )),
            5 => drop(m.save_note(
                m.default_folder(&repo),
                &format!("note{number}"),
                "a personal habit",
            )),
            _ => {}
        }
        assigned
            .get_mut(client)
            .into_iter()
            .for_each(|repos| repos.push(repo.clone()));
    }
    for (client, repos) in clients.iter().zip(&assigned) {
        m.command("")
            .args(&["assign", client])
            .args(&repos.iter().map(String::as_str).collect::<Vec<_>>())
            .run()
            .ok();
    }
    m.break_git();
    for version in ["2.1.157", "2.1.358"] {
        m.fake_claude(version);
        let report = doctor(&m, &["--json"]).ok().json();
        assert_eq!(report["findings"], json!([]));
        assert!(report["summary"]["checkouts"].as_u64().unwrap() > 200);
    }
    assert_eq!(doctor(&m, &[]).ok().stdout.lines().count(), 2);
}
