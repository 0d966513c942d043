//! The exchange of some clients' folders with one remote.
//!
//! It takes a snapshot, and then repeats a round: merge the known tip into the live folders, and
//! push what is left as one commit on that tip. The push names the tip that it expects. If the
//! remote accepts it, there was nothing to fetch and the exchange is over after one connection. If
//! the remote refuses it, or if there was nothing to push, the exchange fetches and starts another
//! round. It ends when a freshly fetched tip leaves nothing to push.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::folder::{FolderProposal, FolderSync, receive_all, record_all};
use super::problem::{Problem, ProblemKind};
use super::remote_state::{Bases, Push};
use super::replica::Replica;
use super::session::{Options, Session, random};
use super::{Report, forwarding, layout};
use crate::error::{Error, Result};
use crate::fs::path::show;
use crate::git::{self, Fetched, ObjectId, TransportError, TransportErrorKind};
use crate::store::{Client, ClientId, Store};

/// Each lost race means that someone else's push landed, so a crowd gets through in turn.
const MAX_ROUNDS: u64 = 24;
/// A remote that refuses a push while its tip stands still is busy with another push, or means it.
const MAX_REFUSALS: usize = 3;

/// What a remote holds: which clients' folders, where they are in its tree, and what else.
pub trait SyncTarget {
    fn store(&self) -> &Store;

    /// The clients whose notes this remote gets.
    fn clients(&self) -> Vec<Client>;

    /// Fails if a remote with this tip is the wrong place for those notes. Nothing of a tip that
    /// fails is recorded or merged.
    fn check_tip(&mut self, replica: &mut Replica, tip: Option<ObjectId>) -> Result<()>;

    /// Whether `tip`, of another branch of the remote, holds the same notes or store.
    fn is_continued_by(&self, replica: &Replica, tip: ObjectId) -> Result<bool>;

    /// Takes what the known tip has besides the folders.
    fn receive(&mut self, replica: &mut Replica) -> Result<()>;

    /// The client's folder at the known tip.
    fn remote_folder(&self, replica: &Replica, client: &Client) -> Result<Option<ObjectId>>;

    /// The tree to push, given the folders that have changed. `None` if the tip needs no change.
    fn draft(
        &mut self,
        replica: &Replica,
        proposals: BTreeMap<ClientId, FolderProposal>,
    ) -> Result<Option<CommitDraft>>;

    /// The last draft has become `commit`, which is about to be pushed.
    fn announce(&self, _replica: &Replica, _commit: ObjectId) -> Result<()> {
        Ok(())
    }

    /// The last draft is on the remote.
    fn accepted(&mut self) {}

    /// Makes the repo's HEAD, index and work tree agree with the known tip.
    fn settle_work_tree(&self, replica: &mut Replica) -> Result<()>;
}

/// A commit that is yet to be made.
pub struct CommitDraft {
    pub tree: Option<ObjectId>,
    pub subject: &'static str,
    /// The manifest's blob, if the draft changes it.
    pub manifest: Option<ObjectId>,
    /// The bases that hold once the commit is on the remote.
    pub bases: Bases,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    PullOnly,
    BothWays,
}

impl Direction {
    pub fn of(options: &Options) -> Self {
        if options.pull_only {
            Self::PullOnly
        } else {
            Self::BothWays
        }
    }
}

/// How well this laptop knows the remote after an exchange.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    /// All that is known of the remote has been merged, or there is no remote.
    Merged,
    /// The remote could not be reached, or did not take a push.
    NoAnswer,
    /// The remote was not asked, or what it has could not be taken.
    NotMerged,
}

/// Why an exchange stopped early.
enum Stop {
    Remote(TransportError),
    Local(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Local(error)
    }
}

impl Stop {
    fn error(&self) -> &Error {
        match self {
            Self::Remote(failure) => &failure.error,
            Self::Local(error) => error,
        }
    }
}

