//! What memroute says when Claude Code runs it.

use serde_json::json;

use crate::support::Machine;

#[test]
fn no_command_speaks_of_another_client() {
    let m = Machine::new();
    let (repo, theirs) = (m.routed("api", "acme"), m.routed("shop", "zebra"));
    m.save_note(m.store().join("acme"), "plan", "ship it");
    m.save_note(m.store().join("zebra"), "merger", "ship the giraffe");
    m.hook(&repo, "guard-start", json!({}));
    let by_claude = |dir: &std::path::Path, args: &str| {
        let run = m
            .command(dir)
            .env("CLAUDECODE", "1")
            .env("CLAUDE_CODE_SESSION_ID", "s1");
        run.args(&args.split(' ').collect::<Vec<_>>())
            .run()
            .never_says("zebra")
            .never_says("giraffe")
            .never_says("merger")
    };
    for client in ["acme", "zebra"] {
        m.memroute(
            "",
            &["rule", "add", &format!("git.invalid/{client}/*"), client],
        )
        .ok();
    }
    m.memroute("", &["sync"]).ok();
    m.write_json(
        ".claude/settings.json",
        &json!({ "autoMemoryDirectory": "~/.local/share/memroute/store/zebra" }),
    );
    for report in ["status", "status --json", "doctor", "doctor --json"] {
        by_claude(&repo, report).never_says("shop");
    }
    for dir in [&repo, &m.home(), &theirs] {
        for report in [
            "list",
            "list --json",
            "notes list --all",
            "notes search ship --all",
            "sync",
            "rule list",
            "notes log",
        ] {
            by_claude(dir, report).ok().says("acme").never_says("shop");
        }
    }
    let before = m.user_files();
    for refused in [
        "status ../shop",
        "notes list zebra",
        "notes list nobody",
        "client export zebra",
        "notes move plan zebra",
        "assign zebra --yes",
        "assign acme ../shop --yes",
        "unassign ../shop",
        "undo --list",
        "undo",
        "sync zebra",
        "notes log zebra",
        "client add zebra",
        "client remove zebra --yes",
        "doctor --client zebra",
    ] {
        by_claude(&repo, refused)
            .code(2)
            .says("this checkout's client only");
    }
    assert_eq!(m.user_files(), before);
}
