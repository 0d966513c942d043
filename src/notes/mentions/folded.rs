//! A line without its case, accents and Unicode form, which still knows where its words begin.

use std::ops::Range;

use unicode_normalization::char::is_combining_mark;

use crate::notes::fold_name;

/// The text without its case and Unicode form, and with plain Latin letters: `Café` is `cafe`.
pub fn fold(text: &str) -> String {
    let folded = fold_name(text);
    if folded.is_ascii() {
        return folded;
    }
    let mut plain = String::with_capacity(folded.len());
    for c in folded.chars() {
        let is_latin = matches!(c, '\u{c0}'..='\u{24f}' | '\u{1e00}'..='\u{1eff}');
        let is_accent = matches!(c, '\u{300}'..='\u{36f}');
        match deunicode::deunicode_char(c) {
            Some(letters) if is_latin && c.is_alphabetic() => {
                plain += &letters.to_ascii_lowercase();
            }
            _ if is_accent => {}
            _ => plain.push(c),
        }
    }
    plain
}

pub struct FoldedLine {
    pub text: String,
    /// Each place where a word may begin or end, as offsets into `text` and into the original.
    boundaries: Vec<(usize, usize)>,
}

impl FoldedLine {
    pub fn new(original: &str) -> Self {
        let mut folded = Self {
            text: String::with_capacity(original.len()),
            boundaries: vec![(0, 0)],
        };
        let mut start = 0;
        for end in word_boundaries(original) {
            folded.text += &fold(&original[start..end]);
            folded.boundaries.push((folded.text.len(), end));
            start = end;
        }
        folded
    }

    /// Where `span` is in the original line, if it is made of whole words.
    pub fn whole_words(&self, span: &Range<usize>) -> Option<Range<usize>> {
        let in_original = |offset| {
            let found = self.boundaries.binary_search_by_key(&offset, |(at, _)| *at);
            Some(self.boundaries[found.ok()?].1)
        };
        Some(in_original(span.start)?..in_original(span.end)?)
    }

    /// The letters between `span` and the nearest boundary before it, and those after it.
    pub fn rest_of_word(&self, span: &Range<usize>) -> [&str; 2] {
        let before = self.boundaries.partition_point(|(at, _)| *at <= span.start) - 1;
        let after = self.boundaries.partition_point(|(at, _)| *at < span.end);
        [
            &self.text[self.boundaries[before].0..span.start],
            &self.text[span.end..self.boundaries[after].0],
        ]
    }
}

/// The offsets at which a word may begin or end, except 0. In `newACMEClient2`, the words are
/// `new`, `ACME`, `Client` and `2`.
fn word_boundaries(line: &str) -> Vec<usize> {
    let letters: Vec<(usize, char)> = line
        .char_indices()
        .filter(|(_, c)| !is_combining_mark(*c))
        .collect();
    let mut boundaries = Vec::new();
    for position in 1..letters.len() {
        let (_, before) = letters[position - 1];
        let (offset, current) = letters[position];
        let next_is_lowercase = letters
            .get(position + 1)
            .is_some_and(|(_, next)| next.is_lowercase());
        let is_hump = current.is_uppercase() && (!before.is_uppercase() || next_is_lowercase);
        if is_hump
            || !is_spaced_letter(before)
            || !is_spaced_letter(current)
            || before.is_numeric() != current.is_numeric()
        {
            boundaries.push(offset);
        }
    }
    boundaries.push(line.len());
    boundaries
}

/// Whether `c` is part of a word in a script that puts spaces between its words.
pub fn is_spaced_letter(c: char) -> bool {
    let is_unspaced = matches!(c,
        '\u{e00}'..='\u{109f}' // Thai, Lao, Tibetan and Burmese
        | '\u{1780}'..='\u{17ff}' // Khmer
        | '\u{2e80}'..='\u{9fff}' // Chinese and Japanese
        | '\u{f900}'..='\u{faff}'
        | '\u{ff66}'..='\u{ff9f}'
        | '\u{20000}'..='\u{3ffff}'
        | '\u{ac00}'..='\u{d7ff}' // Korean, which joins its particles to a name
    );
    (c.is_alphanumeric() || is_combining_mark(c)) && !is_unspaced
}