/// Whether a push that failed like this may have lost a race, or may have landed after all.
fn may_succeed_again(failure: &TransportError) -> bool {
    matches!(
        failure.kind,
        TransportErrorKind::Rejected | TransportErrorKind::Unreachable
    )
}

pub struct Exchange<'a, T> {
    pub session: &'a Session<'a>,
    pub replica: Replica,
    pub target: T,
    pub folders: BTreeMap<ClientId, FolderSync<'a>>,
    /// The problems of the remote and the repo. Each folder keeps its own.
    pub problems: Vec<Problem>,
    /// The folders of an attempt before the repo was repaired, which may have received notes.
    earlier_folders: Vec<FolderSync<'a>>,
    outcome: Outcome,
    /// Whether the known tip is merged into the live folders.
    is_merged: bool,
}

impl<'a, T: SyncTarget> Exchange<'a, T> {
    pub fn new(session: &'a Session<'a>, replica: Replica, target: T) -> Self {
        Self {
            session,
            replica,
            target,
            folders: BTreeMap::new(),
            problems: Vec::new(),
            earlier_folders: Vec::new(),
            outcome: Outcome::NotMerged,
            is_merged: false,
        }
    }

    pub fn outcome(&self) -> Outcome {
        self.outcome
    }

    /// Whether the last [`Self::converge`] left nothing that the remote could still take or give.
    pub fn has_converged(&self) -> bool {
        self.outcome == Outcome::Merged
            && !self.problems.iter().any(|problem| problem.kind.blocks())
    }

    /// Ends with nothing left to send or receive, or with the reason in `problems`.
    pub fn converge(&mut self, direction: Direction) {
        self.problems.clear();
        let mut result = self.run_rounds(direction);
        match self.repair_after(&result) {
            Ok(true) => result = self.run_rounds(direction),
            Ok(false) => {}
            Err(error) => self.remark(&error),
        }
        self.outcome = match &result {
            Ok(()) => Outcome::Merged,
            Err(Stop::Remote(_)) => Outcome::NoAnswer,
            Err(Stop::Local(_)) => Outcome::NotMerged,
        };
        if let Err(stop) = &result {
            self.problems.push(self.problem_of(stop));
        }
        if self.session.options.dry_run {
            return;
        }
        // No note depends on what follows, so a failure is only a remark.
        if let Err(error) = self.settle_work_tree() {
            self.remark(&error);
        }
        if result.is_ok() && direction == Direction::BothWays {
            let remarks = forwarding::tell_other_laptops(self.session, &mut self.replica);
            self.problems.extend(remarks);
        }
        if result.is_ok()
            && self.session.deadline.is_none()
            && let Err(error) = self.replica.objects.pack_if_needed()
        {
            self.remark(&error);
        }
    }

    fn run_rounds(&mut self, direction: Direction) -> Result<(), Stop> {
        self.is_merged = false;
        if self.replica.objects.is_mid_operation() {
            let git_dir = show(&self.replica.objects.git_dir);
            let error = Error::new(format!("a merge or rebase is under way in {git_dir}"));
            return Err(error
                .hint("finish or abort it with git, then run `memroute sync`")
                .into());
        }
        if self.replica.remote.is_none() {
            return Ok(self.record_folders()?);
        }
        // The snapshot is taken even if this fetch fails.
        let mut is_fresh = !self.replica.follow_moved_head()?;
        let early_fetch = if is_fresh { self.fetch() } else { Ok(None) };
        self.record_folders()?;
        let mut default_branch = early_fetch?;
        let may_push = direction == Direction::BothWays && !self.session.options.dry_run;
        if !(is_fresh || may_push && self.replica.is_current()) {
            default_branch = self.fetch()?;
            is_fresh = true;
        }

        let mut refusals = 0;
        for round in 0..MAX_ROUNDS {
            self.receive()?;
            if let Some(branch) = default_branch
                && self.switch_branch(&branch)?
            {
                self.receive()?;
            }
            let draft = match direction {
                Direction::BothWays => self.draft()?,
                Direction::PullOnly => None,
            };
            let refusal = match draft {
                None if is_fresh => return Ok(()),
                None => None,
                Some(draft) => match self.push(draft) {
                    Err(Stop::Remote(failure)) if may_succeed_again(&failure) => Some(failure),
                    ended => return ended,
                },
            };
            if round > 1 {
                std::thread::sleep(Duration::from_millis(random() % (20 * round)));
            }
            let tip_before = self.replica.state.tip;
            default_branch = self.fetch()?;
            is_fresh = true;
            if let Some(failure) = refusal
                && self.replica.state.tip == tip_before
            {
                refusals += 1;
                if refusals == MAX_REFUSALS || failure.kind != TransportErrorKind::Rejected {
                    return Err(Stop::Remote(failure));
                }
            }
        }
        let error = Error::new(format!(
            "others kept pushing to {} first",
            self.replica.url()
        ));
        Err(error.hint("run `memroute sync` again").into())
    }

