//! Moving notes, with their index lines, into a section of a client's folder.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::copies;
use crate::error::{Error, Result};
use crate::fs::path::{real, show, slashed};
use crate::fs::spelling::{is_within, same};
use crate::fs::{self, tree};
use crate::git::{Repo, visibility};
use crate::notes::index::{self, Index};
use crate::notes::layout::{self, REPOS_FOLDER};
use crate::notes::{INDEX_FILE, fold_name, is_markdown, note};
use crate::plan::{Action, Content, Plan};
use crate::store::{Client, MemoryFolder, NoteFile, RepoFolder, Store};
use crate::sync;
use crate::text::count;

/// Where notes are to go.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Destination {
    pub client: Client,
    /// The repo that the notes are about, or `None` if all of the client's repos share them.
    pub repo: Option<RepoFolder>,
}

impl Destination {
    pub fn path(&self) -> PathBuf {
        match &self.repo {
            Some(repo) => repo.path_in(&self.client),
            None => self.client.folder.clone(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Imported {
    Nothing,
    Moved,
    /// Git tracks the originals, so they stay where they are.
    Copied,
}

/// A file on its way to the destination.
pub(super) struct Incoming<'a> {
    pub file: &'a NoteFile,
    pub content: Content,
}

/// Whether the user knows which notes are coming, and that they go to the client's own remote.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Review {
    /// The plan lists them and asks.
    InThisPlan,
    /// Sync will list them, and wait for `--yes`.
    AtNextSync,
}

/// Imports everything in `source`. Its index arrives as it was written, but for the lines of
/// notes that the store has already.
pub fn folder(
    plan: &mut Plan,
    store: &Store,
    source: &MemoryFolder,
    to: &Destination,
) -> Result<Imported> {
    reviewed_folder(plan, store, source, to, Review::AtNextSync)
}

pub(super) fn reviewed_folder(
    plan: &mut Plan,
    store: &Store,
    source: &MemoryFolder,
    to: &Destination,
    review: Review,
) -> Result<Imported> {
    let files: Vec<NoteFile> = source.files_besides_index().cloned().collect();
    let mut incoming = read_all(plan, &files)?;
    let mut source_index = plan.read(&source.index_file())?.unwrap_or_default();
    let is_blank = |index: &[u8]| fs::decode(index).trim().is_empty();
    if incoming.is_empty() && is_blank(&source_index) {
        return Ok(Imported::Nothing);
    }
    attribute(plan, source, &incoming, to);
    let copies = copies::take(plan, store, source, &mut incoming, to)?;
    if !copies.is_empty() {
        let text = plan.text(&source.index_file())?;
        source_index = copies::remaining_index(plan, &text, &copies, to)?.into_bytes();
    }
    let imported = move_or_copy(store, source)?;
    let mut section = to.path();
    if !incoming.is_empty() || !is_blank(&source_index) {
        section = copy(plan, store, source, &incoming, to, review)?;
        let index_file = section.join(INDEX_FILE);
        if plan.read(&index_file)?.is_none_or(|own| own.is_empty()) {
            plan.import(&index_file, source_index.into())?;
        } else {
            let text = fs::decode_to_edit(&source.index_file(), &source_index)?;
            edit_index(plan, &section, |own| index::appended(own, &text))?;
        }
        describe(plan, store, imported, &incoming, source, &section);
    }
    link_from_above(plan, &section, to)?;

    if imported == Imported::Moved {
        if source.has_index {
            plan.remove(&source.index_file())?;
        }
        describe_copies(plan, &copies, source);
        incoming.extend(copies);
        remove_originals(plan, source, &incoming)?;
        plan.prune_folder(&source.path);
    }
    for link in super::sharing::links_below(&source.path) {
        plan.remark(format!(
            "{} was not imported, because it is a link to {}",
            show(&link),
            show(&real(&link))
        ));
    }
    Ok(imported)
}

/// Imports some of the notes in `source`, each with its index line.
pub fn notes(
    plan: &mut Plan,
    store: &Store,
    source: &MemoryFolder,
    notes: &[NoteFile],
    to: &Destination,
) -> Result<Imported> {
    let mut incoming = read_all(plan, notes)?;
    if incoming.is_empty() {
        return Ok(Imported::Nothing);
    }
    let source_index = plan.text(&source.index_file())?;
    // A note in the store is moved only by its name.
    let review = match store.client_at(&source.path) {
        Some(_) => Review::InThisPlan,
        None => Review::AtNextSync,
    };
    attribute(plan, source, &incoming, to);
    let copies = copies::take(plan, store, source, &mut incoming, to)?;
    let imported = move_or_copy(store, source)?;
    let mut section = to.path();
    if !incoming.is_empty() {
        section = copy(plan, store, source, &incoming, to, review)?;
        edit_index(plan, &section, |own| {
            index::with_lines(own, &index_lines(&incoming, &source_index, own))
        })?;
        describe(plan, store, imported, &incoming, source, &section);
    }
    link_from_above(plan, &section, to)?;

    if imported == Imported::Moved {
        describe_copies(plan, &copies, source);
        incoming.extend(copies);
        // Within one client, the source's index may just have gained the line for the destination.
        let source_index = plan.text(&source.index_file())?;
        let names = incoming.iter().map(|note| note.file.name.as_str());
        let remaining = index::without_all(&source_index, names);
        if remaining != source_index {
            plan.write(&source.index_file(), remaining)?;
        }
        remove_originals(plan, source, &incoming)?;
    }
    Ok(imported)
}

/// Reads the files, except those that an earlier step of the plan has taken away.
fn read_all<'a>(plan: &mut Plan, files: &'a [NoteFile]) -> Result<Vec<Incoming<'a>>> {
    let mut incoming = Vec::new();
    for file in files {
        if let Some(content) = plan.content(&file.path)? {
            incoming.push(Incoming { file, content });
        }
    }
    Ok(incoming)
}

