//! What a purge would do to the history, found without changing anything.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use super::PurgeScope;
use super::strays::{Strays, check_moves_have_synced};
use crate::error::{Error, Result};
use crate::fs::path::argument;
use crate::git::{ObjectId, Objects, Rewriter};
use crate::store::{ClientId, Store};
use crate::sync::replica::Replica;
use crate::sync::session::is_by_memroute;
use crate::text::{count, listed, printable};

/// A purge sends the whole history again.
pub const TIMEOUT: Duration = Duration::from_secs(600);
const MAX_AUTHORS_NAMED: usize = 5;

#[derive(Debug, Default)]
pub struct HistoryPlan {
    /// `None` if the store has no remote, or the purge does not reach it.
    pub remote: Option<RemotePlan>,
    /// The commits that would be rewritten, and that memroute did not make.
    foreign: HashSet<ObjectId>,
    authors: BTreeSet<String>,
}

#[derive(Debug)]
pub struct RemotePlan {
    /// Without credentials.
    pub url: String,
    /// How many of its commits would be rewritten, on any branch, or why it could not be asked. It
    /// is 0 exactly if its history has no note of the client.
    pub commits: Result<usize>,
}

/// Which commits that memroute did not make may be rewritten.
pub enum ForeignConsent {
    All,
    /// Those that the user was asked about.
    Only(HashSet<ObjectId>),
}

impl HistoryPlan {
    /// Asks the remote for all its branches and tags.
    pub fn of(store: &Store, client: &ClientId, scope: PurgeScope) -> Result<Self> {
        let mut plan = Self::default();
        let replica = Replica::read_only(&store.root, None)?;
        if !replica.objects.git_dir.exists()
            || (scope == PurgeScope::ThisLaptop && replica.remote.is_some())
        {
            return Ok(plan);
        }
        if replica.objects.is_shallow() {
            let hint = format!(
                "run `git -C {} fetch --unshallow` first",
                argument(&store.root)
            );
            return Err(Error::new(
                "the store is a shallow clone, so its history cannot be rewritten",
            )
            .hint(hint));
        }
        if replica.remote.is_some() {
            let download = replica.fetch_everything(&store.state);
            let scratch = download.as_ref().ok().map(|(scratch, _)| scratch);
            check_moves_have_synced(store, client, &replica, scratch)?;
            let commits = download.and_then(|(scratch, tips)| {
                let (objects, current) = (&scratch.objects, scratch.fetched.tip);
                let strays =
                    Strays::find(store, client, objects, &tips, current, &replica.objects)?;
                plan.add(objects, client, &tips, &strays)
            });
            plan.remote = Some(RemotePlan {
                url: replica.url(),
                commits,
            });
        }
        let objects = &replica.objects;
        let tips = objects.commits_of(users_references(&replica)?);
        if !tips.is_empty() {
            let strays = Strays::find(store, client, objects, &tips, replica.state.tip, objects)?;
            plan.add(objects, client, &tips, &strays)?;
        }
        Ok(plan)
    }

    /// Returns how many commits would be rewritten.
    fn add(
        &mut self,
        objects: &Objects,
        client: &ClientId,
        tips: &[ObjectId],
        strays: &Strays,
    ) -> Result<usize> {
        let affected = objects.commits_to_rewrite(tips, |commit| {
            Ok(objects.any_has_folder([commit], client.as_str())?
                || strays.are_in(objects, &[commit])?)
        })?;
        for id in &affected {
            let commit = objects.commit(*id)?;
            if !is_by_memroute(&commit) {
                self.foreign.insert(*id);
                self.authors.extend(commit.author);
            }
        }
        Ok(affected.len())
    }

    /// Whether the remote's history has notes of the client, or could not be asked.
    pub fn may_rewrite_remote(&self) -> bool {
        !matches!(self.remote, None | Some(RemotePlan { commits: Ok(0), .. }))
    }

    /// What would be rewritten, in words that follow "Would rewrite".
    pub fn describe(&self) -> Vec<String> {
        let mut lines = Vec::new();
        match &self.remote {
            None | Some(RemotePlan { commits: Ok(0), .. }) => {}
            Some(RemotePlan { url, commits: Ok(commits) }) => lines.push(format!(
                "{} on {url} and on this laptop, with a forced push; the other clients keep their history",
                count(*commits, "commit")
            )),
            Some(RemotePlan { url, commits: Err(error) }) => {
                lines.push(format!("the history of {url}, but that failed just now: {error}"));
            }
        }
        lines.extend(self.describe_foreign());
        lines
    }

    /// The commits of other authors in words, if any would be rewritten.
    pub fn describe_foreign(&self) -> Option<String> {
        if self.foreign.is_empty() {
            return None;
        }
        let named = self.authors.iter().take(MAX_AUTHORS_NAMED);
        let mut authors: Vec<String> = named
            .map(|author| format!("{:.60}", printable(author)))
            .collect();
        if self.authors.len() > authors.len() {
            authors.push("others".to_owned());
        }
        Some(format!(
            "{} that memroute did not make, by {}",
            count(self.foreign.len(), "commit"),
            listed(authors)
        ))
    }

    /// Consent to exactly the commits of this plan.
    pub fn into_consent(self) -> ForeignConsent {
        ForeignConsent::Only(self.foreign)
    }
}

/// The targets of the branches, tags and stash that are the user's alone. The other refs follow the
/// remote or are memroute's.
fn users_references(replica: &Replica) -> Result<Vec<ObjectId>> {
    let mut references = replica.objects.all_references()?;
    let head = replica.objects.head();
    references.retain(|(name, target)| {
        let follows_remote = replica.remote.is_some() && Some(*target) == head;
        !follows_remote && !name.starts_with("refs/memroute/") && !name.starts_with("refs/remotes/")
    });
    Ok(references.into_iter().map(|(_, target)| target).collect())
}

impl ForeignConsent {
    /// Fails if someone has pushed a commit of their own since the user was asked.
    pub(super) fn check(&self, objects: &Objects, rewriter: &Rewriter) -> Result<()> {
        let Self::Only(agreed) = self else {
            return Ok(());
        };
        for id in rewriter.replaced() {
            if !agreed.contains(id) && !is_by_memroute(&objects.commit(*id)?) {
                return Err(Error::new(
                    "the remote has a new commit that memroute did not make",
                ));
            }
        }
        Ok(())
    }
}
