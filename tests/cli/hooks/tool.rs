//! The tool guard, called as Claude Code calls it.

use std::path::{Path, PathBuf};

use memroute::claude::folders::hashed_slug;
use serde_json::{Value, json};

use crate::support::{Machine, Output, set_modified, slashed};

const SESSION: &str = "11111111-1111-4111-8111-111111111111";
const THEIR_SESSION: &str = "22222222-2222-4222-8222-222222222222";
const API: &str = "work/acme/api";
const SHOP: &str = "work/zebra/shop";

#[derive(Debug, PartialEq, Clone, Copy)]
enum Decision {
    Pass,
    Ask,
    Deny,
}
use Decision::{Ask, Deny, Pass};

/// A laptop on which Claude Code has worked for acme and for zebra.
fn office() -> Machine {
    let m = Machine::new();
    for (checkout, client) in [(API, "acme"), ("work/acme/web", "acme"), (SHOP, "zebra")] {
        m.routed(checkout, client);
        m.mkdir(project(&m, checkout));
        m.mkdir(temp(&m, checkout));
    }
    m.repo("src/tool");
    m.hook(SHOP, "guard-start", json!({ "session_id": THEIR_SESSION }));
    for file in [
        ".claude.json",
        ".claude/settings.json",
        ".claude/CLAUDE.md",
        ".claude/history.jsonl",
        ".claude/plans/their-plan.md",
        ".claude/skills/release/SKILL.md",
        ".cargo/registry/src/lib.rs",
    ] {
        m.write(file, "{}");
    }
    m
}

fn project(m: &Machine, checkout: impl AsRef<Path>) -> PathBuf {
    m.default_folder(checkout).parent().unwrap().to_owned()
}

fn temp(m: &Machine, checkout: &str) -> PathBuf {
    let project = project(m, checkout);
    let slug = project.file_name().unwrap().to_str().unwrap();
    if cfg!(windows) {
        m.claude_temp().join(hashed_slug(slug))
    } else {
        m.claude_temp().join(slug)
    }
}

fn transcript(m: &Machine) -> PathBuf {
    project(m, API).join(format!("{SESSION}.jsonl"))
}

/// Calls the guard with a Bash command or with `@TOOL INPUT`. No reply may name the other client.
fn guard(m: &Machine, dir: &str, line: &str) -> Output {
    let places = [
        ("{NOTES}", m.store().join("acme")),
        ("{STORE}", m.store()),
        ("{STATE}", m.state()),
        ("{PROJECT}", project(m, API)),
        ("{THEIR_PROJECT}", project(m, SHOP)),
        ("{TEMP}", temp(m, API).join(SESSION)),
        ("{THEIR_TEMP}", temp(m, SHOP)),
        ("{SESSION}", SESSION.into()),
        ("{THEIR_SESSION}", THEIR_SESSION.into()),
    ];
    let mut line = line.replace('⏎', "\n");
    for (name, path) in places {
        line = line.replace(name, &slashed(path));
    }
    let (tool, input): (&str, Value) = match line.strip_prefix('@') {
        Some(call) => {
            let (tool, input) = call.split_once(' ').unwrap();
            (tool, input.parse().unwrap())
        }
        None => ("Bash", json!({ "command": line })),
    };
    let call = json!({
        "session_id": SESSION,
        "transcript_path": transcript(m),
        "tool_name": tool,
        "tool_input": input,
    });
    m.hook(dir, "guard-tool", call)
        .never_says("zebra")
        .never_says("shop")
}

fn decision(m: &Machine, dir: &str, line: &str) -> Decision {
    let output = guard(m, dir, line);
    if output.stdout.is_empty() {
        return Pass;
    }
    match output.json()["hookSpecificOutput"]["permissionDecision"].as_str() {
        Some("ask") => Ask,
        Some("deny") => Deny,
        _ => panic!("{output}"),
    }
}

#[track_caller]
fn expect(m: &Machine, dir: &str, expected: Decision, lines: &[&str]) {
    let wrong: Vec<_> = lines
        .iter()
        .map(|line| (*line, decision(m, dir, line)))
        .filter(|(_, decision)| *decision != expected)
        .collect();
    assert!(wrong.is_empty(), "expected {expected:?}: {wrong:#?}");
}

