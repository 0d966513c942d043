//! The steps of a sync for one client's folder. The parent module says how they fit together.

use std::path::PathBuf;

use super::deletions::{ReceivedDeletions, counts_as_note};
use super::local_changes::{Consent, LocalChanges};
use super::marks::{Mark, MarkedPaths};
use super::recovery::{FolderOrigin, FolderRecovery, created_at, were_checked_out};
use super::remote_changes::RemoteChanges;
use super::scan::Scan;
use super::snapshot::Snapshot;
use crate::error::{Context, Error, Result};
use crate::fs::{self, path::show};
use crate::git::ObjectId;
use crate::notes::layout::is_index;
use crate::store::{Client, Store, arrivals};
use crate::sync::listing::Listing;
use crate::sync::pending_writes::{self, DraftBatch, FileUpdate, PendingWrites};
use crate::sync::replica::Replica;
use crate::sync::session::Session;
use crate::sync::{ClientSyncReport, NoteChange, Paths, Problem, ProblemKind, Report, layout};
use crate::text::count;

/// The state of one client's folder during a sync. A failure stops this client alone, and is kept
/// for the report.
pub struct FolderSync<'a> {
    session: &'a Session<'a>,
    pub client: Client,
    recorded: Option<Recorded>,
    /// The paths that the remote changed and that could not be taken. They are not pushed either.
    deferred: Paths,
    problems: Vec<Problem>,
    failure: Option<Problem>,
    proposed: Vec<NoteChange>,
    report: ClientSyncReport,
    /// Whether the client is moving out of this repo, which must get no more of its notes.
    pub is_leaving: bool,
}

/// The local changes, and the tree that results from applying them to the base.
struct Recorded {
    changes: LocalChanges,
    tree: Option<ObjectId>,
}

/// The client's tree for a push, and the base that the live folder has once the push has landed.
pub struct FolderProposal {
    pub tree: Option<ObjectId>,
    pub base: Option<ObjectId>,
}

/// A merge that is worked out and drafted, and that has not touched the live folder yet.
struct StagedMerge {
    base: Option<ObjectId>,
    draft: Option<DraftBatch>,
    received: Vec<NoteChange>,
}

/// Compares each folder with its current base, and takes a snapshot of it.
pub fn record_all(
    folders: &mut [&mut FolderSync],
    store: &Store,
    replica: &mut Replica,
) -> Result<()> {
    let mut has_new_folders = false;
    for folder in folders {
        let known = replica.state.created_at.get(&folder.client.id).copied();
        folder.record(store, replica);
        has_new_folders |= replica.state.created_at.get(&folder.client.id).copied() != known;
    }
    if has_new_folders {
        replica.save()?;
    }
    Ok(())
}

/// Merges into each folder the remote's version of it, which is given beside the folder.
pub fn receive_all(
    folders: &mut [(&mut FolderSync, Option<ObjectId>)],
    store: &Store,
    replica: &mut Replica,
) -> Result<()> {
    let mut all: Vec<&mut FolderSync> = folders
        .iter_mut()
        .map(|(folder, _)| &mut **folder)
        .collect();
    record_all(&mut all, store, replica)?;
    let mut staged = Vec::new();
    for (folder, theirs) in folders {
        let merge = folder.stage_merge(store, replica, *theirs);
        if let Some(merge) = folder.or_fail(merge).flatten() {
            staged.push((&mut **folder, merge));
        }
    }
    if staged.is_empty() {
        return Ok(());
    }

    // One write of the state decides both that the bases have moved and that the drafts count.
    let mut state = replica.state.clone();
    let mut written: Vec<PathBuf> = Vec::new();
    state.pending_writes.clear();
    for (folder, merge) in &staged {
        state.set_base(&folder.client.id, merge.base);
        if let Some(draft) = &merge.draft {
            written.extend_from_slice(&draft.written);
            let in_store = draft.folder.strip_prefix(&store.root);
            let in_store = in_store.cannot("use", &draft.folder)?;
            state.pending_writes.push(in_store.to_owned());
        }
    }
    fs::flush_all(&written)?;
    pending_writes::release_all(&store.root, &replica.state.pending_writes)?;
    state.save(&replica.objects)?;
    replica.state = state;

    for (folder, _) in &mut staged {
        folder.recorded = None;
    }
    pending_writes::release_all(&store.root, &replica.state.pending_writes)?;
    for (folder, merge) in staged {
        folder.report.received.extend(merge.received);
        folder.record(store, replica);
    }
    Ok(())
}

