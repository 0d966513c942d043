//! Taking a client out of the journal, which holds a copy of every file that a command has changed.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use crate::error::{ErrorKind, Result};
use crate::fs::{self, record};
use crate::notes::index;
use crate::notes::layout::{index_of, is_index, split};
use crate::personal;
use crate::plan::journal::{Author, Journal, JournalEntry};
use crate::plan::{Change, PathsByClient};
use crate::store::{Attribution, ClientId, MANIFEST_FILE, Manifest, Preferences, Store};
use crate::sync::purge::{FileMove, NotePath, Strays};

/// What the journal holds of one client.
#[derive(Debug, Default)]
pub struct JournalTraces {
    pub entries: usize,
    /// Entries that cannot be read, and so may hold anything.
    pub unreadable: Vec<PathBuf>,
}

pub fn journal_traces(store: &Store, client: &ClientId) -> Result<JournalTraces> {
    let mut entries = 0;
    let unreadable = for_each_entry(store, |_, _, clients| {
        entries += usize::from(clients.contains_key(client.as_str()));
    })?;
    Ok(JournalTraces {
        entries,
        unreadable,
    })
}

/// Visits each entry, newest first, with the clients of its changes. Returns the entries that cannot
/// be read.
fn for_each_entry(
    store: &Store,
    mut visit: impl FnMut(&Path, JournalEntry, PathsByClient),
) -> Result<Vec<PathBuf>> {
    let mut attribution = Attribution::new(store);
    let mut unreadable = Vec::new();
    for file in store.state.journal().files()? {
        let entry = match Journal::entry(&file) {
            Ok(entry) => entry,
            Err(error) if error.kind == ErrorKind::Damaged => {
                unreadable.push(file);
                continue;
            }
            Err(error) => return Err(error),
        };
        attribution.learn_roots(&entry.changes);
        let clients = match &entry.clients {
            Some(recorded) => recorded.clone(),
            None => attribution.of(&entry.changes),
        };
        visit(&file, entry, clients);
    }
    Ok(unreadable)
}

/// Returns whether the journal had entries about the client.
pub(super) fn purge(store: &Store, client: &ClientId, strays: &Strays) -> Result<bool> {
    let mut eraser = Eraser {
        store,
        client,
        roots: store.past_and_present_roots(),
        former_places: strays.paths().collect(),
    };
    // Where the notes lay that later entries move on to the client.
    let mut on_the_way = HashSet::new();
    let mut entries = Vec::new();
    for_each_entry(store, |file, entry, mut clients| {
        let note_at = |file| NotePath::at(&eraser.roots, file).filter(|note| !is_index(&note.name));
        for moved in FileMove::all_in(&entry.changes) {
            if let (Some(from), Some(to)) = (note_at(moved.from), note_at(moved.to))
                && (to.folder == *client || on_the_way.contains(&to))
                && !from.file_in(store).exists()
            {
                on_the_way.insert(from);
            }
        }
        for path in entry.changes.iter().map(Change::path) {
            if note_at(path).is_some_and(|note| on_the_way.contains(&note)) {
                let own = clients.entry(client.to_string()).or_default();
                own.insert(path.to_owned());
            }
        }
        entries.push((file.to_owned(), clients));
    })?;
    eraser.former_places.extend(on_the_way);

    let mut has_entries = false;
    // The moves go last, so that a purge which was killed finds the same places again.
    for (file, clients) in entries.into_iter().rev() {
        has_entries |= clients.contains_key(client.as_str());
        eraser.erase_from(&file, clients)?;
    }
    Ok(has_entries)
}

struct Eraser<'a> {
    store: &'a Store,
    client: &'a ClientId,
    roots: BTreeSet<PathBuf>,
    /// Where notes of the client have lain in other folders, whose indexes named them meanwhile.
    former_places: HashSet<NotePath>,
}

impl Eraser<'_> {
    /// An entry about other clients loses only the client's part of the files that they share.
    /// An entry about the client keeps only the other clients' files, and can no longer be undone.
    /// It keeps nothing of a folder that a note moved to or from, whose index names the note.
    fn erase_from(&self, file: &Path, mut clients: PathsByClient) -> Result<()> {
        let mut entry = Journal::entry(file)?;
        let mut is_changed = false;
        if let Some(own) = clients.remove(self.client.as_str()) {
            for FileMove { from, to, .. } in FileMove::all_in(&entry.changes) {
                if own.contains(from) || own.contains(to) {
                    clients.retain(|_, paths| !paths.contains(from) && !paths.contains(to));
                }
            }
            for paths in clients.values_mut() {
                paths.retain(|path| !own.contains(path));
            }
            entry.changes.retain(|change| {
                let mut others = clients.values();
                matches!(change, Change::File(_))
                    && others.any(|paths| paths.contains(change.path()))
            });
            if entry.changes.is_empty() {
                return fs::remove(file);
            }
            entry.author = Author::Purge;
            entry.steps.clear();
            is_changed = true;
        }
        for change in &mut entry.changes {
            let Change::File(change) = change else {
                continue;
            };
            for content in [&mut change.before, &mut change.after] {
                if let Some(content) = content
                    && let Some(bytes) = self.without_client(&change.path, &content.bytes)?
                {
                    content.bytes = bytes;
                    is_changed = true;
                }
            }
        }
        if is_changed {
            entry.clients = Some(clients);
            record::save(file, &entry)?;
        }
        Ok(())
    }

    /// A copy of the manifest, the preferences or an index without the client. `None` if it has no
    /// such part.
    fn without_client(&self, path: &Path, bytes: &[u8]) -> Result<Option<Vec<u8>>> {
        let (store, client) = (self.store, self.client);
        if path.ends_with(MANIFEST_FILE)
            && let Ok(mut manifest) = Manifest::parse(path, bytes)
            && manifest.clients.remove(client).is_some()
        {
            return Ok(Some(manifest.to_bytes()?));
        }
        if path == store.state.preferences_file()
            && let Ok(mut preferences) = record::parse::<Preferences>(path, bytes)
            && preferences.rules.remove(client).is_some()
        {
            return Ok(Some(record::to_bytes(path, &preferences)?));
        }
        if let Some(file) = NotePath::at(&self.roots, path)
            && is_index(&file.name)
        {
            let listed = self
                .former_places
                .iter()
                .filter(|note| note.folder == file.folder && index_of(&note.name) == file.name);
            let text = fs::decode(bytes);
            let mut shorter = index::without_all(&text, listed.map(|note| split(&note.name).1));
            if file.folder.is_personal() {
                shorter = personal::without_origins(&shorter, client);
            }
            return Ok((shorter != text).then(|| shorter.into_bytes()));
        }
        Ok(None)
    }
}
