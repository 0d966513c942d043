//! The three-way merge of one client's folder. It never fails and writes no conflict marker:
//! versions that cannot be joined both stay.
//!
//! Each merge first puts its two sides in an order that depends on their content alone. That is why
//! the result is the same on both laptops.

mod body;
mod entry;
mod file;
mod index;
mod names;
mod note;
mod order;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

pub use names::clash_of;

use super::index::{Index, line_for, retarget_all, with_lines};
use super::{INDEX_FILE, is_markdown};
use file::{Outcome, Side};
use names::Names;

/// Contents by path in the folder, with `/` between its parts.
pub type Files = BTreeMap<String, Vec<u8>>;

/// Two versions of a file that both stay until the user settles them.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Clash {
    pub original: String,
    pub copy: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Merged {
    /// The paths that were passed and still exist, and any new copies.
    pub files: Files,
    pub clashes: Vec<Clash>,
}

/// Merges two descendants of `base`.
///
/// The maps need hold only the index and the paths that differ between the three. `names` lists the
/// folder's other paths, so that no result takes one of them; those in the maps may be among them.
pub fn folder<'a>(
    base: &Files,
    ours: &Files,
    theirs: &Files,
    names: impl IntoIterator<Item = &'a str>,
) -> Merged {
    let versions = [base, ours, theirs];
    let paths: BTreeSet<&str> = versions
        .into_iter()
        .flat_map(Files::keys)
        .map(String::as_str)
        .collect();
    let names = Names::new(names.into_iter().filter(|name| !paths.contains(name)));
    let mut merge = Merge {
        versions,
        names,
        merged: Merged::default(),
        moves: Default::default(),
        kept: HashSet::new(),
    };

    let [base_lines, our_lines, their_lines] =
        versions.map(|files| index::own_lines(index_text(files)));
    let mut displaced = Vec::new();
    for &path in paths.iter().filter(|&&path| path != INDEX_FILE) {
        let line_edited = [&our_lines, &their_lines].map(|lines| {
            lines
                .get(path)
                .is_some_and(|line| base_lines.get(path) != Some(line))
        });
        displaced.extend(merge.file(path, line_edited).map(|side| (path, side)));
    }
    merge.separate_names(paths.contains(INDEX_FILE));
    for (path, side) in displaced {
        merge.keep_copy(path, side);
    }
    merge.index();
    merge.index_clashes();
    merge.merged.clashes.sort();
    merge.merged
}

struct Merge<'a> {
    /// Base, ours and theirs.
    versions: [&'a Files; 3],
    names: Names,
    merged: Merged,
    /// For each version, the paths whose content now has another name.
    moves: [HashMap<String, String>; 3],
    /// Notes that one side deleted and that stay, with their lines, for the other's edit.
    kept: HashSet<&'a str>,
}

impl<'a> Merge<'a> {
    /// Merges one file, and returns the side whose version needs another name.
    fn file(&mut self, path: &'a str, line_edited: [bool; 2]) -> Option<Side> {
        let [base, ours, theirs] = self.contents(path);
        let (content, displaced) = match file::merge(path, base, ours, theirs) {
            Outcome::Content(content) => (content, None),
            Outcome::Clash { stays, moves } => (stays.to_vec(), Some(moves)),
            // An edit to a note's index line is an edit to the note.
            Outcome::Deleted => (
                ours.filter(|_| line_edited[0])
                    .or(theirs.filter(|_| line_edited[1]))?
                    .to_vec(),
                None,
            ),
        };
        if base.is_some() && (ours.is_none() || theirs.is_none()) {
            self.kept.insert(path);
        }
        self.merged.files.insert(path.to_owned(), content);
        displaced
    }

    /// Renames files until no two are one file on any disk. The older name stays.
    fn separate_names(&mut self, has_index: bool) {
        let mut paths: Vec<String> = self.merged.files.keys().cloned().collect();
        paths.sort_by_key(|path| !self.versions[0].contains_key(path));
        self.names.claim_folders(&paths);
        if has_index {
            self.names.claim(INDEX_FILE);
        }
        let taken: Vec<_> = paths
            .into_iter()
            .filter_map(|path| Some((self.names.claim(&path)?, path)))
            .collect();
        for (holder, path) in taken {
            let Some(content) = self.merged.files.remove(&path) else {
                continue;
            };
            let name = if self.holds(&holder, &content) {
                holder
            } else {
                self.copy(&holder, &content)
            };
            for moves in &mut self.moves {
                moves.insert(path.clone(), name.clone());
            }
        }
    }

