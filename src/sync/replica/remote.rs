//! Keeping the record of the remote true through fetches and pushes.
//!
//! A push is recorded as unconfirmed before it starts, since it may land although its answer is
//! lost. The answer confirms it, or else the next fetch: a push that is in the new tip's history
//! has landed, one whose parent is still the tip may yet land, and any other never will.

use std::collections::HashMap;

use super::Replica;
use crate::error::{Error, Result};
use crate::git::config::NamedRemote;
use crate::git::{Entry, Fetched, ObjectId, RemoteUrl, Scratch, Transport, TransportError};
use crate::store::MANIFEST_FILE;
use crate::store::{ClientId, State};
use crate::sync::encryption::keyring;
use crate::sync::layout::DISPLACED_REFS;
use crate::sync::remote_state::{LeftRemote, Push, TIP_REF};
use crate::sync::session::{BRANCH_TRAILER, HISTORY_TRAILER, Options, Session, random};

/// A remote that never takes a push would otherwise grow the record for ever.
const MAX_UNCONFIRMED: usize = 16;

impl Replica {
    /// The branch to fetch, unless the remote has to say.
    pub fn branch(&self) -> Result<Option<String>> {
        match &self.state.branch {
            Some(branch) => Ok(Some(branch.clone())),
            None => self.objects.upstream(),
        }
    }

    /// Whether the last exchange with this remote ended well, so that a push is worth a try
    /// without a fetch.
    pub fn is_current(&self) -> bool {
        self.state.tip.is_some()
            && self.state.url.as_ref() == self.remote.as_ref().map(|remote| &remote.url)
            && self.state.head == self.state.tip
            && self.state.unconfirmed.is_empty()
    }

    /// Fetches `branch`, or the remote's default. [`Self::record_fetch`] takes account of the result.
    pub fn fetch(
        &mut self,
        session: &Session,
        branch: Option<&str>,
    ) -> Result<Fetched, TransportError> {
        let transport = self.transport(session)?;
        if !self.objects.read_only {
            return transport.fetch(branch);
        }
        let scratch = transport.fetch_to_scratch(branch)?;
        let fetched = scratch.fetched.clone();
        if fetched.tip.is_some() {
            self.objects.borrow_from(&scratch.objects)?;
        }
        self.downloads.push(scratch);
        Ok(fetched)
    }

    /// Fetches every branch and tag into a temporary repo, and returns the commits that they lead to.
    /// This replica can read them for as long as that repo exists.
    pub fn borrow_everything(&self, state: &State) -> Result<(Scratch, Vec<ObjectId>)> {
        let options = Options {
            dry_run: true,
            ..Options::default()
        };
        let session = Session::under_callers_lock(state, &options);
        let transport = self.transport(&session)?;
        let scratch = transport.fetch_to_scratch(self.branch()?.as_deref())?;
        let others = transport.fetch_other_references(&scratch.objects, &scratch.fetched.branch)?;
        let targets = others.into_iter().map(|(_, target)| target);
        let tips = scratch
            .objects
            .commits_of(targets.chain(scratch.fetched.tip));
        if !tips.is_empty() {
            self.objects.borrow_from(&scratch.objects)?;
        }
        Ok((scratch, tips))
    }

