use proptest::prelude::*;

use super::*;
use crate::notes::seeded;

fn targets(index: &str) -> Vec<String> {
    Index::parse(index)
        .entries()
        .iter()
        .map(|entry| entry.target.clone())
        .collect()
}

#[test]
fn links_are_entries_wherever_they_stand() {
    let index = "# Memory\n- [A `x[0]`](./a.md) — see [[b]]\n\n| Note | Why |\n|---|---|\n| [C](c%20d.md#top) | [[e\\|E]] |\n\n\
        Read [F](<sub/f (1).md> \"title\") and [G](my note.md).\n<details>\n[H](h.md)\n</details>\n\n[i]: i.md\n";
    assert_eq!(
        targets(index),
        [
            "a.md",
            "b.md",
            "c d.md",
            "e.md",
            "sub/f (1).md",
            "my note.md",
            "h.md",
            "i.md"
        ]
    );
    let expected = IndexEntry {
        target: "a.md".into(),
        title: "A `x[0]`".into(),
        line: 2,
        text: "- [A `x[0]`](./a.md) — see [[b]]".into(),
    };
    assert_eq!(Index::parse(index).entries()[0], expected);
    let windows = format!("\u{feff}{}", index.replace('\n', "\r\n"));
    assert_eq!(
        Index::parse(&windows).entries(),
        Index::parse(index).entries()
    );
}

#[test]
fn code_comments_and_links_out_of_the_folder_are_no_entries() {
    let index = "---\nx: [a](a.md)\n---\n```\n[b](b.md)\n```\n<!--\n[c](c.md)\n-->\n`[d](d.md)` <!-- [e](e.md) -->\n\
        [f](https://x.example/f.md) [g](/g.md) [h](~/h.md) [i](../i.md) [j](#j) [k](C:\\k.md) [[ -f x ]] \\[l](l.md)\n";
    assert_eq!(targets(index), [""; 0]);
}

#[test]
fn an_unclosed_fence_hides_nothing() {
    assert_eq!(targets("```\ncode\n- [A](a.md)\n"), ["a.md"]);
}

#[test]
fn the_load_ends_at_200_counted_lines() {
    let index = |lines: usize| {
        format!(
            "---\na: b\n---\n\n<!-- one\ntwo -->\n{}\n\n",
            "- x\n".repeat(lines)
        )
    };
    let full = Index::parse(&index(200)).load();
    assert_eq!(
        full,
        Load {
            lines: 200,
            chars: 799,
            percent: 100,
            first_cut_line: None
        }
    );
    let over = Index::parse(&index(201)).load();
    assert_eq!((over.percent, over.first_cut_line), (101, Some(207)));
}

#[test]
fn the_load_counts_characters_and_not_bytes() {
    let line = format!("{}\n", "語".repeat(999));
    assert_eq!(Index::parse(&line.repeat(25)).load().first_cut_line, None);
    assert_eq!(
        Index::parse(&line.repeat(26)).load().first_cut_line,
        Some(26)
    );
}

#[test]
fn lines_go_to_the_end_in_the_files_own_style() {
    let new = ["- [B](b.md)", "- [A](a.md)"];
    let index = "\u{feff}## Old\r\n- [A](a.md)\r\n\r\n## Rest\r\ntext";
    assert_eq!(
        with_lines(index, &new),
        format!("{index}\r\n- [B](b.md)\r\n")
    );
    assert_eq!(with_lines("", &new), "- [B](b.md)\n- [A](a.md)\n");
}

#[test]
fn a_line_with_many_links_is_held_and_restored_once() {
    let links = (0..5_000).map(|number| format!("[t](t{number}.md) "));
    let line: String = links.collect();
    let index = Index::parse(&line);
    let [first, .., last] = index.entries() else {
        panic!("no entries")
    };
    assert!(Arc::ptr_eq(&first.text, &last.text));
    assert_eq!(with_entries_of("", &line, |_| true), format!("{line}\n"));
    assert!(listed_files(&line).contains_key("t4999.md"));
}

#[test]
fn removing_an_entry_spares_the_others() {
    let index = "- [A](a.md) — like [[b]]\r\n- [B](b.md)\r\nSee [A](a.md), [C](c.md)\r\n";
    assert_eq!(without(index, "a.md"), "- [B](b.md)\r\nSee , [C](c.md)\r\n");
}

#[test]
fn retargeting_keeps_anchors_and_the_style_of_link() {
    let index = "- [a.md](./a.md#x) [[a|A]] `[a](a.md)`\n";
    assert_eq!(
        retarget(index, "a.md", "b c.md"),
        "- [a.md](b%20c.md#x) [[b c|A]] `[a](a.md)`\n"
    );
}

#[test]
fn an_appended_index_arrives_as_written_without_the_entries_that_are_there() {
    let other = "# Memory\n## Tools\n| a | b |\n|---|---|\n\n- [A](a.md)\n- [B](b.md)\n";
    assert_eq!(appended("", other), other);
    assert_eq!(
        appended("- [A](a.md)", other),
        "- [A](a.md)\n# Memory\n## Tools\n| a | b |\n|---|---|\n\n- [B](b.md)\n"
    );
}

#[test]
fn a_note_is_listed_by_any_mention_that_loads() {
    let index = "| File | About |\n|---|---|\n| `naming.md` | names |\n| **my note.md** | x |\n\
        | stack | y |\n- `./sub/deep.md`: z, and see prose.md.\n<!-- hidden.md -->\n- [L](linked.md)\n";
    let listed = listed_files(index);
    for (name, line) in [
        ("naming.md", Some(3)),
        ("my note.md", Some(4)),
        ("stack.md", Some(5)),
        ("sub/deep.md", Some(6)),
        ("prose.md", Some(6)),
        ("linked.md", Some(8)),
        ("hidden.md", None),
        ("see.md", None),
    ] {
        assert_eq!(listed.get(name).copied(), line, "{name}");
    }
}

#[test]
fn a_new_line_comes_from_the_front_matter() {
    assert_eq!(
        line_for(
            "a b.md",
            "---\nname: A [1]\ndescription: |\n  x\n  y\n---\n"
        ),
        "- [A (1)](a%20b.md) — x y"
    );
    assert_eq!(line_for("plain.md", "text"), "- [plain](plain.md)");
}

fn any_index() -> impl Strategy<Value = String> {
    let line = r"(- \[[a-c]\]\([a-c]\.md\)|#{1,3} [HI]|\|---\||```|---|<!--|-->|[\[\]()|#`<\\ éa:]{0,12})\r?\n";
    prop::collection::vec(line, 0..10).prop_map(|lines| lines.concat())
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn appending_loses_no_line_and_repeats_as_nothing(index in any_index(), other in any_index()) {
        let once = appended(&index, &other);
        for line in index.lines().chain(other.lines()) {
            prop_assert!(once.contains(line.trim()), "{line:?} is not in {once:?}");
        }
        prop_assert_eq!(appended(&once, &other), once);
    }

    #[test]
    fn adding_lines_repeats_as_nothing(index in any_index(), lines in any_index()) {
        let lines = [lines];
        let once = with_lines(&index, &lines);
        prop_assert_eq!(with_lines(&once, &lines), once);
    }

    #[test]
    fn a_new_line_leads_to_its_note_whatever_its_name(name in r"[^/\\]{1,12}", title in ".{0,12}") {
        let target = format!("{name}.md");
        let line = line_for(&target, &format!("---\nname: {title}\n---\n"));
        prop_assert_eq!(targets(&line), [target.as_str()]);
        prop_assert_eq!(without(&line, &target), "");
    }
}
