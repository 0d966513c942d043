//! `memroute rule`, and what `doctor --fix` makes of rules and identities.

use serde_json::{Value, json};

use crate::support::{LOCAL, Machine, OVERRIDE, absolute, slashed};

fn rule(m: &Machine, pattern: &str, client: &str) {
    m.memroute("", &["rule", "add", pattern, client]).ok();
}

fn rules(m: &Machine) -> Value {
    m.memroute("", &["rule", "list", "--json"]).ok().json()["rules"].take()
}

#[test]
fn many_repos_are_routed_in_two_commands_whatever_the_form_of_their_url() {
    let m = Machine::new();
    let urls = [
        "git@github.com:acme/a.git",
        "https://me:pw@GitHub.com/Acme/b",
        "ssh://git@ssh.github.com:443/acme/c",
    ];
    let mut theirs: Vec<_> = urls
        .iter()
        .zip(1..)
        .map(|(url, n)| m.repo_with_remote(format!("work/{n}"), url))
        .collect();
    theirs.extend([
        m.worktree("work/1", "trees/x"),
        m.submodule("work/2", "lib"),
    ]);
    let others = [
        m.repo_with_remote("work/labs", "git@github.com:acme-labs/a.git"),
        m.repo("work/3/nested"),
    ];
    rule(&m, "github.com/acme/*", "acme");
    m.memroute("", &["doctor", "--fix"]).ok();
    assert!(
        theirs
            .iter()
            .all(|checkout| m.client_at(checkout) == "acme")
    );
    assert!(
        others
            .iter()
            .all(|checkout| !m.exists(checkout.join(LOCAL)))
    );
    assert_eq!(m.git("work/2", &["status", "--porcelain"]).stdout, "");
}

#[test]
fn rules_are_added_listed_removed_and_undone() {
    let m = Machine::new();
    m.memroute("", &["rule", "list"]).ok().says("no rules");
    m.memroute("", &["rule", "add", "~/a/**", "acme", "--dry-run"])
        .ok()
        .says("Would add the rule ~/a/**");
    assert_eq!(rules(&m), json!([]));
    rule(&m, &m.text_path("work/acme/**"), "acme");
    rule(&m, "https://token@github.com/acme/*.git", "acme");
    let outside = slashed(absolute("/srv/globex/**"));
    rule(&m, &outside, "globex");
    let all = json!([
        { "pattern": "github.com/acme/*", "client": "acme", "syncs": true },
        { "pattern": "~/work/acme/**", "client": "acme", "syncs": true },
        { "pattern": outside, "client": "globex", "syncs": false },
    ]);
    assert_eq!(rules(&m), all);
    m.memroute("", &["rule", "list"])
        .ok()
        .says("~/work/acme/**     acme");
    let manifest = m.read(m.store().join("memroute.json"));
    assert!(
        !manifest.contains("/srv")
            && !manifest.contains("token")
            && !manifest.contains(&slashed(m.home()))
    );

    m.memroute("", &["rule", "add", "git@github.com:acme/*", "acme"])
        .ok()
        .says("acme has the rule");
    m.memroute("", &["rule", "add", "github.com/acme/*", "globex"])
        .code(2)
        .says("rule remove 'github.com/acme/*'");
    for pattern in ["git@github.com:acme/*", &outside] {
        m.memroute("", &["rule", "remove", pattern]).ok();
        m.memroute("", &["rule", "remove", pattern])
            .code(2)
            .says("there is no rule");
    }
    assert_eq!(rules(&m), json!([all[1]]));
    (0..2).for_each(|_| drop(m.memroute("", &["undo"]).ok()));
    assert_eq!(rules(&m), all);
}

#[test]
fn a_pattern_that_could_never_match_is_refused() {
    let m = Machine::new();
    m.mkdir("work");
    for pattern in ["acme", "work/acme/**", "github.com/acme/[", ""] {
        m.memroute("", &["rule", "add", pattern, "acme"])
            .code(2)
            .says("the pattern");
    }
    assert!(!m.exists(m.store()));
}

