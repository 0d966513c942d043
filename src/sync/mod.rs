//! The same notes on every laptop: snapshot, fetch, merge, update the live folder, push.
//!
//! For each client the ledger keeps a *base*: the version on the remote that the live folder derives
//! from. What differs between the base and the remote's tip is merged into the live folder, and what
//! then differs between the live folder and the base is pushed, as one commit on that tip.

pub mod connect;
mod exchange;
mod exposure;
mod folder;
pub mod gitmodules;
mod layout;
mod listing;
pub mod notes;
mod offboard;
mod own;
mod pending_writes;
mod problem;
mod remote_state;
mod replica;
mod report;
mod session;
mod shared;
mod status;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc;
use std::time::Duration;

pub use exposure::{Exposure, Exposures};
pub use folder::deletions::expect_deletions;
pub use offboard::{Remains, purge, remains};
pub use problem::{Problem, ProblemKind};
pub use report::{ClientReport, NoteChange, NoteChangeKind, Report};
pub use session::{DEFAULT_TIMEOUT, Options};
pub use status::{ClientStatus, SyncStatus, has_local_changes, status};

use crate::error::{Error, Result};
use crate::store::{Client, ClientId, State, Store};
use own::Pass;
use session::Session;
use shared::Shared;

/// How long clients' own remotes wait for the store's, whose manifest may say that one has moved or gone.
const HEAD_START: Duration = Duration::from_secs(1);
/// Another laptop can push to the store while a client moves out of it, which takes one more round.
const ROUNDS: usize = 3;

/// Fails only if nothing could be tried. What went wrong with a client or a remote is in the report.
pub fn run(state: &State, options: &Options) -> Result<Report> {
    let mut report = Report {
        dry_run: options.dry_run,
        ..Report::default()
    };
    existing_store(state)?;
    let Some(session) = Session::begin(state, options)? else {
        report.problems.push(Problem::busy());
        return Ok(report);
    };
    let mut shared = Shared::open(&session, existing_store(state)?)?;
    let mut passes = sync_store(&session, &mut shared);
    for _ in 0..ROUNDS {
        let done = |client: &Client| passes.iter().any(|pass| pass.folder.client.id == client.id);
        let due = shared
            .with_own_remote()
            .into_iter()
            .filter(|it| !done(it) || shared.has_more_for(&it.id));
        let due: Vec<Client> = due.collect();
        let jobs = due
            .into_iter()
            .filter_map(|client| shared.hand_over(client))
            .collect();
        passes.extend(own::sync_all(&session, shared.store(), jobs));
        if !shared.point_to(&passes) {
            break;
        }
    }
    let store = shared.finish(&mut report);
    passes.into_iter().for_each(|pass| pass.add_to(&mut report));
    if !options.pull_only {
        report
            .problems
            .extend(offboard::set_aside(&session, &store));
        report.problems.extend(problem::contested(&store));
        if !options.dry_run {
            report.problems.extend(
                status::save(&store, &report)
                    .err()
                    .map(|error| Problem::failed(None, &error)),
            );
        }
    }
    Ok(report)
}

/// The first exchange with the store's remote, and with others beside it if that one is slow.
fn sync_store<'a>(session: &'a Session<'a>, shared: &mut Shared<'a>) -> Vec<Pass<'a>> {
    let early: Vec<Client> = shared
        .with_own_remote()
        .into_iter()
        .filter(|it| !shared.holds(&it.id))
        .collect();
    if early.is_empty() {
        shared.converge();
        return Vec::new();
    }
    let store = shared.store().clone();
    let jobs = early
        .into_iter()
        .map(|client| own::Job {
            client,
            inheritance: None,
        })
        .collect::<Vec<_>>();
    if session.options.pull_only && session.options.clients.len() == jobs.len() {
        return own::sync_all(session, &store, jobs);
    }
    std::thread::scope(|scope| {
        let (running, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            shared.converge();
            drop(running);
        });
        match ended.recv_timeout(HEAD_START) {
            Err(mpsc::RecvTimeoutError::Timeout) => own::sync_all(session, &store, jobs),
            _ => Vec::new(),
        }
    })
}

fn existing_store(state: &State) -> Result<Store> {
    let store = Store::open(state)?;
    match store.exists() || layout::store_git_dir(&store.root).exists() {
        true => Ok(store),
        false => Err(Error::new(format!(
            "there is no store in {}",
            crate::fs::path::show(&store.root)
        ))
        .hint("`memroute assign CLIENT` starts one, and `memroute init --remote URL` joins one")),
    }
}

fn joined<T>(thread: std::thread::ScopedJoinHandle<'_, T>) -> T {
    thread
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// A version of each client's folder, where `None` is an empty one.
type Versions = BTreeMap<ClientId, Option<crate::git::ObjectId>>;
type Paths = BTreeSet<String>;
