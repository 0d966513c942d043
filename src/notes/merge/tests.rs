mod headings;
mod properties;
mod respelling;

use super::*;
use crate::notes::INDEX_FILE;
use crate::notes::note::Note;

fn files(contents: &[(&str, &str)]) -> Files {
    contents
        .iter()
        .map(|(path, text)| ((*path).to_owned(), text.as_bytes().to_vec()))
        .collect()
}

fn text<'a>(merged: &'a Merged, path: &str) -> &'a str {
    str::from_utf8(&merged.files[path]).unwrap()
}

/// Merges, and checks that the sides may swap and that merging either side again changes nothing.
fn merged(base: &Files, ours: &Files, theirs: &Files) -> Merged {
    let merged = folder(base, ours, theirs, []);
    assert_eq!(
        merged,
        folder(base, theirs, ours, []),
        "the sides are not equal"
    );
    let readable = |files: &Files| {
        files
            .iter()
            .map(|(path, bytes)| (path.clone(), String::from_utf8_lossy(bytes).into_owned()))
            .collect::<Vec<_>>()
    };
    for side in [ours, theirs] {
        assert_eq!(
            readable(&folder(base, &merged.files, side, []).files),
            readable(&merged.files),
            "merging again"
        );
    }
    merged
}

fn merged_file(path: &str, versions: [&str; 3]) -> Merged {
    let [base, ours, theirs] = versions.map(|text| files(&[(path, text)]));
    merged(&base, &ours, &theirs)
}

fn index(base: &str, ours: &str, theirs: &str) -> String {
    text(&merged_file(INDEX_FILE, [base, ours, theirs]), INDEX_FILE).to_owned()
}

/// The merged note, or `None` if both versions stay.
fn note(base: &str, ours: &str, theirs: &str) -> Option<String> {
    let merged = merged_file("n.md", [base, ours, theirs]);
    merged
        .clashes
        .is_empty()
        .then(|| text(&merged, "n.md").to_owned())
}

/// A folder of one-letter notes, each with its line.
fn indexed(notes: &[(&str, &str)]) -> Files {
    let lines: String = notes
        .iter()
        .map(|(path, _)| format!("- [{path}]({path})\n"))
        .collect();
    files(&[notes, &[(INDEX_FILE, &lines)]].concat())
}

#[test]
fn two_new_notes_both_stay() {
    let (a, b, c) = (("a.md", "A"), ("b.md", "B"), ("c.md", "C"));
    assert_eq!(
        merged(&indexed(&[a]), &indexed(&[a, b]), &indexed(&[a, c])).files,
        indexed(&[a, b, c])
    );
    assert_eq!(
        merged(&Files::new(), &indexed(&[b]), &indexed(&[c])).files,
        indexed(&[b, c])
    );
}

#[test]
fn two_edits_of_a_line_make_one_entry_with_both_texts() {
    let line = |title, hook| format!("- [{title}](a.md) — {hook}\n");
    let old = line("A", "old");
    assert_eq!(
        index(&old, &line("A", "port 80"), &line("A", "port 8080")),
        line("A", "port 80 // port 8080")
    );
    assert_eq!(
        index(&old, &line("B", "old"), &line("A", "new")),
        line("B", "new")
    );
    assert_eq!(
        index(&old, &line("B", "old"), &line("C", "old")),
        line("B // C", "old")
    );
    let table = |why| format!("| Note | Why |\n|---|---|\n| [A](a.md) | {why} |\n");
    assert_eq!(
        index(&table("old"), &table("x"), &table("y")),
        table("x // y")
    );
}

#[test]
fn a_deleted_note_stays_deleted_beside_a_new_line() {
    let (a, b, c) = (("a.md", "A"), ("b.md", "B"), ("c.md", "C"));
    assert_eq!(
        merged(&indexed(&[a, b]), &indexed(&[a]), &indexed(&[a, b, c])).files,
        indexed(&[a, c])
    );
    assert_eq!(
        merged(&indexed(&[a, b]), &Files::new(), &indexed(&[a, b, c])).files,
        indexed(&[c])
    );
}

#[test]
fn an_edit_beats_a_deletion_and_keeps_the_line() {
    let (a, b) = (("a.md", "A"), ("b.md", "B"));
    let edited = indexed(&[("a.md", "A, edited"), b]);
    assert_eq!(
        merged(&indexed(&[a, b]), &indexed(&[b]), &edited).files,
        edited
    );
    let line_edited = files(&[a, b, (INDEX_FILE, "- [a.md](a.md) — new\n- [b.md](b.md)\n")]);
    assert_eq!(
        merged(&indexed(&[a, b]), &indexed(&[b]), &line_edited).files,
        line_edited
    );
}

