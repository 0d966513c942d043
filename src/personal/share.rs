//! Moving a note from a client to the personal notes, and back.
//!
//! The note's index line moves with it. In the personal index, which never loads, the line ends
//! with a comment that says where the note came from, so that any laptop can put it back.

use std::collections::BTreeMap;

use super::load::{PersonalNotes, read_folder};
use super::screen::{PersonalScreen, Refusal, unshared_mark};
use crate::error::{Error, Result};
use crate::fs::{self, path::show, path::slashed};
use crate::notes::index::{line_for, line_of, retarget, with_line, without};
use crate::notes::layout::{index_of, is_index, split};
use crate::notes::note::same_content;
use crate::notes::{INDEX_FILE, numbered_names};
use crate::plan::{Action, Change, Plan};
use crate::store::{Client, ClientId, Store, is_note_path};
use crate::sync::expect_deletions;
use crate::sync::purge::{NotePath, record_move};

const ORIGIN_START: &str = " <!-- from ";
const ORIGIN_END: &str = " -->";

/// A note that a plan makes personal.
pub struct Shared {
    /// Its name among the personal notes.
    pub name: String,
    pub text: String,
}

/// Plans making `note`, a path in the client's folder, a personal note. The same plan may be the one
/// that creates the note. On an error, the plan is unchanged.
///
/// The caller must have the user's agreement.
pub fn share(plan: &mut Plan, store: &mut Store, client: &Client, note: &str) -> Result<Shared> {
    let personal = store.personal();
    let bytes = read_note(plan, client, note)?;
    let file_name = note.rsplit('/').next().unwrap_or(note);
    let name = free_name(plan, &personal, file_name, &bytes)?;
    let was_unshared = store.manifest.unshared.remove(&unshared_mark(&name));
    check_loads(plan, store, &name, &bytes).map_err(|error| {
        let message = format!("{note} of {} cannot be shared: {error}", client.name);
        let file = show(&client.folder.join(note));
        Error::new(message).hint(format!("edit {file}, then run the command again"))
    })?;

    let text = fs::decode(&bytes);
    let (_, link) = split(note);
    let old_index = plan.text(&client.folder.join(index_of(note)))?;
    // The line goes to the store's remote, so it must be as clean as the note.
    let screen = PersonalScreen::new(store)?;
    let line = line_of(&old_index, link)
        .map(|line| retarget(&line, link, &name))
        .filter(|line| screen.refusal("", line).is_none())
        .unwrap_or_else(|| line_for(&name, &text));
    let line = format!("{line}{ORIGIN_START}{}/{note}{ORIGIN_END}", client.id);

    if was_unshared {
        store.save(plan)?;
    }
    plan.create_folder(&personal.folder);
    move_note(plan, store, (client, note), (&personal, &name), &line)?;
    plan.step(
        Action::Move,
        format!("{note} of {} to your personal notes", client.name),
    );
    if store.manifest.remote_of(&client.id).is_some() {
        plan.remark(format!(
            "if {note} has synced, the next sync deletes it from the remote of {}, for teammates too",
            client.name
        ));
    }
    Ok(Shared { name, text })
}

/// Plans moving a personal note to `to`, or else back to where it came from.
pub fn unshare(plan: &mut Plan, store: &mut Store, name: &str, to: Option<&Client>) -> Result<()> {
    let personal = store.personal();
    let bytes = read_note(plan, &personal, name)?;
    let index = plan.text(&personal.folder.join(INDEX_FILE))?;
    let line = line_of(&index, name).unwrap_or_else(|| line_for(name, &fs::decode(&bytes)));
    let (line, origin) = split_origin(&line);
    let origin = origin.and_then(|(id, path)| Some((store.client(&id)?, path)));
    let (client, wanted_path) = match (to, origin) {
        (Some(to), Some((from, path))) if *to == from => (from, path),
        (Some(to), _) => (to.clone(), name),
        (None, Some(origin)) => origin,
        (None, None) => {
            let error = Error::new(format!("{name} has no client to go back to"));
            return Err(error.hint("name one with `--to CLIENT`"));
        }
    };

    let path = free_name(plan, &client, wanted_path, &bytes)?;
    let line = retarget(line, name, split(&path).1);
    store.manifest.unshared.insert(unshared_mark(name));
    store.save(plan)?;
    move_note(plan, store, (&personal, name), (&client, &path), &line)?;
    plan.step(
        Action::Move,
        format!("the personal note {name} to {} as {path}", client.name),
    );
    Ok(())
}

