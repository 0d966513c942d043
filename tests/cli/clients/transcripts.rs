//! `client remove --purge --transcripts`: Claude Code's own files.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::support::{Machine, Output};

fn conversation_id(number: u8) -> String {
    format!("{number:08}-0000-4000-8000-000000000000")
}

/// Writes what Claude Code keeps of one conversation in `start`. Each file holds `word`.
fn converse(m: &Machine, config: &str, start: impl AsRef<Path>, number: u8, word: &str) {
    let (id, cwd) = (conversation_id(number), m.text_path(&start));
    let project = m.default_folder_in(config, &start).with_file_name("");
    let slug = project.file_name().unwrap().to_str().unwrap();
    let dir = m.path(config);
    let transcript = json!({ "cwd": cwd, "slug": format!("plan-{number}"), "text": word });
    m.write(
        project.join(format!("{id}.jsonl")),
        format!("{transcript}\n"),
    );

    let files: [PathBuf; 9] = [
        project.join(&id).join("subagents/agent-1.jsonl"),
        dir.join(format!("plans/plan-{number}.md")),
        dir.join(format!("plans/plan-{number}-agent-a1.md")),
        dir.join(format!("paste-cache/hash{number}.txt")),
        dir.join(format!("file-history/{id}/copy@v1")),
        dir.join(format!("tasks/{id}/1.json")),
        dir.join(format!("debug/{id}.txt")),
        dir.join(format!("usage-data/facets/{id}.json")),
        m.claude_cache()
            .join(format!("{slug}/mcp-logs-x/{number}.txt")),
    ];
    for file in files {
        m.write(file, word);
    }
    let prompt = json!({
        "display": word,
        "project": cwd,
        "sessionId": id,
        "pastedContents": { "1": { "contentHash": format!("hash{number}") } },
    });
    let history = std::fs::read_to_string(dir.join("history.jsonl")).unwrap_or_default();
    m.write(dir.join("history.jsonl"), format!("{history}{prompt}\n"));

    let global = if config == ".claude" {
        m.path(".claude.json")
    } else {
        dir.join(".claude.json")
    };
    let mut settings = if global.exists() {
        m.read_json(&global)
    } else {
        json!({})
    };
    settings["projects"][&cwd] = json!({ "mcpServers": { "token": word } });
    m.write_json(&global, &settings);
    m.write_json(dir.join("backups/.claude.json.backup.1"), &settings);
}

fn purge(m: &Machine, more: &[&str]) -> Output {
    let args = ["client", "remove", "acme", "--purge", "--yes"];
    m.command("").args(&args).args(more).run()
}

fn files_with(m: &Machine, word: &str) -> Vec<PathBuf> {
    let mut files = m.snapshot();
    files.retain(|_, text| text.contains(word));
    files.into_keys().collect()
}

#[test]
fn every_trace_goes_from_every_path_and_config_folder_and_other_work_stays() {
    let m = Machine::new();
    m.repo_with_remote("work/old", "git@git.invalid:acme/api");
    m.mkdir(".claude-work");
    m.command("work/old")
        .env("CLAUDE_CONFIG_DIR", m.path(".claude-work"))
        .args(&["assign", "acme"])
        .run()
        .ok();
    converse(&m, ".claude", "work/old", 1, "giraffe");
    std::fs::rename(m.path("work/old"), m.path("work/api")).unwrap();
    m.memroute("", &["doctor", "--fix", "--yes", "work"]);
    converse(&m, ".claude-work", "work/api", 2, "giraffe");
    converse(&m, ".claude", "work/api/gone-subfolder", 3, "giraffe");
    m.repo_with_remote("unassigned-clone", "git@git.invalid:acme/api");
    converse(&m, ".claude", "unassigned-clone", 4, "giraffe");
    // The name of its project folder starts like that of the client's.
    converse(&m, ".claude", m.routed("work/api-two", "zebra"), 5, "okapi");
    converse(
        &m,
        ".claude",
        m.routed("work/api/nested", "zebra"),
        6,
        "okapi",
    );
    converse(&m, ".claude", m.repo("hobby"), 7, "okapi");
    let others = files_with(&m, "okapi");

    let before = m.snapshot();
    purge(&m, &["--transcripts", "--dry-run"])
        .ok()
        .says("plans");
    assert_eq!(m.snapshot(), before);
    // The first purge takes the former path out of the journal.
    purge(&m, &[]).ok().says("Claude Code's transcripts");
    purge(&m, &["--transcripts"])
        .ok()
        .never_says("may or may not");
    assert_eq!(files_with(&m, "giraffe"), [] as [PathBuf; 0]);
    assert_eq!(files_with(&m, "okapi"), others);
    assert_eq!(m.read(".claude/history.jsonl").lines().count(), 3);
}

