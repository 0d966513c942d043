//! Notes of `type: user`. They describe the user, such as their role or their rate, so they are not
//! handed to a client with the client's other notes.

use super::index::{Index, lines_naming};
use super::is_markdown;
use super::layout::is_index;
use super::note::Note;

/// Whether the file at `path` in a client's folder is a note of `type: user`.
pub fn is_about_user(path: &str, text: &str) -> bool {
    let note = Note::parse(text);
    let is_user = |kind: &str| kind.trim().eq_ignore_ascii_case("user");
    is_markdown(path) && !is_index(path) && note.kind().is_some_and(is_user)
}

/// `index` without the lines that name a hidden note, and without their indented continuations.
pub fn index_without(index: &str, is_hidden: impl Fn(&str) -> bool) -> String {
    let hidden_lines = lines_naming(index, is_hidden);
    let parsed = Index::parse(index);
    let mut entry_lines = parsed.entries().iter().map(|entry| entry.line).peekable();
    let mut kept = String::new();
    let mut is_hiding = false;
    for (line, number) in index.split_inclusive('\n').zip(1..) {
        let mut is_entry = false;
        while entry_lines.next_if_eq(&number).is_some() {
            is_entry = true;
        }
        let is_continuation = line.starts_with([' ', '\t']) && !is_entry;
        is_hiding = hidden_lines.contains(&number) || (is_hiding && is_continuation);
        if !is_hiding {
            kept.push_str(line);
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_type_counts_flat_or_nested_and_however_saved() {
        for text in [
            "---\ntype: user\n---\nMy rate.\n",
            "\u{feff}---\r\nmetadata:\r\n  type: \"User\"\r\n---\r\n",
        ] {
            assert!(is_about_user("repos/api/rate.md", text), "{text:?}");
            assert!(!is_about_user("MEMORY.md", text), "{text:?}");
        }
        assert!(!is_about_user(
            "a.md",
            "---\ntype: feedback\n---\ntype: user\n"
        ));
    }

    #[test]
    fn every_line_about_a_hidden_note_goes() {
        let kept = "# Memory\n- [Deploys](deploy.md) — Tuesdays\n";
        let hidden = "- [Rate](rate.md) — 950 a day\n  and more at weekends\n| `rate.md` | 950 |\n";
        let nested = "  - [Tests](tests.md)\n";
        let index = format!("{kept}{hidden}{nested}");
        assert_eq!(
            index_without(&index, |name| name == "rate.md"),
            format!("{kept}{nested}")
        );
    }
}
