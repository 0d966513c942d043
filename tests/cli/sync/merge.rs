//! Two laptops change one client before either has synced.

use serde_json::json;

use super::{Laptop, Notes, Remote, converge, holds, line, note, pair, pair_on};

const INDEX: &str = "acme/MEMORY.md";

/// The result, which must depend neither on who syncs first nor on whether the remote is encrypted.
fn outcome(on_a: impl Fn(&Laptop), on_b: impl Fn(&Laptop)) -> Notes {
    let results = [(false, Remote::new()), (true, Remote::encrypted())].map(|(b_first, remote)| {
        let (_remote, a, b) = pair_on(remote);
        on_a(&a);
        on_b(&b);
        let notes = if b_first {
            converge(&b, &a)
        } else {
            converge(&a, &b)
        };
        assert_eq!(
            (a.git_status(), b.git_status()),
            (String::new(), String::new())
        );
        notes
    });
    assert_eq!(results[0], results[1]);
    assert!(!holds(&results[0], "<<<<<<<"));
    results[0].clone()
}

fn lines(names: &[&str]) -> String {
    names.iter().copied().map(line).collect()
}

#[test]
fn two_new_notes_both_arrive() {
    let notes = outcome(
        |a| a.remember("acme", "x", "From A."),
        |b| b.remember("acme", "y", "From B."),
    );
    assert_eq!(
        (&notes["x.md"], &notes["y.md"]),
        (&note("x", "From A."), &note("y", "From B."))
    );
    assert_eq!(
        notes["MEMORY.md"],
        lines(&["one", "two", "three", "x", "y"])
    );
}

#[test]
fn two_edits_of_an_index_line_make_one_entry() {
    let notes = outcome(
        |a| a.replace(INDEX, "about two", "ship Mondays"),
        |b| b.replace(INDEX, "about two", "use pnpm"),
    );
    let entries: Vec<&str> = notes["MEMORY.md"]
        .lines()
        .filter(|line| line.contains("two.md"))
        .collect();
    assert!(
        matches!(entries[..], [entry] if entry.contains("ship Mondays") && entry.contains("use pnpm")),
        "{entries:?}"
    );
}

#[test]
fn a_deleted_note_stays_deleted_beside_a_new_line() {
    let notes = outcome(
        |a| a.forget("acme", "three"),
        |b| b.remember("acme", "four", "New."),
    );
    assert!(!notes.contains_key("three.md"));
    assert_eq!(notes["MEMORY.md"], lines(&["one", "two", "four"]));
}

#[test]
fn an_edit_beats_a_deletion() {
    let notes = outcome(
        |a| a.forget("acme", "two"),
        |b| b.replace("acme/two.md", "Fact two.", "Still true."),
    );
    assert_eq!(notes["two.md"], note("two", "Still true."));
    assert_eq!(notes["MEMORY.md"], lines(&["one", "two", "three"]));
}

#[test]
fn two_notes_of_one_name_both_stay_whole_and_indexed() {
    let notes = outcome(
        |a| a.remember("acme", "x", "From A."),
        |b| b.remember("acme", "x", "From B."),
    );
    for fact in ["From A.", "From B."] {
        let (name, _) = notes
            .iter()
            .find(|(_, text)| **text == note("x", fact))
            .unwrap();
        assert!(
            notes["MEMORY.md"].contains(&format!("]({name})")),
            "{notes:?}"
        );
    }
}

#[test]
fn two_descriptions_are_both_findable_in_valid_front_matter() {
    let edit = |text: &'static str| {
        move |laptop: &Laptop| laptop.replace("acme/one.md", "About one", text)
    };
    let notes = outcome(edit("Deploy steps"), edit("Release rules"));
    assert!(holds(&notes, "Deploy steps") && holds(&notes, "Release rules"));
    assert!(
        notes
            .values()
            .all(|text| text.matches("description:").count() <= 1)
    );
}

#[test]
fn a_line_added_in_two_places_is_there_once() {
    let notes = outcome(
        |a| a.remember("acme", "x", "Same."),
        |b| {
            b.put("acme/x.md", note("x", "Same."));
            b.put(INDEX, line("x") + &b.index("acme"));
        },
    );
    assert_eq!(
        (notes["MEMORY.md"].matches("x.md").count(), notes.len()),
        (1, 5)
    );
}

#[test]
fn a_reordered_index_takes_an_edited_line() {
    let notes = outcome(
        |a| a.put(INDEX, lines(&["three", "two", "one"])),
        |b| b.replace(INDEX, "about one", "new"),
    );
    assert_eq!(
        notes["MEMORY.md"],
        lines(&["three", "two", "one"]).replace("about one", "new")
    );
}

#[test]
fn edits_to_different_parts_both_apply_whatever_the_stamps() {
    let save = |laptop: &Laptop, from: &str, to: &str, stamp: &str| {
        laptop.replace("acme/one.md", from, to);
        laptop.replace(
            "acme/one.md",
            "type: project",
            &format!("type: project\nmodified: {stamp}\noriginSessionId: {stamp}"),
        );
    };
    let notes = outcome(
        |a| save(a, "About one", "Renamed", "2026-01-01"),
        |b| save(b, "Fact one.", "Changed.", "2026-01-02"),
    );
    assert_eq!(notes.len(), 4);
    assert!(notes["one.md"].contains("Renamed") && notes["one.md"].contains("Changed."));
}

