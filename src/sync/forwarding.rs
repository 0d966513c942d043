//! Telling the other laptops that this one has left a remote or a branch.
//!
//! A laptop with something to send pushes without a fetch, and learns nothing if the push succeeds.
//! So the place that was left gets one last commit. The next push there is refused, and the fetch
//! that follows shows the new default branch, or a manifest that says where the store has gone.

use super::problem::Problem;
use super::remote_state::LeftRemote;
use super::replica::Replica;
use super::session::Session;
use crate::error::{Error, Result};
use crate::git::config::{NamedRemote, ORIGIN};
use crate::git::{Entry, RemoteUrl};
use crate::store::{MANIFEST_FILE, Manifest};
use crate::text::shell_word;

/// A remote that is gone for good must not slow down every sync.
const MAX_FAILURES: u32 = 5;
const BRANCH_SUBJECT: &str = "Point to the new default branch";

/// The error for a remote whose manifest says that the store has moved to `url`.
pub fn moved_error(remote: &str, url: &str) -> Error {
    match RemoteUrl::parse(url) {
        Ok(url) => Error::new(format!("the store has moved from {remote} to {url}")).hint(format!(
            "run `memroute init --remote {}`",
            shell_word(&url.to_string())
        )),
        Err(_) => Error::new(format!("the store has moved away from {remote}"))
            .hint("run `memroute init --remote URL` with the URL that your other laptop uses"),
    }
}

/// Whether this laptop is coming back from `url`, or is there already, so that a manifest which
/// points to `url` is out of date.
pub fn is_moving_back(replica: &Replica, url: &str) -> bool {
    let left = replica.state.left_remote.as_ref().map(|left| &left.url);
    let mut known = replica.state.url.iter().chain(left);
    replica.url() == url || known.any(|known| RemoteUrl::public(known) == url)
}

/// Call this after an exchange that ended well. Returns remarks for the user.
pub fn tell_other_laptops(session: &Session, replica: &mut Replica) -> Vec<Problem> {
    if replica.state.left_branch.is_none() && replica.state.left_remote.is_none() {
        return Vec::new();
    }
    let mut remarks = Vec::new();
    if let Some(branch) = replica.state.left_branch.take() {
        // If this fails, the others still see the new default branch at their next fetch.
        let _ = mark_branch(session, replica, &branch);
    }
    if let Some(left) = replica.state.left_remote.take() {
        remarks.extend(leave_remote(session, replica, left));
    }
    if let Err(error) = replica.save() {
        remarks.push(Problem::failed(replica.owner.as_ref(), &error));
    }
    remarks
}

fn mark_branch(session: &Session, replica: &Replica, branch: &str) -> Result<()> {
    let transport = replica.transport(session)?;
    let fetched = transport.fetch(Some(branch))?;
    let Some(tip) = fetched.tip.filter(|_| fetched.branch == branch) else {
        return Ok(());
    };
    let last = replica.objects.commit(tip)?;
    let is_ours = replica
        .objects
        .common_ancestor(Some(tip), replica.state.tip)?
        .is_some();
    if !is_ours || last.message.starts_with(BRANCH_SUBJECT) {
        return Ok(());
    }
    let commit = transport.write_commit(last.tree, Some(tip), &session.message(BRANCH_SUBJECT)?)?;
    Ok(transport.push(branch, commit, Some(tip))?)
}

fn leave_remote(session: &Session, replica: &mut Replica, mut left: LeftRemote) -> Option<Problem> {
    let old_url = RemoteUrl::public(&left.url);
    let new_url = replica.url();
    let marked = mark_remote(session, replica, &left);
    if marked == Ok(OldRemote::SameRepo) {
        return None;
    }
    let former = &mut replica.state.former_remotes;
    former.retain(|url| *url != old_url && *url != new_url);
    former.push(old_url.clone());
    let message = match marked {
        Ok(OldRemote::Marked) => {
            format!("{old_url} now tells your other laptops that the store has moved")
        }
        Ok(_) => return None,
        Err(error) => {
            left.failures += 1;
            if left.failures < MAX_FAILURES {
                replica.state.left_remote = Some(left);
            }
            format!("your other laptops were not told that the store has moved: {error}")
        }
    };
    let hint = format!(
        "on each of them, run `memroute init --remote {}`",
        shell_word(&new_url)
    );
    Some(Problem::remark(None, message).hint(hint))
}

#[derive(PartialEq, Eq)]
enum OldRemote {
    /// It is the new remote under another URL.
    SameRepo,
    /// It holds no store, or already says that the store has moved.
    Unused,
    Marked,
}

/// The exchange has just pushed a commit to the new remote, so a repo that has it is the same repo.
fn mark_remote(session: &Session, replica: &Replica, left: &LeftRemote) -> Result<OldRemote> {
    let remote = NamedRemote {
        name: ORIGIN.into(),
        url: left.url.clone(),
    };
    let transport = replica.transport_to(session, &remote);
    let scratch = transport.fetch_to_scratch(left.branch.as_deref())?;
    let (objects, fetched) = (&scratch.objects, &scratch.fetched);
    if let Some(pushed) = replica.state.tip
        && objects.descends(fetched.tip, pushed)?
    {
        return Ok(OldRemote::SameRepo);
    }
    let tree = objects.tree_of(fetched.tip)?;
    let bytes = objects.read_at(tree, MANIFEST_FILE)?;
    let mut manifest = Manifest::parse_if_present(MANIFEST_FILE.as_ref(), bytes.as_deref())?;
    if bytes.is_none() || manifest.moved_to.is_some() {
        return Ok(OldRemote::Unused);
    }
    manifest.set_moved_to(Some(replica.url()));
    let blob = objects.write(&manifest.to_bytes()?)?;
    let tree = objects.patch(tree, &[(MANIFEST_FILE, Some(Entry::File(blob)))])?;
    let message = session.message("Point to the store's new remote")?;
    let commit = objects.write_commit(tree, fetched.tip, &message)?;
    transport.push_from(&scratch, commit)?;
    Ok(OldRemote::Marked)
}
