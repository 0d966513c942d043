//! Erasing a removed client from the store's history, on this laptop and on the remote.
//!
//! A purge goes through these steps. Each can be repeated, so the same command completes one that
//! was killed, and completes on another laptop one that this laptop began.
//!
//! 0. `plan` reads the histories, and changes nothing. Its `search` goes on through the next steps.
//! 1. [`begin`] marks the client as purged in the manifest. No merge takes that mark away.
//! 2. `remote` syncs the manifest, and replaces the remote's history with one that lacks the
//!    client's folder and its `strays` in other folders, under a lease.
//! 3. `local` rewrites this laptop's refs in the same way, and deletes every object that nothing
//!    reaches any more.
//!
//! Another laptop finds a history that does not continue its own. It keeps its bases, because the
//! other clients' folders are the same trees in the new history, and it only ever pushes on top of
//! the remote's tip. It deletes nothing: the notes are set aside, the old history stays under
//! `refs/memroute/displaced/`, and `waiting` reports it until the user runs the command there.

mod local;
mod moves;
mod plan;
mod remote;
mod search;
mod strays;
mod waiting;

use jiff::Timestamp;

pub use moves::{FileMove, NotePath, record_move};
pub use plan::{HistoryPlan, RemotePlan};
pub use search::CopiesHere;
pub(super) use search::Search;
pub use strays::Strays;
pub(super) use waiting::recheck;
pub use waiting::{waiting_problems, waiting_purges};

use super::exchange::Exchange;
use super::replica::Replica;
use super::session::{DEFAULT_TIMEOUT, Options, Session};
use super::targets::StoreTarget;
use super::{layout, run, status};
use crate::error::{Error, Result};
use crate::fs;
use crate::git::{ObjectId, Rewriter};
use crate::store::{ClientId, Manifest, Store};
use local::SharedHistory;
use waiting::Progress;

/// Whether a purge reaches beyond this laptop.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PurgeScope {
    /// The client lives on elsewhere, so the history that this laptop shares with a remote stays.
    ThisLaptop,
    Everywhere,
}

impl PurgeScope {
    /// A purge that has begun anywhere cannot be kept to one laptop.
    pub fn of(store: &Store, client: &ClientId, here_only: bool) -> Self {
        let entry = store.manifest.clients.get(client);
        if here_only && entry.is_none_or(|entry| entry.purged.is_none()) {
            Self::ThisLaptop
        } else {
            Self::Everywhere
        }
    }
}

/// What [`erase_history`] did.
#[derive(Debug, Default)]
pub struct HistoryOutcome {
    /// The remote, if its history was rewritten by this run.
    pub rewritten_remote: Option<String>,
    /// Whether this run took notes out of the store's history or snapshots on this laptop.
    pub rewrote_here: bool,
    /// Why the client is still in the history of the remote or of this laptop.
    pub failures: Vec<Error>,
}

/// Records that the client is being purged, with all that will be needed to find its notes once its
/// files and journal entries are gone. Returns its strays, as far as this laptop knows. The caller
/// holds the sync lock and the journal's.
pub fn begin(
    store: &Store,
    client: &ClientId,
    scope: PurgeScope,
    plan: &mut HistoryPlan,
) -> Result<Strays> {
    let replica = Replica::read_only(&store.root, None)?;
    let (objects, search) = (&replica.objects, &mut plan.search);
    search.read_laptop(store, objects)?;
    search.read_local_history(&replica)?;
    let strays = search.strays(store, objects, replica.state.tip)?;
    Progress::update(&store.state, |progress| {
        progress
            .versions
            .insert(client.clone(), search.versions().clone());
        if scope == PurgeScope::Everywhere {
            progress.begin(client);
        }
    })?;
    if scope == PurgeScope::Everywhere {
        let kept = search.kept_copies(store, objects, &strays)?;
        edit_manifest(store, |manifest| {
            if let Some(entry) = manifest.clients.get_mut(client) {
                entry.removed = true;
                entry.purged.get_or_insert_with(Timestamp::now);
                entry.kept_copies.extend(kept.versions);
            }
        })?;
    }
    Ok(strays)
}

