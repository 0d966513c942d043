//! Importing a folder that the user named, and has judged to be the client's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::transfer::{self, Destination, Imported};
use crate::error::{Error, Result};
use crate::fs::path::{home, real, show};
use crate::git::Repo;
use crate::notes::INDEX_FILE;
use crate::notes::index;
use crate::owner::Checkout;
use crate::plan::{Action, Plan, Topic};
use crate::route::{Account, is_pooled, repo_folder};
use crate::store::{Client, MemoryFolder, NoteFile, RepoFolder, Store};
use crate::text::count;

/// Files that people keep beside notes, and that are no sign of a source tree.
const ATTACHMENT_EXTENSIONS: [&str; 8] = ["gif", "jpeg", "jpg", "pdf", "png", "svg", "txt", "webp"];

/// `path`, or its `memory` subfolder if `path` is one of Claude Code's project folders.
pub fn memory_folder_at(path: PathBuf) -> PathBuf {
    let memory = path.join("memory");
    if memory.is_dir() && !path.join(INDEX_FILE).exists() {
        memory
    } else {
        path
    }
}

/// Imports the folder at `path`, lists its notes in the plan, and has the user confirm.
pub fn named_folder(
    plan: &mut Plan,
    store: &Store,
    accounts: &[Account],
    path: &Path,
    to: &Destination,
) -> Result<()> {
    let source = open(store, accounts, path)?;
    if transfer::reviewed_folder(plan, store, &source, to, transfer::Review::InThisPlan)?
        == Imported::Nothing
    {
        return Err(Error::new(format!("{} holds no notes", show(path))));
    }
    let terms = store.client_terms();
    for note in &source.notes {
        let subject = match terms.foreign_in(&to.client.id, &note.text()?).first() {
            Some(mention) => format!("{} (it names {})", note.name, mention.explained()),
            None => note.name.clone(),
        };
        plan.step(Action::Add, subject);
    }
    let warning = if is_pooled(&source.path, accounts) {
        ", where your settings pool every repo's notes"
    } else {
        ""
    };
    let sending = match store.manifest.remote_of(&to.client.id) {
        Some(url) => format!(", and send them to {url}, where others may read them"),
        None => String::new(),
    };
    let question = format!(
        "Give {} the {} in {}{warning}{sending}?",
        to.client.name,
        count(source.notes.len(), "note"),
        show(path)
    );
    let files = source.notes.iter().map(|note| &note.path);
    plan.ask(Topic::Import.about(&to.client.id).and_each(files), question);
    Ok(())
}

fn open(store: &Store, accounts: &[Account], path: &Path) -> Result<MemoryFolder> {
    let real_path = real(path);
    if let Some(client) = store.client_at(&real_path) {
        let message = format!("{} is the folder of {}", show(path), client.name);
        return Err(Error::new(message)
            .hint("`memroute notes move` takes a note from one client to another"));
    }
    let hint = format!("name a folder of Markdown notes, which usually has a {INDEX_FILE}");
    let holds_other_data = [home()?, &store.root, &store.state.dir]
        .iter()
        .any(|folder| folder.starts_with(&real_path));
    if holds_other_data {
        return Err(more_than_notes(path).hint(hint));
    }
    let source = MemoryFolder::list(&real_path)?;
    if account_of(accounts, &real_path).is_some() {
        return Ok(source);
    }
    // Without an index, only a loose folder of Markdown files is taken for notes.
    if !source.has_index
        && (!source.notes.iter().all(NoteFile::is_markdown) || transfer::is_tracked(&real_path)?)
    {
        return Err(more_than_notes(path).hint(hint));
    }
    check_holds_only_notes(&source).map_err(|error| error.hint(hint))?;
    Ok(source)
}

fn more_than_notes(path: &Path) -> Error {
    Error::new(format!("{} holds more than notes", show(path)))
}

