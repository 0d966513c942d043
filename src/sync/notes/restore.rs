//! Bringing notes back, with their index lines. To a sync this is an edit like any other.

use std::collections::{BTreeMap, HashSet};

use super::edit::edit_index_of;
use super::history::{History, HistoryFilter, Revision};
use crate::error::{Error, Result};
use crate::fs;
use crate::git::ObjectId;
use crate::notes::index::{line_for, line_of, with_entries_of, with_line};
use crate::notes::is_markdown;
use crate::notes::layout::{index_of, is_index, split};
use crate::plan::{Action, Plan};
use crate::store::{Client, Store};
use crate::sync::Paths;
use crate::sync::folder::deletions::{Hold, ReceivedDeletions, counts_as_note};
use crate::sync::folder::{FolderRecovery, LocalChanges};
use crate::sync::listing::Listing;
use crate::sync::pending_writes::PendingWrites;
use crate::sync::replica::Replica;

/// Plans restoring the note as it was at the revision whose id starts with `from`, or else its
/// newest version that is not the live one.
pub fn restore(store: &Store, client: &Client, note: &str, from: Option<&str>) -> Result<Plan> {
    let history = History::of(store, std::slice::from_ref(client), &HistoryFilter::ALL)?;
    let file = client.folder.join(note);
    let mut plan = Plan::default();
    let live = plan.read(&file)?;
    for revision in &history.revisions {
        let is_meant = match from {
            Some(from) => revision.has_id(from),
            None => revision.touches(note),
        };
        if !is_meant {
            continue;
        }
        let objects = history.objects_of(revision);
        for (when, tree) in [("at", revision.after), ("before", revision.before)] {
            let Some(bytes) = objects.read_at(tree, note)? else {
                continue;
            };
            if from.is_none() && live.as_ref() == Some(&bytes) {
                continue;
            }
            let step = format!(
                "{note} of {} as it was {when} {:.8}",
                client.name, revision.id
            );
            plan.step(Action::Restore, step);
            if !is_index(note) {
                let index_then = objects.read_at(tree, &index_of(note))?.unwrap_or_default();
                edit_index_of(client, note, &mut plan, |index| {
                    with_restored_line(index, &fs::decode(&index_then), note, &bytes)
                })?;
            }
            // The note is written last. Once it is in place, the same command means another version.
            plan.write(&file, bytes)?;
            return Ok(plan);
        }
    }
    let message = match from {
        Some(from) => format!("{note} of {} has no version at {from}", client.name),
        None => format!("{note} of {} has no earlier version", client.name),
    };
    Err(Error::new(message).hint(see_the_log(client)))
}

/// `index` with the line that the note had in `index_then`, or else with a new line for it.
fn with_restored_line(index: &str, index_then: &str, note: &str, content: &[u8]) -> String {
    let (_, link) = split(note);
    match line_of(index_then, link) {
        Some(line) => with_line(index, link, &line),
        None if is_markdown(note) && line_of(index, link).is_none() => {
            with_line(index, link, &line_for(link, &fs::decode(content)))
        }
        None => index.to_owned(),
    }
}

/// Plans taking back the latest deletion: the one that has not synced yet, or else all that the
/// last deleting sync removed. With `from`, it takes back what that revision deleted.
pub fn restore_deleted(store: &Store, client: &Client, from: Option<&str>) -> Result<Plan> {
    let mut plan = Plan::default();
    if from.is_none() {
        restore_unsynced(store, client, &mut plan)?;
    }
    if plan.is_empty() {
        restore_synced(store, client, from, &mut plan)?;
    }
    if plan.is_empty() {
        let message = match from {
            Some(from) => format!("{} lacks no note that {from} deleted", client.name),
            None => format!("{} has no deleted note to bring back", client.name),
        };
        return Err(Error::new(message).hint(see_the_log(client)));
    }
    Ok(plan)
}

