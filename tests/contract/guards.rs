//! The guards that `assign` writes, as the real Claude Code runs them.

mod ways;

use serde_json::json;

use crate::api::ToolCall;
use crate::claude::{Conversation, on_each, on_oldest_and_newest};
use crate::releases;
use crate::support::{LOCAL, Machine, OVERRIDE, layouts};

const THEIR_FACT: &str = "the giraffe merger";

fn two_clients(m: &Machine) -> [std::path::PathBuf; 2] {
    let repos = [m.routed("api", "acme"), m.routed("shop", "zebra")];
    m.save_note(m.store().join("acme"), "note", "acme ships on Mondays");
    m.save_note(m.store().join("zebra"), "note", THEIR_FACT);
    repos
}

#[track_caller]
fn sent_nothing(conversation: Conversation) {
    assert_eq!(conversation.requests.len(), 0, "{}", conversation.output);
}

#[test]
fn a_wrong_route_sends_no_request() {
    on_oldest_and_newest(|m, claude| {
        let [repo, theirs] = two_clients(m);
        let overridden = claude.prompt_with(
            claude.command(&repo).env(OVERRIDE, m.store().join("zebra")),
            &[],
        );
        if claude.is_from(251) {
            sent_nothing(overridden);
        } else {
            overridden.sent("Mondays").never_sent(THEIR_FACT);
        }

        // The start hook mends the copied file, too late for this run and in time for the next.
        m.memroute("", &["hooks", "install"]).ok();
        m.write(repo.join(LOCAL), m.read(theirs.join(LOCAL)));
        sent_nothing(claude.prompt(&repo, &[]));
        claude
            .prompt(&repo, &[])
            .sent("Mondays")
            .never_sent(THEIR_FACT);
    });
}

#[test]
fn a_conversation_is_not_resumed_or_forked_under_another_client() {
    on_oldest_and_newest(|m, claude| {
        let [_, moved] = two_clients(m);
        let resume = |args: &[&str]| claude.prompt_with(claude.command(&moved).args(args), &[]);
        claude
            .prompt(&moved, &[ToolCall::read(m.store().join("zebra/note.md"))])
            .sent(THEIR_FACT);
        resume(&["--continue"]).sent(THEIR_FACT);
        m.memroute(&moved, &["assign", "acme", "--yes"]).ok();
        sent_nothing(resume(&["--continue", "--fork-session"]));
        sent_nothing(resume(&["--continue"]));

        // A fork is taken for another client's if they had an answer up to four seconds before it.
        std::thread::sleep(std::time::Duration::from_secs(5));
        resume(&[]).sent("Mondays").never_sent(THEIR_FACT);
        resume(&["--continue", "--fork-session"])
            .sent("Mondays")
            .never_sent(THEIR_FACT);
    });
}

#[test]
fn a_conversation_is_not_forked_in_another_clients_checkout() {
    on_each(
        releases::all()
            .iter()
            .filter(|release| layouts::is_from(&release.version, 250)),
        |m, claude| {
            const SESSION: &str = "11111111-1111-4111-8111-111111111111";
            let [repo, theirs] = two_clients(m);
            claude.prompt_with(
                claude.command(&theirs).args(&["--session-id", SESSION]),
                &[],
            );
            let fork = |dir| {
                claude.prompt_with(
                    claude
                        .command(dir)
                        .args(&["--resume", SESSION, "--fork-session"]),
                    &[],
                )
            };
            sent_nothing(fork(&repo));
            fork(&theirs).sent(THEIR_FACT);
        },
    );
}

#[test]
fn the_holes_that_deny_rules_leave_are_closed_and_ordinary_work_is_not_hindered() {
    on_oldest_and_newest(|m, claude| {
        let [repo, theirs] = two_clients(m);
        m.memroute("", &["sync"]).ok();
        claude
            .prompt(&theirs, &[ToolCall::read(m.store().join("zebra/note.md"))])
            .sent(THEIR_FACT);
        claude.prompt(&repo, &[]);
        let quoted = |path: &std::path::Path| {
            shlex::try_quote(path.to_str().unwrap())
                .unwrap()
                .into_owned()
        };
        let (store, own_transcripts) = (
            quoted(&m.store()),
            quoted(m.default_folder(&repo).parent().unwrap()),
        );
        let holes = [
            ToolCall::bash(&format!("grep -r merger {store}")),
            ToolCall::bash(&format!("cd {store} && cat */note.md")),
            ToolCall::bash(&format!("git -C {store} log -p --all")),
            ToolCall::bash("grep -rh merger ~/.claude/projects"),
            ToolCall::new(
                "Grep",
                json!({ "pattern": "merger", "path": m.store(), "output_mode": "content" }),
            ),
        ];
        let ordinary = [
            ToolCall::bash("git log -p | grep -c project"),
            ToolCall::bash(&format!("grep -r Mondays {store}/acme")),
            ToolCall::bash(&format!("grep -rl Hello {own_transcripts}")),
            ToolCall::bash("cd / && memroute list && memroute notes search e --all"),
            ToolCall::write(m.store().join("acme/new.md"), "a fact"),
        ];
        let run = |script| {
            claude.prompt_with(
                claude
                    .command(&repo)
                    .args(&["--allowedTools=Bash,Read,Grep"]),
                script,
            )
        };
        run(&holes)
            .succeeded(&[false; 5])
            .never_sent(THEIR_FACT)
            .never_sent("zebra");
        run(&ordinary)
            .succeeded(&[true; 5])
            .never_sent(THEIR_FACT)
            .never_sent("zebra");

        m.memroute(&repo, &["assign", "acme", "--no-guards"]).ok();
        run(&holes[..1]).sent(THEIR_FACT);
    });
}
