//! Personal notes: sharing, loading, syncing and taking back.

use serde_json::{Value, json};

use crate::support::{Machine, Output, two_laptops};

const TERSE: &str = "keep every answer short";

/// `api` belongs to `acme`, which has the note `terse`, and `shop` belongs to `globex`.
fn laptop() -> Machine {
    let machine = Machine::new();
    machine.routed("api", "acme");
    machine.routed("shop", "globex");
    machine.save_note(machine.store().join("acme"), "terse", TERSE);
    machine
}

fn share(machine: &Machine, note: &str) -> Output {
    machine.memroute("api", &["notes", "share", note, "--yes"])
}

/// What the first hook gives the model and the user when a session starts in `checkout`.
fn start_in(machine: &Machine, checkout: &str) -> (String, String) {
    let output = machine.hook(checkout, "personal-1", json!({ "source": "startup" }));
    let reply: Value = serde_json::from_str(&output.ok().stdout).unwrap_or_default();
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    (
        text(&reply["hookSpecificOutput"]["additionalContext"]),
        text(&reply["systemMessage"]),
    )
}

#[test]
fn a_shared_note_loads_for_every_client_until_it_is_taken_back() {
    let machine = laptop();
    let before = machine.user_files();
    let unasked = machine.memroute("api", &["notes", "share", "terse"]);
    unasked.code(2).says(TERSE).says("can read that remote");
    assert_eq!(machine.user_files(), before);
    assert_eq!(start_in(&machine, "shop"), Default::default());

    share(&machine, "terse").ok();
    for checkout in ["api", "shop"] {
        let (for_model, for_user) = start_in(&machine, checkout);
        assert!(for_model.contains(TERSE) && !for_model.contains("acme"));
        assert_eq!(for_user, "");
    }
    assert_eq!(machine.read(machine.store().join("acme/MEMORY.md")), "");
    machine
        .memroute("", &["notes", "list", "--personal"])
        .ok()
        .says("terse.md")
        .says("loaded");
    machine
        .memroute("", &["notes", "search", "answer", "--personal"])
        .ok()
        .says("terse.md");
    machine
        .memroute("", &["doctor", "--check", "deny-gap"])
        .ok();

    machine.memroute("", &["notes", "unshare", "terse"]).ok();
    assert_eq!(start_in(&machine, "shop"), Default::default());
    for file in ["acme/MEMORY.md", "acme/terse.md"] {
        let file = machine.store().join(file);
        let in_home = file.strip_prefix(machine.home()).unwrap();
        assert_eq!(machine.read(&file), before[in_home]);
    }
}

#[test]
fn a_repos_note_goes_back_to_its_repo_and_undo_reverses_sharing() {
    let machine = laptop();
    let repo = machine.store().join("acme/repos/api");
    machine.save_note(&repo, "terse", "never use emoji");
    share(&machine, "terse.md").ok();
    share(&machine, "repos/api/terse.md")
        .ok()
        .says("terse-2.md");
    machine.memroute("", &["notes", "unshare", "terse-2"]).ok();
    assert!(machine.read(repo.join("MEMORY.md")).contains("(terse.md)"));
    assert!(machine.read(repo.join("terse.md")).contains("emoji"));

    for _ in 0..3 {
        machine.memroute("", &["undo"]).ok();
    }
    assert!(machine.exists(machine.store().join("acme/terse.md")));
    assert_eq!(start_in(&machine, "shop"), Default::default());
}

#[test]
fn a_note_that_names_a_client_is_refused_or_stops_loading() {
    let machine = laptop();
    let folder = machine.store().join("acme");
    machine.save_note(&folder, "own", "as Acme likes it");
    machine.save_note(&folder, "later", "do it the Zorplex way");
    share(&machine, "own").code(2).says("names \"acme\"");
    share(&machine, "terse").ok();
    share(&machine, "later").ok();
    assert!(start_in(&machine, "shop").0.contains("Zorplex"));

    machine.memroute("", &["client", "add", "zorplex"]).ok();
    let (for_model, for_user) = start_in(&machine, "shop");
    assert!(for_model.contains(TERSE) && !for_model.contains("Zorplex"));
    assert!(for_user.contains("1 personal note did not load") && !for_user.contains("orplex"));
    let list = machine.memroute("", &["notes", "list", "--personal"]).ok();
    list.says("later.md does not load").says("zorplex");

    machine.write(
        machine.store().join("personal.notes/terse.md"),
        "Be short with Acme.",
    );
    machine.save_note(&folder, "plan", "the giraffe merger");
    machine.symlink(
        folder.join("plan.md"),
        machine.store().join("personal.notes/link.md"),
    );
    assert_eq!(start_in(&machine, "shop").0, "");
}

#[test]
fn they_sync_through_the_stores_remote_alone_and_are_announced_once() {
    let (a, b, remote) = two_laptops();
    let own = a.bare_remote("acme.git");
    a.memroute("", &["client", "add", "acme", "--remote", &own, "--yes"])
        .ok();
    a.save_note(a.store().join("acme"), "terse", TERSE);
    share(&a, "terse").ok().says(&remote);
    a.memroute("", &["sync", "acme"]).ok();
    assert!(a.files_on(&remote).contains("personal.notes/terse.md"));
    assert!(!a.files_on(&own).contains("terse"));

    b.memroute("", &["sync"]).ok();
    let (for_model, for_user) = start_in(&b, "api");
    assert!(for_model.contains(TERSE) && for_user.contains("terse.md"));
    assert_eq!(start_in(&b, "api"), (for_model, String::new()));
    assert_eq!(b.git(b.store(), &["status", "--porcelain"]).stdout, "");

    // They have a history, and a lost folder comes back.
    let file = b.store().join("personal.notes/terse.md");
    b.write(&file, "Be very short.\n");
    b.memroute("", &["sync"]).ok();
    b.memroute("", &["notes", "log", "--personal"])
        .ok()
        .says("terse.md (edited)");
    b.memroute("", &["notes", "restore", "terse", "--personal"])
        .ok();
    b.memroute("", &["sync"]).ok();
    std::fs::remove_dir_all(b.store().join("personal.notes")).unwrap();
    b.memroute("", &["sync"]).ok();
    assert!(b.read(file).contains(TERSE));

    b.memroute("", &["notes", "unshare", "terse"]).ok();
    for laptop in [&b, &a] {
        laptop.memroute("", &["sync"]).ok();
        assert_eq!(start_in(laptop, "api").0, "");
        assert!(laptop.exists(laptop.store().join("acme/terse.md")));
    }
}

