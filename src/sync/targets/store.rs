//! The store's remote: the manifest, the folders of the clients without a remote of their own, and
//! pointers to the others.

use std::collections::{BTreeMap, BTreeSet};

use super::handover::{Handover, Inheritance};
use super::manifest;
use crate::error::{Error, Result};
use crate::fs;
use crate::git::{Entry, ObjectId, RemoteUrl, WorkTree};
use crate::store::{Client, ClientId, MANIFEST_FILE, Manifest, Store};
use crate::sync::exchange::{CommitDraft, Direction, Exchange, SyncTarget};
use crate::sync::folder::{FolderProposal, FolderSync, receive_all, record_all};
use crate::sync::gitmodules::{self, ModuleEntry};
use crate::sync::own_remotes::OwnRemotes;
use crate::sync::remote_state::Bases;
use crate::sync::replica::Replica;
use crate::sync::session::{Session, is_by_memroute};
use crate::sync::{Problem, Report, forwarding, work_tree};

pub struct StoreTarget<'a> {
    session: &'a Session<'a>,
    pub store: Store,
    /// The manifest at the known tip.
    theirs: Option<Manifest>,
    /// What the known tip has for each client.
    their_entries: BTreeMap<ClientId, Entry>,
    /// For each client with its own remote, the tip that this sync found or put there.
    pointers: BTreeMap<ClientId, ObjectId>,
    /// Clients whose base here lasts until their own repo has taken it over.
    inheriting: BTreeSet<ClientId>,
    /// What the last draft would make of `theirs` and `their_entries`.
    drafted: Option<(Manifest, BTreeMap<ClientId, Entry>)>,
    /// Whether this laptop has, or has had, a folder of personal notes.
    has_personal_folder: bool,
    manifest_received: bool,
    manifest_sent: bool,
}

