//! Edits to the text of an index. Each keeps every byte that it need not change.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::parse::{IndexLine, Layout};
use super::{Index, IndexEntry, link};
use crate::notes::note::Note;
use crate::notes::text;

/// The longest description that a new line carries, since the index has a budget of characters.
const MAX_DESCRIPTION_CHARS: usize = 200;

/// Adds, at the end, those of `lines` that the index lacks.
pub fn with_lines(index: &str, lines: &[impl AsRef<str>]) -> String {
    let layout = Layout::of(index);
    let mut present = lines_of(&layout);
    let new: Vec<&str> = lines
        .iter()
        .flat_map(|lines| lines.as_ref().lines())
        .filter(|line| !line.trim().is_empty() && present.insert(line.trim()))
        .collect();
    add_at_end(index, &layout, &new)
}

/// Adds the lines of `earlier` for the files that are `wanted`, and that the index does not link to.
pub fn with_entries_of(index: &str, earlier: &str, wanted: impl Fn(&str) -> bool) -> String {
    let current = Index::parse(index);
    let linked = current.targets();
    let earlier = Index::parse(earlier);
    let mut lost: Vec<&IndexEntry> = earlier.entries().iter().collect();
    lost.retain(|entry| !linked.contains(entry.target.as_str()) && wanted(&entry.target));
    lost.dedup_by_key(|entry| entry.line);
    let lines: Vec<&str> = lost.iter().map(|entry| &*entry.text).collect();
    with_lines(index, &lines)
}

/// The first line that links to `target`.
pub fn line_of(index: &str, target: &str) -> Option<String> {
    Some(Index::parse(index).entry(target)?.text.to_string())
}

/// Puts `line` in place of the note's own line. A line that it shares with another note stays.
pub fn with_line(index: &str, target: &str, line: &str) -> String {
    let parsed = Index::parse(index);
    let Some(own) = parsed.entry(target) else {
        return with_lines(index, &[line]);
    };
    let shares_line = |other: &IndexEntry| other.line == own.line && other.target != target;
    if parsed.entries().iter().any(shares_line) {
        return index.to_owned();
    }
    let start = Layout::of(index).lines[own.line - 1].span.start;
    splice(index, [(start..start + own.text.len(), line.to_owned())])
}

/// Adds the text of `other` at the end, as it was written, without the list items and links that
/// the index has already. Doing it again changes nothing.
pub fn appended(index: &str, other: &str) -> String {
    if text::without_bom(index).trim().is_empty() {
        return other.to_owned();
    }
    let (layout, other) = (Layout::of(index), Layout::of(other));
    let present = lines_of(&layout);
    let is_new = |line: &IndexLine| !line.is_blank() && !present.contains(line.text.trim());
    if !other.lines.iter().any(is_new) {
        return index.to_owned();
    }
    let is_entry = |line: &IndexLine| !line.links.is_empty() || line.text.starts_with("- ");
    let kept: Vec<&str> = other
        .lines
        .iter()
        .filter(|line| is_new(line) || !is_entry(line))
        .map(|line| line.text)
        .collect();
    add_at_end(index, &layout, &kept)
}

fn lines_of<'a>(layout: &Layout<'a>) -> HashSet<&'a str> {
    layout.lines.iter().map(|line| line.text.trim()).collect()
}

/// Puts `new` after the last line that is not blank, with the line ends that the index uses.
fn add_at_end(index: &str, layout: &Layout, new: &[&str]) -> String {
    if new.is_empty() {
        return index.to_owned();
    }
    let last = layout.lines.iter().rfind(|line| !line.is_blank());
    let position = last.map_or(index.len(), |line| line.span.end);
    let before = text::without_bom(&index[..position]);
    let line_end = text::line_end(index);
    let mut added = String::new();
    if !before.is_empty() && !before.ends_with('\n') {
        added.push_str(line_end);
    }
    added.extend(new.iter().flat_map(|line| [*line, line_end]));
    splice(index, [(position..position, added)])
}

/// Removes every entry for `target`, as [`without_all`] does.
pub fn without(index: &str, target: &str) -> String {
    without_all(index, [target])
}

/// Removes every entry for `targets`. A line that begins with one goes whole, unless it is also
/// another note's only entry; from any other line only the link goes.
pub fn without_all<'a>(index: &str, targets: impl IntoIterator<Item = &'a str>) -> String {
    let targets: HashSet<&str> = targets.into_iter().collect();
    let layout = Layout::of(index);
    let leads = |line: &IndexLine| {
        line.links
            .first()
            .is_some_and(|link| targets.contains(link.target.as_str()))
    };
    let indexed_elsewhere: HashSet<&str> = layout
        .lines
        .iter()
        .filter(|line| !leads(line))
        .flat_map(|line| &line.links)
        .map(|link| link.target.as_str())
        .chain(targets.iter().copied())
        .collect();
    let mut cuts = Vec::new();
    for line in &layout.lines {
        if leads(line)
            && line
                .links
                .iter()
                .all(|link| indexed_elsewhere.contains(link.target.as_str()))
        {
            cuts.push(line.span.clone());
        } else {
            let links = line
                .links
                .iter()
                .filter(|link| targets.contains(link.target.as_str()));
            cuts.extend(links.map(|link| within(line, &link.span)));
        }
    }
    splice(index, cuts.into_iter().map(|cut| (cut, String::new())))
}

/// Points every link to `from` at `to`.
pub fn retarget(index: &str, from: &str, to: &str) -> String {
    retarget_all(index, &HashMap::from([(from.to_owned(), to.to_owned())]))
}

/// Points the links to each key of `moves` at its value.
pub fn retarget_all(index: &str, moves: &HashMap<String, String>) -> String {
    if moves.is_empty() {
        return index.to_owned();
    }
    let layout = Layout::of(index);
    let edits = layout.lines.iter().flat_map(|line| {
        line.links.iter().filter_map(move |link| {
            Some((
                within(line, &link.path),
                link.spell(moves.get(link.target.as_str())?),
            ))
        })
    });
    splice(index, edits)
}

/// A new index line for a note, from its front matter or else its file name.
pub fn line_for(target: &str, note_text: &str) -> String {
    let note = Note::parse(note_text);
    let file_stem = target.strip_suffix(".md").unwrap_or(target);
    let title = note.name().unwrap_or(file_stem);
    line(title, target, note.description().unwrap_or_default())
}

/// An index line in the form that Claude Code writes: `- [title](target) — description`.
pub fn line(title: &str, target: &str, description: &str) -> String {
    let title = text::one_line(title)
        .replace('[', "(")
        .replace(']', ")")
        .replace(['\\', '`', '<'], "");
    let link = format!("- [{title}]({})", link::escape(target));
    let description = text::one_line(description);
    if description.is_empty() {
        return link;
    }
    match description.char_indices().nth(MAX_DESCRIPTION_CHARS) {
        Some((cut, _)) => format!("{link} — {}…", &description[..cut]),
        None => format!("{link} — {description}"),
    }
}

/// Turns a span within `line` into a span within the index.
fn within(line: &IndexLine, part: &Range<usize>) -> Range<usize> {
    line.span.start + part.start..line.span.start + part.end
}

/// Applies replacements that come in order and do not overlap.
fn splice(text: &str, edits: impl IntoIterator<Item = (Range<usize>, String)>) -> String {
    let mut result = String::with_capacity(text.len());
    let mut copied = 0;
    for (span, replacement) in edits {
        result.push_str(&text[copied..span.start]);
        result.push_str(&replacement);
        copied = span.end;
    }
    result + &text[copied..]
}