/// The personal index without the comments that say that a note came from `client`.
pub fn without_origins(index: &str, client: &ClientId) -> String {
    let mut kept = String::new();
    for line in index.split_inclusive('\n') {
        match split_origin(line) {
            (start, Some((origin, _))) if origin == *client => {
                kept += start;
                kept += &line[line.trim_end().len()..];
            }
            _ => kept += line,
        }
    }
    kept
}

/// Returns the line without its comment, and the client and the path that the comment names.
fn split_origin(line: &str) -> (&str, Option<(ClientId, &str)>) {
    let comment = line.trim_end().strip_suffix(ORIGIN_END);
    let Some((line, origin)) = comment.and_then(|line| line.rsplit_once(ORIGIN_START)) else {
        return (line, None);
    };
    let origin = origin
        .split_once('/')
        .filter(|(_, path)| is_note_path(path) && !is_index(path))
        .and_then(|(id, path)| Some((id.parse().ok()?, path)));
    (line, origin)
}

fn read_note(plan: &mut Plan, client: &Client, note: &str) -> Result<Vec<u8>> {
    let file = client.folder.join(note);
    match plan.read(&file)? {
        Some(bytes) if !is_index(note) && !file.is_symlink() => Ok(bytes),
        _ => Err(Error::new(format!("there is no note {}", show(&file)))),
    }
}

/// `wanted`, or else a numbered name. A file that has the same content already counts as free.
fn free_name(plan: &mut Plan, client: &Client, wanted: &str, bytes: &[u8]) -> Result<String> {
    for name in std::iter::once(wanted.to_owned()).chain(numbered_names(wanted)) {
        let existing = plan.read(&client.folder.join(&name))?;
        if !is_index(&name) && existing.is_none_or(|existing| same_content(existing, bytes)) {
            return Ok(name);
        }
    }
    Err(Error::new(format!("no name is free for {wanted}")))
}

/// Fails unless the note would load, and every note that loads now still would.
fn check_loads(plan: &mut Plan, store: &Store, name: &str, bytes: &[u8]) -> Result<()> {
    let folder = store.personal().folder;
    let mut files: BTreeMap<String, Option<Vec<u8>>> = read_folder(store)?.into_iter().collect();
    for change in plan.changes() {
        if let Change::File(change) = change
            && let (Ok(path), Some(after)) = (change.path.strip_prefix(&folder), &change.after)
            && !is_index(&slashed(path))
        {
            files.insert(slashed(path), Some(after.bytes.clone()));
        }
    }
    files.remove(name);
    let screen = PersonalScreen::new(store)?;
    let before = PersonalNotes::of(files.clone().into_iter().collect(), &screen);
    files.insert(name.to_owned(), Some(bytes.to_vec()));
    let after = PersonalNotes::of(files.into_iter().collect(), &screen);

    let note = after.notes.iter().find(|note| note.name == name);
    match note.and_then(|note| note.refusal.as_ref()) {
        Some(refusal) => Err(Error::new(refusal.to_string())),
        None if after.loaded().count() <= before.loaded().count() => {
            Err(Error::new(Refusal::NoRoom.to_string()))
        }
        None => Ok(()),
    }
}

/// The note is written before it is removed, so a kill in between loses nothing.
fn move_note(
    plan: &mut Plan,
    store: &Store,
    (from, old_path): (&Client, &str),
    (to, new_path): (&Client, &str),
    line: &str,
) -> Result<()> {
    let source = from.folder.join(old_path);
    let old_place = NotePath {
        folder: from.id.clone(),
        name: old_path.to_owned(),
    };
    let text = plan.read(&source)?.unwrap_or_default();
    record_move(plan, store, &old_place, &to.id, &text)?;
    let content = plan.content(&source)?;
    plan.set(&to.folder.join(new_path), content)?;
    edit_index(plan, to, new_path, |index, link| {
        with_line(index, link, line)
    })?;
    edit_index(plan, from, old_path, without)?;
    expect_deletions(store, &from.id, &[old_path.to_owned()], plan)?;
    plan.remove(&source)
}

/// Calls `edit` with the index that lists `note`, and the name by which it links to the note.
fn edit_index(
    plan: &mut Plan,
    client: &Client,
    note: &str,
    edit: impl FnOnce(&str, &str) -> String,
) -> Result<()> {
    let file = client.folder.join(index_of(note));
    let before = plan.text(&file)?;
    let after = edit(&before, split(note).1);
    if after != before {
        plan.write(&file, after)?;
    }
    Ok(())
}
