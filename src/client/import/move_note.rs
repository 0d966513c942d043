//! Moving one note, or all notes about one repo, within the store.

use super::transfer::{self, Destination};
use crate::error::{Error, Result};
use crate::fs::path::show;
use crate::notes::layout::{self, REPOS_FOLDER};
use crate::notes::{INDEX_FILE, index};
use crate::plan::Plan;
use crate::store::{Client, MemoryFolder, RepoFolder, Store};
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
    let note = MemoryFolder::list(&from.folder)?.note(name)?;
    let (section, _) = layout::split(&note.name);
    let source = MemoryFolder::list(&from.folder.join(section.trim_end_matches('/')))?;
    check_goes_elsewhere(&note.name, &source, to)?;
    let mut moved = source.notes.clone();
    moved.retain(|file| file.path == note.path);
    record_departure(plan, store, from, std::slice::from_ref(&note.name), to)?;
    transfer::notes(plan, store, &source, &moved, to)?;
    Ok(())
}

/// Moves all that `from` has about `repo`, and takes the repo's line out of `from`'s index.
pub fn move_repo_notes(
    plan: &mut Plan,
    store: &Store,
    from: &Client,
    repo: &RepoFolder,
    to: &Destination,
) -> Result<()> {
    let folder = format!("{REPOS_FOLDER}/{repo}");
    let source = MemoryFolder::list(&repo.path_in(from))?;
    check_goes_elsewhere(&folder, &source, to)?;
    let names = source.files().map(|file| format!("{folder}/{}", file.name));
    record_departure(plan, store, from, &names.collect::<Vec<_>>(), to)?;

    // The line goes first. A command that was killed can be repeated only while the folder is there.
    let index_file = from.folder.join(INDEX_FILE);
    let before = plan.text(&index_file)?;
    let after = index::without(&before, &format!("{folder}/{INDEX_FILE}"));
    if after != before {
        plan.write(&index_file, after)?;
    }
    transfer::folder(plan, store, &source, to)?;
    Ok(())
}

fn check_goes_elsewhere(name: &str, source: &MemoryFolder, to: &Destination) -> Result<()> {
    if source.path != to.path() {
        return Ok(());
    }
    let error = Error::new(format!("{name} is in {} already", show(&to.path())));
    Err(error.hint("name another client, or pass `--repo` to move it to one of the client's repos"))
}

/// Tells sync and a later purge that the files at `paths` leave `from`'s folder on purpose.
fn record_departure(
    plan: &mut Plan,
    store: &Store,
    from: &Client,
    paths: &[String],
    to: &Destination,
) -> Result<()> {
    for path in paths.iter().filter(|path| !layout::is_index(path)) {
        let old_place = NotePath {
            folder: from.id.clone(),
            name: path.clone(),
        };
        let text = plan.read(&from.folder.join(path))?.unwrap_or_default();
        record_move(plan, store, &old_place, &to.client.id, &text)?;
    }
    sync::expect_deletions(store, &from.id, paths, plan)?;
    if *from != to.client && store.manifest.remote_of(&from.id).is_some() {
        plan.remark(format!(
            "what has synced stays in the history of {}'s own remote",
            from.name
        ));
    }
    Ok(())
}
