//! Erasing a removed client from the store's history, on this laptop and on the remote.
//!
//! A purge goes through these steps. Each can be repeated, so the same command completes one that
//! was killed, and completes on another laptop one that this laptop began.
//!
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
mod plan;
mod remote;
mod strays;
mod waiting;

use jiff::Timestamp;

pub use plan::{ForeignConsent, HistoryPlan, RemotePlan};
pub(super) use strays::Strays;
pub(super) use waiting::recheck;
pub use waiting::{waiting_problems, waiting_purges};

use super::exchange::Exchange;
use super::replica::Replica;
use super::session::{DEFAULT_TIMEOUT, Options, Session};
use super::targets::StoreTarget;
use super::{encryption, layout, run, status};
use crate::error::{Error, Result};
use crate::fs;
use crate::git::{ObjectId, Rewriter};
use crate::store::{ClientId, Manifest, Store};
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

/// Records that the client is being purged. The caller holds the sync lock and the journal's.
pub fn begin(store: &Store, client: &ClientId, scope: PurgeScope) -> Result<()> {
    let objects = Replica::read_only(&store.root, None)?.objects;
    if objects.git_dir.exists() {
        let versions = strays::versions_outside_history(store, client, &objects)?;
        Progress::update(&store.state, |progress| {
            progress.versions.insert(client.clone(), versions);
        })?;
    }
    if scope == PurgeScope::ThisLaptop {
        return Ok(());
    }
    Progress::update(&store.state, |progress| progress.begin(client))?;
    edit_manifest(store, |manifest| {
        if let Some(entry) = manifest.clients.get_mut(client) {
            entry.removed = true;
            entry.purged.get_or_insert_with(Timestamp::now);
        }
    })
}

/// Takes the client out of git and of sync's records. The caller holds the sync lock, but not the
/// journal's.
pub fn erase_history(
    store: &Store,
    client: &ClientId,
    scope: PurgeScope,
    consent: &ForeignConsent,
) -> Result<HistoryOutcome> {
    status::forget(&store.state, client)?;
    if let Some(url) = store.manifest.remote_of(client) {
        encryption::keyring(&store.state).remove(url)?;
    }
    if !layout::store_git_dir(&store.root).exists() {
        if scope == PurgeScope::Everywhere {
            Progress::update(&store.state, |progress| progress.finish(client, None))?;
        }
        return Ok(HistoryOutcome::default());
    }
    let options = manifest_only(client);
    let session = Session::under_callers_lock(&store.state, &options);
    let mut purge = Purge::open(&session, client, consent)?;
    let has_remote = purge.exchange.replica.remote.is_some();

    // While the remote has the old history, this laptop needs it too, to sync the other clients.
    let mut may_rewrite = !has_remote;
    if has_remote && scope == PurgeScope::Everywhere {
        may_rewrite = purge.rewrite_remote()?;
    } else if may_rewrite {
        purge.find_strays(&[])?;
    }
    if let Err(error) = purge.erase_locally(may_rewrite) {
        purge.outcome.failures.push(error);
    }
    if scope == PurgeScope::Everywhere && purge.outcome.failures.is_empty() {
        let tip = purge.exchange.replica.state.tip;
        Progress::update(&store.state, |progress| progress.finish(client, tip))?;
    } else if purge.outcome.failures.is_empty() {
        Progress::update(&store.state, |progress| {
            progress.versions.remove(client);
        })?;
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
    consent: &'a ForeignConsent,
    exchange: Exchange<'a, StoreTarget<'a>>,
    rewriter: Rewriter,
    strays: Strays,
    outcome: HistoryOutcome,
}

impl<'a> Purge<'a> {
    fn open(
        session: &'a Session<'a>,
        client: &'a ClientId,
        consent: &'a ForeignConsent,
    ) -> Result<Self> {
        let exchange = StoreTarget::exchange(session, Store::open(session.state)?)?;
        Ok(Self {
            client,
            consent,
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
        let (objects, current) = (&replica.objects, replica.state.tip);
        let references = layout::history_references(objects)?;
        let tips = references.into_iter().map(|(_, target)| target);
        let tips = objects.commits_of(tips.chain(current).chain(other_tips.iter().copied()));
        let found = Strays::find(store, self.client, objects, &tips, current, objects)?;
        if self.strays.extend(found) {
            let strays = self.strays.clone();
            self.rewriter = Rewriter::new(objects, self.client.as_str())?
                .with_edit(move |objects, tree| strays.remove_from_store(objects, tree));
        }
        Ok(())
    }
}

/// Changes the manifest's file outside any plan, since a purge cannot be undone. The caller holds
/// the journal's lock.
fn edit_manifest(store: &Store, edit: impl FnOnce(&mut Manifest)) -> Result<()> {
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
    Ok(())
}
