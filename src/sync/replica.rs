//! One repo and its remote, with the state kept true through fetches, pushes and moves of HEAD.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::listing::Listing;
use super::pending_writes;
use super::remote_state::{Push, RemoteState, TIP_REF};
use super::session::Session;
use super::{joined, layout};
use crate::error::{Error, Result};
use crate::fs;
use crate::fs::path::{argument, show};
use crate::git::config::{self, NamedRemote};
use crate::git::{Entry, Fetched, ObjectId, Objects, Scratch, Transport, TransportError};
use crate::store::{ClientId, MANIFEST_FILE, Store};

/// A remote that never takes a push would otherwise grow the state for ever.
const MAX_UNCONFIRMED: usize = 16;

pub struct Replica {
    pub objects: Objects,
    pub state: RemoteState,
    pub remote: Option<NamedRemote>,
    /// The client whose own repo this is; `None` for the store's.
    pub owner: Option<ClientId>,
    root: PathBuf,
    /// What a dry run fetches into.
    scratch: Option<Scratch>,
    /// The commit that this sync has put in git's index.
    staged: Option<ObjectId>,
}

impl Replica {
    /// Makes the repo if there is none, and takes up what a killed sync left.
    pub fn open(session: &Session, root: &Path, owner: Option<&ClientId>) -> Result<Self> {
        if session.options.dry_run {
            return Self::read_only(root, owner);
        }
        let git_dir = git_dir(root, owner);
        if owner.is_none() && git_dir != root.join(".git") && !git_dir.exists() {
            return Err(Error::new(format!(
                "the store's git directory {} is gone",
                show(&git_dir)
            ))
            .hint(format!(
                "put it back, or delete {} to start a new one",
                argument(&root.join(".git"))
            )));
        }
        if !git_dir.exists() {
            Objects::create(&git_dir)?;
        }
        let replica = Self::with(Objects::open(&git_dir)?, root, owner)?;
        pending_writes::release_all(root, &replica.state.pending_writes)?;
        if let (Some(_), Some(remote), Some(branch)) = (
            replica.state.next_head,
            &replica.remote,
            &replica.state.branch,
        ) {
            replica.objects.release_head(&remote.name, branch)?;
        }
        Ok(replica)
    }

    pub fn read_only(root: &Path, owner: Option<&ClientId>) -> Result<Self> {
        Self::with(Objects::read_only(&git_dir(root, owner))?, root, owner)
    }

    /// The repo that the client syncs through, for reading.
    pub fn of(store: &Store, client: &ClientId) -> Result<Self> {
        Self::own_of(store, client)?.map_or_else(|| Self::read_only(&store.root, None), Ok)
    }

    /// The client's own repo, if it has a remote of its own.
    pub fn own_of(store: &Store, client: &ClientId) -> Result<Option<Self>> {
        store
            .manifest
            .remote_of(client)
            .map(|_| Self::read_only(&store.root, Some(client)))
            .transpose()
    }

    fn with(objects: Objects, root: &Path, owner: Option<&ClientId>) -> Result<Self> {
        let (mut state, remote) = (
            RemoteState::load(&objects)?,
            config::remote(&objects.git_dir.join("config"))?,
        );
        if state.next_head.is_some() && state.next_head == objects.head() {
            state.head = state.next_head;
        }
        let (owner, root) = (owner.cloned(), root.to_owned());
        Ok(Self {
            objects,
            state,
            remote,
            owner,
            root,
            scratch: None,
            staged: None,
        })
    }

    pub fn save(&self) -> Result<()> {
        self.state.save(&self.objects)
    }

    /// What stands for the client's folder in a commit.
    pub fn entry_in(&self, commit: Option<ObjectId>, client: &ClientId) -> Result<Option<Entry>> {
        let tree = self.objects.tree_of(commit)?;
        if self.owner.is_some() {
            Ok(tree.map(Entry::Folder))
        } else {
            self.objects.entry(tree, client.as_str())
        }
    }

    pub fn notes_in(
        &self,
        commit: Option<ObjectId>,
        client: &ClientId,
    ) -> Result<Option<ObjectId>> {
        Ok(self.entry_in(commit, client)?.and_then(Entry::folder))
    }

