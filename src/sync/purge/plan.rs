//! What a purge would do to the history, found without changing anything.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use super::PurgeScope;
use super::search::Search;
use super::strays::Strays;
use crate::error::{Error, Result};
use crate::fs::path::slashed;
use crate::git::{ObjectId, Objects, Rewriter};
use crate::store::{ClientId, Store};
use crate::sync::replica::Replica;
use crate::sync::session::is_by_memroute;
use crate::text::{count, listed, printable, shell_word};

/// A purge sends the whole history again.
pub const TIMEOUT: Duration = Duration::from_secs(600);
const MAX_AUTHORS_NAMED: usize = 5;

pub struct HistoryPlan {
    /// `None` if the store has no remote, or the purge does not reach it.
    pub remote: Option<RemotePlan>,
    /// The commits that would be rewritten, and that memroute did not make.
    foreign: HashSet<ObjectId>,
    authors: BTreeSet<String>,
    /// Whether the user has agreed to any commit of others, and not only to those in `foreign`.
    may_rewrite_any: bool,
    /// What was read for the plan, which the purge need not read again.
    pub(super) search: Search,
}

#[derive(Debug)]
pub struct RemotePlan {
    /// Without credentials.
    pub url: String,
    /// How many of its commits would be rewritten, on any branch, or why it could not be asked. It
    /// is 0 exactly if its history has no note of the client.
    pub commits: Result<usize>,
}

impl HistoryPlan {
    /// Asks the remote for all its branches and tags.
    pub fn of(store: &Store, client: &ClientId, scope: PurgeScope) -> Result<Self> {
        let mut plan = Self {
            remote: None,
            foreign: HashSet::new(),
            authors: BTreeSet::new(),
            may_rewrite_any: false,
            search: Search::new(client),
        };
        let replica = Replica::read_only(&store.root, None)?;
        if !replica.objects.git_dir.exists()
            || (scope == PurgeScope::ThisLaptop && replica.remote.is_some())
        {
            return Ok(plan);
        }
        if replica.objects.is_shallow() {
            let hint = format!(
                "run `git -C {} fetch --unshallow` first",
                shell_word(&slashed(&store.root))
            );
            return Err(Error::new(
                "the store is a shallow clone, so its history cannot be rewritten",
            )
            .hint(hint));
        }
        let objects = &replica.objects;
        plan.search.read_laptop(store, objects)?;
        plan.search.read_local_history(&replica)?;
        // This holds the fetched objects, which `objects` borrows.
        let mut download = None;
        if replica.remote.is_some() {
            let tips = replica
                .borrow_everything(&store.state)
                .map(|(scratch, tips)| {
                    download = Some(scratch);
                    tips
                });
            let tip = download.as_ref().and_then(|scratch| scratch.fetched.tip);
            let search = &mut plan.search;
            search.read_history(objects, tips.as_deref().unwrap_or_default())?;
            search.check_moves_have_synced(store, &replica, tip)?;
            let strays = search.strays(store, objects, tip)?;
            plan.remote = Some(RemotePlan {
                url: replica.url(),
                commits: tips.and_then(|tips| plan.add(objects, client, &tips, &strays)),
            });
        }
        let tips = objects.commits_of(users_references(&replica)?);
        if !tips.is_empty() {
            let strays = plan.search.strays(store, objects, replica.state.tip)?;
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

    /// Agrees to rewriting commits of others that this plan has not seen, too.
    pub fn allow_any_rewrite(&mut self) {
        self.may_rewrite_any = true;
    }

    /// Fails if `rewriter` has replaced a commit of others that the user was not asked about.
    pub(super) fn check_consent(&self, objects: &Objects, rewriter: &Rewriter) -> Result<()> {
        if self.may_rewrite_any {
            return Ok(());
        }
        for id in rewriter.replaced() {
            if !self.foreign.contains(id) && !is_by_memroute(&objects.commit(*id)?) {
                return Err(Error::new(
                    "the remote has a new commit that memroute did not make",
                ));
            }
        }
        Ok(())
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
