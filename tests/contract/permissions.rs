//! How Claude Code reads the permission rules that a route is made of.

use std::collections::BTreeSet;
use std::path::PathBuf;

use memroute::claude::rules;
use serde_json::json;

use crate::api::ToolCall;
use crate::claude::{Claude, on_oldest_and_newest};
use crate::support::Machine;
use crate::support::layouts::{LOCAL, merged, route};

/// The end of a `Read` deny rule, the names that it covers, and some that it does not.
const PATTERNS: &[(&str, &[&str], &[&str])] = &[
    ("acme", &["acme", "ACME"], &["acme2"]),
    ("a (é)", &["a (é)", "a (É)"], &["a"]),
    (r"\[a\]\*", &["[a]*"], &["a"]),
    ("a?*", &["ab", "a🚀"], &["a"]),
    ("[b-z]*", &["b", "Zed"], &["a", "é"]),
    ("[A-Z]*", &["a"], &["0"]),
    (
        r"[ -@\[-`]*",
        &[" x", "!", "*", ".git", "9", "]", "\\", "_"],
        &["a", "Z"],
    ),
    ("[{-\u{ffff}]*", &["~", "é", "客", "🚀"], &["z"]),
    ("[b-z]*/**/**", &["b"], &["a"]),
    ("[!a]*", &["a"], &["b"]),
    ("[^a]*", &["a"], &["b"]),
    ("[0*]*", &[], &["0", "*"]),
];

#[test]
fn deny_rules_ignore_case_and_take_only_positive_ranges() {
    on_oldest_and_newest(|machine, claude| {
        let (mut deny, mut reads, mut readable) = (Vec::new(), Vec::new(), Vec::new());
        for (row, (pattern, covered, missed)) in PATTERNS.iter().enumerate() {
            let store = machine.path(format!("store{row}"));
            deny.push(format!("Read(/{}/{pattern})", store.display()));
            for name in covered.iter().chain(*missed) {
                reads.push(ToolCall::read(
                    machine.write(store.join(name).join("note.md"), "A note"),
                ));
                readable.push(missed.contains(name));
            }
        }
        let settings = json!({ "permissions": { "allow": ["Read"], "deny": deny } });
        machine.write_json(machine.repo("app").join(LOCAL), &settings);
        claude.prompt("app", &reads).succeeded(&readable);
    });
}

#[test]
fn an_absolute_path_in_a_rule_needs_two_slashes() {
    on_oldest_and_newest(|machine, claude| {
        let notes = ["one", "two"].map(|name| machine.write(name, "A note"));
        let deny = [
            format!("Read({})", notes[0].display()),
            format!("Read(/{})", notes[1].display()),
        ];
        let settings = json!({ "permissions": { "allow": ["Read"], "deny": deny } });
        machine.write_json(machine.repo("app").join(LOCAL), &settings);
        claude
            .prompt("app", &notes.map(ToolCall::read))
            .succeeded(&[true, false]);
    });
}

#[test]
fn a_deny_rule_stops_cat_but_not_grep_over_a_parent_folder() {
    on_oldest_and_newest(|machine, claude| {
        let note = machine.write("store/other/note.md", "the-secret");
        let deny = format!("Read(/{}/**)", machine.text_path("store/other"));
        let settings = json!({ "permissions": { "allow": ["Bash"], "deny": [deny] } });
        machine.write_json(machine.repo("app").join(LOCAL), &settings);
        let cat = ToolCall::bash(&format!("cat {}", note.display()));
        claude
            .prompt("app", &[cat])
            .succeeded(&[false])
            .never_sent("the-secret");
        let grep = ToolCall::bash(&format!("grep -r secret {}", machine.text_path("store")));
        claude.prompt("app", &[grep]).sent("the-secret");
    });
}

#[test]
fn old_versions_let_the_grep_tool_search_a_denied_folder_from_above() {
    on_oldest_and_newest(|machine, claude| {
        machine.write("store/other/note.md", "the-secret");
        let deny = rules::all_but(&machine.path("store"), "own", []);
        machine.write_json(
            format!("app/{LOCAL}"),
            &json!({ "permissions": { "allow": ["Grep"], "deny": deny } }),
        );
        let search =
            json!({ "pattern": "secret", "path": machine.path("store"), "output_mode": "content" });
        let command = claude.command("app").args(&["--tools", "Grep"]);
        let conversation = claude
            .prompt_with(command, &[ToolCall::new("Grep", search)])
            .succeeded(&[true]);
        if claude.is_from(250) {
            conversation.never_sent("the-secret");
        } else if !claude.is_from(211) {
            conversation.sent("the-secret");
        }
    });
}

