//! One client's live folder through a sync.

mod leak_check;
mod listing;
mod local_changes;
pub mod pending_writes;
mod remote_changes;
mod scan;
mod snapshot;
mod stat_cache;

pub use leak_check::{LeakCheck, index_to_send};
pub use listing::{Listing, is_note_path};
pub use local_changes::{LocalChanges, same_but_for_line_ends};
pub use scan::Scan;
pub use snapshot::Snapshot;

use super::replica::Replica;
use super::session::Session;
use super::{ClientReport, NoteChange, Paths, Problem, ProblemKind, Report, layout};
use crate::error::{Context, Error, Result};
use crate::fs::{self, created_at as birth, path::show};
use crate::git::ObjectId;
use crate::notes::INDEX_FILE;
use crate::notes::merge::Files;
use crate::store::{Client, Store, arrivals};
use crate::text::count;
use pending_writes::{PendingWrites, Update};
use remote_changes::RemoteChanges;

/// A failure here stops this client alone, and is kept for the report.
pub struct Folder<'a> {
    session: &'a Session<'a>,
    pub client: Client,
    /// With the tree that it makes of its base.
    survey: Option<(LocalChanges, Option<ObjectId>)>,
    /// What the remote changed, and could not be taken.
    deferred: Paths,
    pull_problems: Vec<Problem>,
    failure: Option<Problem>,
    proposed: Vec<NoteChange>,
    report: ClientReport,
    /// Whether the client is on its way out of this repo, which takes no more of its notes.
    pub is_leaving: bool,
}

/// The folder to push, and the base that the live one has once it is pushed.
pub struct Proposal {
    pub tree: Option<ObjectId>,
    pub base: Option<ObjectId>,
}

