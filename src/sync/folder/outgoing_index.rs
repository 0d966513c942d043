//! The version of an index that may be pushed while some of its notes or lines may not.

use std::collections::{HashMap, HashSet};

use super::leak_check::Leak;
use crate::notes::index::{Index, lines_naming, with_lines};
use crate::notes::layout::split;
use crate::sync::Paths;

pub struct OutgoingIndex<'a> {
    /// The index's path in the client's folder.
    pub path: &'a str,
    pub live: &'a [u8],
    pub base: &'a [u8],
    /// The notes that may not be pushed, by their paths in the client's folder.
    pub blocked_notes: &'a Paths,
    /// What must not leave in the index's own text.
    pub leaks: &'a [Leak],
}

impl OutgoingIndex<'_> {
    /// The live index, but with the base's lines for blocked notes and for entries with a leak.
    /// Returns `None` for an index that is not UTF-8, of which nothing may go.
    pub fn with_blocked_lines_as_in_base(&self) -> Option<Vec<u8>> {
        let live = str::from_utf8(self.live).ok()?;
        let base = str::from_utf8(self.base).ok()?;
        let index = Index::parse(live);
        let mut targets_on: HashMap<usize, Vec<&str>> = HashMap::new();
        for entry in index.entries() {
            targets_on
                .entry(entry.line)
                .or_default()
                .push(&entry.target);
        }
        // Only an entry has an earlier line that can stand in for it.
        let is_within_entry = |leak: &Leak| {
            !leak.spans_lines() && leak.line.is_some_and(|line| targets_on.contains_key(&line))
        };
        if !self.leaks.iter().all(is_within_entry) {
            return self.base_with_new_entries();
        }

        let blocked_lines = self.blocked_lines(live);
        let base_index = Index::parse(base);
        let mut base_line_of: HashMap<&str, &str> = HashMap::new();
        for entry in base_index.entries() {
            base_line_of.entry(&entry.target).or_insert(&entry.text);
        }
        let base_lines: HashSet<&str> = base.lines().collect();
        let mut present: HashSet<&str> = live.lines().collect();
        let mut outgoing = String::new();
        let mut is_in_blocked_entry = false;
        for (whole_line, number) in live.split_inclusive('\n').zip(1..) {
            let line = whole_line.trim_end_matches(['\r', '\n']);
            let continues_entry =
                line.starts_with([' ', '\t']) && !targets_on.contains_key(&number);
            is_in_blocked_entry =
                blocked_lines.contains(&number) || (is_in_blocked_entry && continues_entry);
            if !is_in_blocked_entry || base_lines.contains(line) {
                outgoing.push_str(whole_line);
                continue;
            }
            let line_end = if whole_line.ends_with("\r\n") {
                "\r\n"
            } else {
                "\n"
            };
            for target in targets_on.get(&number).into_iter().flatten() {
                if let Some(base_line) = base_line_of.get(target)
                    && present.insert(base_line)
                {
                    outgoing.extend([base_line, line_end]);
                }
            }
        }
        Some(outgoing.into_bytes())
    }

    /// The whole base, and those new entries of the live index that are not blocked.
    /// Returns `None` for an index that is not UTF-8.
    pub fn base_with_new_entries(&self) -> Option<Vec<u8>> {
        let live = str::from_utf8(self.live).ok()?;
        let index = Index::parse(live);
        let base = str::from_utf8(self.base).ok()?;
        let base_index = Index::parse(base);
        let known = base_index.targets();
        let blocked_lines = self.blocked_lines(live);
        let mut new_entries = index.entries().to_vec();
        new_entries.retain(|entry| {
            !blocked_lines.contains(&entry.line) && !known.contains(&*entry.target)
        });
        new_entries.dedup_by_key(|entry| entry.line);
        let new_lines: Vec<&str> = new_entries.iter().map(|entry| &*entry.text).collect();
        Some(with_lines(base, &new_lines).into_bytes())
    }

    /// The numbers of the lines that have a leak or name a blocked note.
    fn blocked_lines(&self, live: &str) -> HashSet<usize> {
        let (section, _) = split(self.path);
        let mut lines = lines_naming(live, |name| {
            self.blocked_notes.contains(&format!("{section}{name}"))
        });
        lines.extend(self.leaks.iter().filter_map(|leak| leak.line));
        lines
    }
}
