//! Merges two edits of an index.
//!
//! Each version is cut into items. A note's line is recognised by its link, and any other item by its
//! text, so an item keeps its identity when it moves. The items' order and their texts then merge
//! separately.

use std::collections::{HashMap, HashSet};

use super::{changed, entry, headings, note, order};
use crate::notes::index::parse::{IndexLine, Layout, LineKind};
use crate::notes::{front_matter, text};

/// What the merge did with the note that a line leads to.
#[derive(PartialEq)]
pub enum NoteFate {
    /// One side deleted it, and it stays for the other's edit.
    Kept,
    Deleted,
    Other,
}

/// The line that belongs to each linked note.
pub fn own_lines(index: &str) -> HashMap<String, &str> {
    let layout = Layout::of(index);
    let owners = owners(&layout, &HashSet::new());
    owners
        .into_iter()
        .map(|(target, line)| (target.to_owned(), layout.lines[line].text.trim()))
        .collect()
}

/// Returns the merged index. `None` stands for an index that does not exist.
///
/// `fate` tells what the merge did with the note behind a link.
pub fn merge(
    base: Option<&str>,
    ours: Option<&str>,
    theirs: Option<&str>,
    fate: &dyn Fn(&str) -> NoteFate,
) -> Option<String> {
    // A kept note's line must come back even if only the deleting side changed the index.
    let owned = own_lines(base.unwrap_or_default());
    let restores = owned.keys().any(|target| fate(target) == NoteFate::Kept);
    let texts = [base, ours, theirs].map(|index| index.map(text::normalised));
    if !restores {
        if let Some(result) = changed(base, ours, theirs) {
            return result.map(str::to_owned);
        }
        match (texts[1] == texts[0], texts[2] == texts[0]) {
            (true, false) => return theirs.map(str::to_owned),
            (false, true) => return ours.map(str::to_owned),
            _ => {}
        }
    }
    if ours.is_none() && theirs.is_none() {
        return None;
    }

    // Against an edit, deleting the index takes only the lines of the notes that went with it.
    let remains = || {
        let layout = Layout::of(base.unwrap_or_default());
        let is_gone = |line: &IndexLine| {
            line.links
                .first()
                .is_some_and(|link| fate(&link.target) == NoteFate::Deleted)
        };
        layout
            .lines
            .iter()
            .filter(|line| !is_gone(line))
            .flat_map(|line| [line.text, "\n"])
            .collect()
    };
    let [old, a, b] = texts;
    let mut sides = [(a, ours), (b, theirs)]
        .map(|(text, saved)| (text.unwrap_or_else(remains), saved.or(base)));
    sides.sort();
    let [(first, first_saved), (second, second_saved)] = sides;
    let texts: [&str; 3] = [&old.unwrap_or_default(), &first, &second];
    let merged = headings::keep_lines_in_place(merge_texts(texts, fate), texts);
    Some(note::styled(
        &merged,
        [base, first_saved, second_saved].map(Option::unwrap_or_default),
    ))
}

fn merge_texts(texts: [&str; 3], fate: &dyn Fn(&str) -> NoteFate) -> String {
    let yaml = texts.map(|text| front_matter::split(text).0);
    let mut merged = note::front_matter(yaml).unwrap_or_else(|| {
        let [_, first, second] = yaml.map(Option::unwrap_or_default);
        format!("---\n{first}---\n<!--\n{second}-->\n")
    });

    let layouts = texts.map(Layout::of);
    let base = items(texts[0], &layouts[0], &HashSet::new());
    let plain = base
        .iter()
        .filter(|item| !matches!(item.key, Key::Note(_)))
        .map(|item| item.text.trim())
        .collect();
    let [first, second] = [1, 2].map(|side| items(texts[side], &layouts[side], &plain));
    let versions = [base, first, second].map(|items| order::numbered(items, |item| item.key));
    let keys = versions
        .each_ref()
        .map(|items| items.iter().map(|&(key, _)| key).collect());
    let by_key = versions.map(HashMap::<_, _>::from_iter);

    let mut list_gap = 0;
    for id in order::merge(&keys, |(key, _)| matches!(key, Key::Heading { .. })) {
        let items = by_key.each_ref().map(|items| items.get(&id));
        let texts = items.map(|item| item.map(|item| item.text));
        let Some(text) = merge_item(id.0, texts, fate) else {
            continue;
        };
        let [old, a, b] = items.map(|item| item.map(|item| item.gap));
        let gap = changed(old, a, b)
            .flatten()
            .or(a.into_iter().chain(b).min())
            .unwrap_or_default();
        // Two sides that each began one list both left a gap before it, and one is enough.
        let opens_list = old.is_none() && matches!(id.0, Key::Note(_));
        let repeats_gap = opens_list && a.is_none() && list_gap == gap;
        list_gap = if opens_list && b.is_none() {
            list_gap.max(gap)
        } else {
            0
        };
        merged.push_str(&"\n".repeat(if repeats_gap { 0 } else { gap }));
        merged.push_str(&text);
        merged.push('\n');
    }
    merged
}

