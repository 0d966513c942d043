//! The report, its explanations and its exceptions.

use memroute::doctor::checks::GROUPS;
use serde_json::json;

use super::{
    API, SETTING, SHOP, by_hand, checks, doctor, findings, findings_of, laptop, local_file, remove,
};
use crate::support::{Machine, OVERRIDE, as_on_linux, assert_current};

#[test]
fn an_empty_machine_is_fine() {
    let m = Machine::new();
    m.repo("hobby");
    let output = doctor(&m, &[]).ok();
    assert_eq!(
        output.stdout,
        "Checked 1 checkout (0 assigned) for every Claude Code from 2.1.157.\nNo problems found.\n"
    );
}

#[test]
fn the_report_goes_by_client_with_the_worst_first_and_repeats_folded() {
    let m = laptop();
    m.memroute("", &["rule", "add", "~/work/new*", "acme"]).ok();
    (1..=6).for_each(|number| drop(m.repo(format!("work/new{number}"))));
    m.write(m.store().join("globex/lost.md"), "a fact");
    remove(&m, local_file(SHOP));
    let expected = "\
globex
  error route-missing
    the route is missing, so memory does not go to the client
    at ~/work/shop/.claude/settings.local.json
    fix: memroute doctor --fix
  notice note-unindexed
    the index does not name this note, so Claude Code does not know of it
    at STORE/globex/lost.md
    fix: add a line for it, or delete it

acme
  warning unrouted
    it has no route, and the rule ~/work/new* says that it belongs to acme
    at ~/work/new1
    at ~/work/new2
    at ~/work/new3
    and 3 more like this (--all lists them)
    fix: memroute doctor --fix

Checked 8 checkouts (2 assigned) for Claude Code 2.1.358.
Found 1 error, 6 warnings and 1 notice; --fix repairs 7.
";
    assert_eq!(
        as_on_linux(&doctor(&m, &[]).code(1).stdout),
        expected.replace("STORE", "~/.local/share/memroute/store")
    );
    doctor(&m, &["--all"])
        .says("~/work/new6")
        .never_says("more like this");
    assert_eq!(findings(&m, &[]).len(), 8);
}

#[test]
fn an_override_in_the_shell_is_one_finding_at_the_line_that_sets_it() {
    let m = laptop();
    m.write(
        ".zshrc",
        format!("# export {OVERRIDE}=/old\nexport {OVERRIDE}=~/notes\n"),
    );
    let audit = || {
        findings_of(
            &m.command("")
                .args(&["doctor", "--json"])
                .env(OVERRIDE, m.path("notes"))
                .run()
                .code(1),
        )
    };
    let [finding] = &audit()[..] else {
        panic!("{:#?}", audit())
    };
    assert_eq!(
        [&finding["check"], &finding["severity"], &finding["line"]],
        [&json!("override-global"), &json!("error"), &json!(2)]
    );
    assert_eq!(finding["path"], m.text_path(".zshrc"));
    m.fake_claude("2.1.250");
    assert_eq!(audit()[0]["severity"], "warning");
}

#[test]
fn without_a_claude_every_known_version_judges() {
    let m = Machine::new();
    by_hand(&m, "old", &json!({ SETTING: m.mkdir("notes") }));
    assert_eq!(checks(&m, &[]), ["setting-alone"]);
    doctor(&m, &["--verify"])
        .code(1)
        .says("no `claude` on PATH");
}

#[test]
fn an_accepted_finding_is_still_counted_and_is_not_fixed() {
    let m = laptop();
    [API, SHOP]
        .iter()
        .for_each(|checkout| remove(&m, local_file(checkout)));
    doctor(&m, &["--accept", "route-missing", API])
        .ok()
        .says("Accepted route-missing for ~/work/api");
    doctor(&m, &[])
        .code(1)
        .says("Found 1 error, besides 1 accepted")
        .never_says("work/api");
    doctor(
        &m,
        &["--accept", "route-missing", &m.text_path(local_file(SHOP))],
    )
    .ok();
    doctor(&m, &["--fix"])
        .ok()
        .says("No problems found, besides 2 accepted.");
    assert!(!m.exists(local_file(API)));
    assert_eq!(
        doctor(&m, &["--json"]).ok().json()["summary"]["accepted"],
        2
    );
    doctor(&m, &["--all"])
        .ok()
        .says("route-missing ~/work/api/");

    m.write(local_file(API), "{,}");
    assert_eq!(checks(&m, &[]), ["settings-dropped"]);
    m.memroute("", &["undo"]).ok();
    assert_eq!(checks(&m, &[]), ["route-missing", "settings-dropped"]);
}