impl<'a> StoreTarget<'a> {
    pub fn exchange(session: &'a Session<'a>, store: Store) -> Result<Exchange<'a, Self>> {
        let replica = Replica::open(session, &store.root, None)?;
        let personal = store.personal();
        let target = Self {
            has_personal_folder: personal.folder.exists()
                || replica.state.created_at.contains_key(&personal.id),
            session,
            store,
            theirs: None,
            their_entries: replica.entries_in(replica.state.tip).unwrap_or_default(),
            pointers: BTreeMap::new(),
            inheriting: BTreeSet::new(),
            drafted: None,
            manifest_received: false,
            manifest_sent: false,
        };
        Ok(Exchange::new(session, replica, target))
    }

    fn covered_clients(&self) -> impl Iterator<Item = Client> {
        self.store
            .clients()
            .filter(|client| self.session.covers(&client.id))
    }

    fn has_own_remote(&self, client: &ClientId) -> bool {
        self.store.manifest.remote_of(client).is_some()
    }

    fn had_own_remote(&self, client: &ClientId) -> bool {
        self.theirs
            .as_ref()
            .is_some_and(|theirs| theirs.remote_of(client).is_some())
    }

    /// What the remote has for a client: at its tip, or before a removal that was undone here.
    fn their_entry(&self, replica: &Replica, client: &ClientId) -> Result<Option<Entry>> {
        let is_removed = |manifest: Option<&Manifest>| {
            let entry = manifest.and_then(|manifest| manifest.clients.get(client));
            entry.is_some_and(|entry| entry.removed)
        };
        if !is_removed(self.theirs.as_ref()) {
            return Ok(self.their_entries.get(client).copied());
        }
        for commit in replica.objects.lineage(replica.state.tip) {
            let commit = Some(commit?.id);
            if !is_removed(manifest::read(replica, replica.manifest_in(commit)?)?.as_ref()) {
                return replica.entry_in(commit, client);
            }
        }
        Ok(None)
    }

    /// Whether the remote has a folder of the client that this laptop has not merged.
    fn has_unmerged_folder(&self, replica: &Replica, client: &ClientId) -> bool {
        match self.their_entry(replica, client) {
            Ok(Some(Entry::Folder(tree))) => Some(tree) != replica.state.base(client),
            _ => false,
        }
    }

    /// What the next commit should have for a client that sends no notes to this remote.
    fn next_entry(&self, replica: &Replica, client: &ClientId) -> Result<Option<Entry>> {
        let theirs = self.their_entry(replica, client)?;
        if !self.has_own_remote(client) {
            let is_stale_pointer =
                self.had_own_remote(client) && matches!(theirs, Some(Entry::Submodule(_)));
            return Ok(if is_stale_pointer { None } else { theirs });
        }
        match self.pointers.get(client) {
            Some(tip) if !self.has_unmerged_folder(replica, client) => Ok(Some(Entry::Submodule(
                tip.as_pointer(replica.objects.format()),
            ))),
            _ => Ok(theirs),
        }
    }

    /// Merges what the remote has of a client that is leaving it. If another laptop has done that,
    /// returns the base for the client to take along.
    fn take_out(
        &mut self,
        folder: &mut FolderSync,
        replica: &mut Replica,
    ) -> Result<Option<Inheritance>> {
        let client = folder.client.id.clone();
        match self.their_entry(replica, &client)? {
            Some(Entry::Submodule(pointer)) => {
                record_all(&mut [folder], &self.store, replica)?;
                let inheritance = Inheritance::of(replica, &client, pointer)?;
                self.inheriting.insert(client);
                Ok(Some(inheritance))
            }
            entry => {
                let theirs = entry.and_then(Entry::folder);
                receive_all(&mut [(folder, theirs)], &self.store, replica)?;
                Ok(None)
            }
        }
    }

    /// A remote without a manifest is a new one, unless the store's URL was set to a client's.
    fn check_is_no_clients(&self, replica: &Replica, tip: Option<ObjectId>) -> Result<()> {
        let url = replica.url();
        let entries = self.store.manifest.clients.values();
        let mut own_urls =
            entries.filter_map(|entry| RemoteUrl::parse(entry.remote.as_ref()?).ok());
        let mut is_clients = own_urls.any(|own| own.is_same_repo(&url));
        for commit in replica.objects.lineage(tip) {
            let commit = commit?;
            // Each commit that memroute makes for a store has a manifest.
            if is_by_memroute(&commit) {
                is_clients |= replica.manifest_in(Some(commit.id))?.is_none();
                break;
            }
        }
        if is_clients {
            return Err(
                Error::new(format!("{url} is a client's own remote, not the store's"))
                    .hint("give the store its own with `memroute init --remote URL`"),
            );
        }
        OwnRemotes::of(&self.store, replica).check_history(None, &url, &replica.objects, tip)?;
        Ok(())
    }

    /// The new `.gitmodules` for a tree with `entries`, if it differs from that in `root`.
    fn next_gitmodules(
        &self,
        replica: &Replica,
        root: Option<ObjectId>,
        manifest: &Manifest,
        entries: &BTreeMap<ClientId, Entry>,
    ) -> Result<Option<String>> {
        let before = fs::decode(
            &replica
                .objects
                .read_at(root, gitmodules::FILE)?
                .unwrap_or_default(),
        );
        let after = gitmodules::updated(&before, manifest, |client| match entries.get(client) {
            Some(Entry::Submodule(_)) if self.pointers.contains_key(client) => {
                ModuleEntry::FromManifest
            }
            Some(Entry::Submodule(_)) => ModuleEntry::Unchanged,
            _ => ModuleEntry::Absent,
        });
        Ok((after != before).then_some(after))
    }

    /// The live file is made from the manifest, whose URLs are checked, and never from the remote's.
    fn write_gitmodules(&self) -> Result<()> {
        let file = self.store.root.join(gitmodules::FILE);
        let before = fs::read_text(&file)?.unwrap_or_default();
        let after = gitmodules::updated(&before, &self.store.manifest, |client| {
            match self.their_entries.get(client) {
                Some(Entry::Submodule(_)) => ModuleEntry::FromManifest,
                _ => ModuleEntry::Absent,
            }
        });
        if after == before {
            Ok(())
        } else if after.is_empty() {
            fs::remove(&file)
        } else {
            fs::write_cache(&file, after.as_bytes())
        }
    }
}

