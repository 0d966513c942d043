//! The three-way merge of one client's folder. It never fails and writes no conflict marker:
//! versions that cannot be joined both stay.
//!
//! Each merge first puts its two sides in an order that depends on their content alone. That is why
//! the result is the same on both laptops.

mod body;
mod entry;
mod file;
mod headings;
mod index;
mod names;
mod note;
mod order;
mod respelling;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

pub use names::clash_of;

use super::index::{Index, line_for, retarget_all, with_lines};
use super::{is_markdown, layout};
use file::{MergedFile, Side};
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
/// The maps need to hold only the paths that differ between the three versions, and the index of
/// each of those paths ([`layout::index_of`]). `names` lists the folder's other paths, so that no
/// result takes one of them. It may also list paths that are in the maps.
pub fn folder<'a>(
    base: &Files,
    ours: &Files,
    theirs: &Files,
    names: impl IntoIterator<Item = &'a str>,
) -> Merged {
    let is_passed = |name: &str| {
        [base, ours, theirs]
            .iter()
            .any(|files| files.contains_key(name))
    };
    let other_paths: Vec<&str> = names.into_iter().filter(|name| !is_passed(name)).collect();
    let [base, ours, theirs] = &respelling::agree(base, ours, theirs);
    let paths: BTreeSet<&str> = [base, ours, theirs]
        .into_iter()
        .flat_map(|files| files.keys())
        .map(String::as_str)
        .collect();
    let (indexes, notes): (Vec<&str>, Vec<&str>) =
        paths.iter().partition(|path| layout::is_index(path));
    let mut merge = Merge {
        base: FolderVersion::new(base, &indexes),
        ours: FolderVersion::new(ours, &indexes),
        theirs: FolderVersion::new(theirs, &indexes),
        names: Names::new(other_paths.iter().copied()),
        merged: Merged::default(),
        kept: HashSet::new(),
    };

    let mut displaced = Vec::new();
    for path in notes {
        if let Some(side) = merge.file(path) {
            displaced.push((path, side));
        }
    }
    merge.separate_names(&indexes);
    for (path, side) in displaced {
        merge.keep_copy(path, side);
    }
    for path in indexes {
        merge.index(path);
    }
    merge.list_clashes(&other_paths);
    merge.merged.clashes.sort();
    merge.merged
}

/// One of the three versions of the folder.
struct FolderVersion<'a> {
    files: &'a Files,
    /// The index line of each note, by the note's path.
    lines: HashMap<String, &'a str>,
    /// The paths whose content the merge has given another name, with that name.
    moves: HashMap<String, String>,
}

impl<'a> FolderVersion<'a> {
    fn new(files: &'a Files, indexes: &[&str]) -> Self {
        let mut lines = HashMap::new();
        for path in indexes {
            let (section, _) = layout::split(path);
            for (target, line) in index::own_lines(text_of(files, path)) {
                lines.insert(format!("{section}{target}"), line);
            }
        }
        Self {
            files,
            lines,
            moves: HashMap::new(),
        }
    }

    fn content(&self, path: &str) -> Option<&'a [u8]> {
        self.files.get(path).map(Vec::as_slice)
    }

    fn has_edited_line_of(&self, path: &str, base: &Self) -> bool {
        self.lines
            .get(path)
            .is_some_and(|line| base.lines.get(path) != Some(line))
    }

    /// The index at `path`, if there is one, with its links following the notes that were renamed.
    fn index_after_moves(&self, path: &str) -> Option<String> {
        self.content(path)?;
        let (section, _) = layout::split(path);
        let moves = within_section(&self.moves, section);
        Some(retarget_all(text_of(self.files, path), &moves))
    }
}

/// One merge in progress. The notes merge first, then clashing versions get names of their own, and
/// the indexes come last, because their lines follow what happened to the notes.
struct Merge<'a> {
    base: FolderVersion<'a>,
    ours: FolderVersion<'a>,
    theirs: FolderVersion<'a>,
    names: Names,
    merged: Merged,
    /// Notes that one side deleted and that stay, with their lines, for the other's edit.
    kept: HashSet<&'a str>,
}

impl<'a> Merge<'a> {
    /// Merges one file, and returns the side whose version needs another name.
    fn file(&mut self, path: &'a str) -> Option<Side> {
        let [base, ours, theirs] = self.contents(path);
        let (content, displaced) = match file::merge(path, base, ours, theirs) {
            MergedFile::Content(content) => (content, None),
            MergedFile::Clash { stays, moves } => (stays.to_vec(), Some(moves)),
            // An edit to a note's index line is an edit to the note.
            MergedFile::Deleted => {
                let mut sides = [&self.ours, &self.theirs].into_iter();
                let editor = sides.find(|side| {
                    side.files.contains_key(path) && side.has_edited_line_of(path, &self.base)
                })?;
                (editor.content(path)?.to_vec(), None)
            }
        };
        if base.is_some() && (ours.is_none() || theirs.is_none()) {
            self.kept.insert(path);
        }
        self.merged.files.insert(path.to_owned(), content);
        displaced
    }

