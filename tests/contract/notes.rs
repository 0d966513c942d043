//! What Claude Code loads from a memory folder.

use std::fs;

use memroute::claude::{Config, Surroundings, Version};
use serde_json::json;

use crate::api::ToolCall;
use crate::claude::{Claude, on_oldest_and_newest};
use crate::support::Machine;
use crate::support::layouts::{LOCAL, route};

fn route_to_index(machine: &Machine, folder: &str, index: &str) {
    machine.write(format!("{folder}/MEMORY.md"), index);
    machine.write_json(format!("app/{LOCAL}"), &route(&machine.text_path(folder)));
}

#[test]
fn the_first_200_lines_of_the_index_load() {
    on_oldest_and_newest(|machine, claude| {
        let index: String = (1..=202).map(|line| format!("- line-{line}.\n")).collect();
        route_to_index(machine, "notes", &index);
        // The notice of the cut may quote the first line that was cut.
        claude
            .prompt("app", &[])
            .sent("line-200.")
            .never_sent("line-202.");
    });
}

#[test]
fn about_25_000_characters_of_the_index_load() {
    on_oldest_and_newest(|machine, claude| {
        let line_of_250 = |line| format!("line-{line:03}.{}\n", "客".repeat(240));
        route_to_index(
            machine,
            "notes",
            &(1..=110).map(line_of_250).collect::<String>(),
        );
        claude
            .prompt("app", &[])
            .sent("line-099.")
            .never_sent("line-102.");
    });
}

#[test]
fn continuing_after_a_change_of_route_sends_old_notes_again() {
    on_oldest_and_newest(|machine, claude| {
        route_to_index(machine, "old", "- old-fact");
        let note = machine.write("old/note.md", "old-note");
        claude
            .prompt("app", &[ToolCall::read(note)])
            .sent("old-fact")
            .sent("old-note");
        route_to_index(machine, "new", "- new-fact");
        let continued = claude.prompt_with(claude.command("app").arg("--continue"), &[]);
        assert!(continued.sent("old-note").has_sent("old-fact") || !claude.is_from(358));
        claude
            .prompt("app", &[])
            .sent("new-fact")
            .never_sent("old-fact");
    });
}

#[test]
fn memroute_knows_when_blocking_outside_reads_withholds_the_index() {
    type Arrange = fn(&Machine, &Claude);
    let track: Arrange = |machine, _| drop(machine.git("app", &["add", "--force", ".claude"]));
    let cases: [(&str, Arrange, bool); 6] = [
        ("the user's own", |_, _| (), false),
        ("tracked", track, true),
        (
            "no longer tracked",
            |machine, claude| {
                machine.git("app", &["add", "--force", ".claude"]);
                claude.prompt("app", &[]);
                machine.git("app", &["rm", "-r", "--cached", ".claude"]);
            },
            true,
        ),
        (
            "in no repo",
            |machine, _| fs::remove_dir_all(machine.path("app/.git")).unwrap(),
            true,
        ),
        (
            "behind a link",
            |machine, _| {
                fs::rename(machine.path("app/.claude"), machine.path("shared")).unwrap();
                machine.symlink("shared", "app/.claude");
            },
            true,
        ),
        (
            "in project",
            |machine, _| {
                fs::rename(
                    machine.path("app").join(LOCAL),
                    machine.path("app/.claude/settings.json"),
                )
                .unwrap();
            },
            true,
        ),
    ];
    for (name, arrange, withheld) in cases {
        on_oldest_and_newest(|machine, claude| {
            let app = machine.repo("app");
            route_to_index(machine, "notes", "- a-fact");
            let block = json!({ "permissions": { "blockReadsOutsideWorkingDirectories": true } });
            machine.write_json(".claude/settings.json", &block);
            arrange(machine, claude);

            let withheld = withheld && claude.is_from(251);
            let config = Config {
                home: machine.home(),
                dir: machine.path(".claude"),
                global_file: machine.path(".claude.json"),
                managed_dir: machine.managed(),
            };
            let surroundings = Surroundings::observe(config);
            let version = Version::find(claude.version).unwrap();
            assert_eq!(
                surroundings
                    .at(&app)
                    .index_block(version)
                    .unwrap()
                    .is_some(),
                withheld,
                "{name}"
            );
            assert_eq!(
                claude.prompt(&app, &[]).has_sent("a-fact"),
                !withheld,
                "{name}"
            );
        });
    }
}
