//! Sentences for a terminal of 80 columns.

use textwrap::{Options, WordSeparator, WordSplitter, WrapAlgorithm};

use crate::text::printable;

const WIDTH: usize = 80;
/// Stands for a space that must not become a line end.
const GLUE: &str = "\u{e000}";

/// The text in lines that fit after `indent` columns. A path, or a command in backticks, stays whole.
pub fn wrap(text: &str, indent: usize) -> Vec<String> {
    let text = printable(text);
    let glue = |(at, part): (usize, &str)| {
        if at % 2 == 1 {
            part.replace(' ', GLUE)
        } else {
            part.to_owned()
        }
    };
    let glued = text
        .split('`')
        .enumerate()
        .map(glue)
        .collect::<Vec<_>>()
        .join("`");
    let options = Options::new(WIDTH.saturating_sub(indent))
        .break_words(false)
        .word_separator(WordSeparator::AsciiSpace)
        .word_splitter(WordSplitter::NoHyphenation)
        .wrap_algorithm(WrapAlgorithm::FirstFit);
    textwrap::wrap(&glued, options)
        .iter()
        .map(|line| line.replace(GLUE, " "))
        .collect()
}
