//! Any text as a note: it gets an index line, and what the scanners find ignores its line ends.
#![no_main]

use std::sync::LazyLock;

use memroute::notes::index::{self, Index};
use memroute::notes::mentions::NameSearch;
use memroute::notes::{note, secrets};

static MENTIONS: LazyLock<NameSearch> =
    LazyLock::new(|| NameSearch::new(["acme", "Straße", "東芝", "github.com/acme/api"]));

libfuzzer_sys::fuzz_target!(|input: &str| {
    let line = index::line_for("a.md", input);
    assert_eq!(Index::parse(&line).entries()[0].target, "a.md");

    let text = input.replace(['\r', '\u{feff}'], "");
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert!(note::same_content(&text, &windows));
    assert_eq!(
        note::Note::parse(&text).modified(),
        note::Note::parse(&windows).modified()
    );
    assert_eq!(MENTIONS.find(&text), MENTIONS.find(&windows));
    assert_eq!(secrets::scan(&text), secrets::scan(&windows));
});
