use serde_json::json;

use crate::support::{DATA_VARIABLE, LOCAL, Machine, escaped, rule_path, two_laptops};

#[test]
fn a_chosen_store_is_used_from_then_on() {
    let m = Machine::new();
    m.memroute("", &["init", "--store=~/my [notes]"]).ok();
    let repo = m.routed("api", "acme");
    assert_eq!(
        m.local(&repo)["autoMemoryDirectory"],
        m.text_path("my [notes]/acme")
    );
    m.memroute("", &["init", "--store", "elsewhere"])
        .code(2)
        .says("store move");
    m.memroute("", &["init"])
        .ok()
        .says("The store is in ~/my [notes]");
}

#[test]
fn a_store_that_is_not_mounted_is_not_made_anew() {
    let m = Machine::new();
    m.memroute("", &["init", "--store", "disk/notes"]).ok();
    std::fs::rename(m.path("disk"), m.path("unmounted")).unwrap();
    m.memroute(m.repo("api"), &["assign", "acme"])
        .code(2)
        .says("is not there");
}

#[test]
fn moving_the_store_rewrites_every_route() {
    let m = Machine::new();
    let repos = [m.routed("api", "acme"), m.routed("web", "zebra")];
    m.save_note(m.store().join("acme"), "plan", "ship it");
    for unfit in ["", "api/notes", "web"] {
        m.memroute("", &["store", "move", &m.text_path(unfit)])
            .code(2);
    }
    m.memroute("", &["store", "move", "vault"])
        .ok()
        .says("Repaired 2 routes");

    assert!(m.exists("vault/acme/plan.md") && !m.exists(m.store()));
    for (repo, client) in repos.iter().zip(["acme", "zebra"]) {
        assert_eq!(m.client_at(repo), client);
        assert!(!m.read(repo.join(LOCAL)).contains("memroute/store"));
    }
    m.memroute("", &["undo"]).ok();
    assert!(m.store().join("zebra").is_dir());
    m.memroute("", &["store", "move", "vault"]).ok();
    m.memroute("api", &["unassign"]).ok();
    assert!(!m.exists("api/.claude"));
}

#[test]
fn notes_that_are_saved_to_the_old_place_follow_the_store() {
    let finders: [fn(&Machine); 4] = [
        |m| drop(m.hook("api", "start", json!({})).ok()),
        |m| drop(m.memroute("", &["sync"]).ok()),
        |m| drop(m.memroute("", &["doctor", "--fix", "api"])),
        |m| {
            m.memroute("", &["undo"]).ok();
            m.memroute("", &["store", "move", "vault"]).ok();
        },
    ];
    for find in finders {
        let m = Machine::new();
        m.routed("api", "acme");
        m.save_note(m.store().join("acme"), "plan", "ship it");
        m.memroute("", &["store", "move", "vault"]).ok();
        m.save_note(m.store().join("acme"), "late", "for all repos");
        m.save_note(m.store().join("acme/repos/api"), "own", "for this repo");
        m.memroute("", &["doctor", "api"]).code(1).says("old place");

        find(&m);
        let index = m.read("vault/acme/MEMORY.md");
        assert!(index.contains("(plan.md)") && index.contains("(late.md)"));
        assert!(m.exists("vault/acme/late.md") && m.exists("vault/acme/repos/api/own.md"));
        assert!(!m.exists(m.store().join("acme")));
    }
}

#[test]
fn a_manifest_keeps_what_a_later_memroute_added_through_commands_and_syncs() {
    let (a, b, _) = two_laptops();
    let mut manifest = a.read_json(a.store().join("memroute.json"));
    manifest["quota"] = json!(7);
    manifest["clients"]["acme"]["colour"] = json!("red");
    a.write_json(a.store().join("memroute.json"), &manifest);
    a.memroute("", &["sync"]).ok();
    b.memroute("", &["client", "rename", "acme", "Acme Ltd"])
        .ok();
    for laptop in [&b, &a] {
        laptop.memroute("", &["sync"]).ok();
    }
    manifest["clients"]["acme"]["name"] = json!("Acme Ltd");
    manifest["clients"]["acme"]["former_names"] = json!(["acme"]);
    let merged = a.read_json(a.store().join("memroute.json"));
    assert_eq!(merged["clients"], manifest["clients"]);
    assert_eq!(merged["quota"], 7);
}

#[test]
fn the_git_directory_of_a_store_that_is_a_submodule_is_denied() {
    let m = Machine::new();
    let store = m.submodule(m.repo("dotfiles"), "memory");
    m.memroute("", &["init", "--store", &m.text_path(store)])
        .ok();
    let rule = format!(
        "Read({}/**)",
        rule_path(m.path("dotfiles/.git/modules/memory"))
    );
    assert!(
        m.local(m.routed("api", "acme"))["permissions"]["deny"]
            .to_string()
            .contains(&rule)
    );
}

#[test]
fn a_manifest_from_a_newer_memroute_is_refused_untouched() {
    let m = Machine::new();
    m.write(
        m.store().join("memroute.json"),
        r#"{"format": 2, "clients": []}"#,
    );
    let (repo, before) = (m.repo("api"), m.read(m.store().join("memroute.json")));
    m.memroute(&repo, &["assign", "acme"])
        .code(2)
        .says("format 2");
    assert_eq!(m.read(m.store().join("memroute.json")), before);
}

#[test]
fn a_data_folder_like_that_of_macos_works() {
    let m = Machine::new();
    // There, the data folder has a space in it, and `/var` is a link.
    let linked_home = m.symlink(m.home(), m.outside("var"));
    let data = m
        .symlink(m.mkdir("Application Support/renamed"), "data/memroute")
        .with_file_name("");
    let repo = m.repo("api");
    let memroute = |args: &[&str]| {
        m.command(linked_home.join("api"))
            .env("HOME", &linked_home)
            .env("USERPROFILE", &linked_home)
            .env(DATA_VARIABLE, &data)
            .args(args)
            .run()
            .ok()
    };
    memroute(&["assign", "zebra"]);
    memroute(&["assign", "acme", "--yes"]).says("~/api");
    let route = m.read(repo.join(LOCAL));
    assert!(
        !route.contains(&escaped(&m.text_path(&linked_home))) && !route.contains("zebr"),
        "{route}"
    );
    assert_eq!(memroute(&["status", "--short"]).stdout, "acme\n");
    memroute(&["unassign"]);
    assert!(!m.exists(repo.join(LOCAL)));
}