#[test]
fn an_accepted_finding_is_reopened_by_either_of_its_paths() {
    let m = laptop();
    remove(&m, local_file(API));
    let file = m.text_path(local_file(API));
    for (accepted, reopened) in [(API, API), (API, &*file), (&*file, API)] {
        doctor(&m, &["--accept", "route-missing", accepted]).ok();
        doctor(&m, &["--reopen", "route-missing", reopened])
            .ok()
            .says("Removed the acceptance of route-missing");
        assert_eq!(checks(&m, &[]), ["route-missing"]);
    }
    doctor(&m, &["--reopen", "route-missing", API])
        .code(2)
        .says("is not accepted");
}

#[test]
fn a_checkout_reopens_each_of_its_findings() {
    let m = laptop();
    doctor(&m, &[SHOP]).ok();
    for subfolder in ["x", "y"] {
        let file = m.write(
            local_file(&format!("{API}/{subfolder}")),
            r#"{"autoMemoryDirectory": "/elsewhere"}"#,
        );
        doctor(&m, &["--accept", "key-in-subfolder", &m.text_path(file)]).ok();
    }
    doctor(&m, &[API]).ok();
    doctor(&m, &["--reopen", "key-in-subfolder", API]).ok();
    assert_eq!(checks(&m, &[API]), ["key-in-subfolder"; 2]);
}

#[test]
fn a_check_that_runs_alone_reports_and_fixes_only_its_own_findings() {
    let m = laptop();
    remove(&m, local_file(API));
    m.edit_local(SHOP, |settings| settings["hooks"] = json!({}));
    assert_eq!(checks(&m, &["--check", "deny-missing"]), ["deny-missing"]);
    doctor(&m, &["--check", "route-missing"])
        .says("fix: memroute doctor --fix --check route-missing");
    doctor(&m, &["--fix", "--check", "route-missing"]).ok();
    assert_eq!(checks(&m, &[]), ["guards-missing"]);

    m.mkdir(".claude/settings.json");
    assert_eq!(checks(&m, &["--check", "route-missing"]), ["unchecked"]);
}

#[test]
fn status_says_when_a_policy_switches_off_a_part_of_the_route() {
    let m = laptop();
    let policy =
        json!({ "allowManagedPermissionRulesOnly": true, "strictPluginOnlyCustomization": true });
    m.write_json(m.managed().join("managed-settings.json"), &policy);
    m.memroute(API, &["status"])
        .says("switches off the guards")
        .says("switches off the deny rules");
}

#[test]
fn only_a_finding_can_be_accepted() {
    let m = laptop();
    doctor(&m, &["--accept", "route-missing", API])
        .code(2)
        .says("no finding route-missing for ~/work/api");
    doctor(&m, &["--accept", "route-mising", API])
        .code(2)
        .says("the nearest is route-missing");
}

#[test]
fn every_check_is_explained_within_80_columns() {
    let m = Machine::new();
    let list = doctor(&m, &["--explain"]).ok();
    for check in GROUPS.iter().flat_map(|group| group.checks) {
        let output = doctor(&m, &["--explain", check.id])
            .ok()
            .says(&format!("{} ({})", check.id, check.severity));
        assert!(list.stdout.contains(check.id));
        assert!(
            output
                .stdout
                .lines()
                .chain(list.stdout.lines())
                .all(|line| line.chars().count() <= 80),
            "{output}"
        );
    }
    doctor(&m, &["--explain", "nothing"]).code(2);
}

#[test]
fn the_page_of_checks_is_current() {
    let fill = |text: &str| {
        let options = textwrap::Options::new(120)
            .break_words(false)
            .word_separator(textwrap::WordSeparator::AsciiSpace);
        textwrap::fill(
            text,
            options.word_splitter(textwrap::WordSplitter::NoHyphenation),
        )
    };
    let mut page = fill(
        "# Checks\n\nWhat [`memroute doctor`](../guide/doctor.md) looks for. Each check's severity is the worst that its \
         findings have. `memroute doctor --explain ID` prints the same text, from which this page is generated.\n",
    );
    for group in GROUPS {
        page += &format!("\n## {}\n", group.title);
        for check in group.checks {
            let text = format!(
                "**{}**: {}.\n\n{}",
                check.severity, check.summary, check.explanation
            );
            page += &format!("\n### {}\n\n{}\n", check.id, fill(&text));
        }
    }
    assert_current("docs/reference/checks.md", &page);
}
