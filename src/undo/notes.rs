//! Undoing a move or import of notes, whatever Claude Code and sync have done to them since.
//!
//! A note that the command gave to a client always leaves that client, and comes back to where it
//! was. Indexes are merged, so the lines of notes that were saved in the meantime stay. Nothing that
//! was written later is lost: an edit follows its note back, unless that would carry it to another
//! client, and is set aside otherwise. So is an index in which the line of such a note was edited.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::Undo;
use crate::error::Result;
use crate::fs;
use crate::fs::path::{show, slashed};
use crate::notes::merge::{self, Files};
use crate::notes::{INDEX_FILE, index};
use crate::plan::{Change, Content, FileChange, Plan};
use crate::store::{ClientId, Store};
use crate::sync::purge::{NotePath, record_move};
use crate::sync::{self, Exposure, Exposures};
use crate::text::listed;

/// The changes of one command to notes and indexes.
pub(super) struct MovedNotes<'a> {
    undo: &'a Undo<'a>,
    arrivals: Vec<Arrival<'a>>,
    /// The deepest first, because an index may link to one below it.
    indexes: Vec<&'a FileChange>,
    covered: HashSet<&'a Path>,
}

/// A note that the command put into a client's folder.
struct Arrival<'a> {
    change: &'a FileChange,
    /// Where the note is today.
    path: PathBuf,
    /// The removal of the note from its old place. A note that was copied has none.
    original: Option<&'a FileChange>,
}

impl<'a> MovedNotes<'a> {
    pub fn of(undo: &'a Undo<'a>) -> Self {
        let (mut indexes, files): (Vec<_>, Vec<_>) = undo
            .file_changes()
            .rev()
            .partition(|change| change.path.ends_with(INDEX_FILE));
        indexes.sort_by_key(|change| std::cmp::Reverse(change.path.components().count()));

        let mut removals: HashMap<&[u8], Vec<&FileChange>> = HashMap::new();
        for change in files.iter().filter(|change| change.after.is_none()) {
            let bytes = change.bytes_before().unwrap_or_default();
            removals.entry(bytes).or_default().push(change);
        }
        let mut arrivals = Vec::new();
        for change in files.into_iter().rev() {
            if change.imported && change.before.is_none() {
                let same_content = removals.get_mut(change.bytes_after().unwrap_or_default());
                arrivals.push(Arrival {
                    change,
                    path: current_path(change),
                    original: same_content.and_then(Vec::pop),
                });
            }
        }

        let mut covered = HashSet::new();
        for arrival in &arrivals {
            covered.insert(arrival.change.path.as_path());
            covered.extend(arrival.original.map(|original| original.path.as_path()));
        }
        covered.extend(indexes.iter().map(|change| change.path.as_path()));
        Self {
            undo,
            arrivals,
            indexes,
            covered,
        }
    }

    /// Whether [`Self::restore`] or [`Self::take_out`] reverts this change.
    pub fn covers(&self, change: &FileChange) -> bool {
        self.covered.contains(change.path.as_path())
    }

    /// Plans the return of the notes and their index lines to where they were.
    pub fn restore(&self, plan: &mut Plan) -> Result<()> {
        for arrival in &self.arrivals {
            let mut edit = plan.content(&arrival.path)?;
            edit.take_if(|current| Some(&*current) == arrival.change.after.as_ref());
            if let Some(original) = arrival.original {
                let may_follow =
                    self.client_at(&original.path).is_none() || !self.changed_client(arrival);
                let content = if edit.is_some() && may_follow {
                    edit.take()
                } else {
                    original.before.clone()
                };
                if let Some(store) = &self.undo.store
                    && let Some((folder, name)) = self.locate(&arrival.path)
                    && let Some(client) = self.client_at(&original.path)
                {
                    let text = original.bytes_before().unwrap_or_default();
                    record_move(plan, store, &NotePath { folder, name }, &client, text)?;
                }
                put_back(&original.path, content, plan)?;
            }
            if let Some(edit) = edit {
                self.set_aside(&arrival.path, edit, plan)?;
            }
        }
        for change in self.indexes.iter().filter(|change| !change.imported) {
            self.revert_index(change, plan)?;
        }
        Ok(())
    }