    fn keep_copy(&mut self, path: &str, side: Side) {
        let Some(content) = self.versions[side as usize].get(path) else {
            return;
        };
        let copy = self.copy(path, content);
        // Two new notes each came with a line of their own; two edits share the old one.
        if !self.versions[0].contains_key(path) {
            self.moves[side as usize].insert(path.to_owned(), copy);
        }
    }

    /// Stores `content` beside `original`, unless an earlier merge did, and returns its name.
    fn copy(&mut self, original: &str, content: &[u8]) -> String {
        let mut candidates = names::copies(original, &file::essence(original, content));
        let copy = loop {
            let name = candidates();
            if self.holds(&name, content) || self.names.claim(&name).is_none() {
                break name;
            }
        };
        self.merged
            .files
            .entry(copy.clone())
            .or_insert_with(|| content.to_vec());
        self.merged.clashes.push(Clash {
            original: original.to_owned(),
            copy: copy.clone(),
        });
        copy
    }

    fn holds(&self, path: &str, content: &[u8]) -> bool {
        self.merged
            .files
            .get(path)
            .is_some_and(|held| file::essence(path, held) == file::essence(path, content))
    }

    fn index(&mut self) {
        let contents = self.contents(INDEX_FILE);
        if contents
            .iter()
            .flatten()
            .any(|bytes| str::from_utf8(bytes).is_err())
        {
            if let Some(side) = self.file(INDEX_FILE, [false; 2]) {
                self.keep_copy(INDEX_FILE, side);
            }
            return;
        }
        let [base, ours, theirs] = [0, 1, 2].map(|version| {
            contents[version]
                .map(|_| retarget_all(index_text(self.versions[version]), &self.moves[version]))
        });
        let fate = |target: &str| match self.versions[0].contains_key(target) {
            true if self.kept.contains(target) => index::Fate::Kept,
            true if !self.merged.files.contains_key(target) => index::Fate::Deleted,
            _ => index::Fate::Other,
        };
        if let Some(text) = index::merge(base.as_deref(), ours.as_deref(), theirs.as_deref(), &fate)
        {
            self.merged
                .files
                .insert(INDEX_FILE.to_owned(), text.into_bytes());
        }
    }

    /// Gives a line to each version of a clashing note that has none.
    fn index_clashes(&mut self) {
        let Merged { files, clashes } = &mut self.merged;
        let notes: BTreeSet<_> = clashes
            .iter()
            .flat_map(|clash| [&clash.original, &clash.copy])
            .collect();
        if notes.is_empty()
            || files
                .get(INDEX_FILE)
                .is_some_and(|bytes| str::from_utf8(bytes).is_err())
        {
            return;
        }
        let text = index_text(files);
        let index = Index::parse(text);
        let indexed = index.targets();
        let lines: Vec<_> = notes
            .into_iter()
            .filter(|path| {
                is_markdown(path) && *path != INDEX_FILE && !indexed.contains(path.as_str())
            })
            .filter_map(|path| Some(line_for(path, &String::from_utf8_lossy(files.get(path)?))))
            .collect();
        if !lines.is_empty() {
            files.insert(
                INDEX_FILE.to_owned(),
                with_lines(text, None, &lines).into_bytes(),
            );
        }
    }

    fn contents(&self, path: &str) -> [Option<&'a [u8]>; 3] {
        self.versions
            .map(|files| files.get(path).map(Vec::as_slice))
    }
}

fn index_text(files: &Files) -> &str {
    files
        .get(INDEX_FILE)
        .and_then(|bytes| str::from_utf8(bytes).ok())
        .unwrap_or_default()
}

/// The side that changed, or `None` if both did, differently.
fn changed<T: PartialEq>(base: T, first: T, second: T) -> Option<T> {
    if first == base {
        Some(second)
    } else {
        (second == base || second == first).then_some(first)
    }
}