/// Marks the source's files as the client's, so that a purge finds them in the journal.
fn attribute(plan: &mut Plan, source: &MemoryFolder, incoming: &[Incoming], to: &Destination) {
    let originals = incoming.iter().map(|note| note.file.path.clone());
    for path in originals.chain([source.index_file()]) {
        plan.attribute(&path, to.client.id.as_str());
    }
}

/// Writes the files into the destination, and returns the folder of the section that holds them.
fn copy(
    plan: &mut Plan,
    store: &Store,
    source: &MemoryFolder,
    incoming: &[Incoming],
    to: &Destination,
    review: Review,
) -> Result<PathBuf> {
    let base = to.path();
    let source_path = real(&source.path);
    let is_same_client = is_within(&source_path, &to.client.folder);
    if same(&source_path, &base) || (is_within(&base, &source_path) && !is_same_client) {
        return Err(Error::new(format!(
            "{} overlaps the folder of {}",
            show(&source.path),
            to.client.name
        )));
    }
    let section = choose_section(plan, &base, &source_path, incoming)?;
    if review == Review::AtNextSync {
        hold_until_confirmed(plan, store, &to.client, &section, incoming)?;
    }
    create_folders(plan, &to.client.folder, &section);
    for Incoming { file, content } in incoming {
        let path = section.join(&file.name);
        if plan.content(&path)?.is_none() {
            create_folders(plan, &section, path.parent().unwrap_or(&section));
            plan.import(&path, content.clone())?;
        }
    }
    Ok(section)
}

fn hold_until_confirmed(
    plan: &mut Plan,
    store: &Store,
    client: &Client,
    section: &Path,
    incoming: &[Incoming],
) -> Result<()> {
    let section = section.strip_prefix(&client.folder).unwrap_or(section);
    let names = incoming.iter().map(|note| note.file.name.as_str());
    let paths: Vec<String> = names
        .chain([INDEX_FILE])
        .map(|name| slashed(&section.join(name)))
        .collect();
    if sync::hold_imports(store, &client.id, &paths, plan)? {
        let name = client.name.argument();
        plan.remark(format!(
            "the imported notes stay off the remote of {} until you agree; `memroute sync {name}` lists them",
            client.name
        ));
    }
    Ok(())
}