    /// Plans the removal of the notes and their index lines from the clients that got them.
    pub fn take_out(&self, plan: &mut Plan) -> Result<()> {
        let mut taken: BTreeMap<ClientId, Vec<String>> = BTreeMap::new();
        for arrival in &self.arrivals {
            plan.remove(&arrival.path)?;
            if let Some((client, name)) = self.locate(&arrival.path)
                && self.changed_client(arrival)
            {
                taken.entry(client).or_default().push(name);
            }
        }
        for change in self.indexes.iter().filter(|change| change.imported) {
            self.revert_index(change, plan)?;
        }
        if let Some(store) = &self.undo.store {
            for (client, names) in self.deleted_files(plan) {
                sync::expect_deletions(store, &client, &names, plan)?;
            }
            for (client, names) in &taken {
                tell_of_remotes(store, client, names, plan);
            }
        }
        Ok(())
    }

    /// The files that the plan so far deletes from each client's folder.
    fn deleted_files(&self, plan: &Plan) -> BTreeMap<ClientId, Vec<String>> {
        let mut deleted: BTreeMap<ClientId, Vec<String>> = BTreeMap::new();
        for change in plan.changes() {
            if let Change::File(change) = change
                && change.after.is_none()
                && let Some((client, name)) = self.locate(&change.path)
            {
                deleted.entry(client).or_default().push(name);
            }
        }
        deleted
    }

    fn client_at(&self, path: &Path) -> Option<ClientId> {
        self.undo.store.as_ref()?.id_at(path)
    }

    /// Whether the note came from outside the client, and not from another of its folders.
    fn changed_client(&self, arrival: &Arrival) -> bool {
        let source = arrival
            .original
            .and_then(|original| self.client_at(&original.path));
        source != self.client_at(&arrival.path)
    }

    /// The client whose folder holds `path`, and the path within that folder.
    fn locate(&self, path: &Path) -> Option<(ClientId, String)> {
        let store = self.undo.store.as_ref()?;
        let client = store.id_at(path)?;
        let name = slashed(path.strip_prefix(store.folder(&client)).ok()?);
        Some((client, name))
    }

    fn set_aside(&self, note: &Path, edit: Content, plan: &mut Plan) -> Result<()> {
        let Some((client, name)) = self.locate(note) else {
            return Err(self.undo.changed_since(note));
        };
        let target = self.undo.state.free_removed_folder(&client).join(&name);
        plan.remark(format!(
            "{name} was edited after it arrived; the edited version is now {}",
            show(&target)
        ));
        plan.set(&target, Some(edit))
    }

    fn revert_index(&self, change: &FileChange, plan: &mut Plan) -> Result<()> {
        let file = &change.path;
        let folder = file.parent().unwrap_or(file);
        let current = plan.content(file)?;
        let is_untouched = current == change.after || current == change.before;
        let current = fs::decode(&current.map(|content| content.bytes).unwrap_or_default());

        let restored = if is_untouched {
            fs::decode(change.bytes_before().unwrap_or_default())
        } else {
            let merged = merge_index(change, &plan.text(file)?);
            // The merge keeps a line that was edited, but the line's note is leaving.
            let leaving: Vec<String> = self
                .arrivals
                .iter()
                .filter_map(|arrival| arrival.path.strip_prefix(folder).ok())
                .map(slashed)
                .collect();
            index::without_all(&merged, leaving.iter().map(String::as_str))
        };
        let surviving = self.surviving_indexes(folder, plan)?;
        let text = index::with_entries_of(&restored, &current, |target| {
            surviving.contains(&folder.join(target))
        });
        let written = fs::decode(change.bytes_after().unwrap_or_default());
        if !is_untouched
            && let Some(edit) = plan.content(file)?
            && has_line_missing_from(&current, [&written, &text])
        {
            self.set_aside(file, edit, plan)?;
        }
        if (is_untouched && text == restored) || (text.trim().is_empty() && change.before.is_none())
        {
            plan.set(file, change.before.clone())
        } else {
            plan.write(file, text)
        }
    }

