//! Paths that differ only in case or Unicode form. Each test finds out whether the scratch disk
//! takes them for one place, and asserts what is right for that disk.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{LOCAL, Machine};

const CASES: (&str, &str) = ("Web", "web");
const FORMS: (&str, &str) = ("caf\u{e9}", "cafe\u{301}");

fn rename(m: &Machine, from: impl AsRef<Path>, to: impl AsRef<Path>) {
    std::fs::rename(m.path(from), m.path(to)).unwrap();
}

/// The checks that `doctor` fails, apart from those on the installed Claude Code and the hooks.
fn findings(m: &Machine) -> Vec<String> {
    let report = m.memroute("", &["doctor", "--json"]).json();
    let findings = report["findings"].as_array().unwrap().iter();
    let checks = findings.map(|finding| finding["check"].as_str().unwrap().to_owned());
    checks.filter(|check| check != "hooks-missing").collect()
}

/// The tool guard's answer to a call: `ask`, `deny`, or null.
fn decision(m: &Machine, dir: &str, tool: &str, input: Value) -> Value {
    let output = m.hook(
        dir,
        "guard-tool",
        json!({ "tool_name": tool, "tool_input": input }),
    );
    if output.stdout.is_empty() {
        return Value::Null;
    }
    output.json()["hookSpecificOutput"]["permissionDecision"].take()
}

fn reading(m: &Machine, dir: &str, file: impl AsRef<Path>) -> Value {
    decision(m, dir, "Read", json!({ "file_path": m.path(file) }))
}

/// What Claude Code leaves of a conversation that it was told had started in `start`.
fn converse(m: &Machine, start: &str, text: &str) {
    let cwd = m.text_path(start);
    let line = json!({ "cwd": cwd, "text": text });
    m.write(
        m.default_folder(start)
            .with_file_name(format!("{text}.jsonl")),
        format!("{line}\n"),
    );
    let mut known = json!({});
    if m.exists(".claude.json") {
        known = m.read_json(".claude.json");
    }
    known["projects"][&cwd] = json!({ "lastPrompt": text });
    m.write_json(".claude.json", &known);
}

#[test]
fn a_path_rule_covers_the_spellings_that_the_disk_accepts() {
    for names @ (in_rule, on_disk) in [CASES, FORMS] {
        for (rule, repo) in [
            ("~/NAME/**", "NAME/api"),
            ("~/work/NAME-*", "work/NAME-api"),
        ] {
            let m = Machine::new();
            let (rule, repo) = (rule.replace("NAME", in_rule), repo.replace("NAME", on_disk));
            m.memroute("", &["client", "add", "acme"]).ok();
            m.memroute("", &["rule", "add", &rule, "acme"]).ok();
            m.hook(m.repo(&repo), "start", json!({}));
            let is_one = m.is_one_place(names);
            assert_eq!(m.client_at(&repo) == "acme", is_one, "{rule}");

            let respelled = rule.replace(in_rule, on_disk);
            m.memroute("", &["rule", "remove", &respelled])
                .code(if is_one { 0 } else { 2 });
        }
    }
}

#[test]
fn a_checkout_renamed_by_spelling_keeps_one_assignment() {
    for (old, new) in [CASES, FORMS] {
        let m = Machine::new();
        m.memroute(
            m.repo_with_remote(old, "https://git.invalid/team/web"),
            &["assign", "acme"],
        )
        .ok();
        rename(&m, old, new);
        m.hook(new, "guard-prompt", json!({})).silent();
        assert_eq!(findings(&m), ["checkout-moved"]);
        m.memroute("", &["doctor", "--fix"]).ok();
        assert_eq!(findings(&m), [""; 0]);
        assert_eq!(m.state().join("checkouts").read_dir().unwrap().count(), 1);

        rename(&m, new, old);
        m.memroute(old, &["unassign"]).ok();
        assert!(!m.exists(Path::new(old).join(LOCAL)));
        assert_eq!(findings(&m), [""; 0]);
    }
}