#[test]
fn what_may_be_another_clients_is_listed_and_left() {
    let m = Machine::new();
    let passed_on = m.routed("work/passed-on", "acme");
    m.hook(
        &passed_on,
        "start",
        json!({ "session_id": conversation_id(1) }),
    );
    converse(&m, ".claude", &passed_on, 1, "giraffe");
    converse(&m, ".claude", &passed_on, 2, "tapir");
    m.memroute(&passed_on, &["assign", "zebra", "--yes"]).ok();
    m.routed("work/api", "acme");
    converse(&m, ".claude", "work", 3, "tapir");
    m.write(".claude/plans/orphan.md", "tapir");
    let unclear = files_with(&m, "tapir");

    purge(&m, &["--transcripts"])
        .ok()
        .says("may or may not")
        .says(&format!("{}.jsonl", conversation_id(2)))
        .says(&format!("{}.jsonl", conversation_id(3)))
        .says("orphan.md");
    assert_eq!(files_with(&m, "tapir"), unclear);
    // The logs of a folder cannot be told apart by conversation.
    let left = files_with(&m, "giraffe");
    assert!(
        left.len() == 1 && left[0].ends_with("mcp-logs-x/1.txt"),
        "{left:?}"
    );
}

#[test]
fn an_unassigned_folder_that_names_the_client_is_listed_and_one_that_a_rule_claims_is_erased() {
    let m = Machine::new();
    m.routed("work/api", "acme");
    let rule = ["rule", "add", "git.invalid/rockets/*", "acme"];
    m.memroute("", &rule).ok();
    m.repo_with_remote("ruled", "git@git.invalid:rockets/web");
    converse(&m, ".claude", "ruled", 1, "giraffe");
    m.repo_with_remote("fork", "git@git.invalid:sam/sdk");
    let upstream = ["remote", "add", "upstream", "git@git.invalid:acme/sdk"];
    m.git("fork", &upstream);
    converse(&m, ".claude", "fork", 2, "tapir");
    converse(&m, ".claude", m.mkdir("papers/acme"), 3, "tapir");
    converse(&m, ".claude", m.repo("hobby"), 4, "okapi");
    let unclear = files_with(&m, "tapir");

    purge(&m, &["--transcripts"])
        .ok()
        .says("may be its checkouts")
        .says("plan-2.md")
        .says("plan-3.md")
        .never_says("hobby");
    assert_eq!(files_with(&m, "giraffe"), [] as [PathBuf; 0]);
    assert_eq!(files_with(&m, "tapir"), unclear);
    m.memroute("", &["client", "report", "acme"])
        .says(&m.shown("fork"))
        .says("may or may not be about this client");
}

#[test]
fn a_default_folder_that_another_repo_links_to_stays() {
    let m = Machine::new();
    m.routed("api", "acme");
    let note = m.save_note(m.default_folder("api"), "plan", "a fact of both");
    m.symlink(m.default_folder("api"), m.default_folder(m.repo("hobby")));
    purge(&m, &["--transcripts"]).ok().says("may or may not");
    assert!(note.exists());
}

#[test]
fn nothing_is_removed_while_a_window_is_open_for_the_client() {
    let m = Machine::new();
    let window = |repo: PathBuf, pid: u32| {
        m.write_json(
            format!(".claude/sessions/{pid}.json"),
            &json!({ "pid": pid, "cwd": repo }),
        )
    };
    let (api, shop) = (m.routed("api", "acme"), m.routed("shop", "zebra"));
    window(api.clone(), std::process::id());
    let before = m.user_files();
    purge(&m, &["--transcripts"])
        .code(2)
        .says("Claude Code is open for acme");
    assert_eq!(m.user_files(), before);

    let open = window(shop, std::process::id());
    let crashed = window(api, 2_000_000_000);
    purge(&m, &["--transcripts"]).ok();
    assert!(open.exists() && !crashed.exists());
}
