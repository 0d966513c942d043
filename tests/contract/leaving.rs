//! What the real Claude Code keeps after a purge, and what it loads after `uninstall`.

use std::path::PathBuf;

use serde_json::json;

use crate::api::ToolCall;
use crate::claude::on_oldest_and_newest;
use crate::support::Machine;
use crate::terminal::Terminal;

/// The files outside the checkouts that hold `word`, in the home and in the temp folder.
fn files_with(m: &Machine, word: &str) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for root in [m.home(), m.outside("tmp")] {
        for entry in walkdir::WalkDir::new(root).into_iter().flatten() {
            let bytes = std::fs::read(entry.path()).unwrap_or_default();
            let text = format!(
                "{}{}",
                entry.path().display(),
                String::from_utf8_lossy(&bytes)
            );
            if text.contains(word) && !entry.path().starts_with(m.path("work")) {
                found.push(entry.into_path());
            }
        }
    }
    found
}

#[test]
fn a_purge_refuses_while_a_window_is_open_and_then_leaves_no_trace() {
    on_oldest_and_newest(|m, claude| {
        let purge = || {
            m.memroute(
                "",
                &[
                    "client",
                    "remove",
                    "acme",
                    "--purge",
                    "--transcripts",
                    "--yes",
                ],
            )
        };
        let (api, shop) = (m.routed("work/api", "acme"), m.routed("work/shop", "zebra"));
        let allowed = json!({ "permissions": { "allow": ["Bash", "Read", "Edit", "Write"] } });
        m.write_json(".claude/settings.json", &allowed);
        let source = m.write(api.join("main.rs"), "// giraffe\n");
        claude.prompt(&shop, &[ToolCall::bash("echo okapi")]);

        // The oldest version obeys a route interactively only through `run`.
        let window = Terminal::open_with(m, &api, m.command(&api).args(&["run", "--"]));
        let background = json!({ "command": "echo giraffe", "run_in_background": true });
        let script = [
            ToolCall::read(&source),
            ToolCall::write(&source, "// giraffe, edited\n"),
            ToolCall::new("Bash", background),
        ];
        window.prompt("about the giraffe", &script);
        purge().code(2).says("Claude Code is open for acme");
        drop(window);

        assert!(files_with(m, "giraffe").len() >= 3);
        purge().ok();
        assert_eq!(files_with(m, "giraffe"), [] as [PathBuf; 0]);
        assert!(!m.read(".claude.json").contains("work/api"));
        assert!(!files_with(m, "okapi").is_empty());
        claude.prompt(&shop, &[]);
    });
}

#[test]
fn each_repo_sends_its_own_lines_and_its_clients_after_uninstall() {
    on_oldest_and_newest(|m, claude| {
        for (repo, client) in [("api", "acme"), ("web", "acme"), ("shop", "zebra")] {
            m.save_note(
                m.default_folder(m.repo(repo)),
                "tests",
                &format!("fact-of-{repo}"),
            );
            m.memroute(repo, &["assign", client]).ok();
        }
        m.save_note(m.store().join("acme"), "tests", "fact-of-client");
        m.memroute("", &["uninstall", "--yes"]).ok();
        claude
            .prompt("api", &[])
            .sent("fact-of-api")
            .sent("fact-of-client")
            .never_sent("fact-of-web")
            .never_sent("fact-of-shop");
        claude
            .prompt("shop", &[])
            .sent("fact-of-shop")
            .never_sent("fact-of-client");
    });
}
