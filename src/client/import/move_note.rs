//! Moving one note within the store.

use super::transfer::{self, Destination};
use crate::error::{Error, Result};
use crate::fs::path::show;
use crate::notes::layout;
use crate::plan::Plan;
use crate::store::{Client, MemoryFolder, Store};
use crate::sync;
use crate::sync::purge::{NotePath, record_move};

/// Moves the note that `from` has under `name`, together with its index line.
pub fn move_note(
    plan: &mut Plan,
    store: &Store,
    from: &Client,
    name: &str,
    to: &Destination,
) -> Result<()> {
    let note = MemoryFolder::list(&from.folder)?
        .find(name)
        .map_err(|error| {
            let client = from.name.argument();
            error.hint(format!("`memroute notes list {client}` shows the notes"))
        })?;
    let (section, _) = layout::split(&note.name);
    let source = MemoryFolder::list(&from.folder.join(section.trim_end_matches('/')))?;
    if source.path == to.path() {
        let message = format!("{} is in {} already", note.name, show(&to.path()));
        return Err(Error::new(message).hint(
            "name another client, or pass `--repo` to move it to one of the client's repos",
        ));
    }
    let mut moved = source.notes.clone();
    moved.retain(|file| file.path == note.path);
    let old_place = NotePath {
        folder: from.id.clone(),
        name: note.name.clone(),
    };
    let text = plan.read(&note.path)?.unwrap_or_default();
    record_move(plan, store, &old_place, &to.client.id, &text)?;
    transfer::notes(plan, store, &source, &moved, to)?;
    sync::expect_deletions(store, &from.id, std::slice::from_ref(&note.name), plan)?;
    if *from != to.client && store.manifest.remote_of(&from.id).is_some() {
        plan.remark(format!(
            "if the note has synced, it stays in the history of {}'s own remote",
            from.name
        ));
    }
    Ok(())
}
