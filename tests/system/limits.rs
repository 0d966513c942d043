//! Input past a limit is refused under a cap on memory and processor time.

use std::fs::File;

use serde_json::json;

use crate::support::{LOCAL, Machine, Run};

fn capped(m: &Machine, args: &str) -> Run {
    let line = format!("ulimit -d 400000 && ulimit -t 10 && exec memroute {args}");
    m.program("sh", "api")
        .args(&["-c", &line])
        .env("RAYON_NUM_THREADS", "2")
}

#[test]
fn a_huge_file_is_refused_by_name_wherever_it_lies() {
    let m = Machine::new();
    let repo = m.routed("api", "acme");
    let places = [
        (repo.join(LOCAL), "assign acme"),
        (m.path(".claude.json"), "assign acme"),
        (m.path(".claude/settings.json"), "hooks install"),
        (m.store().join("memroute.json"), "list"),
        (m.store().join("acme/MEMORY.md"), "list"),
        (m.store().join("acme/huge.md"), "notes search x"),
        (m.store().join("acme/huge.md"), "doctor"),
        (m.store().join("acme/huge.md"), "sync"),
        (m.default_folder(&repo).join("huge.md"), "assign acme"),
    ];
    for (file, args) in places {
        let before = std::fs::read(&file).ok();
        File::create(m.write(&file, ""))
            .unwrap()
            .set_len(8 << 30)
            .unwrap();
        let output = capped(&m, args)
            .run()
            .says(file.file_name().unwrap().to_str().unwrap());
        assert!(matches!(output.exit_code, Some(1 | 2)), "{output}");
        before
            .map_or_else(
                || std::fs::remove_file(&file),
                |bytes| std::fs::write(&file, bytes),
            )
            .unwrap();
    }
}

#[test]
fn deep_nesting_is_refused() {
    let m = Machine::new();
    let repo = m.routed("api", "acme");
    let command = format!("{}ls{}", "echo $(".repeat(50_000), ")".repeat(50_000));
    let call = json!({ "cwd": repo, "tool_name": "Bash", "tool_input": { "command": command } });
    capped(&m, "hook guard-tool")
        .stdin(call.to_string())
        .run()
        .ok()
        .says("cannot be checked");
    m.write(
        repo.join(LOCAL),
        format!(
            "{{\"a\": {}{}}}",
            "[".repeat(1_000_000),
            "]".repeat(1_000_000)
        ),
    );
    capped(&m, "assign acme")
        .run()
        .code(2)
        .says("recursion limit");
}

#[test]
fn a_pipe_in_place_of_a_file_does_not_hang() {
    let m = Machine::new();
    let file = m
        .mkdir(m.repo("api").join(".claude"))
        .join("settings.local.json");
    m.program(crate::installed("mkfifo"), "")
        .arg(file)
        .run()
        .ok();
    capped(&m, "assign acme")
        .run()
        .code(2)
        .says("not a regular file");
}