#[test]
fn a_change_of_line_ends_is_no_edit() {
    let (remote, a, b) = pair();
    let tip = remote.tip();
    for path in ["acme/one.md", "acme/two.md", INDEX] {
        b.replace(path, "\n", "\r\n");
    }
    b.sync().ok().says("acme: up to date");
    assert_eq!(remote.tip(), tip);
    a.forget("acme", "one");
    a.replace("acme/two.md", "Fact two.", "Changed.");
    assert!(!converge(&a, &b).contains_key("one.md"));
    assert_eq!(b.get("acme/two.md"), note("two", "Changed."));
}

#[test]
fn other_files_merge_whole() {
    let notes = outcome(
        |a| a.put("acme/data/x.json", "[1,\n2]"),
        |b| b.put("acme/data/x.json", "[1,\n3]"),
    );
    for text in ["[1,\n2]", "[1,\n3]"] {
        assert!(
            notes
                .iter()
                .any(|(name, content)| name.starts_with("data/x") && content == text)
        );
    }
}

#[test]
fn a_file_and_a_folder_can_take_each_others_name() {
    let (_remote, a, b) = pair();
    a.put("acme/topic/deep/x.md", "Nested.\n");
    converge(&a, &b);
    std::fs::remove_dir_all(a.file("acme/topic")).unwrap();
    a.put("acme/topic", "A file.\n");
    assert_eq!(converge(&a, &b)["topic"], "A file.\n");
    std::fs::remove_file(b.file("acme/topic")).unwrap();
    b.put("acme/topic/y.md", "Nested again.\n");
    assert_eq!(converge(&b, &a)["topic/y.md"], "Nested again.\n");
}

#[test]
fn names_that_differ_by_case_or_unicode_form_lose_nothing() {
    let notes = outcome(
        |a| {
            [("Deploy", "Upper."), ("caf\u{e9}", "Composed.")]
                .into_iter()
                .for_each(|note| a.remember("acme", note.0, note.1))
        },
        |b| {
            [("deploy", "Lower."), ("cafe\u{301}", "Apart.")]
                .into_iter()
                .for_each(|note| b.remember("acme", note.0, note.1))
        },
    );
    assert!(
        ["Upper.", "Lower.", "Composed.", "Apart."]
            .iter()
            .all(|fact| holds(&notes, fact))
    );
    let folded: std::collections::BTreeSet<_> = notes
        .keys()
        .map(|name| memroute::notes::fold_name(name))
        .collect();
    assert_eq!(folded.len(), notes.len());
}

#[test]
fn a_note_renamed_by_case_takes_an_edit_from_elsewhere() {
    let notes = outcome(
        |a| {
            std::fs::rename(a.file("acme/one.md"), a.file("acme/One.md")).unwrap();
            a.replace(INDEX, "(one.md)", "(One.md)");
        },
        |b| b.replace("acme/one.md", "Fact one.", "Fact one, edited."),
    );
    assert_eq!(notes["One.md"], note("one", "Fact one, edited."));
    assert!(!notes.keys().any(|name| name.starts_with("one")));
    assert!(!notes["MEMORY.md"].contains("(one"));
}

#[test]
fn a_clash_is_reported_on_both_laptops_until_it_is_settled() {
    for (keep, files) in [("original", 4), ("copy", 4), ("both", 5)] {
        let (_remote, a, b) = pair();
        a.replace("acme/one.md", "Fact one.", "Use npm.");
        b.replace("acme/one.md", "Fact one.", "Use yarn.");
        let before = converge(&a, &b);
        let copy = before
            .iter()
            .find(|(name, _)| name.contains(".clash-"))
            .unwrap()
            .1;
        for laptop in [&a, &b] {
            laptop
                .sync()
                .ok()
                .says("one.md has two versions")
                .says("memroute notes resolve one.md --client acme");
        }
        a.run(&["notes", "resolve"]).code(1).says("one.clash-");
        a.run(&["notes", "resolve", "one.md"])
            .code(2)
            .says("--keep");
        a.run(&["notes", "resolve", "one.md", "--keep", keep]).ok();

        let notes = converge(&a, &b);
        b.sync().ok().never_says("two versions");
        assert_eq!(
            (notes.len(), notes["MEMORY.md"].lines().count()),
            (files, files - 1),
            "{notes:?}"
        );
        assert_eq!(
            &notes["one.md"],
            if keep == "copy" {
                copy
            } else {
                &before["one.md"]
            }
        );
        assert_eq!(notes.get("one-2.md"), (keep == "both").then_some(copy));
        assert!(!holds(&notes, ".clash-"));
    }
}

#[test]
fn a_repo_given_to_two_clients_keeps_each_laptops_route() {
    let (_remote, a, b) = pair();
    for (laptop, client) in [(&a, "acme"), (&b, "globex")] {
        laptop.repo_with_remote("work/api", "https://git.example.invalid/shared/api.git");
        laptop.memroute("work/api", &["assign", client]).ok();
    }
    a.set("acme", "rules", json!(["~/one/**"]));
    b.set("acme", "rules", json!(["~/two/**"]));
    let routes = || [&a, &b].map(|laptop| laptop.read("work/api/.claude/settings.local.json"));
    let before = routes();
    converge(&a, &b);
    for laptop in [&a, &b] {
        laptop
            .sync()
            .ok()
            .says("git.example.invalid/shared/api is given to acme and globex");
        assert_eq!(
            laptop.read_json(laptop.file("memroute.json"))["clients"]["acme"]["rules"],
            json!(["~/one/**", "~/two/**"])
        );
    }
    assert_eq!(routes(), before);
}
