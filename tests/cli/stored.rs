//! What a released memroute stored still opens, whole. The files in `tests/stored/` never change.
//!
//! Each folder there is a home as that version left it. `dot-` stands for a leading dot, `{HOME}` for
//! the home's path, and `{API}` for the digest that names the record of `~/api`.

use std::path::Path;

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::support::{Machine, rule_path, slashed};

fn restored(format: &str) -> Machine {
    let m = Machine::new();
    let digest = hex::encode(Sha256::digest(
        m.text_path(m.repo_with_remote("api", "git@git.invalid:acme/api.git")),
    ));
    let data = m.store().with_file_name("");
    let fill = |text: &str| {
        let mut text = text.replace("{API}", &digest[..32]);
        for (placeholder, path) in [
            ("{HOME}/.local/share/memroute", &data),
            ("{HOME}", &m.home()),
        ] {
            let path = m.path(path);
            text = text
                .replace(
                    &format!("(/{placeholder}"),
                    &format!("({}", rule_path(&path)),
                )
                .replace(placeholder, &slashed(&path));
        }
        text
    };
    m.serve_ssh_from("");
    let source = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/stored")
        .join(format);
    for file in walkdir::WalkDir::new(&source)
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file())
    {
        let name = slashed(file.path().strip_prefix(&source).unwrap()).replace("dot-", ".");
        let bytes = String::from_utf8(std::fs::read(file.path()).unwrap());
        m.write(
            fill(&format!("{{HOME}}/{name}")),
            bytes.map_or_else(|raw| raw.into_bytes(), |text| fill(&text).into()),
        );
    }
    m
}

#[test]
fn format_1() {
    let m = restored("format-1");
    assert_eq!(m.client_at("api"), "Acme Ltd");
    let clients = m.memroute("", &["list", "--json"]).ok().json()["clients"].take();
    let facts = clients
        .as_array()
        .unwrap()
        .iter()
        .map(|client| json!([client["name"], client["notes"], client["unsynced"]]));
    assert_eq!(
        facts.collect::<serde_json::Value>(),
        json!([["Acme Ltd", 1, 0], ["Khách hàng A", 1, 0]])
    );
    m.memroute("", &["rule", "list"])
        .ok()
        .says("git.invalid/acme/*")
        .says("/srv/acme/**");
    m.memroute("", &["client", "add", "initech"])
        .ok()
        .says("store/initech-");
    m.memroute("", &["undo"]).ok();
    m.memroute("", &["undo", "--list"])
        .ok()
        .says("memroute client remove")
        .says("Assigned ~/api to acme");
    m.memroute("", &["undo"]).ok().says("client remove");
    assert!(m.exists(m.store().join("initech/contact.md")));

    m.memroute("api", &["notes", "restore", "old.md"]).ok();
    m.memroute("", &["sync"])
        .ok()
        .says("sent old.md")
        .never_says("deploy.md")
        .never_says("ghi-chu.md");
    assert!(
        m.files_on("store.git").contains("acme/old.md")
            && m.files_on("team.git").contains("ghi-chu.md")
    );
    // Before a sync, the age of the last one would be a finding.
    m.memroute("", &["doctor", "api"])
        .says("an earlier memroute");
    m.memroute("", &["doctor", "api", "--fix", "--yes"]).ok();
    m.memroute("", &["hooks", "install"]).ok();
    m.memroute("", &["doctor", "api"]).ok().says("No problems");
    assert!(m.local("api").to_string().is_ascii());
    m.memroute("api", &["unassign"]).ok();
    assert_eq!(m.local("api"), json!({ "model": "opus" }));
}

/// A store with a purged client, an encrypted remote, repo notes, a personal note and a login. Its
/// key was made for this test, and protects nothing else.
#[test]
fn format_2() {
    let m = restored("format-2");
    assert_eq!(m.client_at("api"), "acme");
    m.memroute("api", &["status"]).ok().says("me@acme.example");
    m.memroute("api", &["notes", "list"])
        .ok()
        .says("deploy.md")
        .says("tests.md");
    m.memroute("", &["notes", "list", "--personal"])
        .ok()
        .says("short.md");
    m.memroute("", &["client", "report", "initech"])
        .says("confirmed the purge")
        .says("desk");

    m.save_note(m.store().join("acme"), "new", "A later fact.");
    m.memroute("", &["sync"])
        .ok()
        .says("sent new.md")
        .never_says("deploy.md")
        .never_says("plan.md");
    let second = Machine::new();
    second.serve_ssh_from(m.home());
    second.write("key", m.memroute("", &["store", "key"]).ok().stdout);
    let remote = "git@git.invalid:store.git";
    second
        .memroute("", &["init", "--remote", remote, "--key-file", "key"])
        .ok();
    for note in [
        "acme/repos/acme--api/tests.md",
        "acme/new.md",
        "globex/plan.md",
    ] {
        assert_eq!(
            second.read(second.store().join(note)),
            m.read(m.store().join(note))
        );
    }

    m.memroute("", &["undo"]).ok().says("client set");
    m.memroute("api", &["unassign"]).ok();
    assert_eq!(m.local("api"), json!({ "model": "opus" }));
}

/// The optional fields of format 2: a purged client whose notes had moved, a note that was unshared,
/// and an account that is the user's own.
#[test]
fn format_2_with_moved_notes() {
    let m = restored("format-2-moved-notes");
    m.memroute("", &["client", "report", "globex"])
        .says("Claude Code's files included")
        .says("1 note that it once had");
    m.write(m.store().join("personal.notes/short.md"), "Be short.\n");
    m.memroute("", &["notes", "list", "--personal"])
        .says("it was unshared");

    let manifest = || m.read_json(m.store().join("memroute.json"));
    let before = manifest();
    m.memroute("", &["sync"]).ok();
    for field in ["clients", "own_accounts", "unshared"] {
        assert_eq!(manifest()[field], before[field]);
    }
    m.memroute("", &["client", "remove", "acme", "--purge", "--yes"])
        .ok();
    let history = m.git("store.git", &["log", "--all", "--patch"]);
    history.never_says("Keep answers short");
}