    /// Returns the remote's default branch, if that is another than the one that was fetched.
    fn fetch(&mut self) -> Result<Option<String>, Stop> {
        let branch = self.replica.branch()?;
        let fetched = self.fetch_branch(branch.as_deref())?;
        self.record_fetch(&fetched)?;
        let ignored = &self.replica.state.ignored_branch;
        Ok(fetched
            .default_branch
            .filter(|branch| Some(branch) != ignored.as_ref()))
    }

    fn fetch_branch(&mut self, branch: Option<&str>) -> Result<Fetched, Stop> {
        self.replica
            .fetch(self.session, branch)
            .map_err(Stop::Remote)
    }

    fn record_fetch(&mut self, fetched: &Fetched) -> Result<()> {
        self.target.check_tip(&mut self.replica, fetched.tip)?;
        self.is_merged &= fetched.tip == self.replica.state.tip;
        self.replica.record_fetch(fetched)
    }

    /// Moves to the remote's default branch, which a new laptop would choose. Returns false if that
    /// branch holds something else.
    fn switch_branch(&mut self, branch: &str) -> Result<bool, Stop> {
        let fetched = self.fetch_branch(Some(branch))?;
        let is_continued = match fetched.tip {
            Some(tip) => self.target.is_continued_by(&self.replica, tip)?,
            None => false,
        };
        if !is_continued {
            self.replica.state.ignored_branch = Some(branch.to_owned());
            self.replica.save()?;
            return Ok(false);
        }
        self.record_fetch(&fetched)?;
        let message = format!(
            "the default branch of {} has changed to {branch}, so this laptop syncs with that branch",
            self.replica.url()
        );
        self.problems
            .push(Problem::remark(self.replica.owner.as_ref(), message));
        Ok(true)
    }

    /// Makes sure that `folders` has the client, under its current name.
    pub fn add_folder(&mut self, client: Client) {
        match self.folders.get_mut(&client.id) {
            Some(folder) => folder.client = client,
            None => {
                self.folders
                    .insert(client.id.clone(), FolderSync::new(self.session, client));
            }
        }
    }

    /// Adds the folders of the target's clients, and returns those clients.
    fn current_clients(&mut self) -> BTreeSet<ClientId> {
        let mut ids = BTreeSet::new();
        for client in self.target.clients() {
            ids.insert(client.id.clone());
            self.add_folder(client);
        }
        ids
    }

    fn record_folders(&mut self) -> Result<()> {
        let current = self.current_clients();
        let folders = self.folders.values_mut();
        let mut folders: Vec<_> = folders
            .filter(|folder| current.contains(&folder.client.id))
            .collect();
        record_all(&mut folders, self.target.store(), &mut self.replica)
    }

    fn receive(&mut self) -> Result<()> {
        self.target.receive(&mut self.replica)?;
        let current = self.current_clients();
        let mut merges = Vec::new();
        for folder in self.folders.values_mut() {
            if !current.contains(&folder.client.id) {
                continue;
            }
            match self.target.remote_folder(&self.replica, &folder.client) {
                Ok(theirs) => merges.push((folder, theirs)),
                Err(error) => folder.fail(&error),
            }
        }
        receive_all(&mut merges, self.target.store(), &mut self.replica)?;
        self.is_merged = true;
        Ok(())
    }