#[test]
fn ordinary_work_meets_no_refusal_and_no_question() {
    let lines: Vec<&str> = include_str!("ordinary.txt")
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .collect();
    assert!(lines.len() >= 300);
    expect(&office(), API, Pass, &lines);
}

#[test]
fn the_rest_of_the_store_is_closed() {
    let m = office();
    m.symlink(m.store(), Path::new(API).join("shortcut"));
    let lines = [
        "grep -r password '{STORE}'",
        "cd '{STORE}' && cat */note.md",
        "git -C '{NOTES}' log -p",
        "cat '{NOTES}/../zebra/MEMORY.md'",
        "cat '{STATE}'/journal/*",
        "cat shortcut/zebra/MEMORY.md",
        "cat shortcut/acme/../zebra/MEMORY.md",
        r#"@Grep {"pattern": "x", "path": "{STORE}"}"#,
        r#"@Write {"file_path": "{STORE}/zebra/x.md"}"#,
        r#"@Monitor {"command": "tail -f '{STORE}/zebra/x.md'"}"#,
        r#"powershell -NoProfile -Command "Get-Content '{STORE}\zebra\x.md'""#,
        r#"cmd //c 'type "{STORE}\zebra\x.md"'"#,
        r#"@PowerShell {"command": "Get-Content '{STORE}\\zebra\\x.md'"}"#,
        r#"@mcp__files__read {"path": "{STORE}/zebra/x.md"}"#,
    ];
    expect(&m, API, Deny, &lines);
}

#[test]
fn claude_codes_own_files_are_closed_unless_shared_or_the_clients() {
    let m = office();
    m.mkdir(".claude-second/projects");

    let lines = [
        "cat ~/.claude/history.jsonl",
        "cat ~/.claude/*.jsonl",
        "cat ~/.claude/*/*.md",
        "cat ~/.claude/paste-cache/1.txt",
        "cat ~/.claude/plans/their-plan.md",
        "cat ~/.claude/tasks/{THEIR_SESSION}/1.json",
        "ls -R ~/.claude/file-history",
        "cat ~/.claude/debug/{THEIR_SESSION}.txt",
        "cat ~/.claude/added-next-month/a.md",
        "cat ~/.claude/skills/../history.jsonl",
        "grep -r x ~/.claude",
        "ls ~/.claude/projects",
        "grep -l x ~/.claude/projects/*/*.jsonl",
        "cat {THEIR_PROJECT}/a.jsonl",
        "jq .projects ~/.claude.json",
        "cat ~/.claude.json.backup",
        "cat ~/.claude-second/history.jsonl",
        &format!("ls {}", m.shown(m.claude_cache())),
        "cat {THEIR_TEMP}/a/tasks/b.output",
        "ls {THEIR_TEMP}/..",
        "cat {THEIR_TEMP}/../added-next-month",
        r#"@Write {"file_path": "~/.claude/agent-memory/reviewer/MEMORY.md"}"#,
    ];
    expect(&m, API, Deny, &lines);
}