/// The merged text of one item, or `None` if it was deleted.
fn merge_item(
    key: Key,
    [base, first, second]: [Option<&str>; 3],
    fate: &dyn Fn(&str) -> NoteFate,
) -> Option<String> {
    let (Some(first), Some(second)) = (first, second) else {
        let only = first.or(second)?;
        let is_new_or_edited = base.map(str::trim) != Some(only.trim());
        let is_kept = matches!(key, Key::Note(target) if fate(target) == NoteFate::Kept);
        return (is_new_or_edited || is_kept).then(|| only.to_owned());
    };
    if let Some(Some(text)) = changed(base, Some(first), Some(second)) {
        return Some(text.to_owned());
    }
    Some(match key {
        Key::Note(_) => {
            entry::merge(base, first, second).unwrap_or_else(|| format!("{first}\n{second}"))
        }
        // The key is the text, so the two versions differ only in white space.
        Key::Heading { .. } | Key::Text { .. } => first.to_owned(),
    })
}

/// What identifies an item across the three versions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key<'a> {
    Note(&'a str),
    Heading {
        text: &'a str,
        under: &'a str,
    },
    /// Table heads and rules recur, so they are told apart by the heading they are `under`.
    Text {
        text: &'a str,
        under: &'a str,
    },
}

/// A line, or lines that make sense only together.
struct Item<'a> {
    key: Key<'a>,
    text: &'a str,
    /// The count of blank lines before it.
    gap: usize,
}

/// Cuts an index into items.
///
/// `plain` holds the lines that are no note's own line in the base. They are not one here either,
/// so that deleting a note's line does not promote another line that links to the note.
fn items<'a>(index: &'a str, layout: &'a Layout, plain: &HashSet<&str>) -> Vec<Item<'a>> {
    let owners = owners(layout, plain);
    let owned: HashMap<usize, &str> = owners
        .into_iter()
        .map(|(target, line)| (layout.lines[line].span.start, target))
        .collect();
    let mut items = Vec::new();
    let mut headings: Vec<(usize, &str)> = Vec::new();
    let mut gap = 0;
    for lines in layout
        .lines
        .chunk_by(belong_together)
        .filter(|lines| lines[0].kind != LineKind::FrontMatter)
    {
        let line = &lines[0];
        let whole = index[line.span.start..lines[lines.len() - 1].span.end].trim_end_matches('\n');
        let text = whole.trim();
        if text.is_empty() {
            gap += 1;
            continue;
        }
        if let Some((level, _)) = line.heading() {
            headings.retain(|&(above, _)| above < level);
        }
        let under = headings.last().map_or("", |&(_, title)| title);
        // The page's title is left out, or renaming it would make every heading a new one.
        headings.extend(line.heading().filter(|&(level, _)| level > 1));
        let key = match owned.get(&line.span.start).filter(|_| lines.len() == 1) {
            Some(target) => Key::Note(target),
            None if line.heading().is_some() => Key::Heading { text, under },
            None if text.starts_with('|') || !text.contains(char::is_alphanumeric) => {
                Key::Text { text, under }
            }
            None => Key::Text { text, under: "" },
        };
        items.push(Item {
            key,
            text: whole,
            gap: std::mem::take(&mut gap),
        });
    }
    items
}

/// A block of code, a comment, or a table's head and the rule under it.
fn belong_together(a: &IndexLine, b: &IndexLine) -> bool {
    let is_table_rule = || {
        b.text.contains('|') && b.text.contains('-') && b.text.chars().all(|c| "|-: ".contains(c))
    };
    a.kind == b.kind && (a.kind != LineKind::Markdown || (a.text.contains('|') && is_table_rule()))
}

/// For each linked note, the position of its own line: the first that begins with the link, or
/// failing that the first where no other link comes before it.
fn owners<'a>(layout: &'a Layout, plain: &HashSet<&str>) -> HashMap<&'a str, usize> {
    let mut best: HashMap<&str, (bool, usize)> = HashMap::new();
    for (position, line) in layout.lines.iter().enumerate() {
        if let Some(link) = line
            .links
            .first()
            .filter(|_| !plain.contains(line.text.trim()))
        {
            let rank = (
                line.text[..link.span.start].contains(char::is_alphabetic),
                position,
            );
            best.entry(&link.target)
                .and_modify(|best| *best = rank.min(*best))
                .or_insert(rank);
        }
    }
    best.into_iter()
        .map(|(target, (_, position))| (target, position))
        .collect()
}