impl SyncTarget for StoreTarget<'_> {
    fn store(&self) -> &Store {
        &self.store
    }

    fn clients(&self) -> Vec<Client> {
        let mut clients: Vec<Client> = self.covered_clients().collect();
        clients.retain(|client| !self.has_own_remote(&client.id));
        // Every client loads the personal notes, so every sync covers them.
        let personal = self.store.personal();
        if self.has_personal_folder || self.their_entries.contains_key(&personal.id) {
            clients.push(personal);
        }
        clients
    }

    fn check_tip(&mut self, replica: &mut Replica, tip: Option<ObjectId>) -> Result<()> {
        let Some(theirs) = manifest::read(replica, replica.manifest_in(tip)?)? else {
            return self.check_is_no_clients(replica, tip);
        };
        match theirs.moved_to {
            Some(url) if !forwarding::is_moving_back(replica, &url) => {
                Err(forwarding::moved_error(&replica.url(), &url))
            }
            _ => Ok(()),
        }
    }

    fn is_continued_by(&self, replica: &Replica, tip: ObjectId) -> Result<bool> {
        Ok(replica.manifest_in(Some(tip))?.is_some())
    }

    fn receive(&mut self, replica: &mut Replica) -> Result<()> {
        self.theirs = manifest::read(replica, replica.manifest_in(replica.state.tip)?)?;
        self.their_entries = replica.entries_in(replica.state.tip)?;
        self.manifest_received |=
            manifest::receive(&mut self.store, replica, self.theirs.as_ref())?;
        Ok(())
    }

    fn remote_folder(&self, replica: &Replica, client: &Client) -> Result<Option<ObjectId>> {
        match self.their_entry(replica, &client.id)? {
            None => Ok(None),
            Some(Entry::Folder(tree)) => Ok(Some(tree)),
            Some(Entry::Submodule(_)) if self.had_own_remote(&client.id) => Ok(None),
            Some(Entry::Submodule(_)) => {
                let name = client.name.argument();
                Err(
                    Error::new("it is a submodule of the store, and has no remote on record")
                        .hint(format!("run `memroute client add {name} --remote URL`")),
                )
            }
            Some(Entry::File(_) | Entry::Link(_)) => Err(Error::new(
                "the remote has a link or a file in place of its folder",
            )
            .hint("remove that from the remote with git, then run `memroute sync`")),
        }
    }

    fn draft(
        &mut self,
        replica: &Replica,
        mut proposals: BTreeMap<ClientId, FolderProposal>,
    ) -> Result<Option<CommitDraft>> {
        let objects = &replica.objects;
        let manifest = manifest::public(&self.store.manifest);
        let mut entries = self.their_entries.clone();
        let mut bases = Bases::new();
        let mut patch = Vec::new();
        let personal = ClientId::personal();
        let folders = manifest
            .clients
            .iter()
            .map(|(id, entry)| (id, entry.removed));
        for (client, is_removed) in folders.chain([(&personal, false)]) {
            let entry = if is_removed {
                None
            } else if let Some(proposal) = proposals.remove(client) {
                bases.insert(client.clone(), proposal.base);
                proposal.tree.map(Entry::Folder)
            } else {
                self.next_entry(replica, client)?
            };
            let before = match entry {
                Some(entry) => entries.insert(client.clone(), entry),
                None => entries.remove(client),
            };
            if let (Some(Entry::Folder(_)), Some(Entry::Submodule(_))) = (before, entry) {
                bases.insert(client.clone(), None);
            }
            if entry != before {
                patch.push((client.as_str(), entry));
            }
        }

        let root = objects.tree_of(replica.state.tip)?;
        let mut manifest_blob = None;
        if self.theirs.as_ref() != Some(&manifest) {
            manifest_blob = Some(objects.write(&manifest.to_bytes()?)?);
            patch.push((MANIFEST_FILE, manifest_blob.map(Entry::File)));
        }
        match self.next_gitmodules(replica, root, &manifest, &entries)? {
            Some(text) if text.is_empty() => patch.push((gitmodules::FILE, None)),
            Some(text) => patch.push((
                gitmodules::FILE,
                Some(Entry::File(objects.write(text.as_bytes())?)),
            )),
            None => {}
        }
        // Only a new commit can show whether the remote that was left is this one by another name.
        if patch.is_empty() && replica.state.left_remote.is_none() {
            return Ok(None);
        }
        let tree = objects.patch(root, &patch)?;
        self.drafted = Some((manifest, entries));
        Ok(Some(CommitDraft {
            tree,
            subject: "Sync the store",
            manifest: manifest_blob,
            bases,
        }))
    }

    fn accepted(&mut self) {
        if let Some((manifest, entries)) = self.drafted.take() {
            self.manifest_sent |= self.theirs.as_ref() != Some(&manifest);
            self.theirs = Some(manifest);
            self.their_entries = entries;
        }
    }

    fn settle_work_tree(&self, replica: &mut Replica) -> Result<()> {
        if replica.state.tip.is_none() {
            return Ok(());
        }
        let written = self.write_gitmodules();
        let files = work_tree::StoreFiles::of(&self.store, &replica.objects);
        replica.settle_head(&WorkTree {
            root: &self.store.root,
            is_synced: &|path| files.is_synced(path),
            may_check_out: &|path| files.may_check_out(path),
        })?;
        written
    }
}

