//! What the remote changed in a folder since the base, and what that means for the live files.

use super::compare::same_but_for_line_ends;
use super::local_changes::LocalChanges;
use crate::error::{Error, Result};
use crate::fs::MAX_FILE_BYTES;
use crate::git::{ObjectId, Objects};
use crate::notes::index::with_entries_of;
use crate::notes::layout::{index_of, split};
use crate::notes::merge::{self, Files};
use crate::store::Client;
use crate::sync::listing::Listing;
use crate::sync::pending_writes::{FileUpdate, PendingWrites};
use crate::sync::{NoteChange, Paths, Problem, ProblemKind};
use crate::text::count;

/// What arrives for one client at once is held in memory.
const MAX_INCOMING_BYTES: u64 = 512 << 20;

pub struct RemoteChanges {
    pub base: Listing,
    theirs: Listing,
    /// The changed paths that this laptop takes now.
    incoming: Paths,
    /// The changed paths that have to wait, and that keep their old base.
    pub deferred: Paths,
    pub problems: Vec<Problem>,
}

impl RemoteChanges {
    /// `theirs` is the client's folder at the remote's tip.
    pub fn of(
        client: &Client,
        objects: &Objects,
        local: &LocalChanges,
        theirs: Option<ObjectId>,
    ) -> Result<Self> {
        let base = Listing::of(objects, local.base)?;
        let theirs = Listing::of(objects, theirs)
            .map_err(|error| Error::new(format!("on the remote, {error}")))?;
        let mut incoming = Paths::new();
        let mut deferred = Paths::new();
        let mut problems = Vec::new();
        let mut incoming_bytes = 0;
        for path in base.differences(&theirs) {
            let size = theirs.get(path).map_or(Ok(0), |blob| objects.size(blob))?;
            if size <= MAX_FILE_BYTES && !local.is_frozen(path) {
                incoming_bytes += size;
                incoming.insert(path.to_owned());
                continue;
            }
            deferred.insert(path.to_owned());
            let obstacle = if size > MAX_FILE_BYTES {
                format!(
                    "it is larger than the limit of {} MiB",
                    MAX_FILE_BYTES >> 20
                )
            } else if local.leaks.contains_key(path) {
                // The note is already reported as blocked.
                continue;
            } else {
                "a link or an unreadable file is in its way".to_owned()
            };
            let message = format!("{path} was not taken from the remote: {obstacle}");
            problems.push(Problem::about(
                ProblemKind::Unsyncable,
                client,
                path,
                message,
            ));
        }
        if incoming_bytes > MAX_INCOMING_BYTES {
            return Err(Error::new(format!(
                "the remote has more than {} MiB of changes, which is the limit",
                MAX_INCOMING_BYTES >> 20
            )));
        }
        problems.extend(newly_refused(client, &base, &theirs));
        Ok(Self {
            base,
            theirs,
            incoming,
            deferred,
            problems,
        })
    }

    /// The incoming changes as the remote made them, before any merge.
    pub fn describe(&self) -> Vec<NoteChange> {
        let paths = self.incoming.iter();
        paths
            .map(|path| self.base.change_to(&self.theirs, path))
            .collect()
    }

    /// Merges the incoming changes with the local ones, and returns what to write.
    pub fn merge(
        &self,
        live: &PendingWrites,
        objects: &Objects,
        local: &LocalChanges,
    ) -> Result<Vec<FileUpdate>> {
        if self.incoming.is_empty() {
            return Ok(Vec::new());
        }
        let may_write = |path: &str| !local.is_frozen(path) && !self.deferred.contains(path);
        let mut paths: Paths = self.incoming.union(&local.changed).cloned().collect();
        let indexes: Paths = paths.iter().map(|path| index_of(path)).collect();
        paths.extend(indexes.iter().cloned());
        paths.retain(|path| may_write(path));

        let mut base = Files::new();
        let mut on_disk = Files::new();
        let mut ours = Files::new();
        let mut theirs = Files::new();
        for path in paths {
            let mut base_bytes = self.base.read(objects, &path).ok().flatten();
            // On a disk that ignores case, a path that the scan lacks could read as another file.
            if local.scan.has(&path)
                && let Some(bytes) = live.read_live(&path)?
            {
                // A damaged object can be written again from a live file that still equals it.
                if base_bytes.is_none() && self.base.get(&path) == Some(objects.hash(&bytes)?) {
                    objects.write(&bytes)?;
                    base_bytes = Some(bytes.clone());
                }
                let our_bytes = match &base_bytes {
                    Some(base) if same_but_for_line_ends(base, &bytes) => base.clone(),
                    _ => bytes.clone(),
                };
                ours.insert(path.clone(), our_bytes);
                on_disk.insert(path.clone(), bytes);
            }
            if let Some(bytes) = self.theirs.read(objects, &path)? {
                theirs.insert(path.clone(), bytes);
            }
            if let Some(bytes) = base_bytes {
                base.insert(path, bytes);
            }
        }

        let other_names = local.scan.links.iter().chain(&self.deferred);
        let names = local.scan.paths().chain(other_names.map(String::as_str));
        let mut merged = merge::folder(&base, &ours, &theirs, names).files;
        merged.retain(|path, _| may_write(path));
        if !local.leaks.is_empty() {
            for index in &indexes {
                keep_lines_of_blocked_notes(index, local, &ours, &mut merged);
            }
        }
        let mut updates = FileUpdate::between(on_disk, merged);
        updates.retain(|update| match (&update.old, &update.new) {
            (Some(old), Some(new)) => !same_but_for_line_ends(old, new),
            _ => true,
        });
        Ok(updates)
    }
}

/// Mentions the links and unsafe paths that the remote has gained since the base.
fn newly_refused(client: &Client, base: &Listing, theirs: &Listing) -> Option<Problem> {
    let known: Paths = base.refused.iter().cloned().collect();
    let refused: Vec<&String> = (theirs.refused.iter())
        .filter(|path| !known.contains(*path))
        .collect();
    let first = refused.first()?;
    let paths = count(refused.len(), "path");
    let message = format!("left {paths} on the remote that no note may have, such as {first:.200}");
    Some(Problem::remark(Some(&client.id), message))
}

/// A blocked note stays when another laptop deletes it, so its index line must stay too.
fn keep_lines_of_blocked_notes(
    index: &str,
    local: &LocalChanges,
    ours: &Files,
    merged: &mut Files,
) {
    let text_in = |files: &Files| String::from_utf8(files.get(index).cloned().unwrap_or_default());
    let (Ok(our_text), Ok(merged_text)) = (text_in(ours), text_in(merged)) else {
        return;
    };
    let (section, _) = split(index);
    let is_blocked = |target: &str| local.leaks.contains_key(&format!("{section}{target}"));
    let completed = with_entries_of(&merged_text, &our_text, is_blocked);
    if completed != merged_text {
        merged.insert(index.to_owned(), completed.into_bytes());
    }
}
