//! Personal notes reach every client's model, and no model can add to them.

use serde_json::json;

use crate::api::ToolCall;
use crate::claude::on_oldest_and_newest;
use crate::repo_notes::requests_around_compaction;

#[test]
fn personal_notes_load_whole_for_another_client_and_import_nothing() {
    on_oldest_and_newest(|machine, claude| {
        machine.routed("api", "acme");
        machine.routed("shop", "globex");
        let folder = machine.store().join("acme");
        let outside = machine.write("diary.md", "dear-diary");
        machine.write(
            folder.join("import.md"),
            format!("Read @{} first.\n", outside.display()),
        );
        for name in ["first", "second"] {
            let text = format!("{name}-start {}{name}-end\n", "word ".repeat(1700));
            machine.write(folder.join(format!("{name}.md")), text);
        }
        let share = ["notes", "share", "import", "first", "second", "--yes"];
        machine.memroute("api", &share).ok();

        let conversation = claude.prompt("shop", &[]);
        let conversation = conversation.sent("first-start").sent("first-end");
        let conversation = conversation.sent("second-start").sent("second-end");
        conversation
            .sent("diary.md first")
            .never_sent("dear-diary")
            .never_sent("acme");

        machine.write(
            machine.store().join("personal.notes/first.md"),
            "first-start, as at Acme",
        );
        claude
            .prompt("shop", &[])
            .sent("second-start")
            .never_sent("first-start");
    });
}

#[test]
fn personal_notes_outlast_compaction_and_reach_a_subagent() {
    on_oldest_and_newest(|machine, claude| {
        machine.routed("api", "acme");
        let shop = machine.routed("shop", "globex");
        machine.write(machine.store().join("acme/terse.md"), "personal-fact");
        machine
            .memroute("api", &["notes", "share", "terse", "--yes"])
            .ok();
        for request in requests_around_compaction(claude, &shop) {
            assert_eq!(request.matches("personal-fact").count(), 1);
        }

        let task = json!({ "description": "Look", "prompt": "sub-task", "subagent_type": "general-purpose" });
        let conversation = claude.prompt(&shop, &[ToolCall::new("Agent", task)]);
        let launch = r#""subagent_type":"general-purpose""#;
        let mut requests = conversation.requests.iter();
        let request =
            requests.find(|request| request.contains("sub-task") && !request.contains(launch));
        assert!(request.unwrap().contains("personal-fact"));
    });
}

#[test]
fn the_model_cannot_write_a_personal_note_or_share_one() {
    on_oldest_and_newest(|machine, claude| {
        // The start and the end of this name are those of the folder of personal notes.
        machine.routed("api", "peaches");
        let own = machine.store().join("peaches");
        machine.save_note(&own, "terse", "keep it short");
        machine.save_note(&own, "plan", "the giraffe merger");
        machine
            .memroute("api", &["notes", "share", "terse", "--yes"])
            .ok();
        machine.edit_local("api", |settings| {
            let allowed = settings["permissions"]["allow"].as_array_mut().unwrap();
            allowed.extend([json!("Bash"), json!("Write"), json!("Edit")]);
        });

        let folder = machine.store().join("personal.notes");
        let script = [
            ToolCall::write(folder.join("new.md"), "the giraffe merger"),
            ToolCall::bash(&format!(
                "cp {}/plan.md {}/",
                own.display(),
                folder.display()
            )),
            ToolCall::bash("memroute notes share plan --yes"),
            ToolCall::write(own.join("fine.md"), "a note of its own"),
        ];
        claude
            .prompt("api", &script)
            .succeeded(&[false, false, false, true]);
        let names = memroute::store::FolderContents::list(&folder)
            .unwrap()
            .files;
        assert_eq!(names, ["MEMORY.md", "terse.md"]);
    });
}