#[test]
fn the_folder_never_becomes_a_client() {
    let machine = laptop();
    share(&machine, "terse").ok();
    machine.repo("other");
    machine
        .memroute("other", &["assign", "personal.notes"])
        .code(2);
    machine
        .memroute("", &["client", "rename", "acme", "personal.notes"])
        .code(2);
    let store = machine.text_path(machine.store());
    machine.memroute("", &["init", "--store", &store]).ok();
    machine
        .memroute("", &["list"])
        .ok()
        .never_says("personal.notes");

    let file = machine.store().join("memroute.json");
    let mut manifest = machine.read_json(&file);
    manifest["clients"]["personal.notes"] = json!({ "name": "x", "remote": "/elsewhere.git" });
    machine.write_json(&file, &manifest);
    machine
        .memroute("", &["sync"])
        .code(2)
        .says("personal.notes");
}

#[test]
fn the_session_that_routes_a_new_clone_gets_them_after_the_index() {
    let machine = laptop();
    share(&machine, "terse").ok();
    machine.save_note(machine.store().join("acme"), "plan", "ship it");
    machine
        .memroute("", &["rule", "add", "github.com/acme/*", "acme"])
        .ok();
    let told = |checkout, number| {
        let hook = format!("new-clone-index-{number}");
        let input = json!({ "source": "startup", "session_id": checkout });
        machine.hook(checkout, &hook, input).ok()
    };
    machine.repo_with_remote("web", "git@github.com:acme/web.git");
    told("web", 1).says("ship it");
    told("web", 2).says(TERSE);
    told("web", 3).silent();

    machine.repo("hobby");
    for checkout in ["api", "hobby"] {
        told(checkout, 1).silent();
        told(checkout, 2).silent();
    }
}

/// Tries to share a note of acme that has `text`.
fn share_text(m: &Machine, text: &str) -> Output {
    m.save_note(m.store().join("acme"), "me", text);
    m.memroute("", &["notes", "share", "acme/me.md", "--dry-run"])
}

#[test]
fn the_account_of_a_fork_is_the_users_only_if_the_source_is_the_clients() {
    let m = Machine::new();
    m.routed("api", "acme");
    for (name, account, source) in [
        ("sdk", "janedoe", "globex"),
        ("linux", "gxlabs", "torvalds"),
    ] {
        let repo = m.repo_with_remote(name, &format!("git@github.com:{account}/{name}.git"));
        let upstream = format!("git@github.com:{source}/{name}.git");
        m.git(&repo, &["remote", "add", "upstream", &upstream]);
        m.memroute(&repo, &["assign", "globex"]).ok();
    }
    share_text(&m, "Call me janedoe").ok();
    share_text(&m, "See github.com/janedoe/sdk").code(2);
    share_text(&m, "Ask gxlabs")
        .code(2)
        .says("github.com/gxlabs/linux");
}

#[test]
fn the_account_of_the_stores_remote_names_no_client() {
    let m = Machine::new();
    m.routed("api", "acme");
    let repo = m.repo_with_remote("sdk", "git@github.com:janedoe/sdk.git");
    m.memroute(&repo, &["assign", "globex"]).ok();
    share_text(&m, "Call me janedoe").code(2);
    m.git(m.store(), &["init", "--quiet"]);
    let remote = "git@github.com:janedoe/notes.git";
    m.git(m.store(), &["remote", "add", "origin", remote]);
    share_text(&m, "Call me janedoe").ok();

    // A client's name needs both signs.
    m.routed("blog", "janedoe");
    share_text(&m, "Call me janedoe").code(2);
    let upstream = "git@github.com:globex/sdk.git";
    m.git(&repo, &["remote", "add", "upstream", upstream]);
    m.memroute(&repo, &["assign", "globex"]).ok();
    share_text(&m, "Call me janedoe").ok();
}

#[test]
fn an_edit_on_another_laptop_does_not_share_an_unshared_note_again() {
    let (a, b, _) = two_laptops();
    a.save_note(a.store().join("acme"), "terse", TERSE);
    share(&a, "terse").ok();
    let sync_all = || [&a, &b, &a].map(|laptop| laptop.memroute("", &["sync"]).ok());
    sync_all();
    b.write(
        b.store().join("personal.notes/terse.md"),
        "Be very short.\n",
    );
    a.memroute("", &["notes", "unshare", "terse"]).ok();
    sync_all();
    for laptop in [&a, &b] {
        let (for_model, for_user) = start_in(laptop, "api");
        assert_eq!(for_model, "");
        assert!(for_user.contains("1 personal note did not load"));
    }

    a.memroute("", &["notes", "unshare", "terse"]).ok();
    assert_eq!(
        a.read(a.store().join("acme/terse-2.md")),
        "Be very short.\n"
    );
    share(&a, "terse").ok();
    sync_all();
    assert!(start_in(&b, "api").0.contains(TERSE));
}
