//! How a live folder differs from its base, and how much of that may be pushed.
//!
//! A change stays out of the push for one of three reasons:
//!
//! - The file is *blocked*: it has a leak (`leak_check`), or may be another client's (`foreign_notes`).
//! - The change is *held*: it takes something away, and may be an accident (`deletions`).
//! - The file is *damaged*: it is blank or was not checked out, and will be put back (`recovery`).
//!
//! A blocked note, a link and an unreadable file are also *frozen*: the remote's changes to them
//! wait too.

use std::collections::{BTreeMap, HashSet};

use super::compare::{is_blank, keeps_every_line, same_but_for_line_ends};
use super::deletions::{Hold, Losses, counts_as_note};
use super::foreign_notes::ForeignNotes;
use super::leak_check::{Leak, LeakCheck, LeakKind};
use super::marks::{Mark, MarkedPaths};
use super::outgoing_index::OutgoingIndex;
use super::past::past_versions;
use super::recovery::{FolderOrigin, were_checked_out};
use super::scan::{FileStat, Scan};
use super::snapshot::Snapshot;
use super::stat_cache::StatCache;
use crate::error::Result;
use crate::fs::{self, path::slashed};
use crate::git::{Entry, ObjectId};
use crate::notes::index::Index;
use crate::notes::layout::{is_index, split};
use crate::notes::merge::{Files, clash_of};
use crate::store::{Client, Store, inventory};
use crate::sync::listing::Listing;
use crate::sync::problem::notes_command;
use crate::sync::replica::Replica;
use crate::sync::{NoteChange, Paths, Problem, ProblemKind};
use crate::text::fold_name;

/// What the user has allowed a sync to send, although it would otherwise wait.
#[derive(Debug, Clone, Copy, Default)]
pub struct Consent {
    pub deletions: bool,
    pub foreign_notes: bool,
}

impl Consent {
    pub const DELETIONS: Self = Self {
        deletions: true,
        foreign_notes: false,
    };
}

#[derive(Debug, Default)]
pub struct LocalChanges {
    pub base: Option<ObjectId>,
    /// The base's files. This stays empty if the stat cache shows that nothing has changed.
    base_files: Listing,
    pub scan: Scan,
    /// Every path where the live folder differs from the base.
    pub changed: Paths,
    /// The changes that may be pushed, where `None` is a deletion.
    outgoing: BTreeMap<String, Option<ObjectId>>,
    /// The paths that a sync must leave as they are, in both directions.
    frozen: Paths,
    /// The blocked files.
    pub leaks: BTreeMap<String, Vec<Leak>>,
    /// The indexes that differ from the base only in the lines of frozen notes.
    indexes_with_only_blocked_lines: Paths,
    pub hold: Option<Hold>,
    /// The files that are empty or missing by accident, and that a sync puts back.
    pub damaged: Paths,
    pub problems: Vec<Problem>,
}

impl LocalChanges {
    pub fn none(base: Option<ObjectId>) -> Self {
        Self {
            base,
            ..Self::default()
        }
    }

    /// What the next sync would find. `replica` is the client's, opened for reading only.
    pub fn inspect(store: &Store, client: &Client, replica: &Replica) -> Result<Self> {
        let base = Snapshot::reference(replica, &client.id);
        let consent = match FolderOrigin::of(replica, client) {
            // The next sync puts back what such a folder lacks, so no hold must be reported.
            FolderOrigin::Missing | FolderOrigin::Replaced => Consent::DELETIONS,
            FolderOrigin::Same | FolderOrigin::FirstSeen => Consent::default(),
        };
        Self::of(store, client, replica, base, consent)
    }

    /// Compares the live folder with `base`. Only what may be pushed is written to the repo.
    pub fn of(
        store: &Store,
        client: &Client,
        replica: &Replica,
        base: Option<ObjectId>,
        consent: Consent,
    ) -> Result<Self> {
        let mut changes = Self::none(base);
        changes.scan = Scan::of(&client.folder)?;
        changes.report_unsyncable_entries(client);
        let state_folder = store.state.client_path(inventory::SYNC_STATE, &client.id);
        let cache = StatCache::load(state_folder.join("sightings"));
        if !cache.folder_holds(&changes.scan, base) {
            changes.base_files = Listing::of(&replica.objects, base)?;
            let comparison = Comparison {
                store,
                client,
                replica,
                consent,
                foreign: ForeignNotes::new(store, client, replica)?,
                leak_check: LeakCheck::new(store, client)?,
                cache,
                expected: MarkedPaths::load(Mark::Deleted, store, &client.id)?,
                changes: &mut changes,
                indexes: Files::new(),
                losses: Losses::default(),
            };
            comparison.run()?;
        }
        changes.report_clashes(client);
        Ok(changes)
    }