/// Refuses a source tree that merely has an index.
///
/// In a memory folder, each file is Markdown, an attachment, or mentioned by a note. The top of a
/// repo is a memory folder only if its index also lists most of its Markdown files.
pub fn check_holds_only_notes(folder: &MemoryFolder) -> Result<()> {
    let refusal = |file: &NoteFile| {
        let folder = show(&folder.path);
        Error::new(format!(
            "{folder} holds more than notes, such as {}",
            show(Path::new(&file.name))
        ))
    };
    let (markdown, others): (Vec<_>, Vec<_>) =
        folder.notes.iter().partition(|file| file.is_markdown());
    let index_text = folder.index_text()?;
    if Repo::at(&folder.path).is_some() {
        let listed = index::listed_files(&index_text);
        let mut unlisted = markdown.clone();
        unlisted.retain(|file| !listed.contains_key(&file.name));
        if unlisted.len() * 2 > markdown.len() {
            return Err(refusal(unlisted[0]));
        }
    }
    let mut unexplained = others;
    unexplained.retain(|file| !is_attachment(file) && !index_text.contains(base_name(file)));
    for note in markdown {
        if unexplained.is_empty() {
            break;
        }
        let text = note.text()?;
        unexplained.retain(|file| !text.contains(base_name(file)));
    }
    match unexplained.first() {
        Some(file) => Err(refusal(file)),
        None => Ok(()),
    }
}

fn base_name(file: &NoteFile) -> &str {
    file.name.rsplit('/').next().unwrap_or(&file.name)
}

fn is_attachment(file: &NoteFile) -> bool {
    match base_name(file).rsplit_once('.') {
        Some(("", _hidden_name)) => true,
        Some((_, extension)) => ATTACHMENT_EXTENSIONS.contains(&&*extension.to_lowercase()),
        None => false,
    }
}

/// The account under which `folder` is a default folder.
fn account_of<'a>(accounts: &'a [Account], folder: &Path) -> Option<&'a Account> {
    let projects_dir = real(folder.parent()?.parent()?);
    let holds_it = |account: &&Account| real(&account.config().projects_dir()) == projects_dir;
    accounts.iter().find(holds_it)
}

/// The repo that the notes in `folder` are about, going by where the folder is.
///
/// That is the one path whose default folder it is, or the checkout that holds it. `None` means
/// that the notes are for all of the client's repos.
pub fn likely_repo(
    store: &Store,
    accounts: &[Account],
    folder: &Path,
    client: &Client,
) -> Result<Option<RepoFolder>> {
    let state = &store.state;
    let (Some(account), Some(project_dir)) = (account_of(accounts, folder), folder.parent()) else {
        let checkout = Checkout::containing(&real(folder));
        if is_assigned_to(store, &checkout, client)? {
            return repo_folder(state, &checkout).map(Some);
        }
        return Ok(None);
    };

    let mut assignments = state.assignments()?;
    assignments.retain(|record| record.client.as_ref() == Some(&client.id));
    let folder_of = |root: &Path| repo_folder(state, &Checkout::at(root));
    let mut repos = BTreeSet::new();
    for record in &assignments {
        if account.config().project_dir(&record.checkout).file_name() == project_dir.file_name() {
            repos.insert(match &record.repo_folder {
                Some(recorded) => recorded.clone(),
                None if record.checkout.is_dir() => folder_of(&record.checkout)?,
                None => RepoFolder::new(record.identity.as_ref(), &record.checkout),
            });
        }
    }
    if repos.is_empty() {
        for owner in account.projects()?.owners(project_dir)? {
            if owner.is_dir() && Repo::at(&owner).is_none() {
                continue;
            }
            // A repo that has moved usually keeps the name of its folder.
            let mut roots = assignments.iter().map(|record| &record.checkout);
            let moved_to =
                roots.find(|root| !owner.is_dir() && root.file_name() == owner.file_name());
            repos.insert(folder_of(moved_to.unwrap_or(&owner))?);
        }
    }
    if repos.len() > 1 {
        return Ok(None);
    }
    Ok(repos.pop_first())
}

/// The repo of `client` that the user means: by the name of its notes' folder, or by a checkout.
pub fn find_repo(store: &Store, client: &Client, named: &Path) -> Result<RepoFolder> {
    if let Ok(repo) = named.to_string_lossy().parse::<RepoFolder>()
        && repo.path_in(client).is_dir()
    {
        return Ok(repo);
    }
    if let Ok(folder) = Checkout::existing_folder(named) {
        let checkout = Checkout::containing(&folder);
        if is_assigned_to(store, &checkout, client)? {
            return repo_folder(&store.state, &checkout);
        }
    }
    let message = format!("{} is not a repo of {}", show(named), client.name);
    Err(Error::new(message).hint("give the path of a checkout that is assigned to that client"))
}

fn is_assigned_to(store: &Store, checkout: &Checkout, client: &Client) -> Result<bool> {
    let record = store.state.assignment(&checkout.root)?;
    Ok(record.is_some_and(|record| record.client.as_ref() == Some(&client.id)))
}
