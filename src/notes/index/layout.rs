//! An index cut into lines, each with its links and its part in the Markdown around it.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

use super::link::{self, Link};
use crate::notes::{front_matter, text};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    FrontMatter,
    Code,
    /// Wholly inside a comment that starts its line, which Claude Code strips before loading.
    Comment,
    Markdown,
}

#[derive(Debug)]
pub struct Line<'a> {
    /// Where the line is in the index, with its line end.
    pub span: Range<usize>,
    pub text: &'a str,
    pub kind: Kind,
    pub links: Vec<Link>,
}

impl<'a> Line<'a> {
    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    /// Whether Claude Code passes the line on to the model, if there is room for it.
    pub fn is_loaded(&self) -> bool {
        !matches!(self.kind, Kind::FrontMatter | Kind::Comment)
    }

    /// The level and title of a `#` heading.
    pub fn heading(&self) -> Option<(usize, &'a str)> {
        let title = self.text.trim_start_matches('#');
        let level = self.text.len() - title.len();
        (self.kind == Kind::Markdown && (1..=6).contains(&level) && title.starts_with([' ', '\t']))
            .then(|| (level, title.trim()))
    }
}

#[derive(Debug)]
pub struct Layout<'a> {
    pub lines: Vec<Line<'a>>,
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
                    _ => Kind::Markdown,
                };
                let links = link::find(text, |at| kinds[at] == Some(Kind::Markdown));
                Line {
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

/// The kind of each byte; `None` in a code span or a comment within a line.
fn kinds(index: &str) -> Vec<Option<Kind>> {
    let body = front_matter::split(index).1;
    let mut all = vec![Some(Kind::FrontMatter); index.len()];
    let kinds = &mut all[index.len() - body.len()..];
    kinds.fill(Some(Kind::Markdown));
    for (event, span) in Parser::new(body).into_offset_iter() {
        match event {
            // A fence that nobody closed must not hide every line added after it.
            Event::Start(Tag::CodeBlock(block))
                if block.is_fenced() && !body[span.clone()].trim_end().ends_with(['`', '~']) => {}
            Event::Start(Tag::CodeBlock(_)) => kinds[span].fill(Some(Kind::Code)),
            Event::Code(_) => kinds[span].fill(None),
            Event::InlineHtml(html) if html.starts_with("<!--") => kinds[span].fill(None),
            Event::Start(Tag::HtmlBlock) => {
                let html = &body[span.clone()];
                let kind = html
                    .trim_start()
                    .starts_with("<!--")
                    .then_some(Kind::Comment);
                for comment in comments(html) {
                    kinds[span.clone()][comment].fill(kind);
                }
            }
            _ => {}
        }
    }
    all
}

fn comments(html: &str) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + html[end..].find("<!--")?;
        end = start + html[start..].find("-->")? + "-->".len();
        Some(start..end)
    })
}