#[test]
fn a_checkout_is_found_by_any_spelling_that_leads_to_it() {
    let m = Machine::new();
    let is_one = m.is_one_place(CASES);
    m.routed("Web", "acme");
    m.mkdir("web");
    assert_eq!(m.client_at("web") == "acme", is_one);
    m.hook("web", "guard-prompt", json!({})).silent();

    std::fs::remove_dir_all(m.path("Web")).unwrap();
    let output = m.memroute("", &["unassign", "web"]).ok();
    assert_eq!(output.stdout.contains("from acme"), is_one, "{output}");
}

#[test]
fn a_new_repo_at_another_spelling_gets_no_notes_of_the_former_client() {
    let m = Machine::new();
    m.routed("Web", "zebra");
    m.save_note(m.default_folder("Web"), "theirs", "For zebra.");
    std::fs::remove_dir_all(m.path("Web")).unwrap();
    let repo = m.repo_with_remote("web", "https://git.invalid/other/site");
    m.memroute(&repo, &["assign", "acme", "--yes"]).ok();
    assert_eq!(m.client_at(&repo), "acme");
    assert_eq!(
        m.places_holding("For zebra.")
            .iter()
            .find(|place| place.contains("acme")),
        None
    );
    assert!(m.exists(m.default_folder("Web").join("theirs.md")));
}

#[test]
fn a_clients_folder_in_another_case_is_its_folder_if_the_disk_says_so() {
    let m = Machine::new();
    let repo = m.routed("api", "acme");
    m.routed("shop", "zebra");
    m.save_note(m.store().join("acme"), "plan", "A fact.");
    rename(&m, m.store().join("acme"), m.store().join("Acme"));
    let note = m.store().join("Acme/plan.md");
    assert_eq!(reading(&m, "shop", &note), "deny");
    if !m.is_one_place(CASES) {
        assert_eq!(reading(&m, "api", &note), "deny");
        assert!(findings(&m).contains(&"deny-gap".to_owned()));
        return;
    }
    m.hook(&repo, "guard-start", json!({})).silent();
    m.hook(&repo, "guard-prompt", json!({})).silent();
    assert_eq!(reading(&m, "api", &note), Value::Null);
    assert_eq!(m.client_at(&repo), "acme");
    assert_eq!(findings(&m), [""; 0]);
    m.memroute(&repo, &["assign", "acme"])
        .ok()
        .says("Already routed");

    m.memroute("", &["client", "remove", "acme", "--purge", "--yes"])
        .ok();
    assert!(!m.exists(repo.join(LOCAL)));
    assert_eq!(m.places_holding("A fact."), [""; 0]);
}

#[test]
fn no_spelling_gets_a_tool_into_another_clients_files() {
    for names @ (theirs, typed) in [CASES, FORMS] {
        let m = Machine::new();
        m.routed("api", "acme");
        let repo = m.repo_with_remote(format!("{theirs}/shop"), "https://git.invalid/team/shop");
        m.memroute(repo, &["assign", "zebra"]).ok();
        m.mkdir(typed);
        let expected = if m.is_one_place(names) {
            json!("ask")
        } else {
            Value::Null
        };
        assert_eq!(
            reading(&m, "api", format!("{typed}/shop/README.md")),
            expected
        );
        let search = json!({ "pattern": "x", "path": m.path(typed) });
        assert_eq!(decision(&m, "api", "Grep", search), expected);
    }
}