    pub fn manifest_in(&self, commit: Option<ObjectId>) -> Result<Option<ObjectId>> {
        Ok(self
            .objects
            .entry(self.objects.tree_of(commit)?, MANIFEST_FILE)?
            .and_then(Entry::file))
    }

    /// `tree` with some files at other versions. No commit holds such a base, so a ref has to.
    pub fn mixed_base(
        &self,
        client: &ClientId,
        tree: Option<ObjectId>,
        files: &[(&str, Option<Entry>)],
    ) -> Result<Option<ObjectId>> {
        let mixed = self.objects.patch(tree, files)?;
        if mixed != tree {
            self.objects
                .set_own_reference(&layout::base_ref(client), mixed)?;
        }
        Ok(mixed)
    }

    /// Whether the last exchange ended well, so that a push on the known tip is worth a try.
    pub fn is_current(&self) -> bool {
        self.state.tip.is_some()
            && self.state.head == self.state.tip
            && self.state.unconfirmed.is_empty()
    }

    /// Takes account of a move of HEAD, unless only a fetch can tell how much of it the remote has.
    pub fn knows_head(&mut self) -> Result<bool> {
        let head = self.objects.head();
        if head == self.state.head {
            return Ok(true);
        }
        let known = self.objects.common_ancestor(self.state.tip, head)? == head
            && self.state.unconfirmed.is_empty();
        if known {
            self.follow_checkout()?;
            self.save()?;
        }
        Ok(known)
    }

    /// What a checkout or a pull changed derives from there. A commit that is not on the remote holds local edits.
    fn follow_checkout(&mut self) -> Result<()> {
        let head = self.objects.head();
        let [from, to] =
            [self.state.head, head].map(|it| self.objects.common_ancestor(it, self.state.tip));
        let (from, to) = (from?, to?);
        self.state.head = head;
        if from == to {
            return Ok(());
        }
        for client in self.clients_in([from, to])? {
            let (old, new) = (self.notes_in(from, &client)?, self.notes_in(to, &client)?);
            let base = match self.state.base(&client) {
                base if base == old => new,
                base => {
                    let (old, new) = (
                        Listing::of(&self.objects, old)?,
                        Listing::of(&self.objects, new)?,
                    );
                    self.mixed_base(&client, base, &new.versions_of(old.differences(&new)))?
                }
            };
            self.state.set_base(&client, base);
        }
        if self.manifest_in(from)? != self.manifest_in(to)? {
            self.state.manifest = self.manifest_in(to)?;
        }
        Ok(())
    }

    fn clients_in(&self, commits: [Option<ObjectId>; 2]) -> Result<BTreeSet<ClientId>> {
        let mut clients: BTreeSet<ClientId> = self.owner.iter().cloned().collect();
        for commit in commits.into_iter().filter(|_| self.owner.is_none()) {
            let entries = self.objects.entries(self.objects.tree_of(commit)?)?;
            clients.extend(
                entries
                    .iter()
                    .filter_map(|(name, _)| str::from_utf8(name).ok()?.parse::<ClientId>().ok()),
            );
        }
        Ok(clients)
    }

    pub fn fetch(&mut self, session: &Session) -> Result<(), TransportError> {
        let before = self.state.clone();
        let branch = before.branch.clone().or(self.objects.upstream()?);
        let transport = self.transport(session)?;
        let Fetched { branch, tip, .. } = if self.objects.read_only {
            let scratch = transport.fetch_to_scratch(branch.as_deref())?;
            if scratch.fetched.tip.is_some() {
                self.objects.borrow_from(&scratch.objects)?;
            }
            self.scratch.insert(scratch).fetched.clone()
        } else {
            transport.fetch(branch.as_deref())?
        };
        let shared = self.objects.common_ancestor(before.tip, tip)?;
        if shared != before.tip {
            self.rewind_to(shared)?;
        }
        for push in std::mem::take(&mut self.state.unconfirmed) {
            if self.objects.descends(tip, push.commit)? {
                self.state.confirm(&push);
            } else if push.parent == tip {
                self.state.unconfirmed.push(push);
            }
        }
        self.state.branch = Some(branch);
        if std::mem::replace(&mut self.state.tip, tip) != tip {
            self.objects.set_own_reference(TIP_REF, tip)?;
        }
        self.follow_checkout()?;
        if self.state != before {
            self.save()?;
        }
        Ok(())
    }