    /// Whether the path, or a folder above it, is blocked, unreadable or a link.
    pub fn is_frozen(&self, path: &str) -> bool {
        let mut folders = path.match_indices('/').map(|(slash, _)| &path[..slash]);
        self.frozen.contains(path) || folders.any(|folder| self.frozen.contains(folder))
    }

    /// The paths that the base has and the live folder lacks.
    pub fn deleted(&self) -> impl Iterator<Item = &String> {
        self.changed.iter().filter(|path| !self.scan.has(path))
    }

    /// How many files have changes that should reach the remote, now or later.
    /// Notes about the user are not meant to, and neither are their index lines.
    pub fn unsynced(&self) -> usize {
        let is_unsynced = |path: &&String| match self.leaks.get(*path) {
            Some(leaks) => leaks.iter().any(|leak| leak.kind != LeakKind::AboutUser),
            None => !self.indexes_with_only_blocked_lines.contains(*path),
        };
        self.changed.iter().filter(is_unsynced).count()
    }

    /// How many files no sync will send as they are, beside the unsynced ones: notes about the
    /// user, links, and files that cannot be read or have a name that cannot sync.
    pub fn local_only(&self) -> usize {
        let is_local_only = |path: &&String| match self.leaks.get(*path) {
            Some(leaks) => leaks.iter().all(|leak| leak.kind == LeakKind::AboutUser),
            None => true,
        };
        self.frozen.iter().filter(is_local_only).count() + self.scan.misnamed.len()
    }

    /// The changes that may be pushed, as a patch to a tree.
    pub fn patch(&self) -> Vec<(&str, Option<Entry>)> {
        self.outgoing
            .iter()
            .map(|(path, blob)| (path.as_str(), blob.map(Entry::File)))
            .collect()
    }

    pub fn describe(&self, patch: &[(&str, Option<Entry>)]) -> Vec<NoteChange> {
        patch
            .iter()
            .map(|(path, entry)| NoteChange::new(path, self.base_files.has(path), entry.is_some()))
            .collect()
    }

    fn report_unsyncable_entries(&mut self, client: &Client) {
        for path in &self.scan.links {
            let message =
                format!("{path} is a link or a device, which is not followed and does not sync");
            let problem = Problem::about(ProblemKind::Remark, client, path, message);
            self.problems.push(problem);
            self.frozen.insert(path.clone());
        }
        for path in &self.scan.misnamed {
            let path = slashed(path);
            let message = format!("held back: {path} has a name that cannot sync");
            let problem = Problem::about(ProblemKind::Unsyncable, client, &path, message);
            self.problems.push(problem.hint("rename it"));
        }
    }

    fn report_clashes(&mut self, client: &Client) {
        for copy in self.scan.paths() {
            let Some(original) = clash_of(copy) else {
                continue;
            };
            let message = format!("{original} has two versions; the other is {copy}");
            let resolve = notes_command("resolve", client, &original);
            let problem = Problem::about(ProblemKind::Clash, client, copy, message);
            self.problems
                .push(problem.hint(format!("read both, then run {resolve}")));
        }
    }
}

/// The work of filling in [`LocalChanges`] for a folder that may have changed.
struct Comparison<'a> {
    store: &'a Store,
    client: &'a Client,
    replica: &'a Replica,
    consent: Consent,
    leak_check: LeakCheck<'a>,
    foreign: ForeignNotes<'a>,
    cache: StatCache,
    /// The deletions that a command made.
    expected: MarkedPaths,
    changes: &'a mut LocalChanges,
    /// The changed indexes. They come last, because what may go out of them depends on the notes.
    indexes: Files,
    losses: Losses,
}