/// Gives each index above `section` its line that leads there, if the section has an index.
fn link_from_above(plan: &mut Plan, section: &Path, to: &Destination) -> Result<()> {
    if plan.content(&section.join(INDEX_FILE))?.is_none() {
        return Ok(());
    }
    if let Some(repo) = &to.repo {
        let description = format!("notes that are only about the repo {repo}");
        let folder = format!("{REPOS_FOLDER}/{repo}");
        link_to_section(plan, &to.client.folder, &folder, &description)?;
    }
    if section != to.path() {
        let folder = section.file_name().unwrap_or_default().to_string_lossy();
        link_to_section(
            plan,
            &to.path(),
            &folder,
            "more notes, with their own index",
        )?;
    }
    Ok(())
}

/// `base`, or else the first of its `imported` subfolders where no name is taken by another note.
fn choose_section(
    plan: &mut Plan,
    base: &Path,
    source: &Path,
    incoming: &[Incoming],
) -> Result<PathBuf> {
    let subfolders = layout::imported_folders().map(|name| base.join(name));
    let mut first_free = None;
    for section in std::iter::once(base.to_owned()).chain(subfolders) {
        let is_new = !plan.will_have_folder(&section);
        if is_new && section.symlink_metadata().is_err() {
            return Ok(first_free.unwrap_or(section));
        }
        let is_stray_link = section != base && section.is_symlink();
        if is_new || is_stray_link || section == source {
            continue;
        }
        match fit(plan, &section, incoming)? {
            // An import that was killed continues where it had begun.
            Fit::AlreadyThere => return Ok(section),
            Fit::Free => drop(first_free.get_or_insert(section)),
            Fit::NameTaken => {}
        }
    }
    unreachable!("the names of subfolders never run out")
}

enum Fit {
    AlreadyThere,
    Free,
    /// On some disk, an incoming file would be one file with a different one.
    NameTaken,
}

fn fit(plan: &mut Plan, section: &Path, incoming: &[Incoming]) -> Result<Fit> {
    let mut paths = tree::files(section)?;
    paths.extend(plan.files_written_below(section).map(Path::to_owned));
    let folded = |path: &Path| fold_name(&slashed(path.strip_prefix(section).unwrap_or(path)));
    let taken: HashSet<String> = paths.iter().map(|path| folded(path)).collect();

    let mut fit = Fit::AlreadyThere;
    for Incoming { file, content } in incoming {
        let path = section.join(&file.name);
        let mut parents = path.ancestors().skip(1).take_while(|dir| *dir != section);
        let is_blocked = path.is_dir()
            || path.is_symlink()
            || parents.any(|parent| parent.is_symlink() || taken.contains(&folded(parent)));
        if is_blocked {
            return Ok(Fit::NameTaken);
        }
        match plan.read(&path)? {
            Some(present) if note::same_content(&present, &content.bytes) => {}
            None if !taken.contains(&folded(&path)) => fit = Fit::Free,
            _ => return Ok(Fit::NameTaken),
        }
    }
    Ok(fit)
}

/// Creates each folder from `top` down to `folder`, so that `undo` removes each of them again.
fn create_folders(plan: &mut Plan, top: &Path, folder: &Path) {
    let below_top = folder.ancestors().take_while(|path| path.starts_with(top));
    for path in below_top.collect::<Vec<_>>().into_iter().rev() {
        plan.create_folder(path);
    }
}

/// Gives the index in `parent` one line that leads to the index in its subfolder `folder`.
fn link_to_section(plan: &mut Plan, parent: &Path, folder: &str, description: &str) -> Result<()> {
    let target = format!("{folder}/{INDEX_FILE}");
    edit_index(plan, parent, |own| {
        if Index::parse(own).entry(&target).is_some() {
            return own.to_owned();
        }
        index::with_lines(own, &[index::line(folder, &target, description)])
    })
}