impl<'a> Folder<'a> {
    pub fn new(session: &'a Session<'a>, client: Client) -> Self {
        Self {
            session,
            report: ClientReport::new(&client),
            client,
            survey: None,
            deferred: Paths::new(),
            pull_problems: Vec::new(),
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

    fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        work(self).inspect_err(|error| self.fail(error)).ok()
    }

    /// Starts afresh, unless the notes are waiting for the user to agree to their remote.
    pub fn is_agreed(&mut self, store: &Store) -> bool {
        self.failure = unagreed(store, &self.client).filter(|_| !self.session.options.agree);
        self.failure.is_none()
    }

    /// Makes sure of a survey against the current base, and of a snapshot.
    pub fn record(&mut self, store: &Store, replica: &mut Replica) {
        let reference = Snapshot::reference(replica, &self.client.id);
        let is_surveyed = self
            .survey
            .as_ref()
            .is_some_and(|(survey, _)| survey.base == reference);
        if self.is_agreed(store) && !is_surveyed {
            self.attempt(|folder| folder.resurvey(store, replica));
        }
    }

    fn resurvey(&mut self, store: &Store, replica: &mut Replica) -> Result<()> {
        self.survey = None;
        let is_there = self.prepare(store, replica)?;
        let (client, objects, options) = (&self.client, &replica.objects, self.session.options);
        let base = Snapshot::reference(replica, &client.id);
        let unwritten = self
            .is_leaving
            .then(|| crate::git::Objects::read_only(&objects.git_dir))
            .transpose()?;
        let objects = unwritten
            .as_ref()
            .filter(|_| !objects.read_only)
            .unwrap_or(objects);
        let survey = match is_there {
            true => LocalChanges::of(store, client, objects, base, options.allow_delete)?,
            false => LocalChanges::unchanged(base),
        };
        let tree = objects.patch(base, &survey.patch())?;
        if !self.is_leaving {
            Snapshot::take(self.session, replica, &client.id, tree)?;
        }
        self.report.recorded = survey.describe(&survey.patch());
        self.survey = Some((survey, tree));
        Ok(())
    }

    /// Finishes what a killed sync began, and restores a lost folder. Returns false where a dry run would.
    fn prepare(&mut self, store: &Store, replica: &mut Replica) -> Result<bool> {
        let (client, options) = (&self.client, self.session.options);
        let (live, folder) = (
            PendingWrites {
                root: &store.root,
                client,
            },
            &client.folder,
        );
        let metadata = fs::if_present(folder.symlink_metadata()).cannot("read", folder)?;
        if metadata.as_ref().is_some_and(|it| !it.is_dir()) {
            return Err(Error::new(format!(
                "{} is a link or a file, which is not followed",
                show(folder)
            ))
            .hint("put the folder itself there, then run `memroute sync`"));
        }
        if !options.dry_run {
            if metadata.is_some() {
                live.settle()
            } else {
                live.discard()
            }?;
            fs::remove(&layout::unagreed_file(&store.root, &client.id))?;
        }
        // Claude Code makes a missing folder again, empty, when it starts.
        let known_birth = replica.state.created_at.get(&client.id).copied();
        let is_new = metadata.as_ref().is_none_or(|it| {
            known_birth.is_some()
                && birth(it).is_some()
                && birth(it) != known_birth
                && !options.allow_delete
        });
        let lost = Listing::of(
            &replica.objects,
            Snapshot::last_seen(replica, &client.id).filter(|_| is_new),
        )?;
        let is_lost = !lost.files.is_empty()
            && !lost
                .files
                .keys()
                .any(|it| it != INDEX_FILE && folder.join(it).exists());
        self.report.restored |= is_lost;
        if options.dry_run {
            return Ok(!is_lost);
        }
        if is_lost {
            let read = |(path, blob)| Ok((path, replica.objects.read(blob)?));
            live.send(&Update::between(
                Files::new(),
                lost.files.into_iter().map(read).collect::<Result<_>>()?,
            ))?;
            live.settle()?;
        }
        fs::create_private_dir(folder)?;
        if let Some(born) = folder
            .metadata()
            .ok()
            .as_ref()
            .and_then(birth)
            .filter(|born| Some(*born) != known_birth)
        {
            replica.state.created_at.insert(client.id.clone(), born);
            replica.save()?;
        }
        Ok(true)
    }

    /// Merges the remote's version of the folder into the live one.
    pub fn receive(&mut self, store: &Store, replica: &mut Replica, theirs: Option<ObjectId>) {
        self.record(store, replica);
        self.deferred.clear();
        self.pull_problems.retain(|problem| !problem.kind.blocks());
        if !self.has_failed() && theirs != replica.state.base(&self.client.id) {
            self.attempt(|folder| folder.pull(store, replica, theirs));
        }
    }

    fn pull(
        &mut self,
        store: &Store,
        replica: &mut Replica,
        theirs: Option<ObjectId>,
    ) -> Result<()> {
        let Some((survey, _)) = &self.survey else {
            return Ok(());
        };
        let (live, id) = (
            PendingWrites {
                root: &store.root,
                client: &self.client,
            },
            &self.client.id,
        );
        let pull = RemoteChanges::of(&live, &replica.objects, survey, theirs)?;
        self.pull_problems.extend(pull.problems.iter().cloned());
        self.deferred.clone_from(&pull.deferred);
        if self.session.options.dry_run {
            self.report.received = pull
                .incoming
                .iter()
                .map(|path| pull.base.change_to(&pull.listing, path))
                .collect();
            return Ok(());
        }
        let updates = pull.updates(&live, &replica.objects, survey)?;
        let base = replica.mixed_base(
            id,
            theirs,
            &pull
                .base
                .versions_of(pull.deferred.iter().map(String::as_str)),
        )?;
        if updates.is_empty() && base == survey.base {
            return Ok(());
        }
        if let Some(index) = updates.iter().find(|update| update.path == INDEX_FILE) {
            let [old, new] = [&index.old, &index.new]
                .map(|bytes| fs::decode(bytes.as_deref().unwrap_or_default()));
            arrivals::record(&store.state, id, &old, &new);
        }
        // The ledger's one write decides both that the base has moved and that the delivery will be made.
        let draft = (!updates.is_empty())
            .then(|| live.draft(&updates))
            .transpose()?;
        let mut ledger = replica.state.clone();
        ledger.set_base(id, base);
        ledger.delivery = draft
            .as_ref()
            .and_then(|draft| Some(draft.strip_prefix(&store.root).ok()?.to_owned()));
        replica
            .state
            .delivery
            .iter()
            .try_for_each(|earlier| pending_writes::release(&store.root.join(earlier)))?;
        ledger.save(&replica.objects)?;
        (replica.state, self.survey) = (ledger, None);
        draft
            .iter()
            .try_for_each(|draft| pending_writes::release(draft))?;
        self.report.received.extend(
            updates
                .iter()
                .map(|it| NoteChange::new(&it.path, it.old.is_some(), it.new.is_some())),
        );
        self.resurvey(store, replica)
    }

    /// `theirs` with this laptop's changes, if it has any to send.
    pub fn propose(&mut self, replica: &Replica, theirs: Option<ObjectId>) -> Option<Proposal> {
        self.proposed.clear();
        self.attempt(|folder| {
            let (None, Some((survey, tree))) = (&folder.failure, &folder.survey) else {
                return Ok(None);
            };
            let mut patch = survey.patch();
            patch.retain(|(path, _)| !folder.deferred.contains(*path));
            if patch.is_empty() {
                return Ok(None);
            }
            folder.proposed = survey.describe(&patch);
            Ok(Some(match survey.base == theirs {
                true => Proposal {
                    tree: *tree,
                    base: *tree,
                },
                false => Proposal {
                    tree: replica.objects.patch(theirs, &patch)?,
                    base: replica.mixed_base(&folder.client.id, survey.base, &patch)?,
                },
            }))
        })?
    }

    pub fn accepted(&mut self) {
        if !self.proposed.is_empty() {
            self.report.sent.append(&mut self.proposed);
            self.report.recorded.clear();
        }
    }

    /// `troubles` are those of the client's own remote.
    pub fn add_to(
        self,
        report: &mut Report,
        has_remote: bool,
        reached: bool,
        troubles: Vec<Problem>,
    ) {
        let found = self
            .survey
            .into_iter()
            .flat_map(|(survey, _)| survey.problems);
        let problems = troubles
            .into_iter()
            .chain(self.failure)
            .chain(found)
            .chain(self.pull_problems)
            .collect();
        let converged = has_remote && reached && self.report.recorded.is_empty();
        report.add(
            ClientReport {
                has_remote,
                converged,
                name: self.client.name,
                ..self.report
            },
            problems,
        );
    }
}

/// Lists the notes that wait for the user to agree to a remote that another laptop chose.
pub fn unagreed(store: &Store, client: &Client) -> Option<Problem> {
    layout::unagreed_file(&store.root, &client.id)
        .exists()
        .then(|| {
            let files = Scan::of(&client.folder).unwrap_or_default().files;
            let names: Vec<&str> = files.iter().map(|(path, _)| path.as_str()).collect();
            let remote = store
                .manifest
                .remote_of(&client.id)
                .unwrap_or("the store's remote");
            let files = count(names.len(), "file");
            let message = format!(
                "this client now syncs with {remote}; {files} here would go there: {}",
                names.join(", ")
            );
            Problem::new(ProblemKind::Unagreed, Some(&client.id), message).hint(format!(
                "agree with `memroute sync {} --yes`",
                client.name.argument()
            ))
        })
}
