use std::path::Path;

use serde_json::{Value, json};

use crate::support::Machine;

fn is_refused(m: &Machine, repo: &Path, tool: &str, input: Value) -> bool {
    let transcript = m.default_folder(repo).with_file_name("s1.jsonl");
    let call = json!({ "tool_name": tool, "tool_input": input, "transcript_path": transcript });
    let output = m.hook(repo, "guard-tool", call).never_says("zebra");
    !output.stdout.is_empty() && output.json()["hookSpecificOutput"]["permissionDecision"] == "deny"
}

#[test]
fn the_rest_of_the_store_is_closed_and_ordinary_work_is_not() {
    let m = Machine::new();
    let repo = m.routed("api", "acme");
    m.routed("web", "zebra");
    m.symlink(m.store(), repo.join("shortcut"));
    let [store, state] = [m.store(), m.state()]
        .map(|path| shlex::try_quote(&m.text_path(path)).unwrap().into_owned());
    let shell = |command: &str| is_refused(&m, &repo, "Bash", json!({ "command": command }));
    for command in [
        format!("grep -r password {store}"),
        format!("cd {store} && cat */note.md"),
        format!("git -C {store}/acme log -p"),
        format!("cat {store}/acme/../zebra/MEMORY.md"),
        format!("cat {state}/journal/*"),
        "cat shortcut/zebra/MEMORY.md".into(),
        "rg password ~".into(),
    ] {
        assert!(shell(&command), "{command}");
    }
    for command in [
        format!("grep -r deploy {store}/acme"),
        "cargo test && git log -p | head".into(),
        "ls ~; grep -r x .".into(),
    ] {
        assert!(!shell(&command), "{command}");
    }
    assert!(is_refused(
        &m,
        &repo,
        "Grep",
        json!({ "pattern": "x", "path": m.store() })
    ));
    assert!(is_refused(
        &m,
        &repo,
        "Write",
        json!({ "file_path": m.store().join("zebra/x.md") })
    ));
    assert!(!is_refused(
        &m,
        &repo,
        "Write",
        json!({ "file_path": m.store().join("acme/x.md") })
    ));
}

#[test]
fn only_the_clients_own_transcripts_are_open() {
    let m = Machine::new();
    let (repo, sibling, theirs) = (
        m.routed("api", "acme"),
        m.routed("docs", "acme"),
        m.routed("api-zebra", "zebra"),
    );
    let project = |checkout: &Path| m.default_folder(checkout).parent().unwrap().to_owned();
    let reads = |file: &Path| is_refused(&m, &repo, "Read", json!({ "file_path": file }));
    assert!(!reads(&project(&repo).join("s1/tool-results/long.txt")));
    assert!(!reads(&project(&m.mkdir("api/src")).join("old.jsonl")));
    assert!(!reads(&project(&sibling).join("old.jsonl")));
    assert!(reads(&project(&theirs).join("old.jsonl")));
    assert!(is_refused(
        &m,
        &repo,
        "Bash",
        json!({ "command": "grep -l x ~/.claude/projects/*/*.jsonl" })
    ));

    // After a move, the folder holds conversations of both.
    m.hook(&theirs, "guard-start", json!({ "session_id": "before" }));
    m.memroute(&theirs, &["assign", "acme", "--yes"]).ok();
    m.hook(&theirs, "guard-start", json!({ "session_id": "after" }));
    let [before, after] =
        ["before.jsonl", "after.jsonl"].map(|name| m.write(project(&theirs).join(name), ""));
    assert!(reads(&before) && !reads(&after));
}
