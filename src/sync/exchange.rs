//! The round of snapshot, fetch, merge and push with one remote.

use std::time::Duration;

use super::problem::Problem;
use super::remote_state::Push;
use super::replica::Replica;
use super::session::{Session, random};
use crate::error::{Error, Result};
use crate::fs::path::show;
use crate::git::{TransportError, TransportErrorKind};

/// Each lost race means that someone else's push landed, so a crowd gets through in turn.
const MAX_PUSHES: u64 = 24;
/// A remote that says no while its tip stands still is either busy with another push or means it.
const MAX_REFUSALS: usize = 3;

/// What travels to and from a remote: the store's clients and manifest, or one client.
pub trait Cargo {
    /// Takes a snapshot.
    fn record(&mut self, replica: &mut Replica) -> Result<()>;
    /// Merges the known tip into the live files.
    fn receive(&mut self, replica: &mut Replica) -> Result<()>;
    /// A commit on the known tip, if there is anything to send.
    fn propose(&mut self, replica: &Replica) -> Result<Option<Push>>;
    /// The last proposal is on the remote.
    fn accepted(&mut self);
}

/// Ends with nothing left to send or receive, or says why not. A remark is about HEAD, which is no note's concern.
pub fn converge(session: &Session, replica: &mut Replica, cargo: &mut impl Cargo) -> Vec<Problem> {
    let mut is_merged = false;
    let outcome = exchange(session, replica, cargo, &mut is_merged);
    let mut upkeep = if is_merged {
        replica.settle_head()
    } else {
        Ok(())
    };
    if outcome.is_ok() && session.deadline.is_none() {
        upkeep = upkeep.and_then(|()| replica.objects.pack_if_needed());
    }
    let trouble = outcome
        .err()
        .map(|trouble| Problem::of_remote(replica, trouble));
    trouble
        .into_iter()
        .chain(
            upkeep
                .err()
                .map(|error| Problem::remark(replica.owner.as_ref(), error.message)),
        )
        .collect()
}

fn exchange(
    session: &Session,
    replica: &mut Replica,
    cargo: &mut impl Cargo,
    is_merged: &mut bool,
) -> Result<(), TransportError> {
    let options = session.options;
    if replica.objects.is_mid_operation() {
        let message = format!(
            "a merge or rebase is under way in {}",
            show(&replica.objects.git_dir)
        );
        return Err(Error::new(message)
            .hint("finish or abort it with git, then sync again")
            .into());
    }
    if replica.remote.is_none() {
        return Ok(cargo.record(replica)?);
    }
    let early = (!replica.knows_head()?).then(|| replica.fetch(session));
    cargo.record(replica)?;
    let mut is_fresh = early.transpose()?.is_some();
    // With changes to send, a push that succeeds proves that there was nothing to fetch.
    if !is_fresh && (!replica.is_current() || options.pull_only || options.dry_run) {
        replica.fetch(session)?;
        is_fresh = true;
    }
    let mut refusals = 0;
    for attempt in 0..MAX_PUSHES {
        cargo.receive(replica)?;
        *is_merged = true;
        let proposal = if options.pull_only {
            None
        } else {
            cargo.propose(replica)?
        };
        let failure = match proposal.map(|push| {
            if options.dry_run {
                Ok(())
            } else {
                replica.push(session, push)
            }
        }) {
            None if is_fresh => return Ok(()),
            None => None,
            Some(Ok(())) => {
                cargo.accepted();
                return Ok(());
            }
            Some(Err(trouble))
                if !matches!(
                    trouble.kind,
                    TransportErrorKind::Unreachable | TransportErrorKind::Rejected
                ) =>
            {
                return Err(trouble);
            }
            Some(Err(trouble)) => Some(trouble),
        };
        if attempt > 1 {
            std::thread::sleep(Duration::from_millis(random() % (20 * attempt)));
        }
        let tip = replica.state.tip;
        replica.fetch(session)?;
        (is_fresh, *is_merged) = (true, replica.state.tip == tip);
        if let Some(trouble) = failure.filter(|_| replica.state.tip == tip) {
            refusals += 1;
            if refusals == MAX_REFUSALS || trouble.kind == TransportErrorKind::Unreachable {
                return Err(trouble);
            }
        }
    }
    Err(TransportError::new(
        TransportErrorKind::Rejected,
        Error::new("others kept pushing first").hint("run `memroute sync` again"),
    ))
}
