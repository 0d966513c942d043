//! Bringing a note back, with its index line. To a sync it is an edit like any other.

use super::{History, Revision, edit_index};
use crate::error::{Error, Result};
use crate::fs;
use crate::notes::index::{line_for, line_of, with_entries_of, with_line};
use crate::notes::{INDEX_FILE, is_markdown};
use crate::plan::{Action, Plan};
use crate::store::{Client, Store};
use crate::sync::folder::Listing;
use crate::sync::replica::Replica;
use crate::sync::status::survey_of;

/// Plans the note as it was at `from`, or else its newest version that is not the live one.
pub fn restore(history: &History, client: &Client, note: &str, from: Option<&str>) -> Result<Plan> {
    let (file, mut plan) = (client.folder.join(note), Plan::default());
    let live = plan.read(&file)?;
    let is_meant = |it: &&Revision| {
        from.map_or_else(
            || it.touches(note),
            |from| it.id.to_string().starts_with(from),
        )
    };
    let revisions = history.revisions.iter().filter(is_meant);
    for (revision, tree) in
        revisions.flat_map(|revision| revision.trees.map(|tree| (revision, tree)))
    {
        let Some(bytes) = history.read(revision, tree, note)? else {
            continue;
        };
        if from.is_none() && live.as_ref() == Some(&bytes) {
            continue;
        }
        let when = if tree == revision.trees[0] {
            "at"
        } else {
            "before"
        };
        plan.step(
            Action::Restore,
            format!(
                "{note} of {} as it was {when} {:.8}",
                client.name, revision.id
            ),
        );
        let line = line_of(
            &fs::decode(
                &history
                    .read(revision, tree, INDEX_FILE)?
                    .unwrap_or_default(),
            ),
            note,
        );
        let text = fs::decode(&bytes);
        edit_index(client, &mut plan, |index| match line {
            _ if note == INDEX_FILE => index.to_owned(),
            Some(line) => with_line(index, note, &line),
            None if is_markdown(note) && line_of(index, note).is_none() => {
                with_line(index, note, &line_for(note, &text))
            }
            None => index.to_owned(),
        })?;
        // The note goes last: once it is in place, running the command again means another version.
        return plan.write(&file, bytes).map(|()| plan);
    }
    let version = from.map_or_else(
        || "no earlier version".to_owned(),
        |from| format!("no version at {from}"),
    );
    Err(
        Error::new(format!("{note} of {} has {version}", client.name)).hint(format!(
            "`memroute notes log {}` shows the history",
            client.name.argument()
        )),
    )
}

/// Plans taking back every deletion that has not synced.
pub fn restore_deleted(store: &Store, client: &Client) -> Result<Plan> {
    let (survey, mut plan) = (survey_of(store, client)?, Plan::default());
    let objects = Replica::of(store, &client.id)?.objects;
    let base = Listing::of(&objects, survey.base)?;
    for path in survey.changed.iter().filter(|path| !survey.scan.has(path)) {
        plan.write(
            &client.folder.join(path),
            base.read(&objects, path)?.unwrap_or_default(),
        )?;
        plan.step(Action::Restore, format!("{path} of {}", client.name));
    }
    if plan.is_empty() {
        return Err(
            Error::new(format!("{} has no deletion that is unsynced", client.name))
                .hint("name the note to bring back an earlier one"),
        );
    }
    let earlier = fs::decode(&base.read(&objects, INDEX_FILE)?.unwrap_or_default());
    let is_deleted = |target: &str| survey.changed.contains(target) && !survey.scan.has(target);
    edit_index(client, &mut plan, |index| {
        with_entries_of(index, &earlier, is_deleted)
    })?;
    Ok(plan)
}