#[test]
fn under_the_override_a_save_needs_a_rule_and_a_folder_outside_dot_claude() {
    on_oldest_and_newest(|machine, claude| {
        let app = machine.repo("app");
        for (folder, ruled, saved) in [
            ("notes", false, false),
            ("notes", true, true),
            (".claude/notes", true, false),
        ] {
            let folder = machine.text_path(folder);
            let allow = Vec::from_iter(ruled.then(|| format!("Edit(/{folder}/**)")));
            let settings = merged(route(&folder), json!({ "permissions": { "allow": allow } }));
            machine.write_json(app.join(LOCAL), &settings);
            let save = ToolCall::write(format!("{folder}/{ruled}.md"), "A note");
            claude
                .prompt(&app, &[save])
                .succeeded(&[saved || claude.is_from(251)]);
        }
    });
}

/// Names that differ from `name` in one place, or that start or end it, by every sort of character.
fn neighbours(name: &str) -> BTreeSet<String> {
    let odd = " !\"#$%&'()*+,-.09:?@Z[\\]^_`az{|}~é客🚀";
    let cuts = name.char_indices().map(|(at, _)| at).chain([name.len()]);
    let starts = cuts.map(|at| &name[..at]);
    let mut names: BTreeSet<String> = starts.clone().map(str::to_owned).collect();
    names.extend(starts.flat_map(|start| odd.chars().map(move |next| format!("{start}{next}x"))));
    names.extend(name.char_indices().flat_map(|(at, own)| {
        let near = [u32::from(own) - 1, u32::from(own) + 1]
            .into_iter()
            .filter_map(char::from_u32);
        near.filter(|other| *other != '/' && !other.is_control())
            .map(move |other| format!("{}{other}", &name[..at]))
    }));
    names.retain(|other| !other.is_empty() && other != name);
    names
}

/// Whether Claude Code lets each file be read, under a broad allow rule and these deny rules.
fn readable(
    machine: &Machine,
    claude: &Claude,
    deny: &[String],
    files: &[PathBuf],
) -> Vec<PathBuf> {
    let settings = json!({ "permissions": { "allow": ["Read"], "deny": deny } });
    machine.write_json(format!("app/{LOCAL}"), &settings);
    let reads: Vec<_> = files
        .iter()
        .map(|file| ToolCall::read(machine.write(file, "A note")))
        .collect();
    let results = claude.prompt("app", &reads).results;
    assert_eq!(results.len(), files.len());
    files
        .iter()
        .zip(results)
        .filter(|(_, result)| !result.failed)
        .map(|(file, _)| file.clone())
        .collect()
}

#[test]
fn the_rules_for_all_but_one_name_cover_every_neighbour() {
    on_oldest_and_newest(|machine, claude| {
        for (row, name) in ["a-0", "z_.9", "É 客"].into_iter().enumerate() {
            let store = machine.path(format!("store{row}"));
            let own = store.join(name).join("note.md");
            let others = neighbours(name);
            let deny = rules::all_but(&store, name, others.iter().map(String::as_str));
            let notes = others.iter().map(|other| store.join(other).join("note.md"));
            let files: Vec<_> = notes.chain([own.clone()]).collect();
            assert_eq!(readable(machine, claude, &deny, &files), [own]);
        }
    });
}

#[test]
fn four_rules_cover_clients_that_they_were_not_told_of() {
    on_oldest_and_newest(|machine, claude| {
        let store = machine.path("store");
        let deny = rules::all_but(&store, "northwind-traders", []);
        let notes = [
            "northwind-traders/note.md",
            "northwind-traders/repos/a/x",
            "acme/note.md",
            "n/note.md",
            "northwind/note.md",
            "northwind-traders-eu/deep/note.md",
            "Southwind-Traders/note.md",
            ".git/config",
        ]
        .map(|note| store.join(note));
        assert_eq!(deny.len(), 4);
        assert_eq!(readable(machine, claude, &deny, &notes), notes[..2]);
    });
}

#[test]
fn the_rules_hold_whatever_the_path_of_the_store() {
    on_oldest_and_newest(|machine, claude| {
        let paths =
            r##"my store|ends |[a]|a[|a]|*|a**b|a?|(a)|a)|a(|{a,b}|a\b|$a|!a|#a|a+^|"a'|é客🚀"##;
        let stores: Vec<_> = paths
            .split('|')
            .chain(["a|b"])
            .enumerate()
            .map(|(row, path)| machine.path(format!("{row}/{path}")))
            .collect();
        let deny: Vec<_> = stores
            .iter()
            .flat_map(|store| {
                [
                    rules::all_but(store, "a", []),
                    vec![rules::below("Read", &store.join("a/private"))],
                ]
            })
            .flatten()
            .collect();
        let notes_in = |folder: &'static str| {
            stores
                .iter()
                .map(move |store| store.join(folder).join("note.md"))
        };
        let files: Vec<_> = ["a", "ab", "b", "a/private"]
            .into_iter()
            .flat_map(notes_in)
            .collect();
        assert_eq!(
            readable(machine, claude, &deny, &files),
            Vec::from_iter(notes_in("a"))
        );
    });
}
