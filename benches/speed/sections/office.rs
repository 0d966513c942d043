//! Generated machines.

use std::path::{Path, PathBuf};

use fastrand::Rng;
use serde_json::{Map, Value, json};

use crate::support::Machine;

const GITIGNORE: &str =
    "/target\nnode_modules/\n*.log\n.env*\n!.env.example\n.vscode/*\n!.vscode/extensions.json\n";

pub fn client(number: usize) -> String {
    format!("customer{number:02}")
}

pub fn checkout(number: usize, clients: usize) -> String {
    format!("work/{}/repo{number}", client(number % clients))
}

/// A machine without memroute, with a Claude Code that has run in each repo.
pub fn unrouted(clients: usize, repos: usize) -> Machine {
    let m = Machine::new();
    m.fake_claude("2.1.358");
    let template = template(&m);
    let mut projects = Map::new();
    for number in 0..repos {
        let root = m.path(checkout(number, clients));
        clone(
            &m,
            &template,
            &root,
            &format!(
                "git@git.invalid:{}/repo{number}.git",
                client(number % clients)
            ),
        );
        let history = json!({ "hasTrustDialogAccepted": true, "allowedTools": [], "lastSessionId": "0".repeat(36), "lastCost": 0.5 });
        projects.insert(m.text_path(root), history);
    }
    m.write_json(
        ".claude.json",
        &json!({ "projects": Value::Object(projects) }),
    );
    m
}

/// The same, with every repo routed.
pub fn office(clients: usize, repos: usize, notes: usize) -> Machine {
    let m = unrouted(clients, repos);
    for number in 0..clients {
        let own: Vec<String> = (number..repos)
            .step_by(clients)
            .map(|repo| checkout(repo, clients))
            .collect();
        m.command("")
            .args(&["assign", &client(number)])
            .args(&own.iter().map(String::as_str).collect::<Vec<_>>())
            .run()
            .ok();
        fill(&m, &m.store().join(client(number)), notes / clients);
    }
    m
}

/// Notes of about 600 bytes, each with its index line. No two folders get the same text.
pub fn fill(m: &Machine, folder: &Path, notes: usize) {
    let place = folder.strip_prefix(m.home()).unwrap_or(folder);
    let name = place.as_os_str().as_encoded_bytes();
    let seed = name.iter().fold(notes as u64, |seed, byte| {
        seed.wrapping_mul(31).wrapping_add((*byte).into())
    });
    let mut rng = Rng::with_seed(seed);
    let mut index = String::new();
    for number in 0..notes {
        let mut word = |_| {
            (0..rng.usize(2..9))
                .map(|_| rng.lowercase())
                .chain([' '])
                .collect::<String>()
        };
        let body: String = (0..90).map(&mut word).collect();
        let note = format!(
            "---\nname: note{number}\ndescription: {body:.40}\nmetadata:\n  type: project\n---\n\n{body}\n"
        );
        m.write(folder.join(format!("note{number}.md")), note);
        index += &format!("- [Note {number}](note{number}.md) — {body:.40}\n");
    }
    m.write(folder.join("MEMORY.md"), index);
}

/// A small repo with an upstream branch. Copying it is much quicker than cloning it.
fn template(m: &Machine) -> PathBuf {
    let repo = m.mkdir(m.outside("template"));
    m.git(&repo, &["init", "--quiet", "--template="]);
    for (name, text) in [
        (".gitignore", GITIGNORE),
        ("README.md", "# A project\n"),
        ("src/main.rs", "fn main() {}\n"),
    ] {
        m.write(repo.join(name), text);
    }
    m.git(&repo, &["add", "."]);
    m.git(&repo, &["commit", "--quiet", "--message", "Start"]);
    m.git(&repo, &["remote", "add", "origin", "URL"]);
    m.git(&repo, &["update-ref", "refs/remotes/origin/main", "HEAD"]);
    m.git(
        &repo,
        &["branch", "--quiet", "--set-upstream-to", "origin/main"],
    );
    m.git(&repo, &["gc", "--quiet"]);
    repo
}

fn clone(m: &Machine, template: &Path, root: &Path, url: &str) {
    for entry in walkdir::WalkDir::new(template)
        .into_iter()
        .map(Result::unwrap)
    {
        let target = root.join(entry.path().strip_prefix(template).unwrap());
        // Links keep the times that the index has on record, as in a real checkout.
        if entry.file_type().is_dir() {
            std::fs::create_dir_all(target).unwrap();
        } else if entry.file_name() == "config" {
            m.write(target, m.read(entry.path()).replace("URL", url));
        } else {
            std::fs::hard_link(entry.path(), target).unwrap();
        }
    }
}

/// Brings the store up to `clients` clients. Editing the manifest is much quicker than `client add`.
pub fn add_clients(m: &Machine, clients: usize) {
    m.memroute("", &["client", "add", &client(0)]).ok();
    let file = m.store().join("memroute.json");
    let mut manifest = m.read_json(&file);
    for name in (0..clients).map(client) {
        m.mkdir(m.store().join(&name));
        manifest["clients"][&name]["name"] = name.clone().into();
    }
    m.write_json(file, &manifest);
}

/// Brings the history of the store's remote up to `commits` commits, each of which is another
/// laptop's edit of one note, and syncs.
pub fn age(m: &Machine, remote: &str, clients: usize, commits: usize) {
    let mut stream = String::from("reset refs/heads/main\nfrom refs/heads/main^0\n");
    let message = "Sync the store\n\nLaptop: laptop-0000\n";
    let start = jiff::Timestamp::now().as_second();
    for number in 1..commits {
        let time = start + number as i64 / 100;
        let path = format!("{}/note{}.md", client(number % clients), number % 7);
        let text = format!(
            "---\nname: note{}\ndescription: A fact\nmetadata:\n  type: project\n---\n\nFact {number}.\n",
            number % 7
        );
        stream += &format!(
            "commit refs/heads/main\ncommitter memroute <memroute@invalid> {time} +0000\n\
             data {}\n{message}M 100644 inline {path}\ndata {}\n{text}\n",
            message.len(),
            text.len()
        );
    }
    m.program("git", remote)
        .args(&["fast-import", "--quiet"])
        .stdin(stream)
        .run()
        .ok();
    m.memroute("", &["sync"]).ok();
}