impl Comparison<'_> {
    /// The order matters. Edits come first, because a new file with a deleted one's content makes
    /// that deletion a rename. The hold needs both, and takes its paths out of `outgoing` again.
    /// The indexes come last, because their lines follow the notes that are blocked or held.
    fn run(mut self) -> Result<()> {
        for (path, stat) in self.changes.scan.files.clone() {
            self.compare_file(&path, stat)?;
        }
        // An index that came with another client's notes can tell of that client in any line.
        if !self.foreign.found().is_empty() {
            for path in self.indexes.keys() {
                let leaks = self.changes.leaks.entry(path.clone()).or_default();
                leaks.push(Leak::foreign());
            }
        }
        let problems = self.leak_check.problems(&self.changes.leaks);
        self.changes.problems.extend(problems);
        self.find_deletions()?;
        self.decide_hold()?;
        for (path, live) in std::mem::take(&mut self.indexes) {
            self.add_index(&path, live)?;
        }

        let changes = self.changes;
        let equals_base = changes.changed.is_empty()
            && changes.frozen.is_empty()
            && changes.scan.files.len() == changes.base_files.files.len();
        if equals_base {
            self.cache.add_folder(&changes.scan, changes.base);
        }
        if !self.replica.objects.read_only {
            self.cache.save();
            self.foreign.save()?;
            self.expected
                .forget_all_but(&changes.deleted().cloned().collect())?;
        }
        Ok(())
    }

    fn compare_file(&mut self, path: &str, stat: FileStat) -> Result<()> {
        let objects = &self.replica.objects;
        let base_blob = self.changes.base_files.get(path);
        if let Some(blob) = base_blob
            && self.cache.file_holds(path, stat, blob)
        {
            self.cache.add_file(path, stat, blob);
            return Ok(());
        }
        let Some(live) = self.read_or_freeze(path) else {
            return Ok(());
        };
        let live_blob = objects.hash(&live)?;
        let mut base = None;
        if let Some(base_blob) = base_blob {
            if base_blob != live_blob {
                base = objects.read(base_blob).ok();
            }
            let is_alike = (base.as_ref()).is_some_and(|base| same_but_for_line_ends(base, &live));
            if base_blob == live_blob || is_alike {
                if self.cache.was_rewritten(path, stat, base_blob) {
                    self.losses.rewritten_files += 1;
                }
                self.cache_if_current(path, stat, base_blob);
                return Ok(());
            }
        }

        self.changes.changed.insert(path.to_owned());
        if let Some(base) = &base {
            if self.was_emptied_by_accident(path, base, &live) {
                self.changes.damaged.insert(path.to_owned());
                return Ok(());
            }
            if !keeps_every_line(base, &live) {
                self.losses.shortened.push((path.to_owned(), live_blob));
                self.losses.has_backdated_file |=
                    self.cache.is_backdated(path, stat) && !self.was_moved_here(live_blob);
            }
        }
        self.cache_if_current(path, stat, live_blob);
        self.check_for_leaks(path, &live, base)?;
        if is_index(path) {
            self.indexes.insert(path.to_owned(), live);
        } else if self.changes.leaks.contains_key(path) {
            self.changes.frozen.insert(path.to_owned());
        } else {
            let blob = objects.write(&live)?;
            self.changes.outgoing.insert(path.to_owned(), Some(blob));
        }
        Ok(())
    }

    /// After a save between the scan and the read, `stat` does not describe `blob`.
    fn cache_if_current(&mut self, path: &str, stat: FileStat, blob: ObjectId) {
        if !stat.is_outdated(&self.client.folder.join(path)) {
            self.cache.add_file(path, stat, blob);
        }
    }

    fn read_or_freeze(&mut self, path: &str) -> Option<Vec<u8>> {
        match fs::read(&self.client.folder.join(path)) {
            Ok(Some(bytes)) => return Some(bytes),
            Ok(None) => {}
            Err(error) => {
                let message = format!("held back: {error}");
                let problem = Problem::about(ProblemKind::Unsyncable, self.client, path, message);
                let problem = problem.hint("fix that, or move the file out of the folder");
                self.changes.problems.push(problem);
            }
        }
        self.changes.frozen.insert(path.to_owned());
        None
    }

    /// Nobody empties a note on purpose. An index is empty on purpose once its notes are gone.
    fn was_emptied_by_accident(&self, path: &str, base: &[u8], live: &[u8]) -> bool {
        if self.consent.deletions || !is_blank(live) || is_blank(base) {
            return false;
        }
        if !is_index(path) {
            return true;
        }
        let (section, _) = split(path);
        let index = Index::parse(&fs::decode(base));
        let mut targets = index.entries().iter().map(|entry| &entry.target);
        targets.any(|target| self.changes.scan.has(&format!("{section}{target}")))
    }

    /// Whether the base has this content under another name. A rename keeps a file's old time.
    fn was_moved_here(&self, blob: ObjectId) -> bool {
        let mut blobs = self.changes.base_files.files.values();
        blobs.any(|known| *known == blob)
    }

    fn check_for_leaks(&mut self, path: &str, live: &[u8], base: Option<Vec<u8>>) -> Result<()> {
        // The copy from a clash is a version of its original.
        let on_remote = base.or_else(|| {
            let original = self.changes.base_files.get(&clash_of(path)?)?;
            self.replica.objects.read(original).ok()
        });
        let mut leaks = self.leak_check.leaks(path, live, on_remote.as_deref());
        let never_goes = leaks.iter().any(|leak| leak.kind == LeakKind::AboutUser);
        if !never_goes && !self.consent.foreign_notes {
            let is_new = !self.changes.base_files.has(path);
            self.foreign.check(path, live, is_new)?;
            if self.foreign.found().contains(path) {
                leaks.push(Leak::foreign());
            }
        }
        if !leaks.is_empty() {
            self.changes.leaks.insert(path.to_owned(), leaks);
        }
        Ok(())
    }

    fn find_deletions(&mut self) -> Result<()> {
        let changes = &mut *self.changes;
        self.losses.live_files = changes.scan.files.len();
        let mut deleted: Vec<String> = (changes.base_files.files.keys())
            .filter(|path| !changes.scan.has(path) && !changes.is_frozen(path))
            .cloned()
            .collect();
        if deleted.is_empty() {
            return Ok(());
        }
        // Listing a folder can miss a file that is being renamed over, so look again.
        let second_scan = Scan::of(&self.client.folder)?;
        deleted.retain(|path| !second_scan.has(path));
        changes.changed.extend(deleted.iter().cloned());

        if self.replica.objects.may_be_sparse()
            && !were_checked_out(self.replica, self.client, deleted.iter())
        {
            // In a sparse checkout, a file with an old name may be a new one too.
            changes.damaged.clone_from(&changes.changed);
            changes.outgoing.clear();
            self.indexes.clear();
            self.losses = Losses::default();
            return Ok(());
        }
        let new_blobs: HashSet<ObjectId> = changes.outgoing.values().flatten().copied().collect();
        let new_paths = changes
            .outgoing
            .keys()
            .filter(|path| !changes.base_files.has(path));
        let new_names: HashSet<String> = new_paths.map(|path| fold_name(path)).collect();
        for path in deleted {
            let was_renamed = new_blobs.contains(&changes.base_files.files[&path])
                || new_names.contains(&fold_name(&path));
            if counts_as_note(&path) && !was_renamed && !self.expected.contains(&path) {
                self.losses.deleted_notes.insert(path.clone());
            }
            changes.outgoing.insert(path, None);
        }
        Ok(())
    }

    /// Starts, keeps or ends a hold, and takes what it covers out of the outgoing changes.
    fn decide_hold(&mut self) -> Result<()> {
        let root = &self.store.root;
        let saved = Hold::load(root, &self.client.id);
        let hold = if self.consent.deletions {
            None
        } else {
            self.current_hold(saved.as_ref())?
        };
        if hold != saved && !self.replica.objects.read_only {
            Hold::save(hold.as_ref(), root, &self.client.id)?;
        }
        let changes = &mut *self.changes;
        if let Some(hold) = &hold {
            changes
                .outgoing
                .retain(|path, _| !hold.paths.contains(path));
            let problem = hold.problem(self.client, &self.losses, &changes.base_files);
            changes.problems.push(problem);
        }
        changes.hold = hold;
        Ok(())
    }

    fn current_hold(&self, saved: Option<&Hold>) -> Result<Option<Hold>> {
        let shortened = self.losses.shortened.iter().map(|(path, _)| path);
        let mut paths: Paths = self.changes.deleted().chain(shortened).cloned().collect();
        paths.retain(|path| !self.expected.contains(path));
        if paths.is_empty() {
            return Ok(None);
        }
        let past = || past_versions(self.replica, &self.client.id);
        if let Some(reason) = self.losses.reason_to_hold(&self.changes.base_files, past)? {
            return Ok(Some(Hold { reason, paths }));
        }
        let Some(saved) = saved else {
            return Ok(None);
        };
        paths.retain(|path| saved.paths.contains(path));
        let reason = saved.reason;
        Ok((!paths.is_empty()).then_some(Hold { reason, paths }))
    }

    fn add_index(&mut self, path: &str, live: Vec<u8>) -> Result<()> {
        let objects = &self.replica.objects;
        let changes = &mut *self.changes;
        let leaks = changes.leaks.get(path).map_or(&[][..], Vec::as_slice);
        let is_held = (changes.hold.as_ref()).is_some_and(|hold| hold.paths.contains(path));
        let outgoing = if is_held || !leaks.is_empty() || !changes.frozen.is_empty() {
            let base = changes.base_files.read(objects, path)?.unwrap_or_default();
            let mut blocked_notes = self.foreign.with_earlier_finds();
            blocked_notes.extend(changes.frozen.iter().cloned());
            let index = OutgoingIndex {
                path,
                live: &live,
                base: &base,
                blocked_notes: &blocked_notes,
                leaks,
            };
            let outgoing = if is_held {
                index.base_with_new_entries()
            } else {
                index.with_blocked_lines_as_in_base()
            };
            outgoing.filter(|outgoing| !same_but_for_line_ends(outgoing, &base))
        } else {
            Some(live)
        };
        if let Some(bytes) = outgoing {
            let blob = objects.write(&bytes)?;
            changes.outgoing.insert(path.to_owned(), Some(blob));
        } else if !is_held {
            changes
                .indexes_with_only_blocked_lines
                .insert(path.to_owned());
        }
        Ok(())
    }
}