impl<'a> FolderSync<'a> {
    pub fn new(session: &'a Session<'a>, client: Client) -> Self {
        Self {
            session,
            report: ClientSyncReport::new(&client),
            client,
            recorded: None,
            deferred: Paths::new(),
            problems: Vec::new(),
            failure: None,
            proposed: Vec::new(),
            is_leaving: false,
        }
    }

    pub fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    pub fn fail(&mut self, error: &Error) {
        self.failure = Some(Problem::failed(Some(&self.client.id), error));
    }

    fn or_fail<T>(&mut self, result: Result<T>) -> Option<T> {
        result.inspect_err(|error| self.fail(error)).ok()
    }

    /// Forgets an earlier failure, unless the notes are waiting for the user to agree to their
    /// remote. Returns whether they may sync.
    pub fn is_agreed(&mut self, store: &Store) -> bool {
        self.failure = if self.session.options.agree {
            None
        } else {
            unagreed(store, &self.client)
        };
        self.failure.is_none()
    }

    fn record(&mut self, store: &Store, replica: &mut Replica) {
        let base = Snapshot::reference(replica, &self.client.id);
        let is_current = (self.recorded.as_ref()).is_some_and(|known| known.changes.base == base);
        if self.is_agreed(store) && !is_current {
            let recorded = self.take_snapshot(store, replica, base);
            self.recorded = self.or_fail(recorded);
        }
    }

    fn take_snapshot(
        &mut self,
        store: &Store,
        replica: &mut Replica,
        base: Option<ObjectId>,
    ) -> Result<Recorded> {
        self.finish_earlier_sync(store, replica)?;
        let was_recovered = self.recover_if_replaced(store, replica)?;
        let in_memory;
        let replica = if self.is_leaving && !replica.objects.read_only {
            in_memory = Replica::read_only(&store.root, replica.owner.as_ref())?;
            &in_memory
        } else {
            &*replica
        };

        let options = self.session.options;
        let consent = Consent {
            // The personal notes sync along with a named client, but the flag is not meant for them.
            deletions: options.allow_delete && self.session.covers(&self.client.id),
            foreign_notes: options.agree,
        };
        let compare = |client: &Client| LocalChanges::of(store, client, replica, base, consent);
        // A dry run has not put the files back, so comparing would show them as deleted.
        let mut changes = if was_recovered && options.dry_run {
            LocalChanges::none(base)
        } else {
            compare(&self.client)?
        };
        if !changes.damaged.is_empty() {
            let wanted = self.last_seen(store, replica)?;
            self.recover(store, replica, &wanted, &changes.damaged)?;
            changes = compare(&self.client)?;
        }

        let tree = replica.objects.patch(base, &changes.patch())?;
        if !self.is_leaving {
            Snapshot::take(self.session, replica, &self.client.id, tree)?;
        }
        self.report.recorded = changes.describe(&changes.patch());
        Ok(Recorded { changes, tree })
    }

    /// Applies the writes that are pending, unless the folder that they were meant for has gone.
    fn finish_earlier_sync(&self, store: &Store, replica: &Replica) -> Result<()> {
        let folder = &self.client.folder;
        let metadata = fs::if_present(folder.symlink_metadata()).cannot("read", folder)?;
        if metadata.is_some_and(|metadata| !metadata.is_dir()) {
            let message = format!(
                "{} is a link or a file, which is not followed",
                show(folder)
            );
            let hint = "put the folder itself there, then run `memroute sync`";
            return Err(Error::new(message).hint(hint));
        }
        if self.session.options.dry_run {
            return Ok(());
        }
        let pending = PendingWrites::new(&store.root, &self.client);
        match FolderOrigin::of(replica, &self.client) {
            FolderOrigin::Missing | FolderOrigin::Replaced => pending.discard()?,
            FolderOrigin::Same | FolderOrigin::FirstSeen => pending.finish()?,
        }
        if self.session.options.agree {
            MarkedPaths::load(Mark::Imported, store, &self.client.id)?
                .forget_all_but(&Paths::new())?;
        }
        fs::remove(&layout::unagreed_file(&store.root, &self.client.id))
    }