#[test]
fn a_folder_is_taken_letter_for_letter_and_through_links() {
    let m = Machine::new();
    let (theirs, other) = (m.repo("disk/[ab] {x}/app"), m.repo("disk/a x/app"));
    m.symlink("disk", "work");
    m.memroute("work/[ab] {x}", &["rule", "add", ".", "acme"])
        .ok();
    m.memroute("", &["doctor", "--fix"]).ok();
    assert_eq!(
        [m.client_at(theirs), m.client_at(other)],
        [json!("acme"), Value::Null]
    );
}

#[test]
fn a_rule_moves_no_routed_checkout_and_routes_none_that_was_unassigned() {
    let m = Machine::new();
    m.routed("work/shop", "globex");
    m.memroute(m.routed("work/left", "acme"), &["unassign"])
        .ok();
    m.worktree("work/left", "work/left-tree");
    m.memroute(m.routed("work/before", "acme"), &["unassign"])
        .ok();
    std::fs::rename(m.path("work/before"), m.path("work/after")).unwrap();
    let folder = m.mkdir("notes");
    m.write_json(
        m.repo("work/by-hand").join(LOCAL),
        &json!({ "autoMemoryDirectory": folder, "env": { OVERRIDE: folder } }),
    );
    m.write(".config/git/ignore", LOCAL);
    m.worktree("work/by-hand", "work/by-hand-tree");
    rule(&m, "~/**", "acme");
    let before = m.user_files();
    m.memroute("", &["doctor", "--fix"]).ok();
    assert_eq!(m.user_files(), before);
}

#[test]
fn two_clones_of_one_template_leave_a_third_unrouted() {
    let m = Machine::new();
    let url = "https://git.invalid/starter/template";
    for client in ["acme", "globex"] {
        m.memroute(m.repo_with_remote(client, url), &["assign", client])
            .ok();
    }
    let third = m.repo_with_remote("third", url);
    m.memroute("", &["doctor", "--fix"])
        .code(1)
        .says("claims-conflict")
        .says("git.invalid/starter/template");
    assert!(!m.exists(third.join(LOCAL)));
}

#[test]
fn a_library_follows_the_repo_that_has_it_as_a_submodule() {
    let m = Machine::new();
    m.routed("acme/lib", "acme");
    m.repo("globex/app");
    m.repo("hobby");
    for parent in ["globex/app", "hobby"] {
        let library = m.submodule(parent, &format!("lib{}", parent.len()));
        m.git(
            library,
            &[
                "remote",
                "set-url",
                "origin",
                "https://git.invalid/team/lib",
            ],
        );
    }
    rule(&m, "~/globex", "globex");
    m.memroute("", &["doctor", "--fix"]).ok();
    assert_eq!(
        [m.client_at("globex/app/lib10"), m.client_at("hobby/lib5")],
        [json!("globex"), Value::Null]
    );
}

#[test]
fn a_broken_rule_from_elsewhere_routes_nothing_and_can_be_removed() {
    let m = Machine::new();
    rule(&m, "~/work/**", "acme");
    let (repo, file) = (m.repo("work/app"), m.store().join("memroute.json"));
    m.write(
        &file,
        m.read(&file)
            .replace(r#""~/work/**""#, r#""~/work/**", "~/x/[""#),
    );
    m.memroute("", &["doctor", "--fix"])
        .code(1)
        .says("is not valid");
    assert!(!m.exists(repo.join(LOCAL)));
    m.memroute("", &["rule", "remove", "~/x/["]).ok();
    m.memroute("", &["doctor", "--fix"]).ok();
    assert_eq!(m.client_at(repo), "acme");
}

#[test]
fn adding_a_rule_shows_what_it_matches() {
    let m = Machine::new();
    m.routed("work/api", "acme");
    m.routed("work/shop", "globex");
    m.memroute(m.routed("work/left", "acme"), &["unassign"])
        .ok();
    m.repo_with_remote("work/new", "git@git.invalid:team/new.git");
    m.repo_with_remote("work/unrelated", "git@git.invalid:other/new.git");
    m.memroute(
        "",
        &["rule", "add", "git.invalid/team/*", "acme", "--dry-run"],
    )
    .ok()
    .says("~/work/api   routed already")
    .says("~/work/left  left as it is")
    .says("~/work/new   will be routed")
    .says("~/work/shop  stays with globex")
    .never_says("unrelated");
    m.memroute("", &["rule", "add", "git.invalid/taem/*", "acme"])
        .ok()
        .says("matches no checkout");
}
