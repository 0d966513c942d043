//! A line stays under the heading where it was written, in an index and in a note.

use proptest::prelude::*;

use super::*;
use crate::notes::seeded;

#[track_caller]
fn check(base: &str, ours: &str, theirs: &str, expected: &str) {
    assert_eq!(index(base, ours, theirs), expected, "in an index");
    assert_eq!(note(base, ours, theirs).unwrap(), expected, "in a note");
}

#[test]
fn a_line_at_the_end_stays_above_a_new_section() {
    let base = "## Emulator\n- start it cold\n";
    for section in ["Android", "Zebra"] {
        let section = format!("\n## {section}\n- never reset it\n");
        for added in [
            "- use the alias\n",
            "\n```\nrun\n```\n",
            "\n### Tips\n- wait\n",
        ] {
            let (ours, theirs) = (format!("{base}{added}"), format!("{base}{section}"));
            check(base, &ours, &theirs, &format!("{ours}{section}"));
        }
    }
}

#[test]
fn a_line_stays_when_its_neighbour_goes_under_a_new_heading() {
    check(
        "## Open\n- login\n- export\n\n## Rules\n- test\n",
        "## Open\n- login\n\n## Shipped\n- export, in May\n\n## Rules\n- test\n",
        "## Open\n- login\n- export\n- renew\n\n## Rules\n- test\n",
        "## Open\n- login\n- renew\n\n## Shipped\n- export, in May\n\n## Rules\n- test\n",
    );
    check(
        "## Open\n- a\n- b\n",
        "## Open\n- a\n## Done\n- b\n",
        "## Open\n- a\n- b\n- c\n",
        "## Open\n- a\n- c\n## Done\n- b\n",
    );
}

#[test]
fn an_edited_line_goes_under_the_heading_that_the_other_side_gave_it() {
    check(
        "## Open\n- login\n- [export](e.md) runs at night\n",
        "## Open\n- login\n## Done\n- [export](e.md) runs at night\n",
        "## Open\n- login\n- [export](e.md) runs at noon\n",
        "## Open\n- login\n## Done\n- [export](e.md) runs at noon\n",
    );
}

#[test]
fn a_line_follows_its_section_to_another_position() {
    check(
        "## A\n- a\n## B\n- b1\n- b2\n",
        "## B\n- b1\n- b2\n## A\n- a\n",
        "## A\n- a\n- new\n## B\n- b1\n- b2\n",
        "## B\n- b1\n- b2\n## A\n- a\n- new\n",
    );
}

#[test]
fn a_line_in_a_deleted_section_keeps_its_heading() {
    let versions = [
        "## Do\n- test\n\n## Never\n- guess\n",
        "## Do\n- test\n",
        "## Do\n- test\n\n## Never\n- guess\n- force push\n",
    ];
    for path in [INDEX_FILE, "n.md"] {
        let [base, ours, theirs] = versions.map(|text| files(&[(path, text)]));
        assert_eq!(
            text(&folder(&base, &ours, &theirs, []), path),
            "## Do\n- test\n\n## Never\n- force push\n"
        );
    }
}

#[test]
fn a_renamed_heading_or_a_new_title_takes_the_line_along() {
    let with_line = "## Old\n- a\n- b\n";
    check(
        "## Old\n- a\n",
        "## New\n- a\n",
        with_line,
        "## New\n- a\n- b\n",
    );
    check(
        "- a\n",
        "# Memory\n- a\n",
        "- a\n- b\n",
        "# Memory\n- a\n- b\n",
    );
}

/// After each line of the base, 0 adds a line, 1 adds a section, and 2 replaces the line by one.
fn edited(actions: &[u8], side: &str) -> String {
    let mut text = String::new();
    for (number, action) in actions.iter().enumerate() {
        if number % 3 == 0 {
            text += &format!("## old {number}\n");
        }
        if *action != 2 {
            text += &format!("- old {number}\n");
        }
        if matches!(action, 1 | 2) {
            text += &format!("## {side} {number}\n");
        }
        if *action <= 2 {
            text += &format!("- {side} {number}\n");
        }
    }
    text
}

fn heading_above<'a>(text: &'a str, line: &str) -> Option<&'a str> {
    let before = &text[..text.find(&format!("{line}\n"))?];
    before.lines().rfind(|line| line.starts_with('#'))
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn every_added_line_keeps_its_heading(actions in prop::collection::vec((0..6u8, 0..6u8), 1..8)) {
        let (first, second): (Vec<_>, Vec<_>) = actions.iter().copied().unzip();
        let base = edited(&vec![5; actions.len()], "");
        let sides = [edited(&first, "a"), edited(&second, "b")];
        for path in [INDEX_FILE, "n.md"] {
            let [old, ours, theirs] = [&base, &sides[0], &sides[1]].map(|text| files(&[(path, text)]));
            let merged = folder(&old, &ours, &theirs, []);
            if !merged.clashes.is_empty() {
                continue;
            }
            let result = text(&merged, path);
            for side in &sides {
                for line in side.lines().filter(|line| line.starts_with('-') && !line.contains("old")) {
                    prop_assert_eq!(heading_above(result, line), heading_above(side, line), "{}", result);
                }
            }
        }
    }
}
