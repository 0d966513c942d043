//! Seeded properties of the edit and of the ignore verdict.

use fastrand::Rng;
use memroute::git::Repo;
use memroute::git::visibility::{self, IgnoreStatus};
use serde::Serialize;
use serde_json::{Value, json};

use crate::support::{LOCAL, Machine, OVERRIDE};

fn one_of<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

fn random_settings(rng: &mut Rng) -> Value {
    let mut entries = [
        ("env", json!({})),
        ("env", json!({ "A": "é\n", OVERRIDE: "relative" })),
        (
            "permissions",
            json!({ "allow": ["Bash(ls)", "Read(//tmp/**)"], "deny": [] }),
        ),
        ("permissions", json!({ "defaultMode": "plan" })),
        (
            "hooks",
            json!({ "PreToolUse": [{ "hooks": [{ "type": "command", "command": "lint" }] }] }),
        ),
        ("mine", json!([[], {}, null, 1.5, "/* text */"])),
    ];
    rng.shuffle(&mut entries);
    entries.into_iter().take(rng.usize(..=6)).collect()
}

fn random_spelling(rng: &mut Rng, settings: &Value) -> String {
    let mut text = Vec::new();
    let indented = serde_json::ser::PrettyFormatter::with_indent(
        one_of(rng, &["  ", "    ", "\t"]).as_bytes(),
    );
    settings
        .serialize(&mut serde_json::Serializer::with_formatter(
            &mut text, indented,
        ))
        .unwrap();
    let text = if rng.u8(..4) == 0 {
        settings.to_string()
    } else {
        String::from_utf8(text).unwrap()
    };
    let (start, end) = (
        one_of(rng, &["", "", "\u{feff}", "\n"]),
        one_of(rng, &["", "\n", "\n\n"]),
    );
    format!("{start}{text}{end}").replace('\n', one_of(rng, &["\n", "\r\n"]))
}

#[test]
fn assign_then_unassign_gives_back_the_bytes_or_with_a_later_edit_the_settings() {
    let m = Machine::new();
    let (repo, mut rng) = (m.repo("api"), Rng::with_seed(1));
    for round in 0..60 {
        let mut settings = random_settings(&mut rng);
        let text = random_spelling(&mut rng, &settings);
        let exclude = one_of(
            &mut rng,
            &["", "*.log", "*.log\r\n", "/.claude/settings.local.json\n"],
        );
        let files = [
            m.write(repo.join(LOCAL), &text),
            m.write(repo.join(".git/info/exclude"), exclude),
        ];
        m.memroute(&repo, &["assign", "acme"]).ok();
        if round % 3 == 0 {
            let routed = m.read(&files[0]);
            m.write(&files[0], routed.replacen('{', r#"{"later": 1,"#, 1));
            settings["later"] = json!(1);
        }
        m.memroute(&repo, &["unassign"]).ok();
        let after = m.read(&files[0]);
        assert_eq!(
            after
                .trim_start_matches('\u{feff}')
                .parse::<Value>()
                .unwrap(),
            settings,
            "{text:?}"
        );
        assert!(round % 3 == 0 || after == text, "{text:?} became {after:?}");
        assert_eq!(m.read(&files[1]), exclude);
    }
}

#[test]
fn the_ignore_verdict_is_that_of_git() {
    const PATTERNS: [&str; 22] = [
        "*",
        "*.json",
        "*.JSON",
        "**",
        ".claude",
        ".claude/",
        ".claude/*",
        "/.claude/**",
        "**/settings.local.json",
        "settings.local.json",
        "settings.*",
        "/.claude/settings.local.json",
        "*.local.*",
        "settings.local.jso?",
        "[s]ettings.local.jso[m-o]",
        "\\settings.local.json",
        "settings.json",
        "*/",
        "*.{json,md}",
        "*.json ",
        "**/*/*n",
        "#.json",
    ];
    let m = Machine::new();
    let (root, mut rng) = (m.repo("api"), Rng::with_seed(2));
    // The library runs git with this process's environment, so the repo overrides what that could add.
    m.git(&root, &["config", "core.excludesFile", "/dev/null"]);
    m.git(&root, &["config", "core.ignoreCase", "false"]);
    let (repo, file) = (Repo::at(&root).unwrap(), m.write(root.join(LOCAL), "{}"));
    let mut ignored = 0;
    for _ in 0..300 {
        let mut case = String::new();
        for name in [".git/info/exclude", ".gitignore", ".claude/.gitignore"] {
            let line_end = one_of(&mut rng, &["\n", "\r\n"]);
            let line = |_| {
                format!(
                    "{}{}{line_end}",
                    one_of(&mut rng, &["", "!", "!"]),
                    one_of(&mut rng, &PATTERNS)
                )
            };
            let lines: String = (0..2).map(line).collect();
            let own = if name.ends_with("exclude") && rng.u8(..4) > 0 {
                "/.claude/settings.local.json\n"
            } else {
                ""
            };
            case += &m.read(m.write(root.join(name), format!("{own}{lines}")));
        }
        let by_git = m
            .program("git", &root)
            .args(&["check-ignore", "--quiet", LOCAL])
            .run()
            .exit_code
            == Some(0);
        assert_eq!(
            visibility::ignore_status(&repo, &file).unwrap() == IgnoreStatus::Ignored,
            by_git,
            "{case}"
        );
        ignored += usize::from(by_git);
    }
    assert!(
        (50..250).contains(&ignored),
        "{ignored} of 300 were ignored, which tests too little"
    );
}
