//! How a live folder differs from its base, and how much of that may go out.

use std::collections::{BTreeMap, HashSet};

use super::leak_check::{Leak, LeakCheck, index_to_send};
use super::listing::Listing;
use super::scan::Scan;
use super::stat_cache::StatCache;
use crate::error::Result;
use crate::fs;
use crate::git::{Entry, ObjectId, Objects};
use crate::notes::INDEX_FILE;
use crate::notes::merge::clash_of;
use crate::store::{Client, Store};
use crate::sync::problem::notes_command;
use crate::sync::{NoteChange, Paths, Problem, ProblemKind, layout};
use crate::text::count;

/// Fewer deletions are everyday tidying, even where they are most of a small folder.
const MANY_DELETIONS: usize = 3;

#[derive(Debug, Default)]
pub struct LocalChanges {
    pub base: Option<ObjectId>,
    /// The base's files. They are not listed for a folder that is known to hold just those.
    listing: Listing,
    pub scan: Scan,
    /// Where the live folder differs from the base.
    pub changed: Paths,
    /// What may go out, where `None` is a deletion.
    pub outgoing: BTreeMap<String, Option<ObjectId>>,
    /// What a sync must leave as it is, in both directions.
    frozen: Paths,
    pub findings: BTreeMap<String, Vec<Leak>>,
    pub problems: Vec<Problem>,
}

impl LocalChanges {
    pub fn unchanged(base: Option<ObjectId>) -> Self {
        Self {
            base,
            ..Self::default()
        }
    }

    /// Only what may go out is written to the repo.
    pub fn of(
        store: &Store,
        client: &Client,
        objects: &Objects,
        base: Option<ObjectId>,
        allow_delete: bool,
    ) -> Result<Self> {
        let mut survey = Self {
            scan: Scan::of(&client.folder)?,
            ..Self::unchanged(base)
        };
        survey.leave_out(client);
        let mut sightings =
            StatCache::load(layout::machine_folder(&store.state, &client.id).join("sightings"));
        if !sightings.has_folder(&survey.scan, base) {
            survey.listing = Listing::of(objects, base)?;
            let index = survey.take_edits(
                &LeakCheck::new(store, client),
                client,
                objects,
                &mut sightings,
            )?;
            let holds_deletions = survey.take_deletions(client, allow_delete)?;
            if let Some(index) = index {
                survey.take_index(objects, index, holds_deletions)?;
            }
            if survey.equals_base() {
                sightings.add_folder(&survey.scan, base);
            }
            if !objects.read_only {
                sightings.save();
            }
        }
        survey.report_clashes(client);
        Ok(survey)
    }

    fn equals_base(&self) -> bool {
        self.changed.is_empty()
            && self.frozen.is_empty()
            && self.scan.files.len() == self.listing.files.len()
    }

    /// Returns the index if it has changed, since what may go out of it depends on the notes.
    fn take_edits(
        &mut self,
        guard: &LeakCheck,
        client: &Client,
        objects: &Objects,
        sightings: &mut StatCache,
    ) -> Result<Option<Vec<u8>>> {
        let (files, mut index) = (std::mem::take(&mut self.scan.files), None);
        for (path, stamp) in &files {
            let known = self.listing.get(path);
            if let Some(known) = known.filter(|known| sightings.has_file(path, *stamp, *known)) {
                sightings.add_file(path, *stamp, known);
                continue;
            }
            let Some(bytes) = self.read(client, path) else {
                continue;
            };
            let blob = objects.hash(&bytes)?;
            let is_alike = |known| {
                objects
                    .read(known)
                    .is_ok_and(|it| same_but_for_line_ends(&it, &bytes))
            };
            let same = known.filter(|known| *known == blob || is_alike(*known));
            sightings.add_file(path, *stamp, same.unwrap_or(blob));
            if same.is_some() {
                continue;
            }
            self.changed.insert(path.clone());
            self.screen(guard, objects, path, &bytes)?;
            if path == INDEX_FILE {
                index = Some(bytes);
            } else if self.findings.contains_key(path) {
                self.frozen.insert(path.clone());
            } else {
                self.outgoing
                    .insert(path.clone(), Some(objects.write(&bytes)?));
            }
        }
        self.scan.files = files;
        Ok(index)
    }

    fn leave_out(&mut self, client: &Client) {
        for path in &self.scan.others {
            let message =
                format!("{path} is a link or a device, which is not followed and does not sync");
            self.problems
                .push(Problem::about(ProblemKind::Remark, client, path, message));
            self.frozen.insert(path.clone());
        }
        for path in &self.scan.misnamed {
            let message = format!("held back: {path} has a name that cannot sync");
            self.problems.push(
                Problem::about(ProblemKind::Unsyncable, client, path, message).hint("rename it"),
            );
        }
    }

