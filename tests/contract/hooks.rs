//! What memroute's hooks rely on.

use serde_json::{Value, json};

use crate::api::ToolCall;
use crate::claude::on_oldest_and_newest;
use crate::support::Machine;
use crate::support::layouts::{LOCAL, OVERRIDE, merged, route};

const EVENTS: [&str; 5] = [
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "Stop",
    "SessionEnd",
];

fn hook(event: &str, command: &str) -> Value {
    json!({ "hooks": { event: [{ "hooks": [{ "type": "command", "command": command }] }] } })
}

/// Gives the repo `app` a hook that answers `event` with `answer`, and allows Bash there.
fn answer_with(machine: &Machine, event: &str, answer: &Value) {
    machine.write_json("answer.json", answer);
    let allow = json!({ "permissions": { "allow": ["Bash"] } });
    let settings = merged(allow, hook(event, r#"cat "$HOME/answer.json""#));
    machine.write_json(machine.repo("app").join(LOCAL), &settings);
}

#[test]
fn every_hook_learns_the_session_the_version_and_the_process() {
    on_oldest_and_newest(|machine, claude| {
        machine.script(
            "record",
            r#"cat > "$HOME/$1.json"; echo "$PPID $AI_AGENT $CLAUDE_PROJECT_DIR" > "$HOME/$1.env""#,
        );
        let hooks = EVENTS.map(|event| hook(event, &format!(r#"exec "$HOME/record" {event}"#)));
        let allow = json!({ "permissions": { "allow": ["Bash"] } });
        let app = machine.repo("app");
        machine.write_json(app.join(LOCAL), &hooks.into_iter().fold(allow, merged));

        let conversation = claude.prompt(&app, &[ToolCall::bash("echo $PPID $CLAUDECODE")]);
        let (pid, marker) = conversation.results[0].text.split_once(' ').unwrap();
        assert_eq!(marker, "1");
        let version = claude.version.replace('.', "-");
        for event in EVENTS {
            let input = machine.read_json(format!("{event}.json"));
            assert_eq!(input["hook_event_name"], event);
            assert_eq!(
                input["session_id"],
                conversation.output.json()["session_id"]
            );
            assert_eq!(input["cwd"], json!(app));
            assert_eq!(
                machine.read(format!("{event}.env")),
                format!("{pid} claude-code_{version}_harness {}\n", app.display())
            );
        }
    });
}

#[test]
fn a_hook_sees_the_override_only_where_it_is_in_force() {
    on_oldest_and_newest(|machine, claude| {
        let record = hook(
            "SessionStart",
            &format!(r#"printf %s "${OVERRIDE}" > "$HOME/seen""#),
        );
        let [routed, forced] = ["routed", "forced"].map(|folder| machine.text_path(folder));
        machine.write_json(
            machine.repo("app").join(LOCAL),
            &merged(route(&routed), record),
        );

        claude.prompt("app", &[]);
        assert_eq!(
            machine.read("seen"),
            if claude.is_from(251) { "" } else { &routed }
        );
        claude.prompt_with(claude.command("app").env(OVERRIDE, &forced), &[]);
        assert_eq!(
            machine.read("seen"),
            if claude.is_from(251) { forced } else { routed }
        );
    });
}

#[test]
fn a_resumed_conversation_keeps_its_session_and_a_fork_does_not() {
    on_oldest_and_newest(|machine, claude| {
        let record = hook("UserPromptSubmit", r#"cat > "$HOME/input.json""#);
        machine.write_json(machine.repo("app").join(LOCAL), &record);
        let session = |args: &[&str]| {
            claude.prompt_with(claude.command("app").args(args), &[]);
            machine.read_json("input.json")["session_id"]
                .as_str()
                .unwrap()
                .to_owned()
        };
        let first = session(&[]);
        assert_eq!(session(&["--continue"]), first);
        assert_eq!(session(&["--resume", &first]), first);
        assert_ne!(session(&["--resume", &first, "--fork-session"]), first);
    });
}

#[test]
fn a_subfolder_runs_the_hooks_of_the_root_where_it_takes_its_route() {
    on_oldest_and_newest(|machine, claude| {
        let app = machine.repo("app");
        machine.write_json(
            app.join(LOCAL),
            &hook("SessionStart", r#"touch "$HOME/ran""#),
        );
        claude.prompt(machine.mkdir("app/src"), &[]);
        assert_eq!(machine.exists("ran"), claude.is_from(211));
    });
}

#[test]
fn a_hook_can_deny_a_tool_that_a_rule_allows() {
    on_oldest_and_newest(|machine, claude| {
        let denial = json!({ "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
            "permissionDecisionReason": "Not this folder",
        }});
        answer_with(machine, "PreToolUse", &denial);
        claude
            .prompt("app", &[ToolCall::bash("touch ran")])
            .succeeded(&[false])
            .sent("Not this folder");
        assert!(!machine.exists("app/ran"));
    });
}

#[test]
fn a_hook_can_stop_a_prompt_before_any_request() {
    on_oldest_and_newest(|machine, claude| {
        answer_with(
            machine,
            "UserPromptSubmit",
            &json!({ "decision": "block", "reason": "No" }),
        );
        assert_eq!(claude.prompt("app", &[]).requests, [""; 0]);
    });
}

#[test]
fn a_hooks_context_reaches_the_model_and_its_message_does_not() {
    on_oldest_and_newest(|machine, claude| {
        let answer = json!({
            "systemMessage": "for-the-user",
            "hookSpecificOutput": { "hookEventName": "SessionStart", "additionalContext": "for-the-model" },
        });
        answer_with(machine, "SessionStart", &answer);
        claude
            .prompt("app", &[])
            .sent("for-the-model")
            .never_sent("for-the-user");
    });
}

#[test]
fn a_hook_whose_program_is_missing_stops_nothing() {
    on_oldest_and_newest(|machine, claude| {
        let missing = hook("UserPromptSubmit", "no-such-program");
        machine.write_json(machine.repo("app").join(LOCAL), &missing);
        claude.prompt("app", &[]).sent("Hello");
    });
}

#[test]
fn a_route_that_a_hook_writes_waits_for_the_next_start() {
    on_oldest_and_newest(|machine, claude| {
        machine.write("notes/MEMORY.md", "- a-fact");
        machine.write_json("route.json", &route(&machine.text_path("notes")));
        let write_route = hook("SessionStart", &format!(r#"cp "$HOME/route.json" {LOCAL}"#));
        machine.write_json(machine.repo("app").join(LOCAL), &write_route);
        claude.prompt("app", &[]).never_sent("a-fact");
        claude.prompt("app", &[]).sent("a-fact");
    });
}