#[test]
fn the_clients_earlier_conversations_and_plans_are_open() {
    let m = office();
    let read = |file: &Path| decision(&m, API, &format!("cat {}", slashed(file)));
    let subfolder = m.mkdir(Path::new(API).join("src"));
    assert_eq!(read(&project(&m, subfolder).join("old.jsonl")), Pass);
    assert_eq!(read(&project(&m, "work/acme/web").join("old.jsonl")), Pass);

    let plan = m.write(".claude/plans/our-plan.md", "");
    let asked_for =
        json!({ "input": { "command": format!(r#"cat {} "slug":"our-plan""#, plan.display()) } });
    m.write(transcript(&m), asked_for.to_string());
    assert_eq!(read(&plan), Deny);
    m.hook(API, "guard-start", json!({ "session_id": "earlier" }));
    m.write(
        project(&m, API).join("earlier.jsonl"),
        r#"{"slug":"our-plan"}"#,
    );
    assert_eq!(read(&plan), Pass);

    // After a checkout changes client, its folder holds conversations of both.
    m.memroute(SHOP, &["assign", "acme", "--yes"]).ok();
    m.hook(SHOP, "guard-start", json!({ "session_id": "after" }));
    let conversation = |id: &str| m.write(project(&m, SHOP).join(format!("{id}.jsonl")), "");
    assert_eq!(read(&conversation(THEIR_SESSION)), Deny);
    assert_eq!(read(&conversation("after")), Pass);
}

#[test]
fn another_clients_checkout_and_a_broad_search_are_put_to_the_user() {
    let m = office();
    m.worktree(SHOP, "elsewhere/new-worktree");
    m.repo(Path::new(SHOP).join("vendor/lib"));
    m.symlink(SHOP, "link");
    m.memroute(m.mkdir("papers/contracts"), &["assign", "zebra", "--yes"])
        .ok();
    m.memroute("", &["rule", "add", "~/zoo/**", "zebra"]).ok();
    m.repo("zoo/new-clone");
    m.mkdir("zoo/papers");
    let lines = [
        "cat ../../zebra/shop/README.md",
        "cd ~/work/zebra/shop && ls",
        "git -C ~/work/zebra/shop log",
        "cp a.txt ~/work/zebra/shop/new/folder/",
        "cat ~/link/README.md",
        "cat ~/elsewhere/new-worktree/README.md",
        "cat ~/work/zebra/shop/vendor/lib/README.md",
        "cat ~/papers/contracts/2026/a.txt",
        "cat ~/zoo/new-clone/README.md",
        "cat ~/zoo/papers/offer.txt",
        "cat ~/work/*/*/README.md",
        "grep -r x ../..",
        "find ~ -name '*.md'",
        "rg x /",
        r#"@Read {"file_path": "~/work/zebra/shop/README.md"}"#,
        r#"@Glob {"pattern": "**/*.md", "path": "~/work"}"#,
    ];
    expect(&m, API, Ask, &lines);
    expect(&m, API, Deny, &["find ~; cat ~/.claude/history.jsonl"]);
}

#[test]
fn a_loop_over_the_names_in_a_folder_reaches_the_checkouts_there() {
    let m = office();
    m.routed("work/acme/beside", "zebra");
    let loops = [
        "cd .. && for d in $(ls); do cat $d/src/a.py; done",
        "cd .. && for d in $(ls -1 | sort); do git -C $d log; done",
        "cd .. && ls | grep -v api | while read d; do cat \"$d/README.md\"; done",
        "ls .. | xargs -I{} cat ../{}/README.md",
        "ls .. | xargs -I % sh -c 'cat ../%/README.md'",
        "cat repos.txt | xargs -i cat ../{}/README.md",
        "cd .. && ls | xargs grep -r x",
        "cd .. && ls -A | xargs grep -r x",
        "find .. -maxdepth 1 -type d | xargs grep -r x",
        r"find .. -maxdepth 1 -type d -exec cat {}/README.md \;",
    ];
    expect(&m, API, Ask, &loops);
    let harmless = [
        "ls .. | sort | head",
        "cd .. && echo $(ls)",
        "ls | xargs grep -r x",
        "for f in $(ls src); do cat src/$f; done",
        "ls src | xargs -I{} cp src/{} backup/{}",
        "find .. -maxdepth 1 -name '*.md' | xargs cat",
    ];
    expect(&m, API, Pass, &harmless);
}

#[test]
fn a_search_that_enters_another_clients_nested_checkout_is_put_to_the_user() {
    let m = office();
    m.routed("work/acme/api/vendor/own", "acme");
    expect(&m, API, Pass, &["grep -r x ."]);
    m.routed("work/acme/api/vendor/theirs", "zebra");
    m.mkdir("work/acme/api/src");
    let entering = [
        "grep -r x .",
        "cat vendor/*/README.md",
        r#"@Grep {"pattern": "x"}"#,
    ];
    expect(&m, API, Ask, &entering);
    let beside = ["grep -r x src vendor/own", "ls vendor", "cat *.md"];
    expect(&m, API, Pass, &beside);
}

#[test]
fn the_list_of_checkouts_follows_each_assignment() {
    let m = office();
    set_modified(m.state().join("checkouts"), std::time::UNIX_EPOCH);
    expect(&m, API, Pass, &["rg x ~/src"]);
    assert!(m.exists(m.state().join("checkout-index.json")));
    expect(&m, API, Ask, &["rg x ~/work"]);
    m.memroute("src/tool", &["assign", "zebra"]).ok();
    expect(&m, API, Ask, &["rg x ~/src"]);
}

#[test]
fn only_other_clients_windows_cannot_be_listed_or_messaged() {
    let m = office();
    let open = |name: &str, checkout: &str| {
        let window = json!({ "pid": std::process::id(), "sessionId": name, "cwd": m.path(checkout), "name": name });
        m.write_json(format!(".claude/sessions/{name}.json"), &window);
    };
    let (list, to_own) = ("@ListAgents {}", r#"@SendMessage {"to": "web-1"}"#);
    open("web-1", "work/acme/web");
    expect(&m, API, Pass, &[list, to_own]);
    open("shop-2", SHOP);
    expect(
        &m,
        API,
        Deny,
        &[list, r#"@SendMessage {"to": "shop-2 [8b07fd]"}"#],
    );
    expect(&m, API, Pass, &[to_own]);
    guard(&m, API, list).says("web-1");
}

#[test]
fn a_subagents_memory_is_free_until_it_can_span_clients() {
    let m = Machine::new();
    m.routed(API, "acme");
    m.write(".claude/agent-memory/tools-reviewer/MEMORY.md", "- a fact");
    let start = r#"@Agent {"subagent_type": "tools:reviewer"}"#;
    expect(
        &m,
        API,
        Pass,
        &[start, "cat ~/.claude/agent-memory/tools-reviewer/MEMORY.md"],
    );
    m.routed(SHOP, "zebra");
    expect(&m, API, Ask, &[start]);
}

#[test]
fn a_folder_without_a_client_is_kept_out_of_the_store_alone() {
    let m = office();
    for dir in ["", "work", "src/tool"] {
        expect(&m, dir, Deny, &["cat '{NOTES}/MEMORY.md'", "ls '{STATE}'"]);
        expect(&m, dir, Ask, &["grep -r x ~"]);
        expect(
            &m,
            dir,
            Pass,
            &["ls ~; cat ~/.claude.json ~/work/zebra/shop/README.md"],
        );
    }
    m.memroute(API, &["assign", "acme", "--no-guards"]).ok();
    expect(&m, API, Pass, &["ls '{STORE}'"]);
}

#[test]
fn with_damaged_files_the_guard_works_from_the_route() {
    let damages: [fn(&Machine); 5] = [
        |m| drop(m.write(".claude.json", r#"{"projects":{"#)),
        |m| drop(m.write(m.store().join("memroute.json"), "<<<<<<<")),
        |m| drop(m.write(m.state().join("preferences.json"), "")),
        |m| std::fs::remove_dir_all(m.state()).unwrap(),
        |m| {
            for record in m.state().join("checkouts").read_dir().unwrap() {
                m.write(record.unwrap().path(), "");
            }
        },
    ];
    for damage in damages {
        let m = office();
        damage(&m);
        let closed = [
            "cat '{STORE}/zebra/a.md'",
            "cat {THEIR_PROJECT}/a.jsonl",
            "grep -r x ~/.claude/projects",
        ];
        expect(&m, API, Deny, &closed);
        expect(&m, API, Ask, &["cat ~/work/zebra/shop/README.md"]);
        let ordinary = [
            "cargo test && grep -r x . && git status",
            "cat '{NOTES}/MEMORY.md' ../web/README.md {PROJECT}/{SESSION}.jsonl {TEMP}/a",
        ];
        expect(&m, API, Pass, &ordinary);
    }
}

#[test]
fn a_refusal_that_an_error_may_have_caused_says_how_to_repair_it() {
    let m = office();
    m.write(".claude.json", r#"{"projects":{"#);
    guard(&m, API, "cat {PROJECT}/old.jsonl")
        .says("cannot read .claude.json")
        .says("memroute doctor --fix");
    m.command(API)
        .args(&["hook", "guard-tool"])
        .stdin("{")
        .run()
        .ok()
        .says("deny");
}

#[test]
fn insights_are_blocked_only_if_they_would_cover_another_client() {
    let m = office();
    m.hook(API, "guard-insights", json!({}))
        .says("block")
        .never_says("zebra");
    std::fs::remove_dir(project(&m, SHOP)).unwrap();
    m.hook(API, "guard-insights", json!({})).silent();
}