    /// The remote was rewritten, restored or replaced. What it lacks now was not deleted by anyone.
    fn rewind_to(&mut self, shared: Option<ObjectId>) -> Result<()> {
        for (client, base) in std::mem::take(&mut self.state.bases) {
            if Some(base) == self.notes_in(self.state.tip, &client)? {
                self.state
                    .set_base(&client, self.notes_in(shared, &client)?);
            }
        }
        self.state.manifest = self.manifest_in(shared)?;
        Ok(())
    }

    pub fn push(&mut self, session: &Session, push: Push) -> Result<(), TransportError> {
        let excess = self.state.unconfirmed.len().saturating_sub(MAX_UNCONFIRMED);
        self.state.unconfirmed.drain(..excess);
        self.state.unconfirmed.push(push.clone());
        let head = self.objects.head();
        self.state.next_head = Some(push.commit);
        self.save()?;
        let (branch, git_dir) = (
            self.state.branch.as_deref().unwrap_or_default(),
            &self.objects.git_dir,
        );
        // Most pushes succeed, so what would follow one is done meanwhile. The commit has the tip in its history.
        let prepare = || {
            let objects = Objects::open(git_dir)?;
            objects
                .set_own_reference(TIP_REF, Some(push.commit))
                .map(|()| objects.stage(push.commit).is_ok())
        };
        let (pushed, is_staged) = std::thread::scope(|scope| {
            let staging = scope.spawn(prepare);
            let transport = self.transport(session).map_err(TransportError::from);
            let pushed =
                transport.and_then(|transport| transport.push(branch, push.commit, push.parent));
            (pushed, joined(staging))
        });
        if pushed.is_err() {
            // `git reset --hard` would delete a new note that is in the index.
            let _ = head.map_or_else(
                || fs::remove(&git_dir.join("index")),
                |head| self.objects.stage(head),
            );
            self.state.next_head = None;
            return self.save().map_err(TransportError::from).and(pushed);
        }
        self.state.unconfirmed.clear();
        self.state.confirm(&push);
        self.state.tip = Some(push.commit);
        self.staged = is_staged?.then_some(push.commit);
        Ok(())
    }

    /// Saves the state, and brings HEAD to the tip so that `git status` in the store shows only what is unsynced.
    pub fn settle_head(&mut self) -> Result<()> {
        let (Some(tip), Some(remote), Some(branch)) =
            (self.state.tip, &self.remote, self.state.branch.clone())
        else {
            return Ok(());
        };
        if self.objects.read_only
            || (self.state.head == Some(tip) && self.state.next_head.is_none())
        {
            return Ok(());
        }
        // A checkout during the sync must be there for the next one to notice.
        if self.objects.head() != self.state.head {
            self.state.next_head = None;
            return self.save();
        }
        if self.state.next_head.replace(tip) != Some(tip) {
            self.save()?;
        }
        let staged = if self.staged == Some(tip) {
            Ok(())
        } else {
            self.objects.stage(tip)
        };
        let moved = staged.and_then(|()| self.objects.follow(&remote.name, &branch, tip));
        (self.state.head, self.state.next_head) = (self.objects.head(), None);
        self.save().and(moved)
    }

    pub fn transport(&self, session: &Session) -> Result<Transport<'_>> {
        let Some(remote) = &self.remote else {
            return Err(Error::new("there is no remote"));
        };
        let (timeout, deadline) = (session.options.timeout, session.deadline);
        let trusted = self.owner.is_none();
        Ok(Transport {
            objects: &self.objects,
            work_tree: &self.root,
            remote,
            trusted,
            timeout,
            deadline,
        })
    }
}

fn git_dir(root: &Path, owner: Option<&ClientId>) -> PathBuf {
    owner.map_or_else(
        || layout::store_git_dir(root),
        |client| layout::own_git_dir(root, client),
    )
}