fn edit_index(plan: &mut Plan, section: &Path, edit: impl FnOnce(&str) -> String) -> Result<()> {
    let file = section.join(INDEX_FILE);
    let exists = plan.content(&file)?.is_some();
    let before = plan.text(&file)?;
    let after = edit(&before);
    // Even an empty index is written, because the section above may link to it.
    if after != before || !exists {
        plan.import(&file, after.into_bytes().into())?;
    }
    Ok(())
}

/// A line for each incoming note: its own from `source_index`, or else a new one.
fn index_lines(incoming: &[Incoming], source_index: &str, own_index: &str) -> Vec<String> {
    let source_index = Index::parse(source_index);
    let mut source_lines = HashMap::new();
    for entries in source_index.entries().chunk_by(|a, b| a.line == b.line) {
        // A table row means nothing alone, and a line with two links would reveal the other note.
        if let [entry] = entries
            && !entry.text.starts_with('|')
        {
            source_lines.entry(&entry.target).or_insert(&entry.text);
        }
    }
    let own_index = Index::parse(own_index);
    let already_listed = own_index.targets();
    let mut lines = Vec::new();
    for Incoming { file, content } in incoming {
        if let Some(line) = source_lines.get(&file.name) {
            lines.push(line.to_string());
        } else if is_markdown(&file.name) && !already_listed.contains(file.name.as_str()) {
            lines.push(index::line_for(&file.name, &fs::decode(&content.bytes)));
        }
    }
    lines
}

/// Whether removing files from `folder` would show in the `git status` of a repo.
pub(super) fn is_tracked(folder: &Path) -> Result<bool> {
    let folder = real(folder);
    match Repo::containing(&folder) {
        Some(repo) if repo.root == folder => Ok(true),
        Some(repo) => visibility::is_tracked(&repo, &folder),
        None => Ok(false),
    }
}

fn move_or_copy(store: &Store, source: &MemoryFolder) -> Result<Imported> {
    // The store is a repo too, but sync commits what is removed there.
    if store.client_at(&source.path).is_none() && is_tracked(&source.path)? {
        Ok(Imported::Copied)
    } else {
        Ok(Imported::Moved)
    }
}

/// Comes last in a plan. A command that was killed finds the originals again, and so can finish.
fn remove_originals(plan: &mut Plan, source: &MemoryFolder, incoming: &[Incoming]) -> Result<()> {
    let mut subfolders = BTreeSet::new();
    for Incoming { file, .. } in incoming {
        plan.remove(&file.path)?;
        let parents = file.path.ancestors().skip(1);
        subfolders.extend(parents.take_while(|parent| *parent != source.path));
    }
    for subfolder in subfolders.into_iter().rev() {
        plan.prune_folder(subfolder);
    }
    Ok(())
}

fn describe(
    plan: &mut Plan,
    store: &Store,
    imported: Imported,
    incoming: &[Incoming],
    source: &MemoryFolder,
    section: &Path,
) {
    let what = match incoming {
        [] => "the index".to_owned(),
        [only] => only.file.name.clone(),
        _ => count(incoming.len(), "note"),
    };
    let from = place(store, &source.path);
    let subject = format!("{what} from {from} to {}", place(store, section));
    if imported == Imported::Copied {
        plan.step(Action::Copy, subject);
        plan.remark(format!(
            "git tracks the notes in {from}, so the originals stay there"
        ));
    } else {
        plan.step(Action::Move, subject);
    }
}

fn describe_copies(plan: &mut Plan, copies: &[Incoming], source: &MemoryFolder) {
    if !copies.is_empty() {
        let (notes, from) = (count(copies.len(), "note"), show(&source.path));
        let subject = format!("{notes} that the store already has from {from}");
        plan.step(Action::Remove, subject);
    }
}

/// `acme`, `acme (repos/api)`, or the path of a folder outside the store.
fn place(store: &Store, folder: &Path) -> String {
    let Some(client) = store.client_at(folder) else {
        return show(folder);
    };
    match folder.strip_prefix(&client.folder) {
        Ok(section) if section != "" => format!("{} ({})", client.name, slashed(section)),
        _ => client.name.to_string(),
    }
}
