//! An index and another, separated by a NUL: entries lie on their lines, and edits do not repeat.
#![no_main]

use memroute::notes::index::{self, Index};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (text, other) = input.split_once('\0').unwrap_or((input, ""));
    let parsed = Index::parse(text);
    let lines: Vec<&str> = text.lines().collect();
    for entry in parsed.entries() {
        assert!(lines[entry.line - 1].contains(&*entry.text));
        assert!(
            entry
                .target
                .split('/')
                .all(|part| !matches!(part, "" | "." | ".."))
        );
    }
    assert_eq!(
        parsed.load().first_cut_line.is_some(),
        parsed.load().percent > 100
    );

    if let Some(entry) = parsed.entries().first() {
        assert!(index::without(text, &entry.target).len() < text.len());
        assert!(index::retarget(text, &entry.target, "moved.md").contains("moved"));
    }

    // A BOM counts only at the start of a file, so a line that holds one changes by moving there.
    let other = other.replace('\u{feff}', "");
    let appended = index::appended(text, &other);
    assert_eq!(index::appended(&appended, &other), appended);
    let new = [other];
    let added = index::with_lines(text, &new);
    assert_eq!(index::with_lines(&added, &new), added);
});
