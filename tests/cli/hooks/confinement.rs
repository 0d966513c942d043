//! What memroute says when Claude Code runs it.

use serde_json::json;

use crate::support::{LOCAL, Machine, on_terminal};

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
        &json!({ "autoMemoryDirectory": m.shown(m.store().join("zebra")) }),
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
    for about_another_client in [
        "status ../shop",
        "notes list zebra",
        "notes list nobody",
        "client export zebra",
        "sync zebra",
        "notes log zebra",
        "doctor --client zebra",
    ] {
        by_claude(&repo, about_another_client)
            .code(2)
            .says("this checkout's client only");
    }
    for the_users_decision in [
        "assign zebra --yes",
        "assign acme ../shop --yes",
        "unassign",
        "notes allow plan.md",
        "notes move plan zebra",
        "sync --yes",
        "sync --allow-delete",
        "doctor --accept guards-missing .",
        "undo --list",
        "client remove zebra --yes",
    ] {
        by_claude(&repo, the_users_decision)
            .code(2)
            .says("only a person");
    }
    assert_eq!(m.user_files(), before);
}

#[test]
fn a_model_with_no_client_hears_of_none() {
    let m = Machine::new();
    m.routed("api", "acme");
    let unassigned = m.repo("new");
    let by_claude = |args: &[&str]| {
        let run = m.command(&unassigned).env("CLAUDE_CODE_CHILD_SESSION", "1");
        run.args(args).run().never_says("acme")
    };
    by_claude(&["list"]).code(2);
    by_claude(&["notes", "list", "--all"]).code(2);
    by_claude(&["status", "../api"]).code(2);
    by_claude(&["assign", "someone"]).code(2);
    by_claude(&["status", "--short"]).ok().silent();
}

#[test]
fn a_terminal_in_an_editor_is_the_users() {
    let m = Machine::new();
    let repo = m.routed("api", "acme");
    m.routed("shop", "zebra");
    let in_editor = |args: &[&str]| m.command(&repo).env("CLAUDECODE", "1").args(args);
    on_terminal(in_editor(&["list"]), &[]).ok().says("zebra");
    on_terminal(in_editor(&["unassign"]), &[]).ok();
    assert!(!m.exists(repo.join(LOCAL)));
}
