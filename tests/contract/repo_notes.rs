//! A repo's notes reach the model after `assign` as they did before.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde_json::json;

use crate::api::{Api, ToolCall};
use crate::claude::{Claude, on_oldest_and_newest};
use crate::support::Machine;

/// An index of 200 lines and just under 25,000 characters, which is all that Claude Code loads.
fn full_index(name: &str) -> Vec<String> {
    let line = |number| {
        format!(
            "{:語<123}",
            format!("- [Fact](n{number}.md) {name}-fact-{number}.")
        )
    };
    (0..200).map(line).collect()
}

fn lived_in_repo(machine: &Machine, name: &str) -> PathBuf {
    let repo = machine.repo_with_remote(name, &format!("https://git.invalid/team/{name}"));
    let index = full_index(name).join("\n");
    machine.write(machine.default_folder(&repo).join("MEMORY.md"), index);
    repo
}

#[track_caller]
fn assert_has_once(request: &str, lines: &[String]) {
    for line in lines {
        assert_eq!(request.matches(line).count(), 1, "{line}");
    }
}

/// The first request of a session, and the first one after `/compact`.
pub fn requests_around_compaction(claude: &Claude, repo: &Path) -> [String; 2] {
    let prompts = ["first-prompt", "/compact", "second-prompt"];
    let message = |text| json!({ "type": "user", "message": { "role": "user", "content": text } });
    let api = Api::start(Vec::new());
    let mut session = claude
        .command(repo)
        .args(&["-p", "--verbose", "--input-format", "stream-json"])
        .args(&["--output-format", "stream-json"])
        .env("ANTHROPIC_BASE_URL", api.url())
        .env("ANTHROPIC_API_KEY", "none")
        .into_command()
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut input = session.stdin.take().unwrap();
    let mut events = BufReader::new(session.stdout.take().unwrap()).lines();
    // Some versions join prompts that are waiting, so each is sent after the result of the last.
    for prompt in prompts {
        writeln!(input, "{}", message(prompt)).unwrap();
        assert!(events.any(|event| event.unwrap().contains(r#""type":"result""#)));
    }
    drop(input);
    session.wait().unwrap();
    let requests = api.recording().requests;
    let [first, second] = [prompts[0], prompts[2]].map(|prompt| {
        let is_turn =
            |request: &&String| request.contains(prompt) && request.contains("input_schema");
        requests.iter().find(is_turn).unwrap().clone()
    });
    assert!(!second.contains(prompts[0]), "nothing was compacted");
    [first, second]
}

#[test]
fn eight_repos_keep_their_full_indexes_also_after_compaction() {
    on_oldest_and_newest(|machine, claude| {
        let names: Vec<String> = (1..=8).map(|number| format!("repo{number}")).collect();
        let repos: Vec<_> = names
            .iter()
            .map(|name| lived_in_repo(machine, name))
            .collect();
        let before = claude.prompt(&repos[7], &[]);
        assert_has_once(&before.requests[0], &full_index(&names[7]));

        for repo in &repos {
            machine.memroute(repo, &["assign", "acme"]).ok();
        }
        for (name, repo) in names.iter().zip(&repos) {
            for request in requests_around_compaction(claude, repo) {
                assert_has_once(&request, &full_index(name));
                for other in names.iter().filter(|other| *other != name) {
                    assert!(!request.contains(&format!("{other}-fact")));
                    assert!(request.contains(&format!("only about the repo team--{other}")));
                }
            }
        }
    });
}

#[test]
fn the_model_is_told_where_a_fact_about_the_repo_goes_and_saves_it_unasked() {
    on_oldest_and_newest(|machine, claude| {
        let [api, web] = ["api", "web"].map(|name| machine.routed(name, "acme"));
        let folder = machine.store().join("acme/repos/team--api");
        let save = [
            ToolCall::write(folder.join("tests.md"), "Use nextest."),
            ToolCall::write(
                folder.join("MEMORY.md"),
                "- [Tests](tests.md) — run nextest\n",
            ),
        ];
        claude
            .prompt(&api, &save)
            .sent(folder.to_str().unwrap())
            .succeeded(&[true, true]);
        claude.prompt(&api, &[]).sent("run nextest");
        claude
            .prompt(&web, &[ToolCall::read(folder.join("tests.md"))])
            .never_sent("run nextest")
            .sent("These include: team--api.")
            .sent("Use nextest.");
    });
}

#[test]
fn the_lines_cut_off_the_clients_index_arrive_too() {
    on_oldest_and_newest(|machine, claude| {
        let repo = lived_in_repo(machine, "api");
        machine
            .memroute(&repo, &["assign", "acme", "--no-guards"])
            .ok();
        let shared: Vec<String> = (0..300)
            .map(|number| format!("- shared-{number}."))
            .collect();
        machine.write(machine.store().join("acme/MEMORY.md"), shared.join("\n"));
        let conversation = claude.prompt(&repo, &[]);
        assert_has_once(&conversation.requests[0], &full_index("api"));
        assert!(shared.iter().all(|line| conversation.has_sent(line)));
    });
}

#[test]
fn the_session_in_which_a_hook_routes_a_new_clone_has_the_clients_index() {
    on_oldest_and_newest(|machine, claude| {
        machine.routed("api", "acme");
        machine.memroute("", &["hooks", "install"]).ok();
        let client = machine.store().join("acme");
        let shared = full_index("shared");
        machine.write(client.join("MEMORY.md"), shared.join("\n"));
        machine.save_note(client.join("repos/team--api"), "tests", "run nextest");

        let clone = machine.repo_with_remote("api-2", "git@git.invalid:team/api.git");
        for _session in ["routes the clone", "has the route"] {
            let request = &claude.prompt(&clone, &[]).requests[0];
            assert_has_once(request, &shared);
            assert_has_once(request, &["run nextest".into()]);
        }
        machine.await_background(|| true);
    });
}

#[test]
fn a_subagent_has_the_repos_index_if_it_had_it_before() {
    on_oldest_and_newest(|machine, claude| {
        let repo = lived_in_repo(machine, "api");
        let lines_seen_by = |kind: &str| {
            let task =
                json!({ "description": "Look", "prompt": "sub-task", "subagent_type": kind });
            let conversation = claude.prompt(&repo, &[ToolCall::new("Agent", task)]);
            let launch = format!(r#""subagent_type":"{kind}""#);
            let is_subagents =
                |request: &&String| request.contains("sub-task") && !request.contains(&launch);
            let request = conversation.requests.iter().find(is_subagents).unwrap();
            request.matches("api-fact-").count()
        };
        let kinds = ["general-purpose", "Explore", "Plan"];
        let before = kinds.map(lines_seen_by);
        machine.memroute(&repo, &["assign", "acme"]).ok();
        assert_eq!((kinds.map(lines_seen_by), before[0]), (before, 200));
    });
}
