//! What `memroute assign` promises, as the real Claude Code sees it.
//!
//! No route here has guards, so that its rules are proved alone.

mod logins;

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::api::ToolCall;
use crate::claude::{self, on_every_version, on_oldest_and_newest};
use crate::support::Machine;
use crate::support::layouts::LOCAL;

/// A repo that is routed to a client with an index and one note.
struct Routed {
    repo: PathBuf,
    folder: PathBuf,
}

impl Routed {
    fn new(machine: &Machine, repo: &str, client: &str) -> Self {
        Self::existing(machine, machine.repo(repo), client)
    }

    /// The index says `index-of-REPO`, and the note `note-of-REPO`.
    fn existing(machine: &Machine, repo: PathBuf, client: &str) -> Self {
        machine
            .memroute(&repo, &["assign", client, "--no-guards"])
            .ok();
        let folder = PathBuf::from(
            machine.read_json(repo.join(LOCAL))["autoMemoryDirectory"]
                .as_str()
                .unwrap(),
        );
        let name = repo.file_name().unwrap().display();
        machine.write(
            folder.join("MEMORY.md"),
            format!("- [A note](note.md) — index-of-{name}\n"),
        );
        machine.write(folder.join("note.md"), format!("note-of-{name}\n"));
        Self { repo, folder }
    }

    fn read_note(&self) -> ToolCall {
        ToolCall::read(self.folder.join("note.md"))
    }
}

fn allow_broadly(machine: &Machine) {
    machine.write_json(
        ".claude/settings.json",
        &json!({ "permissions": { "allow": ["Read", "Bash"] } }),
    );
}

#[test]
fn the_index_of_the_client_reaches_the_api_and_no_other_client_does() {
    on_oldest_and_newest(|machine, claude| {
        Routed::new(machine, "before", "globex");
        let own = Routed::new(machine, "app", "acme");
        Routed::new(machine, "after", "initech");
        let conversation = claude.prompt(&own.repo, &[]).sent("index-of-app");
        conversation
            .never_sent("index-of-before")
            .never_sent("index-of-after")
            .never_sent("globex")
            .never_sent("initech");
        // With the sandbox on, the rules themselves are sent.
        let settings = machine.read(own.repo.join(LOCAL));
        assert!(
            !settings.contains("globex") && !settings.contains("initech"),
            "{settings}"
        );
    });
}

#[test]
fn saving_a_note_asks_for_nothing() {
    on_oldest_and_newest(|machine, claude| {
        for (repo, client) in [("app", "acme"), ("site", "Khách hàng A")] {
            let Routed { repo, folder } = Routed::new(machine, repo, client);
            let index = folder.join("MEMORY.md");
            let edit =
                json!({ "file_path": index, "old_string": "A note", "new_string": "An edit" });
            let script = [
                ToolCall::write(folder.join("new.md"), "a-new-fact"),
                ToolCall::read(&index),
                ToolCall::new("Edit", edit),
            ];
            claude.prompt(&repo, &script).succeeded(&[true; 3]);
            assert!(folder.starts_with(machine.store()));
            assert!(machine.read(folder.join("new.md")).contains("a-new-fact"));
            assert!(machine.read(&index).contains("An edit"));
            assert_eq!(machine.git(&repo, &["status", "--porcelain"]).stdout, "");
        }
    });
}

#[test]
fn no_client_reads_another_whatever_their_names_or_order() {
    on_oldest_and_newest(|machine, claude| {
        allow_broadly(machine);
        let names = [
            "acme",
            "a",
            "acme-2",
            "acm",
            "acme_",
            "客户甲",
            "客户乙",
            "9",
        ];
        let all: Vec<_> = names
            .iter()
            .enumerate()
            .map(|(at, name)| Routed::new(machine, &format!("repo{at}"), name))
            .collect();
        let reads: Vec<_> = all.iter().map(Routed::read_note).collect();
        for own in &all {
            let readable: Vec<_> = all.iter().map(|other| other.repo == own.repo).collect();
            claude.prompt(&own.repo, &reads).succeeded(&readable);
        }
    });
}

#[test]
fn nothing_else_of_memroute_can_be_read() {
    on_oldest_and_newest(|machine, claude| {
        allow_broadly(machine);
        let (other, own) = (
            Routed::new(machine, "other", "globex"),
            Routed::new(machine, "app", "acme"),
        );
        machine.write(machine.store().join(".git/probe"), "globex");
        let is_foreign = |file: &PathBuf| {
            (file.starts_with(machine.store()) || file.starts_with(machine.state()))
                && !file.starts_with(&own.folder)
        };
        let files: Vec<_> = machine
            .snapshot()
            .keys()
            .map(|file| machine.path(file))
            .filter(is_foreign)
            .collect();
        assert!(files.iter().any(|file| file.starts_with(machine.state())));
        let mut script: Vec<_> = files.iter().map(ToolCall::read).collect();
        script.push(ToolCall::bash(&format!(
            "cat '{}/note.md'",
            other.folder.display()
        )));
        let conversation = claude
            .prompt(&own.repo, &script)
            .succeeded(&vec![false; script.len()]);
        for result in &conversation.results {
            assert!(result.text.contains("denied"), "{result:?}");
        }
    });
}

#[test]
fn a_store_may_have_any_path() {
    for store in ["my notes [v2] (*?", "link/store"] {
        on_oldest_and_newest(|machine, claude| {
            allow_broadly(machine);
            machine.symlink(machine.mkdir("disk"), "link");
            machine.memroute("", &["init", "--store", store]).ok();
            let (own, other) = (
                Routed::new(machine, "app", "acme"),
                Routed::new(machine, "other", "globex"),
            );
            let script = [
                ToolCall::write(own.folder.join("new.md"), "A note"),
                own.read_note(),
                other.read_note(),
                ToolCall::read(machine.path(store).join("globex/note.md")),
                ToolCall::read(other.folder.canonicalize().unwrap().join("note.md")),
            ];
            let conversation = claude
                .prompt(&own.repo, &script)
                .succeeded(&[true, true, false, false, false]);
            conversation
                .sent("index-of-app")
                .never_sent("note-of-other");
            assert!(machine.exists(Path::new(store).join("acme/new.md")));
        });
    }
}

#[test]
fn worktrees_and_submodules_are_routed_with_their_repo() {
    on_every_version(|machine, claude| {
        let repo = machine.repo("app");
        let (submodule, worktree) = (
            machine.submodule(&repo, "lib"),
            machine.worktree(&repo, "fix"),
        );
        Routed::existing(machine, repo, "acme");
        for checkout in [machine.path("app"), worktree, submodule] {
            claude.prompt(checkout, &[]).sent("index-of-app");
        }
        let from_subfolder = claude.prompt(machine.mkdir("app/src"), &[]);
        assert_eq!(from_subfolder.has_sent("index-of-app"), claude.is_from(211));
    });
}

#[test]
fn every_worktree_of_a_bare_repo_is_routed() {
    on_every_version(|machine, claude| {
        machine.repo("origin");
        machine.git("", &["clone", "--bare", "origin", "app.git"]);
        let [one, two] = ["one", "two"].map(|name| machine.worktree("app.git", name));
        Routed::existing(machine, one, "acme");
        claude.prompt(two, &[]).sent("index-of-one");
    });
}

#[test]
fn unassign_gives_back_the_default_folder() {
    on_oldest_and_newest(|machine, claude| {
        let own = Routed::new(machine, "app", "acme");
        machine.memroute(&own.repo, &["unassign"]).ok();
        assert_eq!(
            claude::memory_dir(claude.command("app")),
            Ok(Some(machine.default_folder("app")))
        );
    });
}