    /// Returns whether the folder lacked anything that it had at the last sync.
    fn recover_if_replaced(&mut self, store: &Store, replica: &mut Replica) -> Result<bool> {
        let origin = FolderOrigin::of(replica, &self.client);
        if origin == FolderOrigin::Same {
            return Ok(false);
        }
        let wanted = self.last_seen(store, replica)?;
        let paths: Paths = wanted.files.keys().cloned().collect();
        // In a complete checkout, whatever differs was changed after git put the files there.
        let missing = (paths.iter()).filter(|path| !self.client.folder.join(path).exists());
        // A folder that is newer than git's index is not the one that git put them in.
        let is_complete_checkout = origin == FolderOrigin::FirstSeen
            && created_at(&self.client) <= replica.objects.index_written_at()
            && were_checked_out(replica, &self.client, missing);
        let was_recovered =
            !is_complete_checkout && self.recover(store, replica, &wanted, &paths)?;
        if was_recovered && origin != FolderOrigin::FirstSeen {
            self.remark_on_unrecorded_notes(store);
        }

        if !self.session.options.dry_run {
            fs::create_private_dir(&self.client.folder)?;
            // A folder that may yet get its first base from HEAD has to be checked against that.
            let awaits_base = origin == FolderOrigin::FirstSeen && replica.has_unfollowed_head();
            if let Some(time) = created_at(&self.client)
                && !awaits_base
            {
                replica
                    .state
                    .created_at
                    .insert(self.client.id.clone(), time);
            }
        }
        Ok(was_recovered)
    }

    /// The folder as the last sync left it, without what a command has deleted since.
    fn last_seen(&self, store: &Store, replica: &Replica) -> Result<Listing> {
        let tree = Snapshot::last_seen(replica, &self.client.id);
        let mut listing = Listing::of(&replica.objects, tree)?;
        let expected = MarkedPaths::load(Mark::Deleted, store, &self.client.id)?;
        listing.files.retain(|path, _| !expected.contains(path));
        Ok(listing)
    }

    /// Brings `paths` up to `wanted`. Returns whether that changes any file.
    fn recover(
        &mut self,
        store: &Store,
        replica: &Replica,
        wanted: &Listing,
        paths: &Paths,
    ) -> Result<bool> {
        let client = &self.client;
        let live = PendingWrites::new(&store.root, client);
        let scan = Scan::of(&client.folder)?;
        let recovery = FolderRecovery {
            replica,
            client,
            live: &live,
            scan: &scan,
            wanted,
        };
        let updates = recovery.updates(paths.iter())?;
        if updates.is_empty() {
            return Ok(false);
        }
        let dry_run = self.session.options.dry_run;
        if !dry_run {
            live.enqueue(&updates)?;
            live.finish()?;
        }
        if scan
            .paths()
            .any(|path| counts_as_note(path) && wanted.has(path))
        {
            let message = format!(
                "its folder was incomplete, damaged or an older copy, so {} {} from the history; \
                 nothing was deleted",
                if dry_run {
                    "a sync would restore"
                } else {
                    "this sync restored"
                },
                count(updates.len(), "file"),
            );
            self.problems
                .push(Problem::remark(Some(&client.id), message));
        } else {
            self.report.restored = true;
        }
        Ok(true)
    }

    /// No snapshot has these notes, so nothing records whether there were any.
    fn remark_on_unrecorded_notes(&mut self, store: &Store) {
        let kinds = match store.manifest.remote_of(&self.client.id) {
            Some(_) => "notes of type user, notes that were held back,",
            None => "notes that were held back",
        };
        let message = format!(
            "the history lacks {kinds} and anything saved since the last sync; if the folder has \
             lost any of those, only a backup or another laptop can bring them back"
        );
        self.problems
            .push(Problem::remark(Some(&self.client.id), message));
    }

