//! On a lived-in home, every repo's memory is at least as good after `setup`, and after `uninstall`.

use std::path::PathBuf;

use rayon::prelude::*;

use crate::claude::{Claude, on_each};
use crate::releases;
use crate::support::Machine;

const CLIENTS: [&str; 5] = ["acme", "globex", "initech", "umbrella", "wayne"];
const REPOS_PER_CLIENT: usize = 5;
const NOTES_PER_REPO: usize = 12;

struct Repo {
    client: &'static str,
    root: PathBuf,
    /// The lines of its index before `setup`.
    lines: Vec<String>,
}

/// 25 repos with 300 notes, whose names are the same in every repo.
fn lived_in_home(m: &Machine) -> Vec<Repo> {
    let mut repos = Vec::new();
    for client in CLIENTS {
        for number in 0..REPOS_PER_CLIENT {
            let name = format!("{client}/app{number}");
            let root =
                m.repo_with_remote(format!("work/{name}"), &format!("git@git.invalid:{name}"));
            let folder = m.default_folder(&root);
            for note in 0..NOTES_PER_REPO {
                let fact = format!("fact-of-{client} {note} about app{number}.");
                m.save_note(&folder, &format!("note{note}"), &fact);
            }
            let index = m.read(folder.join("MEMORY.md"));
            let lines = index.lines().map(str::to_owned).collect();
            repos.push(Repo {
                client,
                root,
                lines,
            });
        }
    }
    repos
}

fn assert_each_sends_its_own_lines(claude: &Claude, repos: &[Repo], moment: &str) {
    repos.par_iter().for_each(|repo| {
        let conversation = claude.prompt(&repo.root, &[]);
        let place = format!("{} {moment}", repo.root.display());
        for line in &repo.lines {
            assert!(
                conversation.requests[0].contains(line),
                "{place} lacks {line}"
            );
        }
        for other in CLIENTS.into_iter().filter(|other| *other != repo.client) {
            let has_leaked = conversation.has_sent(&format!("fact-of-{other}"));
            assert!(!has_leaked, "{place} sent a line of {other}");
        }
    });
}

#[test]
fn no_line_is_lost_or_leaked_by_setup_or_uninstall() {
    on_each(releases::all().last(), |m, claude| {
        let repos = lived_in_home(m);
        assert_each_sends_its_own_lines(claude, &repos, "before setup");

        m.memroute("", &["setup", "--yes"])
            .ok()
            .says("Routed 25 repos to 5 clients")
            .says("No problems found");
        assert_each_sends_its_own_lines(claude, &repos, "after setup");

        m.memroute("", &["uninstall", "--yes"]).ok();
        assert_each_sends_its_own_lines(claude, &repos, "after uninstall");
    });
}