#[test]
fn the_store_and_claude_codes_files_are_guarded_in_each_spelling() {
    let m = Machine::new();
    m.routed("api", "acme");
    m.routed("shop", "zebra");
    converse(&m, "api", "ours");
    converse(&m, "shop", "theirs");
    let shouted = |file: &Path| {
        let below_home = file.strip_prefix(m.home()).unwrap();
        below_home.to_str().unwrap().to_uppercase()
    };
    let expected = if m.is_one_place(CASES) {
        json!("deny")
    } else {
        Value::Null
    };
    for closed in [
        m.save_note(m.store().join("zebra"), "plan", "A fact."),
        m.default_folder("shop").with_file_name("theirs.jsonl"),
        m.write(".claude.json.backup", "{}"),
    ] {
        assert_eq!(reading(&m, "api", shouted(&closed)), expected, "{closed:?}");
    }
    for open in [
        m.store().join("acme").join("new.md"),
        m.default_folder("api").with_file_name("ours.jsonl"),
        m.write(".claude/skills/release/SKILL.md", "Steps."),
    ] {
        assert_eq!(reading(&m, "api", shouted(&open)), Value::Null, "{open:?}");
    }
}

#[test]
fn notes_in_the_default_folder_of_another_spelling_are_the_checkouts() {
    let m = Machine::new();
    let is_one = m.is_one_place(CASES);
    converse(&m, "web", "hello");
    m.save_note(m.default_folder("web"), "early", "A fact.");
    m.routed("Web", "acme");
    assert_eq!(
        m.exists(m.store().join("acme/repos/team--web/early.md")),
        is_one
    );

    m.save_note(m.default_folder("web"), "late", "Another fact.");
    let expected = if is_one {
        "notes-stranded"
    } else {
        "notes-orphaned"
    };
    assert_eq!(findings(&m), [expected]);
}

#[test]
fn a_default_folder_that_two_paths_share_by_case_is_not_imported() {
    let m = Machine::new();
    m.repo("my_web");
    m.save_note(m.default_folder("my_web"), "theirs", "Not for acme.");
    let repo = m.repo_with_remote("My-Web", "https://git.invalid/team/web");
    let output = m.memroute(repo, &["assign", "acme"]).ok();
    assert_eq!(
        output.to_string().contains("my_web"),
        m.is_one_place(CASES),
        "{output}"
    );
    assert!(m.exists(m.default_folder("my_web").join("theirs.md")));
}

#[test]
fn a_purge_takes_the_transcripts_of_each_spelling_of_a_checkout() {
    for is_deleted in [false, true] {
        let m = Machine::new();
        m.routed("Web", "acme");
        converse(&m, "web", "respelled");
        converse(&m, "other", "unrelated");
        if is_deleted {
            std::fs::remove_dir_all(m.path("Web")).unwrap();
        }
        let args = [
            "client",
            "remove",
            "acme",
            "--purge",
            "--transcripts",
            "--yes",
        ];
        m.memroute("", &args).ok();
        assert_eq!(
            m.places_holding("respelled").is_empty(),
            m.is_one_place(CASES)
        );
        assert_eq!(m.places_holding("unrelated").len(), 2);
    }
}

#[test]
fn an_index_line_lists_a_note_in_each_spelling_that_opens_it() {
    for names @ (in_index, on_disk) in [CASES, FORMS] {
        let m = Machine::new();
        m.routed("api", "acme");
        let note = m.save_note(m.store().join("acme"), in_index, "A fact.");
        rename(&m, &note, note.with_file_name(format!("{on_disk}.md")));
        assert_eq!(findings(&m).is_empty(), m.is_one_place(names));
    }
}

#[test]
fn the_deny_rules_have_each_unicode_form_that_leads_into_the_store() {
    let m = Machine::new();
    m.memroute("", &["init", "--store", &m.text_path(FORMS.0)])
        .ok();
    let repo = m.routed("api", "acme");
    let denied = m.local(&repo)["permissions"]["deny"].to_string();
    assert!(denied.contains(FORMS.0));
    assert_eq!(denied.contains(FORMS.1), m.is_one_place(FORMS));
    assert_eq!(findings(&m), [""; 0]);
    m.memroute(&repo, &["unassign"]).ok();
    assert!(!m.exists(repo.join(LOCAL)));
}