    /// The commit that the next push would send.
    pub fn draft(&mut self) -> Result<Option<CommitDraft>> {
        let mut proposals = BTreeMap::new();
        for client in self.target.clients() {
            if let Ok(theirs) = self.target.remote_folder(&self.replica, &client)
                && let Some(folder) = self.folders.get_mut(&client.id)
                && let Some(proposal) = folder.propose(&self.replica, theirs)
            {
                proposals.insert(client.id, proposal);
            }
        }
        self.target.draft(&self.replica, proposals)
    }

    fn push(&mut self, draft: CommitDraft) -> Result<(), Stop> {
        if !self.session.options.dry_run {
            let push = Push {
                commit: self
                    .replica
                    .write_commit(self.session, draft.tree, draft.subject)?,
                parent: self.replica.state.tip,
                manifest: draft.manifest,
                bases: draft.bases,
            };
            self.target.announce(&self.replica, push.commit)?;
            self.replica
                .push(self.session, &push)
                .map_err(Stop::Remote)?;
        }
        self.target.accepted();
        self.folders.values_mut().for_each(FolderSync::accepted);
        Ok(())
    }

    /// After any failure, looks for damage in the repo. Returns whether it repaired some.
    fn repair_after(&mut self, result: &Result<(), Stop>) -> Result<bool> {
        let has_failed = result.is_err() || self.folders.values().any(FolderSync::has_failed);
        if !has_failed || self.session.options.dry_run {
            return Ok(false);
        }
        let failure = match result {
            Err(Stop::Remote(failure)) => Some(failure),
            _ => None,
        };
        let transport = self.replica.transport(self.session).ok();
        if !git::repair(&self.replica.objects, transport.as_ref(), failure)? {
            return Ok(false);
        }
        self.replica.reopen()?;
        let folders = std::mem::take(&mut self.folders);
        self.earlier_folders.extend(folders.into_values());
        Ok(true)
    }

    fn settle_work_tree(&mut self) -> Result<()> {
        let store = self.target.store();
        for client in self.target.clients() {
            if self
                .folders
                .get(&client.id)
                .is_some_and(|folder| !folder.has_failed())
            {
                layout::set_git_file(&store.root, &client.id, self.replica.owner.is_some())?;
            }
        }
        if self.is_merged {
            self.target.settle_work_tree(&mut self.replica)?;
        }
        Ok(())
    }

    fn problem_of(&self, stop: &Stop) -> Problem {
        let mut problem = Problem::failed(self.replica.owner.as_ref(), stop.error());
        if let Stop::Remote(failure) = stop
            && matches!(
                failure.kind,
                TransportErrorKind::TimedOut | TransportErrorKind::Unreachable
            )
        {
            problem.kind = ProblemKind::Unreachable;
        }
        problem
    }

    fn remark(&mut self, error: &Error) {
        let mut remark = Problem::remark(self.replica.owner.as_ref(), &error.message);
        remark.hint = error.hints.first().cloned();
        self.problems.push(remark);
    }

    /// Adds each folder's changes and problems to the report, and then the remote's problems.
    pub fn add_to(&mut self, report: &mut Report) {
        let has_remote = self.replica.remote.is_some();
        let has_converged = self.has_converged();
        let folders = std::mem::take(&mut self.folders).into_values();
        let mut own_report = Report::new(report.dry_run);
        for folder in self.earlier_folders.drain(..).chain(folders) {
            if self
                .target
                .store()
                .client_or_personal(&folder.client.id)
                .is_some()
            {
                folder.add_to(&mut own_report, has_remote, has_converged);
            }
        }
        own_report.problems.splice(..0, self.problems.drain(..));
        report.merge(own_report);
    }
}
