//! Finds the links on one line of an index, with the spans that an edit needs.
//!
//! The model reads the index as plain text, so this accepts more than CommonMark does, such as spaces
//! in a path and links inside HTML.

use std::borrow::Cow;
use std::ops::Range;

use percent_encoding::percent_decode_str;

use crate::notes::is_markdown;

/// Callers read the whole line for each of its entries, so the count on one line is bounded.
const MAX_LINKS: usize = 256;
/// The longest destination read, which keeps a line of unclosed links linear.
const MAX_DESTINATION: usize = 1024;

#[derive(Debug, Clone)]
pub struct Link {
    pub target: String,
    pub span: Range<usize>,
    pub title: Range<usize>,
    /// The path as written, without its anchor.
    pub path: Range<usize>,
    is_wiki: bool,
}

impl Link {
    /// What to write in place of `path` so that the link leads to `target`.
    pub fn spell(&self, target: &str) -> String {
        if self.is_wiki {
            target.strip_suffix(".md").unwrap_or(target).to_owned()
        } else {
            escape(target)
        }
    }
}

/// A path as the destination of a link. Other scripts stay readable.
pub fn escape(target: &str) -> String {
    let mut escaped = String::new();
    for c in target.chars() {
        if c.is_ascii_control() || " %#()<>[]\\:\"'`|~".contains(c) {
            escaped.push_str(&format!("%{:02X}", u32::from(c)));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// The links of `line`, skipping the bytes that are not `visible`.
pub fn find(line: &str, visible: impl Fn(usize) -> bool) -> Vec<Link> {
    let mut links = Vec::new();
    let mut open = Vec::new();
    let mut at = 0;
    while let Some(&byte) = line.as_bytes().get(at)
        && links.len() < MAX_LINKS
    {
        match byte {
            _ if !visible(at) => {}
            b'\\' => at += 1,
            b'[' => open.push(at),
            b']' => {
                if let Some(link) = open.pop().and_then(|start| link_at(line, start, at)) {
                    at = link.span.end - 1;
                    open.clear();
                    links.push(link);
                }
            }
            _ => {}
        }
        at += 1;
    }
    links
}

/// The link whose title lies between the brackets at `open` and `close`.
fn link_at(line: &str, open: usize, close: usize) -> Option<Link> {
    let title = open + 1..close;
    let (destination, end) = match line.as_bytes().get(close + 1)? {
        b']' if line[..open].ends_with('[') => return wiki_link(line, title),
        b'(' => {
            let end = closing_parenthesis(line, close + 2)?;
            (close + 2..end, end + 1)
        }
        b':' if open == 0 && is_markdown(line.trim_end()) => (close + 2..line.len(), line.len()),
        _ => return None,
    };
    let path = path_in(line, destination);
    let decoded = percent_decode_str(&line[path.clone()]).decode_utf8();
    let decoded = decoded.unwrap_or(Cow::Borrowed(&line[path.clone()]));
    let is_url = line[path.clone()]
        .split('/')
        .next()
        .is_some_and(|first| first.contains(':'));
    if is_url || line[path.clone()].starts_with('~') {
        return None;
    }
    Some(Link {
        target: inside_folder(&decoded)?,
        span: open..end,
        title,
        path,
        is_wiki: false,
    })
}

fn closing_parenthesis(line: &str, from: usize) -> Option<usize> {
    let mut depth = 1;
    let length = line.as_bytes()[from..]
        .iter()
        .take(MAX_DESTINATION)
        .position(|&byte| {
            depth += i32::from(byte == b'(') - i32::from(byte == b')');
            depth == 0
        })?;
    Some(from + length)
}

/// Narrows a destination to its path: no angle brackets, quoted title or anchor.
fn path_in(line: &str, destination: Range<usize>) -> Range<usize> {
    let written = line[destination.clone()].trim_start();
    let written = written.strip_prefix('<').unwrap_or(written);
    let start = destination.end - written.len();
    let ends = [
        written.find(['#', '>']),
        written.find(" \""),
        written.find(" '"),
    ];
    let path = &written[..ends.into_iter().flatten().min().unwrap_or(written.len())];
    start..start + path.trim_end().len()
}

/// `[[name]]`, `[[name#anchor]]` or `[[name|title]]`.
fn wiki_link(line: &str, inner: Range<usize>) -> Option<Link> {
    let written = &line[inner.clone()];
    if written.len() > MAX_DESTINATION
        || written.starts_with([' ', '~'])
        || written.contains(['[', ']'])
    {
        return None;
    }
    let name = written
        .split(['|', '#'])
        .next()?
        .trim_end_matches(['\\', ' ']);
    let file = inside_folder(name).filter(|_| !name.contains("://"))?;
    Some(Link {
        target: if is_markdown(&file) {
            file
        } else {
            file + ".md"
        },
        span: inner.start - 2..inner.end + 2,
        title: inner.start + written.find('|').map_or(0, |bar| bar + 1)..inner.end,
        path: inner.start..inner.start + name.len(),
        is_wiki: true,
    })
}

/// The plain form of a relative path to a file, unless it leaves the folder.
pub fn inside_folder(path: &str) -> Option<String> {
    if path.starts_with(['/', '\\']) || path.ends_with('/') {
        return None;
    }
    let mut parts = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => parts.truncate(parts.len().checked_sub(1)?),
            _ => parts.push(part),
        }
    }
    (!parts.is_empty()).then(|| parts.join("/"))
}