    /// The indexes below `folder` that the command made, and that stay for the sake of later notes.
    fn surviving_indexes(&self, folder: &Path, plan: &mut Plan) -> Result<Vec<PathBuf>> {
        let mut surviving = Vec::new();
        for change in &self.indexes {
            let is_below = change.path.starts_with(folder) && change.path.parent() != Some(folder);
            if is_below && change.before.is_none() && plan.content(&change.path)?.is_some() {
                surviving.push(change.path.clone());
            }
        }
        Ok(surviving)
    }
}

/// The path that the command wrote, unless a sync has since given that name to another laptop's
/// note, and kept this one beside it.
fn current_path(arrival: &FileChange) -> PathBuf {
    let is_as_written =
        |path: &Path| fs::read(path).is_ok_and(|bytes| bytes.as_deref() == arrival.bytes_after());
    let path = &arrival.path;
    if !path.exists() || is_as_written(path) {
        return path.clone();
    }
    let siblings = fs::tree::children(path.parent().unwrap_or(path)).unwrap_or_default();
    let copy = siblings.into_iter().find(|sibling| {
        merge::clash_of(&slashed(sibling)).is_some_and(|original| original == slashed(path))
            && is_as_written(sibling)
    });
    copy.unwrap_or_else(|| path.clone())
}

/// Returns `current` without what the command did to the index.
fn merge_index(change: &FileChange, current: &str) -> String {
    let version = |bytes: Option<&[u8]>| {
        let text = fs::decode(bytes.unwrap_or_default());
        Files::from([(INDEX_FILE.to_owned(), text.into_bytes())])
    };
    let merged = merge::folder(
        &version(change.bytes_after()),
        &version(Some(current.as_bytes())),
        &version(change.bytes_before()),
        [],
    );
    fs::decode(merged.files.get(INDEX_FILE).map_or(&[], Vec::as_slice))
}

/// Whether `text` has a line that none of the `others` has.
fn has_line_missing_from(text: &str, others: [&str; 2]) -> bool {
    let lines = others.into_iter().flat_map(str::lines);
    let known: HashSet<&str> = lines.map(str::trim).chain([""]).collect();
    text.lines().any(|line| !known.contains(line.trim()))
}

/// Writes a note at `path`, or beside it if another note has taken that name.
fn put_back(path: &Path, content: Option<Content>, plan: &mut Plan) -> Result<()> {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let mut target = path.to_owned();
    let mut number = 1;
    loop {
        let occupant = plan.content(&target)?;
        if occupant.is_none() || occupant == content {
            break;
        }
        number += 1;
        target = path
            .with_file_name(format!("{stem}-{number}"))
            .with_added_extension(path.extension().unwrap_or_default());
    }
    if target != path {
        plan.remark(format!(
            "{} has been written again, so the note that was there is now {}",
            show(path),
            show(&target)
        ));
    }
    plan.set(&target, content)
}

/// Says which of the notes that leave a client are in the history of one of its remotes.
fn tell_of_remotes(store: &Store, client: &ClientId, names: &[String], plan: &mut Plan) {
    let client_name = store.name_of(client);
    let exposures = match Exposures::of(store, client) {
        Ok(exposures) => exposures,
        Err(error) => {
            plan.remark(format!(
                "cannot tell whether the notes reached a remote of {client_name}: {error}"
            ));
            return;
        }
    };
    let mut by_exposure: BTreeMap<Exposure, Vec<&String>> = BTreeMap::new();
    for name in names {
        by_exposure
            .entry(exposures.of_note(name))
            .or_default()
            .push(name);
    }
    for (exposure, names) in by_exposure {
        let names = listed(names);
        match exposure {
            Exposure::Pushed { remote } => plan.remark(format!(
                "the history of {remote} already has {names} under {client_name}. The next sync \
                 deletes the files there, but anyone who can read that remote can still read its \
                 history"
            )),
            Exposure::MaybePushed { remote } => plan.remark(format!(
                "a push of {names} to {remote} got no answer. If it arrived, the next sync deletes \
                 the files there, but not from the history"
            )),
            Exposure::Nowhere | Exposure::Snapshot => {}
        }
    }
}