/// Takes back the local deletions, and the edits that are held with them.
fn restore_unsynced(store: &Store, client: &Client, plan: &mut Plan) -> Result<()> {
    let replica = Replica::of(store, &client.id)?;
    let changes = LocalChanges::inspect(store, client, &replica)?;
    let mut paths: Paths = changes.deleted().cloned().collect();
    if let Some(hold) = &changes.hold {
        paths.extend(hold.paths.iter().cloned());
    }
    let recovery = FolderRecovery {
        replica: &replica,
        client,
        live: &PendingWrites::new(&store.root, client),
        scan: &changes.scan,
        wanted: &Listing::of(&replica.objects, changes.base)?,
    };
    for update in recovery.updates(paths.iter())? {
        let file = client.folder.join(&update.path);
        if plan.read(&file)? != update.old {
            return Err(Error::outdated(&file));
        }
        if paths.contains(&update.path) {
            plan.step(
                Action::Restore,
                format!("{} of {}", update.path, client.name),
            );
        }
        plan.set(&file, update.new.map(Into::into))?;
    }
    if changes.hold.is_some() {
        plan.remove(&Hold::file(&store.root, &client.id))?;
    }
    Ok(())
}

fn restore_synced(
    store: &Store,
    client: &Client,
    from: Option<&str>,
    plan: &mut Plan,
) -> Result<()> {
    let history = History::of(store, std::slice::from_ref(client), &HistoryFilter::ALL)?;
    // One sync can bring several commits. These are the notes that it deleted in all of them.
    let received = ReceivedDeletions::load(&store.root, &client.id).paths;
    let mut wanted: Option<Paths> = None;
    for revision in &history.revisions {
        if from.is_some_and(|from| !revision.has_id(from)) {
            continue;
        }
        let mut missing = missing_since(&history, revision, client)?;
        if missing.is_empty() {
            continue;
        }
        let wanted = wanted.get_or_insert_with(|| {
            let mut paths: Paths = missing.keys().cloned().collect();
            if from.is_none() && !paths.is_disjoint(&received) {
                paths.extend(received.iter().cloned());
            }
            paths
        });
        missing.retain(|path, _| wanted.remove(path));
        restore_from(&history, revision, client, &missing, plan)?;
        if wanted.is_empty() {
            break;
        }
    }
    Ok(())
}

/// The notes that a revision deleted, did not rename, and that are still gone, with their blobs.
fn missing_since(
    history: &History,
    revision: &Revision,
    client: &Client,
) -> Result<BTreeMap<String, ObjectId>> {
    let is_missing = |path: &&str| counts_as_note(path) && !client.folder.join(path).exists();
    let deleted: Vec<&str> = revision.deleted().filter(is_missing).collect();
    let mut missing = BTreeMap::new();
    if deleted.is_empty() {
        return Ok(missing);
    }
    let objects = history.objects_of(revision);
    let before = Listing::of(objects, revision.before)?;
    let after = Listing::of(objects, revision.after)?;
    let added: HashSet<ObjectId> = (before.differences(&after))
        .filter_map(|path| after.get(path))
        .collect();
    for path in deleted {
        if let Some(blob) = before.get(path).filter(|blob| !added.contains(blob)) {
            missing.insert(path.to_owned(), blob);
        }
    }
    Ok(missing)
}

fn restore_from(
    history: &History,
    revision: &Revision,
    client: &Client,
    notes: &BTreeMap<String, ObjectId>,
    plan: &mut Plan,
) -> Result<()> {
    let objects = history.objects_of(revision);
    let indexes: Paths = notes.keys().map(|note| index_of(note)).collect();
    // The indexes are written first, so that a killed run leaves the notes to be found again.
    for index in indexes {
        let index_then = objects
            .read_at(revision.before, &index)?
            .unwrap_or_default();
        let index_then = fs::decode(&index_then);
        let (section, _) = split(&index);
        let is_restored = |link: &str| notes.contains_key(&format!("{section}{link}"));
        edit_index_of(client, &index, plan, |live| {
            if live.trim().is_empty() {
                index_then.clone()
            } else {
                with_entries_of(live, &index_then, is_restored)
            }
        })?;
    }
    for (note, blob) in notes {
        plan.write(&client.folder.join(note), objects.read(*blob)?)?;
        let step = format!(
            "{note} of {} as it was before {:.8}",
            client.name, revision.id
        );
        plan.step(Action::Restore, step);
    }
    Ok(())
}

fn see_the_log(client: &Client) -> String {
    let name = client.name.argument();
    format!("`memroute notes log {name}` shows the history")
}