    pub fn transport(&self, session: &Session) -> Result<Transport<'_>> {
        match &self.remote {
            Some(remote) => Ok(self.transport_to(session, remote)),
            None => Err(Error::new("there is no remote")),
        }
    }

    pub fn transport_to<'a>(&'a self, session: &Session, remote: &'a NamedRemote) -> Transport<'a> {
        Transport {
            objects: &self.objects,
            work_tree: &self.root,
            remote,
            client: self.owner.as_ref().map(ClientId::as_str),
            keyring: keyring(session.state),
            trusted: self.owner.is_none(),
            timeout: session.options.timeout,
            deadline: session.deadline,
        }
    }

    pub fn record_fetch(&mut self, fetched: &Fetched) -> Result<()> {
        let before = self.state.clone();
        let is_other_remote = self.record_url();
        let shared = self.objects.common_ancestor(before.tip, fetched.tip)?;
        if shared != before.tip {
            self.rewind_to(shared, fetched.tip, is_other_remote)?;
        }
        for push in std::mem::take(&mut self.state.unconfirmed) {
            if self.objects.descends(fetched.tip, push.commit)? {
                self.state.confirm(&push);
            } else if push.parent == fetched.tip {
                self.state.unconfirmed.push(push);
            }
        }
        if before.branch.as_ref() != Some(&fetched.branch) {
            // A laptop that joins learns from the last commit which branch the others use.
            let used = match before.branch.clone() {
                Some(branch) => Some(branch),
                None => self.last_branch_pushed_to(fetched.tip)?,
            };
            self.state.left_branch = used.filter(|branch| *branch != fetched.branch);
            self.state.branch = Some(fetched.branch.clone());
        }
        self.state.tip = fetched.tip;
        if before.tip != fetched.tip {
            self.objects.set_own_reference(TIP_REF, fetched.tip)?;
        }
        self.rebase_onto_head()?;
        if self.state != before {
            self.save()?;
        }
        Ok(())
    }

    /// Records the URL that was just fetched from. Returns whether the last fetch used another.
    fn record_url(&mut self) -> bool {
        let url = self.url();
        let current = self.remote.as_ref().map(|remote| remote.url.clone());
        let Some(earlier) = std::mem::replace(&mut self.state.url, current) else {
            return false;
        };
        if RemoteUrl::public(&earlier) == url {
            return false;
        }
        self.state.ignored_branch = None;
        if self.owner.is_none() {
            // A remote that is still to be told is the one that other laptops know.
            let untold = self.state.left_remote.take();
            let untold = untold.filter(|left| RemoteUrl::public(&left.url) != url);
            self.state.left_remote = untold.or(Some(LeftRemote {
                url: earlier,
                branch: self.state.branch.clone(),
                failures: 0,
            }));
        }
        true
    }

    fn last_branch_pushed_to(&self, tip: Option<ObjectId>) -> Result<Option<String>> {
        for commit in self.objects.lineage(tip) {
            if let Some(branch) = commit?.trailer(BRANCH_TRAILER) {
                let is_valid = git2::Reference::is_valid_name(&format!("refs/heads/{branch}"));
                return Ok(is_valid.then(|| branch.to_owned()));
            }
        }
        Ok(None)
    }

    /// The remote was rewritten, restored or replaced, and `shared` is all that `tip` has of the old
    /// history. A note that it lacks now was not deleted by anyone, so the bases go back to `shared`.
    ///
    /// A base stays if the new commits have the version of the old tip, as they do after a purge.
    fn rewind_to(
        &mut self,
        shared: Option<ObjectId>,
        tip: Option<ObjectId>,
        is_other_remote: bool,
    ) -> Result<()> {
        let old_tip = self.state.tip;
        if let Some(old_tip) = old_tip {
            self.objects
                .set_own_reference(&format!("{DISPLACED_REFS}{old_tip}"), Some(old_tip))?;
        }
        let at_old_tip = self.folders_in(old_tip)?;
        let mut lost = at_old_tip.clone();
        let mut lost_manifest = self.manifest_in(old_tip)?;
        let new_commits = self
            .objects
            .commits_between(shared.as_slice(), tip.as_slice())?;
        for &commit in new_commits.iter().rev() {
            if lost.is_empty() && lost_manifest.is_none() {
                break;
            }
            let tree = self.objects.tree_of(Some(commit))?;
            if self.owner.is_some() {
                lost.retain(|_, folder| Some(*folder) != tree);
                continue;
            }
            let entries = HashMap::<_, _>::from_iter(self.objects.entries(tree)?);
            let entry = |name: &str| entries.get(name.as_bytes()).copied();
            lost.retain(|client, folder| entry(client.as_str()) != Some(Entry::Folder(*folder)));
            lost_manifest.take_if(|blob| entry(MANIFEST_FILE) == Some(Entry::File(*blob)));
        }

        if self.owner.is_none() && !lost.is_empty() {
            let strays = self.strays_in_manifest(tip)?;
            for (client, folder) in lost.clone() {
                if self.has_folder_without(&new_commits, &client, folder, &strays)? {
                    lost.remove(&client);
                }
            }
        }

        let at_shared = self.folders_in(shared)?;
        for (client, base) in std::mem::take(&mut self.state.bases) {
            if at_old_tip.get(&client) != Some(&base) {
                // The live folder was behind the old tip, or partly merged.
                let is_continued = at_old_tip.contains_key(&client) && !lost.contains_key(&client);
                self.state.set_base(&client, is_continued.then_some(base));
            } else if lost.contains_key(&client) {
                self.state
                    .set_base(&client, at_shared.get(&client).copied());
            } else {
                self.state.set_base(&client, Some(base));
            }
        }
        // After a squash, the old base still tells this laptop's changes to the manifest from
        // values that are merely stale. On another remote it means nothing.
        let manifest = self.manifest_in(shared)?;
        if lost_manifest.is_some() && (manifest.is_some() || is_other_remote) {
            self.state.manifest = manifest;
        }
        Ok(())
    }

    /// Makes the commit to push on the known tip.
    pub fn write_commit(
        &self,
        session: &Session,
        tree: Option<ObjectId>,
        subject: &str,
    ) -> Result<ObjectId> {
        let mut message = session.message(subject)?;
        if let Some(branch) = &self.state.branch {
            message += &format!("{BRANCH_TRAILER}: {branch}\n");
        }
        if self.owner.is_some() && self.state.first_commit.is_none() {
            message += &format!("{HISTORY_TRAILER}: {:016x}\n", random());
        }
        self.transport(session)?
            .write_commit(tree, self.state.tip, &message)
    }

    /// After a push that landed, [`Self::settle_head`] saves the state.
    pub fn push(&mut self, session: &Session, push: &Push) -> Result<(), TransportError> {
        let excess = self.state.unconfirmed.len().saturating_sub(MAX_UNCONFIRMED);
        self.state.unconfirmed.drain(..excess);
        self.state.unconfirmed.push(push.clone());
        self.state.next_head.get_or_insert(push.commit);
        let last_sent = self.objects.reference(TIP_REF);
        self.objects.set_own_reference(TIP_REF, Some(push.commit))?;
        self.save()?;

        let branch = self.state.branch.as_deref().unwrap_or_default();
        let answer = self
            .transport(session)?
            .push(branch, push.commit, push.parent);
        if answer.as_ref().is_err_and(|failure| failure.is_certain) {
            self.state.unconfirmed.pop();
            self.objects.set_own_reference(TIP_REF, last_sent)?;
        }
        if answer.is_ok() {
            self.state.unconfirmed.clear();
            self.state.confirm(push);
            self.state.tip = Some(push.commit);
        } else {
            self.state
                .next_head
                .take_if(|commit| *commit == push.commit);
            self.save()?;
        }
        answer
    }
}
