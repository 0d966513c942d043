//! Merges the three versions of one file.

use std::borrow::Cow;
use std::cmp::Reverse;

use super::changed;
use crate::notes::note::{self, Note};
use crate::notes::{is_markdown, layout, text};

#[derive(Debug, Clone, Copy)]
pub enum Side {
    Ours,
    Theirs,
}

pub enum MergedFile<'a> {
    Deleted,
    Content(Vec<u8>),
    /// Both versions are kept. The one that `moves` needs another name.
    Clash {
        stays: &'a [u8],
        moves: Side,
    },
}

/// The file without what changes when it is merely saved again: line ends and Claude Code's stamps.
pub fn comparable<'a>(path: &str, content: &'a [u8]) -> Cow<'a, [u8]> {
    match str::from_utf8(content) {
        Ok(text) if is_markdown(path) => note::content(text).into_bytes().into(),
        Ok(text) if !text.contains('\0') => text::normalised(text).into_bytes().into(),
        _ => content.into(),
    }
}

pub fn merge<'a>(
    path: &str,
    base: Option<&'a [u8]>,
    ours: Option<&'a [u8]>,
    theirs: Option<&'a [u8]>,
) -> MergedFile<'a> {
    if let Some(result) = changed(base, ours, theirs) {
        return result.map_or(MergedFile::Deleted, |content| {
            MergedFile::Content(content.to_vec())
        });
    }
    let old = base.map(|base| comparable(path, base));
    let is_edit = |content| old != Some(comparable(path, content));
    let (ours, theirs) = match (ours, theirs) {
        (Some(ours), Some(theirs)) => (ours, theirs),
        (Some(only), None) | (None, Some(only)) if is_edit(only) => {
            return MergedFile::Content(only.to_vec());
        }
        _ => return MergedFile::Deleted,
    };

    // The version saved last keeps the name.
    let rank = |content| {
        let saved = str::from_utf8(content)
            .ok()
            .map(|text| Note::parse(text).modified());
        (Reverse(saved), comparable(path, content), content)
    };
    let (first, second, moves) = if rank(ours) <= rank(theirs) {
        (ours, theirs, Side::Theirs)
    } else {
        (theirs, ours, Side::Ours)
    };
    if !is_edit(second) || comparable(path, first) == comparable(path, second) {
        return MergedFile::Content(first.to_vec());
    }
    if !is_edit(first) {
        return MergedFile::Content(second.to_vec());
    }
    let as_note = |content| {
        str::from_utf8(content)
            .ok()
            .filter(|_| is_markdown(path) && !layout::is_index(path))
    };
    if let (Some(base), Some(first), Some(second)) =
        (base.and_then(as_note), as_note(first), as_note(second))
        && let Some(text) = super::note::merge(base, first, second)
    {
        return MergedFile::Content(text.into_bytes());
    }
    MergedFile::Clash {
        stays: first,
        moves,
    }
}
