use proptest::prelude::*;

use super::*;
use crate::notes::seeded;

/// What a side does at each line of the base: 0 deletes it, 1 rewrites it, 2 adds after it.
fn edited(actions: &[u8], side: &str, line: impl Fn(&str, &str) -> String) -> String {
    let at = |(n, action): (usize, &u8)| {
        let (old, new) = (format!("old{n}"), format!("{side}{n}"));
        match action {
            0 => String::new(),
            1 => line(&old, &new),
            2 => line(&old, &old) + &line(&new, &new),
            _ => line(&old, &old),
        }
    };
    actions.iter().enumerate().map(at).collect()
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn no_fact_is_lost_or_doubled_and_no_deleted_one_is_back(
        actions in prop::collection::vec((0..6u8, 0..6u8), 1..8),
        path in prop::sample::select(vec!["n.md", INDEX_FILE]),
    ) {
        let line = |target: &str, fact: &str| match path {
            INDEX_FILE => format!("- [t]({target}.md) — <{fact}>\n"),
            _ => format!("<{fact}>\n"),
        };
        let (a, b): (Vec<_>, Vec<_>) = actions.iter().copied().unzip();
        let [base, ours, theirs] = [(&vec![5; a.len()], ""), (&a, "a"), (&b, "b")].map(|(actions, side)| edited(actions, side, line));
        let merged = merged_file(path, [&base, &ours, &theirs]);
        let all: String = merged.files.keys().map(|path| text(&merged, path)).collect();
        for (n, &(a, b)) in actions.iter().enumerate() {
            let count = |side| all.matches(&format!("<{side}{n}>")).count();
            prop_assert_eq!((count("a"), count("b")), (matches!(a, 1 | 2).into(), matches!(b, 1 | 2).into()));
            if merged.clashes.is_empty() {
                prop_assert_eq!(count("old"), usize::from(a > 1 && b > 1));
            } else {
                prop_assert!(count("old") > 0 || a < 2 || b < 2);
            }
        }
    }

    #[test]
    fn any_three_indexes_merge_alike_from_both_sides_and_keep_every_new_line(
        versions in prop::array::uniform3(prop::collection::vec(
            r"(- \[[ab]\]\([a-c]\.md\) [xy]|#{1,3} [HI]|\| [xy] \||\|---\||```|---|k: [xy]|<!--|-->|[xy]\.|)\r?\n", 0..8)),
    ) {
        let [base, ours, theirs] = versions.each_ref().map(|lines| files(&[(INDEX_FILE, &lines.concat()), ("n.md", &lines.concat())]));
        let merged = folder(&base, &ours, &theirs, []);
        prop_assert_eq!(&merged, &folder(&base, &theirs, &ours, []));
        let old = versions[0].concat();
        for line in versions[1..].concat().iter().map(|line| line.trim()).filter(|line| !old.contains(line) && !line.starts_with('-')) {
            prop_assert!(text(&merged, INDEX_FILE).contains(line), "{line:?}");
            prop_assert!(merged.files.keys().any(|path| path != INDEX_FILE && text(&merged, path).contains(line)), "{line:?}");
        }
    }
}