#[test]
fn line_ends_and_stamps_are_no_edit() {
    let saved = |day, body| {
        format!("---\nname: x\nmetadata:\n  modified: 2026-01-0{day}T00:00:00Z\n---\n{body}\n")
    };
    let base = files(&[("n.md", &saved(1, "x")), ("t.txt", "x\n")]);
    let touched = files(&[
        ("n.md", &saved(2, "x").replace('\n', "\r\n")),
        ("t.txt", "x\r\n"),
    ]);
    let edited = files(&[("n.md", &saved(1, "y")), ("t.txt", "y\n")]);
    assert_eq!(merged(&base, &touched, &Files::new()).files, Files::new());
    assert_eq!(merged(&base, &touched, &edited).files, edited);
    assert_eq!(
        index("a\nb\n", "\u{feff}a\r\nb\r\nc\r\n", "b\n"),
        "\u{feff}b\r\nc\r\n"
    );
}

#[test]
fn two_notes_of_one_name_both_stay_with_their_own_lines() {
    let side = |word| {
        files(&[
            ("x.md", word),
            (INDEX_FILE, &format!("- [X](x.md) — about {word}\n")),
        ])
    };
    let merged = merged(&Files::new(), &side("one"), &side("two"));
    let [Clash { original, copy }] = &merged.clashes[..] else {
        panic!("{merged:?}")
    };
    assert_eq!(
        (original.as_str(), clash_of(copy).as_deref()),
        ("x.md", Some("x.md"))
    );
    let index = Index::parse(text(&merged, INDEX_FILE));
    assert_eq!(index.entries().len(), 2);
    for entry in index.entries() {
        assert!(
            entry.text.ends_with(text(&merged, &entry.target)),
            "{entry:?}"
        );
    }
}

#[test]
fn two_descriptions_leave_two_whole_indexed_notes_and_the_later_keeps_the_name() {
    let saved = |day, description| {
        format!(
            "---\ndescription: {description}\nmetadata:\n  modified: 2026-01-0{day}T00:00:00Z\n---\nBody\n"
        )
    };
    let [base, early, late] = [saved(1, "old"), saved(2, "early"), saved(3, "late")];
    let merged = merged(
        &indexed(&[("n.md", &base)]),
        &indexed(&[("n.md", &early)]),
        &indexed(&[("n.md", &late)]),
    );
    let copy = &merged.clashes[0].copy;
    assert_eq!(
        (text(&merged, "n.md"), text(&merged, copy)),
        (late.as_str(), early.as_str())
    );
    let title = copy.trim_end_matches(".md");
    assert_eq!(
        text(&merged, INDEX_FILE),
        format!("- [n.md](n.md)\n- [{title}]({copy}) — early\n")
    );
}

#[test]
fn a_line_added_in_two_places_stays_once() {
    for line in ["- [N](n.md)\n", "- Use pnpm\n"] {
        let merged = index(
            "## A\n## B\n",
            &format!("## A\n{line}## B\n"),
            &format!("## A\n## B\n{line}"),
        );
        assert_eq!(merged.matches(line).count(), 1);
    }
}

#[test]
fn a_reordering_and_an_edit_both_apply() {
    let [a, b, c, new] = [
        "- [A](a.md)\n",
        "- [B](b.md)\n",
        "- [C](c.md)\n",
        "- [A](a.md) — new\n",
    ];
    assert_eq!(
        index(
            &[a, b, c].concat(),
            &[c, b, a].concat(),
            &[new, b, c].concat()
        ),
        [c, b, new].concat()
    );
}

#[test]
fn additions_stay_in_their_sections_and_tables() {
    let base = "# Memory\n\n## Old\n- [A](a.md)\n";
    let table = |name| format!("\n## {name}\n\n| Note |\n|---|\n| [{name}]({name}.md) |\n");
    let (ours, theirs) = (
        format!("{base}{}", table("P")),
        format!("{base}- [B](b.md)\n{}", table("Q")),
    );
    assert_eq!(
        index(base, &ours, &theirs),
        format!("{base}- [B](b.md)\n{}{}", table("P"), table("Q"))
    );
    let section = |name| format!("{base}\n## New\n\n- [{name}]({name}.md)\n");
    assert_eq!(
        index(base, &section("P"), &section("Q")),
        format!("{}- [Q](Q.md)\n", section("P"))
    );
    let code = |word| format!("{base}\n```\n{word}\n```\n");
    assert_eq!(
        index(base, &code("x"), &code("y")),
        format!("{}\n```\ny\n```\n", code("x"))
    );
}

#[test]
fn edits_to_different_parts_of_a_note_both_apply() {
    assert_eq!(note("a\nb\n", "A\nb\n", "a\nB\n").unwrap(), "A\nB\n");
    assert_eq!(note("a\nb\n", "b\n", "a\nB\nc\n").unwrap(), "B\nc\n");
    assert_eq!(note("a", "a\n\nb\n", "a\n\nc\n").unwrap(), "a\n\nb\n\nc\n");
    assert_eq!(
        note("One. Two.\n", "Uno. Two.\n", "One. Dos. Tres.\n").unwrap(),
        "Uno. Dos. Tres.\n"
    );
    assert_eq!(
        note("一。二。\n", "壱。二。\n", "一。弐。\n").unwrap(),
        "壱。弐。\n"
    );
}

#[test]
fn two_edits_of_one_sentence_are_never_spliced() {
    assert_eq!(
        note(
            "Port 80 on staging.\n",
            "Port 8080 on staging.\n",
            "Port 80 on prod.\n"
        ),
        None
    );
}

