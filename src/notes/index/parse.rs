//! Cuts an index into lines, and finds the links and the kind of each: text, code, comment or front
//! matter.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

use super::link::{self, Link};
use crate::notes::{front_matter, text};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LineKind {
    FrontMatter,
    Code,
    /// Wholly inside a comment that starts its line, which Claude Code strips before loading.
    Comment,
    Markdown,
}

#[derive(Debug)]
pub struct IndexLine<'a> {
    /// Where the line is in the index, with its line end.
    pub span: Range<usize>,
    pub text: &'a str,
    pub kind: LineKind,
    pub links: Vec<Link>,
}

impl<'a> IndexLine<'a> {
    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    /// Whether Claude Code passes the line on to the model, if there is room for it.
    pub fn is_loaded(&self) -> bool {
        !matches!(self.kind, LineKind::FrontMatter | LineKind::Comment)
    }

    /// The level and title of a `#` heading.
    pub fn heading(&self) -> Option<(usize, &'a str)> {
        let title = self.text.trim_start_matches('#');
        let level = self.text.len() - title.len();
        (self.kind == LineKind::Markdown
            && (1..=6).contains(&level)
            && title.starts_with([' ', '\t']))
        .then(|| (level, title.trim()))
    }
}

#[derive(Debug)]
pub struct Layout<'a> {
    pub lines: Vec<IndexLine<'a>>,
}

impl<'a> Layout<'a> {
    pub fn of(index: &'a str) -> Self {
        let kinds = kinds(index);
        let lines = text::lines_at(index)
            .map(|(start, whole)| {
                let text = whole.trim_end_matches(['\r', '\n']);
                let span = start..start + whole.len();
                let kinds = &kinds[span.clone()];
                let first = text.len() - text.trim_start().len();
                let last = text.trim_end().len().saturating_sub(1).max(first);
                let kind = match (kinds.get(first), kinds.get(last)) {
                    (Some(&Some(first)), Some(&Some(last))) if first == last => first,
                    _ => LineKind::Markdown,
                };
                let links = link::find(text, |at| kinds[at] == Some(LineKind::Markdown));
                IndexLine {
                    span,
                    text,
                    kind,
                    links,
                }
            })
            .collect();
        Self { lines }
    }
}

/// The kind of each byte of `index`. It is `None` inside a code span, and inside a comment that
/// shares its line with other text.
fn kinds(index: &str) -> Vec<Option<LineKind>> {
    let body = front_matter::split(index).1;
    let mut all = vec![Some(LineKind::FrontMatter); index.len()];
    let kinds = &mut all[index.len() - body.len()..];
    kinds.fill(Some(LineKind::Markdown));
    for (event, span) in Parser::new(body).into_offset_iter() {
        match event {
            // A fence that nobody closed must not hide every line added after it.
            Event::Start(Tag::CodeBlock(block))
                if block.is_fenced() && !body[span.clone()].trim_end().ends_with(['`', '~']) => {}
            Event::Start(Tag::CodeBlock(_)) => kinds[span].fill(Some(LineKind::Code)),
            Event::Code(_) => kinds[span].fill(None),
            Event::InlineHtml(html) if html.starts_with("<!--") => kinds[span].fill(None),
            Event::Start(Tag::HtmlBlock) => {
                let html = &body[span.clone()];
                let starts_line = html.trim_start().starts_with("<!--");
                let kind = starts_line.then_some(LineKind::Comment);
                for comment in comments(html) {
                    kinds[span.clone()][comment].fill(kind);
                }
            }
            _ => {}
        }
    }
    all
}

/// The spans of the closed comments in a block of HTML.
fn comments(html: &str) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + html[end..].find("<!--")?;
        end = start + html[start..].find("-->")? + "-->".len();
        Some(start..end)
    })
}
