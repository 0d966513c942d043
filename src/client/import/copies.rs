//! Recognising copies of notes that the store has, such as those that `uninstall` leaves in a repo.
//!
//! Imported again, a copy of a client's note would outlive changes to the original, and a copy of a
//! personal note would become the client's. A copy has the name and the content of its original.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::transfer::{Destination, Incoming};
use crate::error::Result;
use crate::fs::spelling::is_within;
use crate::fs::{self, path::real};
use crate::notes::index::{self, Index};
use crate::notes::{INDEX_FILE, layout, note};
use crate::plan::Plan;
use crate::store::{MemoryFolder, Store};

/// Takes the copies that the import can do without out of `incoming`, and returns them.
///
/// A copy of a personal note always goes, since the model gets the original's whole text. Any other
/// stays if its index line is new, or if a note that stays links to it.
pub(super) fn take<'a>(
    plan: &mut Plan,
    store: &Store,
    source: &MemoryFolder,
    incoming: &mut Vec<Incoming<'a>>,
    to: &Destination,
) -> Result<Vec<Incoming<'a>>> {
    // What is moved within the store arrives whole.
    if store.client_at(&source.path).is_some() {
        return Ok(Vec::new());
    }
    let mut originals = Originals::new(plan, source)?;
    let (mut personal, mut clients) = (Vec::new(), Vec::new());
    for note in std::mem::take(incoming) {
        if originals.find(&store.personal().folder, &note)?.is_some() {
            personal.push(note);
        } else if originals.has_with_lines(&to.client.folder, &note)?
            || originals.has_with_lines(&to.path(), &note)?
        {
            clients.push(note);
        } else {
            incoming.push(note);
        }
    }
    let mut position = 0;
    while position < incoming.len() && !clients.is_empty() {
        let text = fs::decode(&incoming[position].content.bytes);
        incoming.extend(clients.extract_if(.., |copy| links_to(&text, &copy.file.name)));
        position += 1;
    }
    clients.append(&mut personal);
    Ok(clients)
}

/// `source_index` without the lines of `copies`, and without other text that came with them.
pub(super) fn remaining_index(
    plan: &mut Plan,
    source_index: &str,
    copies: &[Incoming],
    to: &Destination,
) -> Result<String> {
    let names = copies.iter().map(|copy| copy.file.name.as_str());
    let remaining = index::without_all(source_index, names);
    let clients_index = read_text(plan, &to.client.folder.join(INDEX_FILE))?;
    let own_index = read_text(plan, &to.path().join(INDEX_FILE))?;
    let lines = clients_index.lines().chain(own_index.lines());
    let known: HashSet<&str> = lines.map(str::trim).chain([""]).collect();
    // A line with a link is about a note that is being imported, whatever it says.
    let is_known =
        |line: &str| known.contains(line.trim()) && Index::parse(line).entries().is_empty();
    if remaining.lines().all(is_known) {
        return Ok(String::new());
    }
    // Headings and the like stay, because new lines may need them.
    let lines = remaining.split_inclusive('\n');
    Ok(lines
        .filter(|line| !(line.starts_with("- ") && is_known(line)))
        .collect())
}

/// Looks in the store for the originals of one folder's notes.
struct Originals<'a> {
    plan: &'a mut Plan,
    source: &'a MemoryFolder,
    /// The lines that the source's index has for each note.
    source_lines: HashMap<String, Vec<String>>,
    /// The lines of each index in the store that has been read.
    store_lines: HashMap<PathBuf, HashSet<String>>,
}

impl<'a> Originals<'a> {
    fn new(plan: &'a mut Plan, source: &'a MemoryFolder) -> Result<Self> {
        let mut source_lines: HashMap<String, Vec<String>> = HashMap::new();
        for entry in Index::parse(&read_text(plan, &source.index_file())?).entries() {
            let lines = source_lines.entry(entry.target.clone()).or_default();
            lines.push(entry.text.to_string());
        }
        Ok(Self {
            plan,
            source,
            source_lines,
            store_lines: HashMap::new(),
        })
    }

    /// The name of the note in `folder` that `note` is a copy of.
    fn find<'n>(&mut self, folder: &Path, note: &Incoming<'n>) -> Result<Option<&'n str>> {
        let name = note.file.name.as_str();
        // A section with an index of its own stays whole.
        let its_index = layout::index_of(name);
        let mut section_indexes = self.source.section_indexes.iter();
        if section_indexes.any(|index| index.name == its_index) {
            return Ok(None);
        }
        // Copies are in a subfolder if one of their names was taken.
        for name in [name, layout::without_imported_folder(name)] {
            let path = folder.join(name);
            // Through a link, the supposed original may be the very file that would be removed.
            if path.is_file()
                && !is_within(&real(&path), &real(&self.source.path))
                && let Some(original) = self.plan.read(&path)?
                && note::same_content(original, &note.content.bytes)
            {
                return Ok(Some(name));
            }
        }
        Ok(None)
    }

    /// Whether `folder` has the original of `note`, and every index line that the source has for it.
    fn has_with_lines(&mut self, folder: &Path, note: &Incoming) -> Result<bool> {
        let Some(name) = self.find(folder, note)? else {
            return Ok(false);
        };
        let lines = self.source_lines.get(&note.file.name).into_iter().flatten();
        let mut missing: Vec<String> = lines.map(|line| without_folders(line)).collect();
        for index_name in [INDEX_FILE, &layout::index_of(name)] {
            let file = folder.join(index_name);
            if !self.store_lines.contains_key(&file) {
                let text = without_folders(&read_text(self.plan, &file)?);
                let lines = text.lines().map(str::to_owned).collect();
                self.store_lines.insert(file.clone(), lines);
            }
            missing.retain(|line| !self.store_lines[&file].contains(line));
        }
        Ok(missing.is_empty())
    }
}

/// Index text whose links have only file names, so that it reads the same from any folder.
fn without_folders(text: &str) -> String {
    let parsed = Index::parse(text);
    let targets = parsed.targets().into_iter();
    let moves = targets.map(|target| (target.to_owned(), file_name(target).to_owned()));
    index::retarget_all(text, &moves.collect())
}

fn links_to(text: &str, name: &str) -> bool {
    let name = file_name(name);
    let stem = name.strip_suffix(".md").unwrap_or(name);
    let spellings = [name, &name.replace(' ', "%20"), &format!("[[{stem}")];
    spellings.iter().any(|spelling| text.contains(spelling))
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn read_text(plan: &mut Plan, file: &Path) -> Result<String> {
    Ok(fs::decode(&plan.read(file)?.unwrap_or_default()))
}
