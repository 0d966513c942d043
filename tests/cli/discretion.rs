//! Everyday slips that would take one client's notes, names or passwords somewhere else.

use serde_json::{Value, json};

use crate::support::{LOCAL, Machine, OVERRIDE, two_laptops};

#[test]
fn a_removed_clients_remote_is_for_that_client_alone() {
    let m = Machine::new();
    let remote = m.bare_remote("acme.git");
    m.memroute("", &["client", "add", "acme", "--remote", &remote])
        .ok();
    m.memroute("", &["client", "remove", "acme", "--yes"]).ok();
    m.memroute(
        "",
        &["client", "add", "zebra", "--remote", &remote, "--yes"],
    )
    .code(2)
    .says("another client");
    m.memroute("", &["client", "add", "acme", "--remote", &remote])
        .ok();
}

#[test]
fn a_repo_of_code_is_no_remote_for_notes() {
    let m = Machine::new();
    let (repo, remote) = (m.repo("api"), m.bare_remote("api.git"));
    m.write(repo.join("main.c"), "");
    for args in [
        &["add", "main.c"][..],
        &["commit", "-qm", "Code"],
        &["push", "-q", &remote, "main"],
    ] {
        m.git(&repo, args);
    }
    m.memroute("", &["client", "add", "acme", "--remote", &remote, "--yes"])
        .code(2)
        .says("more than notes");
}

#[test]
fn undoing_a_clients_remote_sends_nothing_to_the_stores() {
    let (m, _other, shared) = two_laptops();
    m.memroute(
        "",
        &[
            "client",
            "add",
            "acme",
            "--remote",
            &m.bare_remote("acme.git"),
        ],
    )
    .ok();
    m.save_note(m.store().join("acme"), "plan", "ship it");
    m.memroute("", &["sync"]).ok();
    m.memroute("", &["undo"]).ok().says("sync acme --yes");
    m.memroute("", &["sync"]).code(1);
    assert!(!m.files_on(&shared).contains("plan.md"));
}

#[test]
fn former_names_and_ruled_repos_are_held_back_too() {
    let m = Machine::new();
    m.memroute(
        "",
        &[
            "client",
            "add",
            "acme",
            "--remote",
            &m.bare_remote("acme.git"),
        ],
    )
    .ok();
    m.repo_with_remote("work/shop", "https://git.invalid/someone/webshop");
    for args in [
        &["rule", "add", "git.invalid/gx-corp/*", "zebra"][..],
        &["rule", "add", "~/work/**", "zebra"],
        &["doctor", "--fix", "work"],
        &["client", "rename", "zebra", "Initrode GmbH"],
        &["client", "rename", "Initrode GmbH", "Hooli"],
    ] {
        m.memroute("", args).ok();
    }
    for text in [
        "as at Initrode",
        "see git.invalid/gx-corp/anything",
        "see someone/webshop",
    ] {
        m.write(m.store().join("acme/slip.md"), text);
        m.memroute("", &["sync"])
            .code(1)
            .says("names another client");
    }
}

#[test]
fn a_ruled_repo_is_known_elsewhere_but_yields_to_a_rule() {
    let m = Machine::new();
    let clone = |path| m.repo_with_remote(path, "https://git.invalid/open/library");
    for client in ["acme", "zebra"] {
        m.memroute("", &["rule", "add", &format!("~/{client}/**"), client])
            .ok();
    }
    for (path, client) in [
        ("acme/lib", json!("acme")),
        ("src/lib", json!("acme")),
        ("zebra/lib", json!("zebra")),
        ("tmp/lib", Value::Null),
    ] {
        m.hook(clone(path), "start", json!({}));
        assert_eq!(m.client_at(path), client);
    }
}

#[test]
fn everyday_spellings_of_a_password_are_found() {
    let value = ["S3cret", "Pw99"].concat();
    let found =
        |text: &str| !memroute::notes::secrets::scan(&text.replace("VALUE", &value)).is_empty();
    for text in [
        "Password for staging: VALUE",
        "pass: VALUE",
        "secret: VALUE",
        "| password | VALUE |",
        "curl -u me:VALUE x",
        "mysql -u root -pVALUE",
    ] {
        assert!(found(text), "{text}");
    }
    for text in [
        "second pass: cleanup",
        "secret: db-creds-v2",
        "| password | required |",
        "curl -u me:$TOKEN",
        "mysql -p mydb",
        "Password for staging: ask Ops",
    ] {
        assert!(!found(text), "{text}");
    }
}

#[test]
fn a_link_between_two_clients_is_no_route() {
    let m = Machine::new();
    let repo = m.routed("api", "acme");
    m.routed("shop", "zebra");
    let inner = m.symlink(m.store().join("zebra"), m.store().join("acme/shared"));
    m.memroute("", &["doctor"])
        .code(1)
        .says("not this client's");
    m.remove(inner);
    std::fs::remove_dir(m.store().join("acme")).unwrap();
    m.symlink(m.store().join("zebra"), m.store().join("acme"));
    m.memroute("", &["doctor"])
        .code(1)
        .says("not this client's");
    assert_eq!(
        m.memroute(&repo, &["status", "--short"]).ok().stdout,
        "!acme\n"
    );
    m.hook(&repo, "guard-prompt", json!({})).says("block");
}

#[test]
fn a_removal_does_not_bring_back_a_route_made_by_hand() {
    let m = Machine::new();
    let file = m.write_json(
        m.repo("api").join(LOCAL),
        &json!({ "env": { OVERRIDE: m.path("notes/acme") } }),
    );
    m.memroute("api", &["assign", "acme"]).ok();
    m.memroute("", &["client", "remove", "acme", "--yes"]).ok();
    assert!(!m.read(file).contains("acme"));
}

#[test]
fn two_laptops_that_spell_a_name_differently_are_told() {
    let (a, b, _) = two_laptops();
    a.memroute("", &["client", "add", "zebra"]).ok();
    b.memroute("", &["client", "add", "Zebra"]).ok();
    a.memroute("", &["sync"]).ok();
    b.memroute("", &["sync"]).ok().says("separate clients");
}

#[test]
fn doctor_knows_a_renamed_repo_and_a_moved_one_with_worktrees() {
    let m = Machine::new();
    m.git(
        m.routed("web", "acme"),
        &[
            "remote",
            "set-url",
            "origin",
            "https://git.invalid/team/site",
        ],
    );
    m.worktree(m.routed("api", "acme"), "fix");
    m.memroute("api", &["assign", "acme"]).ok();
    std::fs::rename(m.path("api"), m.path("api-2")).unwrap();
    m.memroute("", &["doctor"])
        .code(1)
        .says("memroute assign acme ~/web")
        .says("git worktree repair");
}

#[test]
fn a_worktree_that_moved_with_its_repo_is_sent_to_git_worktree_repair() {
    let m = Machine::new();
    m.worktree(m.routed("work/api", "acme"), "work/fix");
    m.memroute("work/api", &["assign", "acme"]).ok();
    m.rename("work", "clients");
    let repair = "git worktree repair";
    m.memroute("", &["doctor", "--fix"])
        .code(1)
        .says(repair)
        .never_says("copied?")
        .never_says("remove the cause");
    m.memroute("clients/fix", &["status"]).says(repair);
    m.hook("clients/fix", "guard-prompt", serde_json::json!({}))
        .says(repair);

    let worktree = m.text_path("clients/fix");
    m.git("clients/api", &["worktree", "repair", &worktree]);
    m.memroute("", &["doctor", "--fix"]).ok();
    assert_eq!(m.client_at("clients/fix"), "acme");
}
