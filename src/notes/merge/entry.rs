//! Two edits of one index line become one line that holds both texts.

use std::collections::HashSet;

use super::changed;
use crate::notes::index::link::{self, Link};

const SEPARATOR: &str = " // ";

/// Returns the merged line, or `None` if either side is not a line with a link.
pub fn merge(base: Option<&str>, first: &str, second: &str) -> Option<String> {
    let (first, second) = (Parts::of(first)?, Parts::of(second)?);
    let base = base.and_then(Parts::of);
    let [before, after] = [Parts::before, Parts::after]
        .map(|part| merge_cells(base.as_ref().map_or("", part), part(&first), part(&second)));
    let link = match changed(
        base.as_ref().map_or("", Parts::link),
        first.link(),
        second.link(),
    ) {
        Some(link) => link.to_owned(),
        // A bare `[[name]]` has no title to keep, and no room for one.
        None if first.link.title == first.link.path => second.link().to_owned(),
        None => first.with_title(&merge_text(
            base.as_ref().map_or("", Parts::title),
            first.title(),
            second.title(),
        )),
    };
    Some(format!("{before}{link}{after}"))
}

/// An index line, seen as its first link and the text before and after it.
struct Parts<'a> {
    line: &'a str,
    link: Link,
}

impl<'a> Parts<'a> {
    fn of(line: &'a str) -> Option<Self> {
        Some(Self {
            line,
            link: link::find(line, |_| true).into_iter().next()?,
        })
    }

    fn before(&self) -> &'a str {
        &self.line[..self.link.span.start]
    }

    fn link(&self) -> &'a str {
        &self.line[self.link.span.clone()]
    }

    fn title(&self) -> &'a str {
        &self.line[self.link.title.clone()]
    }

    fn after(&self) -> &'a str {
        &self.line[self.link.span.end..]
    }

    fn with_title(&self, title: &str) -> String {
        let Link {
            span, title: old, ..
        } = &self.link;
        format!(
            "{}{title}{}",
            &self.line[span.start..old.start],
            &self.line[old.end..span.end]
        )
    }
}

/// Merges cell by cell where both are the same stretch of a table row, so that it stays one.
fn merge_cells(base: &str, first: &str, second: &str) -> String {
    let width = |text: &str| text.matches('|').count();
    let is_row = first.trim().starts_with('|') || first.trim().ends_with('|');
    if !is_row || width(first) != width(second) {
        return merge_text(base, first, second);
    }
    let base = base.split('|').chain(std::iter::repeat(""));
    let cells = first.split('|').zip(second.split('|')).zip(base);
    cells
        .map(|((first, second), base)| merge_text(base, first, second))
        .collect::<Vec<_>>()
        .join("|")
}

/// The text of the side that changed, or else both texts joined by [`SEPARATOR`].
///
/// A text that an earlier merge joined is split first, so that none of its parts is repeated.
fn merge_text(base: &str, first: &str, second: &str) -> String {
    if let Some(text) = changed(base, first, second) {
        return text.to_owned();
    }
    let [old, mut a, mut b] = [base, first, second].map(|text| {
        let texts = split_marks(text)
            .1
            .split(SEPARATOR)
            .filter(|text| !text.is_empty());
        texts.collect::<Vec<_>>()
    });
    let (lead, _, trail) = split_marks(if a.is_empty() { second } else { first });
    // The longer list goes first, so that merging a result again leaves it as it is.
    if a.len() < b.len() {
        std::mem::swap(&mut a, &mut b);
    }
    let [in_old, in_a, in_b] = [&old, &a, &b].map(HashSet::<&&str>::from_iter);
    let from_a = a
        .iter()
        .filter(|text| in_b.contains(text) || !in_old.contains(text));
    let from_b = b
        .iter()
        .filter(|text| !in_a.contains(text) && !in_old.contains(text));
    let texts: Vec<&str> = from_a.chain(from_b).copied().collect();
    format!("{lead}{}{trail}", texts.join(SEPARATOR))
}

/// Splits off the bullet, number or dash before a text, and the space after it.
fn split_marks(text: &str) -> (&str, &str, &str) {
    let is_mark = |word: &str| {
        ["-", "--", "*", "+", "—", "–", ":"].contains(&word)
            || word
                .strip_suffix(['.', ')'])
                .is_some_and(|number| number.parse::<u16>().is_ok())
    };
    let rest = text.trim_start();
    let rest = rest
        .split_once(' ')
        .filter(|(word, _)| is_mark(word))
        .map_or(rest, |(_, rest)| rest.trim_start());
    let words = rest.trim_end();
    (
        &text[..text.len() - rest.len()],
        words,
        &rest[words.len()..],
    )
}