    /// Renames files until no two are one file on any disk. The older name stays.
    fn separate_names(&mut self, indexes: &[&str]) {
        let mut paths: Vec<String> = self.merged.files.keys().cloned().collect();
        paths.sort_by_key(|path| !self.base.files.contains_key(path));
        self.names.claim_folders(&paths);
        for index in indexes {
            self.names.claim(index);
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
            for version in [&mut self.base, &mut self.ours, &mut self.theirs] {
                version.moves.insert(path.clone(), name.clone());
            }
        }
    }

    /// Keeps the version of a clashing file that lost the name, under a name of its own.
    fn keep_copy(&mut self, path: &str, side: Side) {
        let Some(content) = self.side(side).content(path) else {
            return;
        };
        let copy = self.copy(path, content);
        // Two new notes each came with a line of their own; two edits share the old one.
        if !self.base.files.contains_key(path) {
            self.side(side).moves.insert(path.to_owned(), copy);
        }
    }

    fn side(&mut self, side: Side) -> &mut FolderVersion<'a> {
        match side {
            Side::Ours => &mut self.ours,
            Side::Theirs => &mut self.theirs,
        }
    }

    /// Stores `content` beside `original`, unless an earlier merge did, and returns its name.
    fn copy(&mut self, original: &str, content: &[u8]) -> String {
        let mut candidates = names::copies(original, &file::comparable(original, content));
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
            .is_some_and(|held| file::comparable(path, held) == file::comparable(path, content))
    }

    fn index(&mut self, path: &'a str) {
        let contents = self.contents(path);
        if contents
            .iter()
            .flatten()
            .any(|bytes| str::from_utf8(bytes).is_err())
        {
            if let Some(side) = self.file(path) {
                self.keep_copy(path, side);
            }
            return;
        }
        let (section, _) = layout::split(path);
        let [base, ours, theirs] =
            [&self.base, &self.ours, &self.theirs].map(|version| version.index_after_moves(path));
        let fate = |target: &str| {
            let note = format!("{section}{target}");
            if self.kept.contains(note.as_str()) {
                index::NoteFate::Kept
            } else if self.base.files.contains_key(&note) && !self.merged.files.contains_key(&note)
            {
                index::NoteFate::Deleted
            } else {
                index::NoteFate::Other
            }
        };
        let merged = index::merge(base.as_deref(), ours.as_deref(), theirs.as_deref(), &fate);
        if let Some(text) = merged {
            self.merged.files.insert(path.to_owned(), text.into_bytes());
        }
    }

    /// Gives an index line to each version of a clashing note that has none.
    fn list_clashes(&mut self, other_paths: &[&str]) {
        let Merged { files, clashes } = &mut self.merged;
        let mut notes_by_index: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
        for path in clashes
            .iter()
            .flat_map(|clash| [&clash.original, &clash.copy])
        {
            if is_markdown(path) && !layout::is_index(path) {
                notes_by_index
                    .entry(layout::index_of(path))
                    .or_default()
                    .insert(path);
            }
        }
        for (index_path, notes) in notes_by_index {
            // An index that was not passed, or is not text, must not be replaced.
            let is_binary = files
                .get(&index_path)
                .is_some_and(|bytes| str::from_utf8(bytes).is_err());
            if is_binary || other_paths.contains(&index_path.as_str()) {
                continue;
            }
            let text = text_of(files, &index_path);
            let index = Index::parse(text);
            let linked = index.targets();
            let mut lines = Vec::new();
            for path in notes {
                let (_, name) = layout::split(path);
                if let Some(content) = files.get(path)
                    && !linked.contains(name)
                {
                    lines.push(line_for(name, &String::from_utf8_lossy(content)));
                }
            }
            if !lines.is_empty() {
                files.insert(index_path, with_lines(text, &lines).into_bytes());
            }
        }
    }

    /// The file in the base, in ours and in theirs.
    fn contents(&self, path: &str) -> [Option<&'a [u8]>; 3] {
        [&self.base, &self.ours, &self.theirs].map(|version| version.content(path))
    }
}

/// The moves within a section, by the names that its index uses.
fn within_section(moves: &HashMap<String, String>, section: &str) -> HashMap<String, String> {
    let relative = |path: &str| path.strip_prefix(section).map(str::to_owned);
    moves
        .iter()
        .filter_map(|(from, to)| Some((relative(from)?, relative(to)?)))
        .collect()
}

/// Empty for a file that is missing or is not UTF-8.
fn text_of<'a>(files: &'a Files, path: &str) -> &'a str {
    files
        .get(path)
        .and_then(|bytes| str::from_utf8(bytes).ok())
        .unwrap_or_default()
}

/// The side that changed, or `None` if both did, differently.
fn changed<T: PartialEq>(base: T, first: T, second: T) -> Option<T> {
    if first == base {
        Some(second)
    } else if second == base || second == first {
        Some(first)
    } else {
        None
    }
}
