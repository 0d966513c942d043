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
        let run = m.command(dir).env("CLAUDECODE", "1").env("CLAUDE_CODE_SESSION_ID", "s1");
        run.args(&args.split(' ').collect::<Vec<_>>())
            .run()
            .never_says("zebra")
            .never_says("giraffe")
            .never_says("merger")
    };
    let before = m.user_files();
    for dir in [&repo, &m.home(), &theirs] {
        for report in ["list", "list --json", "notes list --all", "notes search ship --all"] {
            by_claude(dir, report).ok().says("acme").never_says("shop");
        }
    }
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
    ] {
        by_claude(&repo, refused).code(2).says("this checkout's client only");
    }
    assert_eq!(m.user_files(), before);
}