/// The store's side of syncing the clients that have a remote of their own.
impl Exchange<'_, StoreTarget<'_>> {
    /// Whether every client that was asked for has its own remote, and has left the store's.
    pub fn has_only_own_remotes(&self) -> bool {
        let named = &self.session.options.clients;
        let has_left = |client| {
            self.target.has_own_remote(client) && self.replica.state.base(client).is_none()
        };
        !named.is_empty() && named.iter().all(has_left)
    }

    /// The clients that need an exchange with their own remote: those that are not `done`, and
    /// those for which the store's remote has got more notes meanwhile.
    pub fn hand_over(&mut self, done: &BTreeSet<ClientId>) -> Vec<Handover> {
        let mut handovers = Vec::new();
        for client in Vec::from_iter(self.target.covered_clients()) {
            if !self.target.has_own_remote(&client.id) {
                continue;
            }
            let has_more = self.target.has_unmerged_folder(&self.replica, &client.id);
            if done.contains(&client.id) && !has_more {
                continue;
            }
            if has_more || self.replica.state.base(&client.id).is_some() {
                handovers.extend(self.take_out(client));
            } else {
                handovers.push(Handover {
                    client,
                    inheritance: None,
                });
            }
        }
        handovers
    }

    /// Prepares a client that is leaving the store's remote. On a failure, its folder keeps the reason.
    fn take_out(&mut self, client: Client) -> Option<Handover> {
        self.add_folder(client.clone());
        let folder = self.folders.get_mut(&client.id)?;
        folder.is_leaving = true;
        match self.target.take_out(folder, &mut self.replica) {
            Ok(inheritance) if !folder.has_failed() => {
                return Some(Handover {
                    client,
                    inheritance,
                });
            }
            Ok(_) => {}
            Err(error) => folder.fail(&error),
        }
        None
    }

    /// Pushes a pointer to each tip that a client's own remote has confirmed. Returns whether there
    /// was an exchange with the store's remote.
    pub fn push_pointers(&mut self, tips: Vec<(ClientId, Option<ObjectId>)>) -> bool {
        let mut has_passed_on_base = false;
        for (client, tip) in tips {
            let Some(tip) = tip else {
                self.target.pointers.remove(&client);
                continue;
            };
            if self.target.inheriting.remove(&client) {
                self.replica.state.set_base(&client, None);
                has_passed_on_base = true;
            }
            self.target.pointers.insert(client, tip);
        }
        if has_passed_on_base && let Err(error) = self.replica.save() {
            self.problems.push(Problem::failed(None, &error));
        }
        let options = self.session.options;
        if options.pull_only
            || options.dry_run
            || self.replica.remote.is_none()
            || !self.has_converged()
        {
            return false;
        }
        if matches!(self.draft(), Ok(None)) {
            return false;
        }
        let remarks = std::mem::take(&mut self.problems);
        self.converge(Direction::BothWays);
        self.problems.retain(|problem| !remarks.contains(problem));
        self.problems.extend(remarks);
        true
    }

    /// Returns the store, with the merged manifest.
    pub fn finish(mut self, report: &mut Report) -> Store {
        report.has_remote = self.replica.remote.is_some();
        report.manifest_received = self.target.manifest_received;
        report.manifest_sent = self.target.manifest_sent;
        self.add_to(report);
        self.target.store
    }
}
