//! Logins, `memroute run`, forks, and routes that do not take effect, through the real Claude Code.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::api::ToolCall;
use crate::claude::{Conversation, on_oldest_and_newest};
use crate::support::{LOCAL, Machine, OVERRIDE, Run};
use crate::terminal::Terminal;

const OWN_FACT: &str = "acme ships on Mondays";
const THEIR_FACT: &str = "the giraffe merger";

fn two_clients(m: &Machine) -> [PathBuf; 2] {
    let repos = [m.routed("api", "acme"), m.routed("shop", "zebra")];
    m.save_note(m.store().join("acme"), "note", OWN_FACT);
    m.save_note(m.store().join("zebra"), "note", THEIR_FACT);
    repos
}

fn run(m: &Machine, dir: impl AsRef<Path>) -> Run {
    m.command(dir).args(&["run", "--"])
}

fn log_in(m: &Machine, email: &str) {
    let mut global = if m.exists(".claude.json") {
        m.read_json(".claude.json")
    } else {
        json!({})
    };
    global["oauthAccount"] = json!({ "emailAddress": email });
    m.write_json(".claude.json", &global);
}

#[track_caller]
fn sent_nothing(conversation: Conversation) {
    assert_eq!(conversation.requests.len(), 0, "{}", conversation.output);
}

#[test]
fn notes_under_a_config_folder_stay_with_that_login() {
    on_oldest_and_newest(|m, claude| {
        let repo = m.repo("api");
        let aliased = |dir| {
            claude
                .command(dir)
                .env("CLAUDE_CONFIG_DIR", m.path(".claude-acme"))
        };
        m.save_note(m.default_folder_in(".claude-acme", &repo), "note", OWN_FACT);
        claude.prompt_with(aliased("api"), &[]).sent(OWN_FACT);

        m.memroute(&repo, &["assign", "acme"]).ok();
        m.routed("shop", "zebra");
        claude.prompt_with(aliased("api"), &[]).sent(OWN_FACT);
        claude.prompt_with(run(m, &repo), &[]).sent(OWN_FACT);
        sent_nothing(claude.prompt(&repo, &[]));
        sent_nothing(claude.prompt_with(aliased("shop"), &[]));
    });
}

#[test]
fn an_account_that_changes_under_an_open_window_blocks_its_next_prompt() {
    on_oldest_and_newest(|m, claude| {
        let [repo, _] = two_clients(m);
        m.memroute("", &["client", "set", "acme", "--account", "me@acme.test"])
            .ok();
        log_in(m, "me@acme.test");
        if cfg!(target_os = "linux") {
            let with_token = claude
                .command(&repo)
                .env("CLAUDE_CODE_OAUTH_TOKEN", "stand-in");
            sent_nothing(claude.prompt_with(with_token, &[]));
        }

        let window = Terminal::open_with(m, &repo, run(m, &repo));
        assert!(window.prompt("first words", &[]).has_sent(OWN_FACT));
        // Claude Code saves that file after a turn, and may overwrite a change made just then.
        window.wait_until("the other login", || {
            log_in(m, "me@home.test");
            std::thread::sleep(std::time::Duration::from_secs(2));
            m.read(".claude.json").contains("me@home.test")
        });
        window.begin_prompt("second words", &[]);
        window.wait_for("tied to the account");
        assert!(!window.recording().has_sent("second words"));
    });
}