#[test]
fn front_matter_merges_by_key_across_claude_codes_rewrite() {
    let merged = note(
        "---\nname: x\ndescription: old\ntype: user\n---\na\n",
        "---\nname: x\ndescription: \"old\"\nmetadata:\n  type: user\n  originSessionId: one\n  modified: 2026-01-02T00:00:00Z\n---\nb\n",
        "---\nname: x\ndescription: new\nmetadata:\n    type: project\n    originSessionId: two\n    modified: 2026-01-03T00:00:00Z\n---\na\n",
    )
    .unwrap();
    let (yaml, body) = crate::notes::front_matter::split(&merged);
    let expected = serde_json::json!({"name": "x", "description": "new",
        "metadata": {"type": "project", "originSessionId": "two", "modified": "2026-01-03T00:00:00Z"}});
    assert_eq!(
        serde_saphyr::from_str::<serde_json::Value>(yaml.unwrap()).unwrap(),
        expected
    );
    assert_eq!(
        (body, Note::parse(&merged).kind()),
        ("b\n", Some("project"))
    );
}

#[test]
fn other_files_merge_whole() {
    let merged = merged_file("sub/data.json", ["a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\n"]);
    assert_eq!(merged.files.values().collect::<BTreeSet<_>>().len(), 2);
    assert_eq!(clash_of(&merged.clashes[0].copy).unwrap(), "sub/data.json");

    let [base, ours, theirs] = [b"\xff0", b"\xff1", b"\xff2"]
        .map(|bytes| Files::from([(INDEX_FILE.to_owned(), bytes.to_vec())]));
    let kept: BTreeSet<_> = folder(&base, &ours, &theirs, [])
        .files
        .into_values()
        .collect();
    assert_eq!(kept, BTreeSet::from([b"\xff1".to_vec(), b"\xff2".to_vec()]));
}

#[test]
fn names_that_one_disk_would_confuse_lose_nothing() {
    for (one, other) in [
        ("a.md", "A.md"),
        ("caf\u{e9}.md", "cafe\u{301}.md"),
        ("d.md", "d.md/x.md"),
    ] {
        let merged = merged(
            &Files::new(),
            &indexed(&[(one, "1")]),
            &indexed(&[(other, "2")]),
        );
        let index = Index::parse(text(&merged, INDEX_FILE));
        let reached: BTreeSet<_> = index
            .entries()
            .iter()
            .map(|entry| text(&merged, &entry.target))
            .collect();
        assert_eq!(
            (reached, merged.clashes.len(), merged.files.len()),
            (BTreeSet::from(["1", "2"]), 1, 3)
        );
    }
    let alike = merged(
        &Files::new(),
        &files(&[("a.md", "1")]),
        &files(&[("A.md", "1")]),
    );
    assert_eq!(alike.files, files(&[("A.md", "1")]));
}

#[test]
fn a_note_that_was_not_passed_keeps_its_name() {
    let (none, ours) = (Files::new(), files(&[("A.md", "new"), ("b.md", "b")]));
    let first = folder(&none, &ours, &none, ["a.md", "A.md", "b.md"]);
    let copy = first.clashes[0].copy.as_str();
    assert_eq!(
        first.files.keys().collect::<Vec<_>>(),
        [INDEX_FILE, copy, "b.md"]
    );
    assert!(
        !folder(&none, &ours, &none, ["a.md", copy])
            .files
            .contains_key(copy)
    );
}

#[test]
fn only_a_copys_name_reads_as_a_clash() {
    assert_eq!(
        clash_of("v1.2.clash-0123abcd.md").as_deref(),
        Some("v1.2.md")
    );
    for name in [
        "x.md",
        "x.clash-notes.md",
        "x.clash-0123abcde.md",
        "x.clash-0123abcd.d/y.md",
    ] {
        assert_eq!(clash_of(name), None);
    }
}

#[test]
fn the_index_of_a_repo_merges_like_the_clients_own() {
    let (a, b) = (("a.md", "A"), ("b.md", "B"));
    let cases = [
        [
            indexed(&[a]),
            indexed(&[a, b]),
            indexed(&[a, ("c.md", "C")]),
        ],
        [
            indexed(&[a, b]),
            indexed(&[b]),
            indexed(&[("a.md", "edited"), b]),
        ],
        [
            indexed(&[a]),
            indexed(&[("a.md", "one")]),
            indexed(&[("a.md", "two")]),
        ],
        [
            Files::new(),
            indexed(&[("x.md", "one")]),
            indexed(&[("x.md", "two")]),
        ],
    ];
    let in_repo = |files: &Files| -> Files {
        let moved =
            |(path, content): (&String, &Vec<u8>)| (format!("repos/api/{path}"), content.clone());
        files.iter().map(moved).collect()
    };
    for [base, ours, theirs] in &cases {
        assert_eq!(
            merged(&in_repo(base), &in_repo(ours), &in_repo(theirs)).files,
            in_repo(&merged(base, ours, theirs).files)
        );
    }
}