/// Takes the client out of git and of sync's records. The caller holds the sync lock, but not the
/// journal's.
pub fn erase_history(
    store: &Store,
    client: &ClientId,
    scope: PurgeScope,
    plan: HistoryPlan,
) -> Result<HistoryOutcome> {
    status::forget(&store.state, client)?;
    if !layout::store_git_dir(&store.root).exists() {
        Progress::update(&store.state, |progress| {
            progress.finish(client, scope, None)
        })?;
        return Ok(HistoryOutcome::default());
    }
    let options = manifest_only(client);
    let session = Session::under_callers_lock(&store.state, &options);
    let mut purge = Purge::open(&session, client, plan)?;
    if purge.exchange.replica.remote.is_none() {
        purge.find_strays(&[])?;
        purge.erase_here(SharedHistory::Rewrite);
    } else if scope == PurgeScope::Everywhere {
        purge.erase_everywhere()?;
    } else {
        purge.erase_here(SharedHistory::Keep);
    }
    if purge.outcome.failures.is_empty() {
        let tip = purge.exchange.replica.state.tip;
        Progress::update(&store.state, |progress| progress.finish(client, scope, tip))?;
    }
    Ok(purge.outcome)
}

/// Syncs the manifest, in which this laptop confirms the purge. If that fails, the next sync does
/// it. The caller holds the sync lock.
pub fn confirm(store: &Store, client: &ClientId) {
    if !Replica::read_only(&store.root, None).is_ok_and(|replica| replica.remote.is_some()) {
        return;
    }
    let options = Options {
        timeout: DEFAULT_TIMEOUT,
        ..manifest_only(client)
    };
    let _ = run::run_in(&Session::under_callers_lock(&store.state, &options));
}

/// The options for a sync of a removed client, which leaves only the manifest to sync.
fn manifest_only(client: &ClientId) -> Options {
    Options {
        clients: [client.clone()].into(),
        timeout: plan::TIMEOUT,
        ..Options::default()
    }
}

/// One run of [`erase_history`].
struct Purge<'a> {
    client: &'a ClientId,
    plan: HistoryPlan,
    exchange: Exchange<'a, StoreTarget<'a>>,
    rewriter: Rewriter,
    strays: Strays,
    outcome: HistoryOutcome,
}

impl<'a> Purge<'a> {
    fn open(session: &'a Session<'a>, client: &'a ClientId, plan: HistoryPlan) -> Result<Self> {
        let exchange = StoreTarget::exchange(session, Store::open(session.state)?)?;
        Ok(Self {
            client,
            plan,
            rewriter: Rewriter::new(&exchange.replica.objects, client.as_str())?,
            exchange,
            strays: Strays::default(),
            outcome: HistoryOutcome::default(),
        })
    }

    /// Searches all history on this laptop and that of `other_tips`, and has the rewriter take out
    /// what it finds.
    fn find_strays(&mut self, other_tips: &[ObjectId]) -> Result<()> {
        let (store, replica) = (&self.exchange.target.store, &self.exchange.replica);
        let (objects, search) = (&replica.objects, &mut self.plan.search);
        search.read_laptop(store, objects)?;
        search.read_local_history(replica)?;
        search.read_history(objects, &objects.commits_of(other_tips.iter().copied()))?;
        let found = search.strays(store, objects, replica.state.tip)?;
        if self.strays.extend(found) {
            let strays = self.strays.clone();
            self.rewriter = Rewriter::new(objects, self.client.as_str())?
                .with_edit(move |objects, tree| strays.remove_from_store(objects, tree));
        }
        Ok(())
    }
}

/// Changes the manifest's file outside any plan, since a purge cannot be undone. Returns whether
/// `edit` changed anything. The caller holds the journal's lock.
fn edit_manifest(store: &Store, edit: impl FnOnce(&mut Manifest)) -> Result<bool> {
    // No plan records this write, so nothing else would clear away the draft that a kill leaves.
    for path in fs::tree::children(&store.root)? {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with(".memroute-") && fs::is_temporary(&name) {
            fs::remove(&path)?;
        }
    }
    let file = store.manifest_file();
    let before = Manifest::load(&file)?.unwrap_or_default();
    let mut after = before.clone();
    edit(&mut after);
    if after != before {
        fs::write(&file, &after.to_bytes()?)?;
    }
    Ok(after != before)
}