    /// Returns `None` if neither the live folder nor the base has to change.
    fn stage_merge(
        &mut self,
        store: &Store,
        replica: &Replica,
        theirs: Option<ObjectId>,
    ) -> Result<Option<StagedMerge>> {
        self.deferred.clear();
        self.problems.retain(|problem| !problem.kind.blocks());
        let client = &self.client;
        let (None, Some(Recorded { changes, .. })) = (&self.failure, &self.recorded) else {
            return Ok(None);
        };
        if theirs == replica.state.base(&client.id) {
            return Ok(None);
        }
        let remote = RemoteChanges::of(client, &replica.objects, changes, theirs)?;
        self.problems.extend_from_slice(&remote.problems);
        self.deferred.clone_from(&remote.deferred);
        if self.session.options.dry_run {
            self.report.received = remote.describe();
            return Ok(None);
        }

        let live = PendingWrites::new(&store.root, client);
        let updates = remote.merge(&live, &replica.objects, changes)?;
        let deferred = remote.deferred.iter().map(String::as_str);
        let base = replica.mixed_base(&client.id, theirs, &remote.base.versions_of(deferred))?;
        let mut merge = StagedMerge {
            base,
            draft: None,
            received: updates.iter().map(describe).collect(),
        };
        if updates.is_empty() {
            return Ok((base != changes.base).then_some(merge));
        }
        merge.draft = Some(live.draft(&updates)?);
        for update in updates.iter().filter(|update| is_index(&update.path)) {
            let old = fs::decode(update.old.as_deref().unwrap_or_default());
            let new = fs::decode(update.new.as_deref().unwrap_or_default());
            arrivals::record(&store.state, &client.id, &old, &new);
        }
        if let Some(deletions) = ReceivedDeletions::among(&updates) {
            deletions.save(&store.root, &client.id)?;
            self.problems.extend(deletions.remark(client));
        }
        Ok(Some(merge))
    }

    /// `theirs` with this laptop's changes, if there are any to send.
    pub fn propose(
        &mut self,
        replica: &Replica,
        theirs: Option<ObjectId>,
    ) -> Option<FolderProposal> {
        self.proposed.clear();
        let proposal = self.try_propose(replica, theirs);
        self.or_fail(proposal).flatten()
    }

    fn try_propose(
        &mut self,
        replica: &Replica,
        theirs: Option<ObjectId>,
    ) -> Result<Option<FolderProposal>> {
        let (None, Some(Recorded { changes, tree })) = (&self.failure, &self.recorded) else {
            return Ok(None);
        };
        let mut patch = changes.patch();
        patch.retain(|(path, _)| !self.deferred.contains(*path));
        if patch.is_empty() {
            return Ok(None);
        }
        self.proposed = changes.describe(&patch);
        if changes.base == theirs {
            return Ok(Some(FolderProposal {
                tree: *tree,
                base: *tree,
            }));
        }
        Ok(Some(FolderProposal {
            tree: replica.objects.patch(theirs, &patch)?,
            base: replica.mixed_base(&self.client.id, changes.base, &patch)?,
        }))
    }

    /// Notes that the last proposal is on the remote.
    pub fn accepted(&mut self) {
        if !self.proposed.is_empty() {
            self.report.sent.append(&mut self.proposed);
            self.report.recorded.clear();
        }
    }

    /// Adds what this folder received and sent, and its problems.
    pub fn add_to(self, report: &mut Report, has_remote: bool, was_reached: bool) {
        let mut problems = Vec::from_iter(self.failure);
        if let Some(recorded) = self.recorded {
            problems.extend(recorded.changes.problems);
        }
        problems.extend(self.problems);
        let client = ClientSyncReport {
            has_remote,
            converged: has_remote && was_reached && self.report.recorded.is_empty(),
            name: self.client.name,
            ..self.report
        };
        report.add(client, problems);
    }
}

fn describe(update: &FileUpdate) -> NoteChange {
    NoteChange::new(&update.path, update.old.is_some(), update.new.is_some())
}

/// Lists the notes that wait for the user to agree to a remote that another laptop chose.
pub fn unagreed(store: &Store, client: &Client) -> Option<Problem> {
    if !layout::unagreed_file(&store.root, &client.id).exists() {
        return None;
    }
    let scan = Scan::of(&client.folder).unwrap_or_default();
    let names: Vec<&str> = scan.paths().collect();
    let own_remote = store.manifest.remote_of(&client.id);
    let message = format!(
        "this client now syncs with {}; {} here would go there: {}",
        own_remote.unwrap_or("the store's remote"),
        count(names.len(), "file"),
        names.join(", ")
    );
    let hint = format!(
        "agree with `memroute sync {} --yes`",
        client.name.argument()
    );
    Some(Problem::new(ProblemKind::Unagreed, Some(&client.id), message).hint(hint))
}
