//! Working out what a remote's version of a folder means for the live one.

use super::listing::Listing;
use super::local_changes::{LocalChanges, same_but_for_line_ends};
use super::pending_writes::{PendingWrites, Update};
use crate::error::{Error, Result};
use crate::fs::MAX_FILE_BYTES;
use crate::git::{ObjectId, Objects};
use crate::notes::INDEX_FILE;
use crate::notes::index::with_entries_of;
use crate::notes::merge::{self, Files};
use crate::sync::{Paths, Problem, ProblemKind};
use crate::text::count;

/// What arrives for one client at once is held in memory.
const MAX_INCOMING_BYTES: u64 = 512 << 20;

pub struct RemoteChanges {
    pub base: Listing,
    pub listing: Listing,
    /// What the remote changed, and this laptop takes.
    pub incoming: Paths,
    /// What the remote changed, and has to wait.
    pub deferred: Paths,
    pub problems: Vec<Problem>,
}

impl RemoteChanges {
    pub fn of(
        live: &PendingWrites,
        objects: &Objects,
        survey: &LocalChanges,
        theirs: Option<ObjectId>,
    ) -> Result<Self> {
        let base = Listing::of(objects, survey.base)?;
        let listing = Listing::of(objects, theirs)
            .map_err(|error| Error::new(format!("on the remote, {error}")))?;
        let (mut incoming, mut deferred, mut problems, mut total) =
            (Paths::new(), Paths::new(), Vec::new(), 0);
        for path in base.differences(&listing) {
            let size = listing.get(path).map_or(Ok(0), |blob| objects.size(blob))?;
            let obstacle = match survey.is_frozen(path) {
                _ if size > MAX_FILE_BYTES => format!(
                    "it is larger than the limit of {} MiB",
                    MAX_FILE_BYTES >> 20
                ),
                true if survey.findings.contains_key(path) => String::new(),
                true => "a link or an unreadable file is in its way".to_owned(),
                false => {
                    total += size;
                    incoming.insert(path.to_owned());
                    continue;
                }
            };
            deferred.insert(path.to_owned());
            if !obstacle.is_empty() {
                let message = format!("{path} was not taken from the remote: {obstacle}");
                problems.push(Problem::about(
                    ProblemKind::Unsyncable,
                    live.client,
                    path,
                    message,
                ));
            }
        }
        if total > MAX_INCOMING_BYTES {
            let limit = MAX_INCOMING_BYTES >> 20;
            return Err(Error::new(format!(
                "the remote has more than {limit} MiB of changes, which is the limit"
            )));
        }
        let known: Paths = base.refused.iter().cloned().collect();
        let refused: Vec<&String> = listing
            .refused
            .iter()
            .filter(|path| !known.contains(*path))
            .collect();
        if let Some(first) = refused.first() {
            let paths = count(refused.len(), "path");
            let message =
                format!("left {paths} on the remote that no note may have, such as {first:.200}");
            problems.push(Problem::remark(Some(&live.client.id), message));
        }
        Ok(Self {
            base,
            listing,
            incoming,
            deferred,
            problems,
        })
    }

    pub fn updates(
        &self,
        live: &PendingWrites,
        objects: &Objects,
        survey: &LocalChanges,
    ) -> Result<Vec<Update>> {
        if self.incoming.is_empty() {
            return Ok(Vec::new());
        }
        let is_free = |path: &str| !survey.is_frozen(path) && !self.deferred.contains(path);
        let paths = self
            .incoming
            .iter()
            .chain(&survey.changed)
            .map(String::as_str)
            .chain([INDEX_FILE]);
        let paths: Paths = paths
            .filter(|path| is_free(path))
            .map(String::from)
            .collect();
        let [mut base, mut found, mut ours, mut theirs]: [Files; 4] = Default::default();
        for path in &paths {
            let (old, current) = (
                self.base.read(objects, path).ok().flatten(),
                self.live(live, survey, path)?,
            );
            let unchanged = old.clone().filter(|old| {
                current
                    .as_ref()
                    .is_some_and(|it| same_but_for_line_ends(old, it))
            });
            let versions = [
                old,
                unchanged.or_else(|| current.clone()),
                current,
                self.listing.read(objects, path)?,
            ];
            for (files, content) in [&mut base, &mut ours, &mut found, &mut theirs]
                .into_iter()
                .zip(versions)
            {
                files.extend(content.map(|bytes| (path.clone(), bytes)));
            }
        }
        let names = survey
            .scan
            .files
            .iter()
            .map(|(path, _)| path)
            .chain(&survey.scan.others)
            .chain(&self.deferred);
        let mut merged = merge::folder(&base, &ours, &theirs, names.map(String::as_str)).files;
        merged.retain(|path, _| is_free(path));
        keep_lines_of_held(survey, &ours, &mut merged);
        let mut updates = Update::between(found, merged);
        updates.retain(|it| !matches!((&it.old, &it.new), (Some(old), Some(new)) if same_but_for_line_ends(old, new)));
        Ok(updates)
    }

    /// On a disk that ignores case, a path that the scan did not find could read as another's file.
    fn live(
        &self,
        live: &PendingWrites,
        survey: &LocalChanges,
        path: &str,
    ) -> Result<Option<Vec<u8>>> {
        if survey.scan.has(path) {
            live.read(path)
        } else {
            Ok(None)
        }
    }
}

/// A held note outlives its deletion elsewhere, and so must its line.
fn keep_lines_of_held(survey: &LocalChanges, ours: &Files, merged: &mut Files) {
    let text =
        |files: &Files| String::from_utf8(files.get(INDEX_FILE).cloned().unwrap_or_default()).ok();
    let (false, Some(before), Some(after)) = (survey.findings.is_empty(), text(ours), text(merged))
    else {
        return;
    };
    let index = with_entries_of(&after, &before, |target| {
        survey.findings.contains_key(target)
    });
    if index != after {
        merged.insert(INDEX_FILE.to_owned(), index.into_bytes());
    }
}
