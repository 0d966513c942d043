//! The index, `MEMORY.md`: its entries, how much of it loads, and edits that keep every other byte.

mod edit;
pub(super) mod link;
mod listed;
mod load;
pub(super) mod parse;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::sync::Arc;

pub use edit::{
    appended, line, line_for, line_of, retarget, retarget_all, with_entries_of, with_line,
    with_lines, without, without_all,
};
pub use listed::{lines_naming, listed_files};
pub use load::{Load, MAX_CHARS, MAX_LINES, split_at_limit};
use parse::Layout;

/// A link from the index to a file in the same memory folder. A line may hold several.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct IndexEntry {
    /// The file's path in the folder, with `/`, and without `./`, escapes or anchor.
    pub target: String,
    pub title: String,
    /// Counted from 1.
    pub line: usize,
    /// The whole line, without its line end. The entries of one line share it.
    pub text: Arc<str>,
}

#[derive(Debug, Clone)]
pub struct Index {
    entries: Vec<IndexEntry>,
    load: Load,
}

impl Index {
    pub fn parse(text: &str) -> Self {
        let layout = Layout::of(text);
        let mut entries = Vec::new();
        for (line, number) in layout.lines.iter().zip(1..) {
            let text: Arc<str> = line.text.into();
            entries.extend(line.links.iter().map(|link| IndexEntry {
                target: link.target.clone(),
                title: line.text[link.title.clone()].to_owned(),
                line: number,
                text: text.clone(),
            }));
        }
        Self {
            entries,
            load: Load::of(&layout),
        }
    }

    /// Every link to a file in the folder, in order, except those in code and comments.
    pub fn entries(&self) -> &[IndexEntry] {
        &self.entries
    }

    /// The files that it links to.
    pub fn targets(&self) -> HashSet<&str> {
        self.entries
            .iter()
            .map(|entry| entry.target.as_str())
            .collect()
    }

    /// The first entry for a file.
    pub fn entry(&self, target: &str) -> Option<&IndexEntry> {
        self.entries.iter().find(|entry| entry.target == target)
    }

    pub fn load(&self) -> Load {
        self.load
    }
}