    fn read(&mut self, client: &Client, path: &str) -> Option<Vec<u8>> {
        let bytes = fs::read(&client.folder.join(path)).unwrap_or_else(|error| {
            let problem = Problem::about(
                ProblemKind::Unsyncable,
                client,
                path,
                format!("held back: {error}"),
            );
            self.problems
                .push(problem.hint("mend it, or move it out of the folder"));
            None
        });
        if bytes.is_none() {
            self.frozen.insert(path.to_owned());
        }
        bytes
    }

    fn screen(
        &mut self,
        guard: &LeakCheck,
        objects: &Objects,
        path: &str,
        bytes: &[u8],
    ) -> Result<()> {
        let earlier = self
            .listing
            .get(path)
            .or_else(|| self.listing.get(&clash_of(path)?));
        let findings = guard.findings(path, bytes, || {
            earlier.map(|blob| objects.read(blob)).transpose()
        })?;
        self.problems
            .extend(findings.iter().map(|finding| guard.problem(path, finding)));
        self.findings
            .extend((!findings.is_empty()).then(|| (path.to_owned(), findings)));
        Ok(())
    }

    /// Returns whether the deletions are held.
    fn take_deletions(&mut self, client: &Client, allow_delete: bool) -> Result<bool> {
        let absent = self
            .listing
            .files
            .keys()
            .filter(|path| !self.scan.has(path) && !self.is_frozen(path));
        let mut deleted: Vec<String> = absent.cloned().collect();
        if deleted.is_empty() {
            return Ok(false);
        }
        // A listing can miss a file that is being renamed over.
        let again = Scan::of(&client.folder)?;
        deleted.retain(|path| !again.has(path));
        self.changed.extend(deleted.iter().cloned());

        let is_note = |path: &&String| *path != INDEX_FILE && clash_of(path).is_none();
        let renamed: HashSet<ObjectId> = self.outgoing.values().flatten().copied().collect();
        let lost = deleted
            .iter()
            .filter(is_note)
            .filter(|path| !renamed.contains(&self.listing.files[*path]))
            .count();
        let all = self.listing.files.keys().filter(is_note).count();
        let is_most = lost * 2 > all && (lost >= MANY_DELETIONS || again.files.is_empty());
        if is_most && !allow_delete {
            let name = client.name.argument();
            let message = format!(
                "held back: the deletion of {lost} of {}",
                count(all, "note")
            );
            self.problems.push(
                Problem::new(ProblemKind::Deletion, Some(&client.id), message).hint(format!(
                    "send it with `memroute sync {name} --allow-delete`, \
                 or take it back with `memroute notes restore --deleted --client {name}`"
                )),
            );
            return Ok(true);
        }
        self.outgoing
            .extend(deleted.into_iter().map(|path| (path, None)));
        Ok(false)
    }

    fn take_index(
        &mut self,
        objects: &Objects,
        live: Vec<u8>,
        holds_deletions: bool,
    ) -> Result<()> {
        let findings = self.findings.get(INDEX_FILE).map_or(&[][..], Vec::as_slice);
        let sent = if holds_deletions || !findings.is_empty() || !self.frozen.is_empty() {
            let base = self.listing.read(objects, INDEX_FILE)?.unwrap_or_default();
            let sent = index_to_send(&live, &base, &self.frozen, findings, holds_deletions);
            sent.filter(|sent| !same_but_for_line_ends(sent, &base))
        } else {
            Some(live)
        };
        if let Some(sent) = sent {
            self.outgoing
                .insert(INDEX_FILE.to_owned(), Some(objects.write(&sent)?));
        }
        Ok(())
    }

    fn report_clashes(&mut self, client: &Client) {
        for (copy, original) in self
            .scan
            .files
            .iter()
            .filter_map(|(path, _)| Some((path, clash_of(path)?)))
        {
            let message = format!("{original} has two versions; the other is {copy}");
            let mend = format!(
                "read both, then run {}",
                notes_command("resolve", client, &original)
            );
            self.problems
                .push(Problem::about(ProblemKind::Clash, client, copy, message).hint(mend));
        }
    }

    /// A link may stand where a folder was, so the folders above count too.
    pub fn is_frozen(&self, path: &str) -> bool {
        self.frozen.contains(path)
            || path
                .match_indices('/')
                .any(|(slash, _)| self.frozen.contains(&path[..slash]))
    }

    /// What may go out, as a patch to a tree.
    pub fn patch(&self) -> Vec<(&str, Option<Entry>)> {
        self.outgoing
            .iter()
            .map(|(path, blob)| (path.as_str(), blob.map(Entry::File)))
            .collect()
    }

    pub fn describe(&self, patch: &[(&str, Option<Entry>)]) -> Vec<NoteChange> {
        patch
            .iter()
            .map(|(path, entry)| {
                NoteChange::new(path, self.listing.get(path).is_some(), entry.is_some())
            })
            .collect()
    }
}

pub fn same_but_for_line_ends(one: &[u8], other: &[u8]) -> bool {
    match (str::from_utf8(one), str::from_utf8(other)) {
        (Ok(one), Ok(other)) if !one.contains('\0') => one.lines().eq(other.lines()),
        _ => one == other,
    }
}
