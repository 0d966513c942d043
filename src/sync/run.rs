//! One sync: the exchange with the store's remote, and then those with the clients' own remotes.
//!
//! The store goes first because its manifest says where each client's notes may go. Afterwards the
//! store gets a pointer to what each client's remote accepted.

use std::collections::BTreeSet;
use std::sync::Mutex;

use super::exchange::{Direction, Exchange, Outcome};
use super::own_remotes::OwnRemotes;
use super::session::{Options, Session};
use super::targets::{ClientTarget, Handover, StoreTarget};
use super::{Problem, Report, layout, offboard, problem, purge, status};
use crate::error::{Error, Result};
use crate::fs::path::show;
use crate::git::{ObjectId, config};
use crate::store::{ClientId, State, Store, laptop};

/// Another laptop can push to the store while a client moves out of it, which takes one more round.
const MAX_ROUNDS: usize = 3;
const MAX_THREADS: usize = 32;

/// Fails only if nothing could be tried. What went wrong with a client or a remote is in the report.
pub fn run(state: &State, options: &Options) -> Result<Report> {
    // Taking the lock would create the state's folder on a machine without a store.
    existing_store(state)?;
    match Session::begin(state, options)? {
        Some(session) => run_in(&session),
        None => Ok(Report {
            problems: vec![Problem::busy()],
            ..Report::new(options.dry_run)
        }),
    }
}

/// A sync for a caller that has the session already, and so the lock.
pub(super) fn run_in(session: &Session) -> Result<Report> {
    let options = session.options;
    let mut store = existing_store(session.state)?;
    if !options.dry_run && !options.pull_only && store.exists() && has_remote(&store)? {
        let waiting = super::purge::waiting_purges(&store);
        laptop::check_in(&mut store, &waiting)?;
    }
    let mut exchange = StoreTarget::exchange(session, store)?;
    if !options.pull_only || !exchange.has_only_own_remotes() {
        exchange.converge(Direction::of(options));
    }
    let client_reports = sync_own_remotes(session, &mut exchange);

    let mut report = Report::new(options.dry_run);
    let store = exchange.finish(&mut report);
    for client_report in client_reports {
        report.merge(client_report);
    }
    if options.pull_only {
        return Ok(report);
    }
    report.problems.extend(offboard::set_aside(session, &store));
    report.problems.extend(problem::contested(&store));
    if !options.dry_run
        && let Err(error) = status::save(&store, &report).and_then(|()| purge::recheck(&store))
    {
        report.problems.push(Problem::failed(None, &error));
    }
    report.problems.extend(purge::waiting_problems(&store));
    Ok(report)
}

fn has_remote(store: &Store) -> Result<bool> {
    let file = layout::store_git_dir(&store.root).join("config");
    Ok(config::remote(&file)?.is_some())
}

fn existing_store(state: &State) -> Result<Store> {
    let store = Store::open(state)?;
    if store.exists() || layout::store_git_dir(&store.root).exists() {
        return Ok(store);
    }
    Err(
        Error::new(format!("there is no store in {}", show(&store.root))).hint(
            "`memroute assign CLIENT` starts one, and `memroute init --remote URL` joins one",
        ),
    )
}

fn sync_own_remotes(session: &Session, exchange: &mut Exchange<StoreTarget>) -> Vec<Report> {
    let mut reports = Vec::new();
    let mut done = BTreeSet::new();
    for _ in 0..MAX_ROUNDS {
        let handovers = exchange.hand_over(&done);
        if handovers.is_empty() {
            break;
        }
        // The store's remote may have a manifest that this laptop could not take, and that manifest
        // may say that a client has moved or gone.
        let direction = match exchange.outcome() {
            Outcome::Merged | Outcome::NoAnswer => Direction::of(session.options),
            Outcome::NotMerged => Direction::PullOnly,
        };
        let store = &exchange.target.store;
        let remotes = OwnRemotes::of(store, &exchange.replica);
        let results = in_parallel(handovers, |handover| {
            sync_client(session, store, &remotes, handover, direction)
        });
        let mut pointers = Vec::new();
        for (client, tip, report) in results {
            done.insert(client.clone());
            pointers.push((client, tip));
            reports.push(report);
        }
        if !exchange.push_pointers(pointers) {
            break;
        }
    }
    reports
}

/// Returns the client, its remote's tip if the exchange ended well, and what happened.
fn sync_client(
    session: &Session,
    store: &Store,
    remotes: &OwnRemotes,
    handover: Handover,
    direction: Direction,
) -> (ClientId, Option<ObjectId>, Report) {
    let client = handover.client.clone();
    let mut report = Report::new(session.options.dry_run);
    let tip = match ClientTarget::exchange(session, store, remotes, handover) {
        Ok(mut exchange) => {
            exchange.converge(direction);
            exchange.finish(&mut report)
        }
        Err(problem) => {
            report.add_skipped(&client, *problem);
            None
        }
    };
    (client.id, tip, report)
}

/// Each job gets a thread, up to a limit, because nearly all the time goes in waiting for remotes.
fn in_parallel<J: Send, R: Send>(jobs: Vec<J>, work: impl Fn(J) -> R + Sync) -> Vec<R> {
    let threads = jobs.len().min(MAX_THREADS);
    let queue = Mutex::new(jobs.into_iter().enumerate());
    let next_job = || queue.lock().ok()?.next();
    let mut results = Vec::new();
    std::thread::scope(|scope| {
        let worker = || {
            let mut done = Vec::new();
            while let Some((position, job)) = next_job() {
                done.push((position, work(job)));
            }
            done
        };
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(worker)).collect();
        for worker in workers {
            match worker.join() {
                Ok(done) => results.extend(done),
                Err(panic) => std::panic::resume_unwind(panic),
            }
        }
    });
    results.sort_by_key(|(position, _)| *position);
    results.into_iter().map(|(_, result)| result).collect()
}