#[test]
fn run_routes_and_guards_from_a_subfolder_with_a_committed_local_file() {
    on_oldest_and_newest(|m, claude| {
        two_clients(m);
        m.memroute("", &["hooks", "install"]).ok();
        let shared = m.repo("shared");
        let elsewhere = m.path("elsewhere");
        let committed = json!({ "autoMemoryDirectory": elsewhere, "env": { OVERRIDE: elsewhere } });
        m.write_json(shared.join(LOCAL), &committed);
        let mut user_settings = m.read_json(".claude/settings.json");
        user_settings["env"] = committed["env"].clone();
        m.write_json(".claude/settings.json", &user_settings);
        m.git(&shared, &["add", "--force", LOCAL]);
        m.memroute(&shared, &["assign", "acme", "--run-only"]).ok();
        let subfolder = m.mkdir("shared/src");
        sent_nothing(claude.prompt(&shared, &[]));

        let saved = m.store().join("acme/new.md");
        let script = [
            ToolCall::read(m.store().join("zebra/note.md")),
            ToolCall::bash(&format!("grep -r giraffe {}", m.store().display())),
            ToolCall::new("Write", json!({ "file_path": saved, "content": "new" })),
        ];
        let allow_bash = ["--settings", r#"{"permissions":{"allow":["Bash"]}}"#];
        claude
            .prompt_with(run(m, &subfolder).args(&allow_bash), &script)
            .succeeded(&[false, false, true])
            .sent(OWN_FACT)
            .never_sent(THEIR_FACT);
        claude.prompt_with(run(m, &shared), &[]).sent(OWN_FACT);
        let window = Terminal::open_with(m, &shared, run(m, &shared));
        assert!(window.prompt("Hello", &[]).has_sent(OWN_FACT));
    });
}

#[test]
fn run_passes_claude_codes_own_commands_on() {
    on_oldest_and_newest(|m, claude| {
        let [repo, _] = two_clients(m);
        run(m, &repo)
            .arg("--version")
            .run()
            .ok()
            .says(claude.version);
        run(m, &repo)
            .args(&["mcp", "list"])
            .run()
            .ok()
            .says("No MCP servers");
        run(m, &repo).arg("--no-such-flag").run().code(1);
    });
}

#[test]
fn a_route_that_is_not_loaded_blocks_the_prompt_whatever_the_cause() {
    on_oldest_and_newest(|m, claude| {
        let [repo, _] = two_clients(m);
        m.memroute("", &["hooks", "install"]).ok();
        claude.prompt(&repo, &[]).sent(OWN_FACT);

        // memroute knows nothing of this flag.
        let without_local = claude.command(&repo).args(&["--setting-sources", "user"]);
        sent_nothing(claude.prompt_with(without_local, &[]));

        let from_subfolder = claude.prompt(m.mkdir("api/src"), &[]);
        assert_eq!(from_subfolder.has_sent("Hello"), claude.is_from(211));

        let window = Terminal::open(m, claude, &repo);
        window.begin_prompt("Hello", &[]);
        if claude.is_from(157) {
            window.wait_until("the answer", || window.has_ended_turn());
        } else {
            window.wait_for("memroute run");
        }
        assert_eq!(window.recording().has_sent("Hello"), claude.is_from(157));
        drop(window);

        m.write(
            repo.join(LOCAL),
            m.read(repo.join(LOCAL)).replacen('{', "{,", 1),
        );
        sent_nothing(claude.prompt(&repo, &[]));
    });
}

#[test]
fn a_fork_whose_source_is_not_named_by_its_id_is_recognised() {
    on_oldest_and_newest(|m, claude| {
        let [repo, theirs] = two_clients(m);
        claude
            .prompt(&theirs, &[ToolCall::read(m.store().join("zebra/note.md"))])
            .sent(THEIR_FACT);
        // The repo's folder of transcripts gets the other client's, as when two paths share it.
        let transcripts = |checkout| m.default_folder(checkout).parent().unwrap().to_owned();
        for entry in transcripts(&theirs).read_dir().unwrap() {
            let file = entry.unwrap().path();
            if file.is_file() {
                let text = m
                    .read(&file)
                    .replace(&m.text_path(&theirs), &m.text_path(&repo));
                m.write(transcripts(&repo).join(file.file_name().unwrap()), text);
            }
        }
        let fork = || {
            claude
                .command(&repo)
                .args(&["--continue", "--fork-session"])
        };
        let unguarded = fork().args(&[
            "--settings",
            r#"{"disableAllHooks":true}"#,
            "--no-session-persistence",
        ]);
        claude.prompt_with(unguarded, &[]).sent(THEIR_FACT);
        sent_nothing(claude.prompt_with(fork(), &[]));
    });
}
