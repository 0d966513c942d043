//! The files that an index tells the model about, with or without a link.

use std::collections::{HashMap, HashSet};

use super::link;
use super::parse::Layout;
use crate::notes::is_markdown;

/// Each file that the index names, with the number of the first line that does.
///
/// The model reads the index as text, so a name in backticks, in a table or in a sentence counts as
/// much as a link. Unlike a link, such a name need not mean a note: `README.md` may be the repo's.
pub fn listed_files(index: &str) -> HashMap<String, usize> {
    let mut listed = HashMap::new();
    for (line, number) in Layout::of(index).lines.iter().zip(1..) {
        if !line.is_loaded() {
            continue;
        }
        let linked = line.links.iter().map(|link| link.target.clone());
        for name in linked.chain(names_in(line.text)) {
            listed.entry(name).or_insert(number);
        }
    }
    listed
}

/// The numbers of all lines that name a file for which `is_wanted` holds, also in comments.
pub fn lines_naming(index: &str, is_wanted: impl Fn(&str) -> bool) -> HashSet<usize> {
    let mut numbers = HashSet::new();
    for (line, number) in Layout::of(index).lines.iter().zip(1..) {
        let is_linked = line.links.iter().any(|link| is_wanted(&link.target));
        if is_linked || names_in(line.text).iter().any(|name| is_wanted(name)) {
            numbers.insert(number);
        }
    }
    numbers
}

fn names_in(line: &str) -> Vec<String> {
    let is_word_break =
        |c: char| c.is_whitespace() || "`|*\"'“”‘’()[]<>,;:!?—、。（）「」".contains(c);
    let words = line.split(is_word_break);
    let file_names = words
        .map(|word| word.trim_end_matches('.'))
        .filter(|word| is_markdown(word));
    let mut names: Vec<String> = file_names.filter_map(link::inside_folder).collect();

    // A whole code span or table cell may be a name that has spaces, or lacks its extension.
    let code_spans = line.split('`').skip(1).step_by(2);
    let cells = line.split('|').filter(|_| line.contains('|'));
    for piece in code_spans.chain(cells) {
        let piece = piece.trim_matches([' ', '\t', '*', '`']);
        match link::inside_folder(piece) {
            Some(name) if is_markdown(&name) => names.push(name),
            Some(name) => names.push(name + ".md"),
            None => {}
        }
    }
    names
}
