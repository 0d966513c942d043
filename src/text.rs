//! Text for people: counting, listing, escaping and wrapping.

pub mod path;
mod quote;

use std::borrow::Cow;
use std::fmt::Display;

pub use quote::shell_word;
use textwrap::core::Word;
use textwrap::{Options, WordSeparator, WordSplitter};
use unicode_normalization::UnicodeNormalization;

/// The number of columns at which all text wraps.
pub const WIDTH: usize = 80;

/// `1 note`, `2 notes`.
pub fn count(number: usize, noun: &str) -> String {
    let ending = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{ending}")
}

/// `a`, `a and b`, `a, b and c`.
pub fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// The key under which two names are one file on a disk that ignores case and Unicode form.
pub fn fold_name(name: &str) -> String {
    if name.is_ascii() {
        return name.to_ascii_lowercase();
    }
    // Nothing combines across a space, and in most texts few words need the slow way.
    let mut folded = String::with_capacity(name.len());
    for word in name.split_inclusive(' ') {
        if word.is_ascii() {
            folded.extend(word.chars().map(|letter| letter.to_ascii_lowercase()));
        } else {
            folded.extend(fold_case(&word.nfd().collect::<String>()).nfc());
        }
    }
    folded
}

/// The key under which two texts differ at most by case.
pub fn fold_case(text: &str) -> String {
    // The trip through capitals joins what lowering alone keeps apart: ς and σ, ẞ, ß and ss.
    text.chars()
        .flat_map(char::to_lowercase)
        .flat_map(char::to_uppercase)
        .flat_map(char::to_lowercase)
        .collect()
}

/// Characters that move the cursor, start an escape sequence or reorder the text around them.
pub fn is_disruptive(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text with everything escaped that a terminal would act on.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_disruptive) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::new();
    for character in text.chars() {
        if is_disruptive(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    Cow::Owned(escaped)
}

/// Wraps `text` at [`WIDTH`], with one indent for its first line and another for the rest.
///
/// A word is never cut, and text in backticks counts as one word, so a line can be longer.
pub fn wrap(text: &str, first_indent: usize, later_indent: usize) -> String {
    wrap_at(WIDTH, text, first_indent, later_indent)
}

/// Like [`wrap`], for another width.
pub fn wrap_at(width: usize, text: &str, first_indent: usize, later_indent: usize) -> String {
    let first_indent = " ".repeat(first_indent);
    let later_indent = " ".repeat(later_indent);
    let options = Options::new(width)
        .initial_indent(&first_indent)
        .subsequent_indent(&later_indent)
        .break_words(false)
        .word_separator(WordSeparator::Custom(words))
        .word_splitter(WordSplitter::NoHyphenation);
    textwrap::fill(text, options)
}

fn words(line: &str) -> Box<dyn Iterator<Item = Word<'_>> + '_> {
    let mut in_backticks = false;
    let ends_word = move |character| {
        in_backticks ^= character == '`';
        character == ' ' && !in_backticks
    };
    Box::new(line.split_inclusive(ends_word).map(Word::from))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_fold_by_case_and_unicode_form() {
        for (a, b) in [
            ("A.md", "a.MD"),
            ("caf\u{e9}", "CAFE\u{301}"),
            ("ΟΔΟΣ", "οδος"),
            ("Straße", "STRASSE"),
        ] {
            assert_eq!(fold_name(a), fold_name(b));
        }
        assert_ne!(fold_name("café"), fold_name("cafe"));
    }

    #[test]
    fn wraps_between_words_and_keeps_commands_and_paths_whole() {
        let text = "to repair ~/a-long/path-name, run `memroute assign acme ~/api` once";
        let expected = [
            " to repair",
            "   ~/a-long/path-name,",
            "   run",
            "   `memroute assign acme ~/api`",
            "   once",
        ];
        assert_eq!(wrap_at(20, text, 1, 3), expected.join("\n"));
    }

    #[test]
    fn counts_columns_and_not_bytes_or_colours() {
        assert_eq!(wrap_at(9, "客户 客户 客户", 0, 0), "客户 客户\n客户");
        let coloured = "\x1b[1mhint:\x1b[0m one";
        assert_eq!(wrap_at(9, coloured, 0, 0), coloured);
    }
}
