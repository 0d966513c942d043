//! What goes to the store's remote, and what comes from it.

use std::collections::BTreeMap;

use super::manifest;
use crate::error::{Error, Result};
use crate::fs;
use crate::git::{Entry, ObjectId, RemoteUrl};
use crate::store::{Client, ClientEntry, ClientId, MANIFEST_FILE, Manifest, Store};
use crate::sync::exchange::Cargo;
use crate::sync::folder::{Folder, receive_all, record_all};
use crate::sync::gitmodules::Section;
use crate::sync::remote_state::Push;
use crate::sync::replica::Replica;
use crate::sync::session::Session;
use crate::sync::{Report, Versions, gitmodules};

pub struct StoreCargo<'a> {
    pub session: &'a Session<'a>,
    pub store: Store,
    /// For each client with its own remote, the tip that this sync found or put there.
    pub pointers: Versions,
    folders: BTreeMap<ClientId, Folder<'a>>,
    /// The manifest at the known tip.
    theirs: Option<Manifest>,
    manifest_received: bool,
    manifest_proposed: bool,
    manifest_sent: bool,
}

impl<'a> StoreCargo<'a> {
    pub fn new(session: &'a Session<'a>, store: Store) -> Self {
        Self {
            session,
            store,
            pointers: Versions::new(),
            folders: BTreeMap::new(),
            theirs: None,
            manifest_received: false,
            manifest_proposed: false,
            manifest_sent: false,
        }
    }

    /// The clients of this sync that have, or do not have, a remote of their own.
    pub fn clients(&self, with_own_remote: bool) -> Vec<Client> {
        let has_own = |client: &Client| self.store.manifest.remote_of(&client.id).is_some();
        self.store
            .clients()
            .filter(|it| self.session.covers(&it.id) && has_own(it) == with_own_remote)
            .collect()
    }

    pub fn folder(&mut self, client: &Client) -> (&Store, &mut Folder<'a>) {
        let folder = self
            .folders
            .entry(client.id.clone())
            .or_insert_with(|| Folder::new(self.session, client.clone()));
        folder.client.name = client.name.clone();
        (&self.store, folder)
    }

    fn their_entry(&self, client: &ClientId) -> Option<&ClientEntry> {
        self.theirs.as_ref()?.clients.get(client)
    }

    /// What the remote has for a client: at its tip, or before a removal that has been undone here.
    pub fn entry_of(&self, replica: &Replica, client: &ClientId) -> Result<Option<Entry>> {
        if !self.their_entry(client).is_some_and(|entry| entry.removed) {
            return replica.entry_in(replica.state.tip, client);
        }
        for commit in replica.objects.lineage(replica.state.tip) {
            let commit = Some(commit?.id);
            let manifest =
                manifest::read(replica, replica.manifest_in(commit)?)?.unwrap_or_default();
            if !manifest
                .clients
                .get(client)
                .is_some_and(|entry| entry.removed)
            {
                return replica.entry_in(commit, client);
            }
        }
        Ok(None)
    }

    /// The folder on the remote of a client that has no remote of its own.
    fn notes_of(&self, replica: &Replica, client: &Client) -> Result<Option<ObjectId>> {
        match self.entry_of(replica, &client.id)? {
            None => Ok(None),
            Some(Entry::Folder(tree)) => Ok(Some(tree)),
            Some(Entry::Submodule(_))
                if self
                    .their_entry(&client.id)
                    .is_some_and(|it| it.remote.is_some()) =>
            {
                Ok(None)
            }
            Some(Entry::Submodule(_)) => Err(Error::new(
                "it is a submodule of the store, and has no remote on record",
            )
            .hint(format!(
                "run `memroute client add {} --remote URL`",
                client.name.argument()
            ))),
            Some(_) => Err(
                Error::new("the remote has a link or a file in place of its folder")
                    .hint("remove that from the remote with git, then run `memroute sync`"),
            ),
        }
    }

    /// What should stand for a client at the tip, if it sends no notes.
    fn standing_entry(
        &self,
        replica: &Replica,
        client: &ClientId,
        entry: &ClientEntry,
    ) -> Result<Option<Entry>> {
        if entry.removed {
            return Ok(None);
        }
        let theirs = self.entry_of(replica, client)?;
        let is_merged = theirs
            .and_then(Entry::folder)
            .is_none_or(|tree| Some(tree) == replica.state.base(client));
        let had_remote = self
            .their_entry(client)
            .is_some_and(|it| it.remote.is_some());
        Ok(match self.pointers.get(client).copied().flatten() {
            Some(tip) if entry.remote.is_some() && is_merged => Some(Entry::Submodule(tip)),
            _ if entry.remote.is_none() && had_remote => {
                theirs.filter(|it| it.submodule().is_none())
            }
            _ => theirs,
        })
    }

    /// A remote without a manifest is a new one, unless someone set the store's URL to a client's by hand.
    fn check_is_no_clients(&self, replica: &Replica) -> Result<()> {
        let url = replica.remote.as_ref().map_or("", |remote| &remote.url);
        let mut own_urls = self
            .store
            .manifest
            .clients
            .values()
            .filter_map(|it| RemoteUrl::parse(it.remote.as_ref()?).ok());
        let tip = replica
            .state
            .tip
            .map(|tip| replica.objects.commit(tip))
            .transpose()?;
        match own_urls.any(|own| own.is_same_repo(url))
            || tip.is_some_and(|tip| tip.author.is_none())
        {
            true => Err(Error::new(format!(
                "{} is a client's own remote, not the store's",
                RemoteUrl::public(url)
            ))
            .hint("give the store its own with `memroute init --remote URL`")),
            false => Ok(()),
        }
    }

    pub fn finish(self, report: &mut Report, reached: bool) -> Store {
        (report.manifest_received, report.manifest_sent) =
            (self.manifest_received, self.manifest_sent);
        for folder in self
            .folders
            .into_values()
            .filter(|it| self.store.client(&it.client.id).is_some())
        {
            folder.add_to(report, report.has_remote, reached, Vec::new());
        }
        self.store
    }
}

impl Cargo for StoreCargo<'_> {
    fn record(&mut self, replica: &mut Replica) -> Result<()> {
        for client in self.clients(false) {
            let (store, folder) = self.folder(&client);
            record_all(&mut [folder], store, replica)?;
        }
        Ok(())
    }

    fn receive(&mut self, replica: &mut Replica) -> Result<()> {
        self.theirs = manifest::read(replica, replica.manifest_in(replica.state.tip)?)?;
        if self.theirs.is_none() {
            self.check_is_no_clients(replica)?;
        }
        self.manifest_received |= manifest::receive(&mut self.store, replica)?;
        for client in self.clients(false) {
            let theirs = self.notes_of(replica, &client);
            let (store, folder) = self.folder(&client);
            match theirs {
                Ok(theirs) => receive_all(&mut [(&mut *folder, theirs)], store, replica)?,
                Err(error) => folder.fail(&error),
            }
            // What is left of a remote of its own would make git take the folder for a submodule.
            let dot_git = client.folder.join(".git");
            if !folder.has_failed()
                && !replica.objects.read_only
                && is_left_over(store, &client, &dot_git)
            {
                fs::remove(&dot_git)?;
            }
        }
        Ok(())
    }

    fn propose(&mut self, replica: &Replica) -> Result<Option<Push>> {
        let (objects, tip) = (&replica.objects, replica.state.tip);
        let manifest = manifest::public(&self.store.manifest);
        let (mut entries, mut bases) = (BTreeMap::new(), Versions::new());
        for (client, entry) in &manifest.clients {
            let standing = self.standing_entry(replica, client, entry)?;
            if let (Some(Entry::Submodule(_)), Some(_)) = (standing, replica.notes_in(tip, client)?)
            {
                bases.insert(client.clone(), None);
            }
            entries.insert(client.clone(), standing);
        }
        for client in self.clients(false) {
            let theirs = entries[&client.id].and_then(Entry::folder);
            if let Some(proposal) = self.folder(&client).1.propose(replica, theirs) {
                entries.insert(client.id.clone(), proposal.tree.map(Entry::Folder));
                bases.insert(client.id, proposal.base);
            }
        }

        let root = objects.tree_of(tip)?;
        let mut patch: Vec<_> = entries
            .iter()
            .map(|(client, entry)| (client.as_str(), *entry))
            .collect();
        self.manifest_proposed = self.theirs.as_ref() != Some(&manifest);
        let blob = self
            .manifest_proposed
            .then(|| objects.write(&manifest.to_bytes()?));
        let blob = blob.transpose()?;
        patch.extend(blob.map(|blob| (MANIFEST_FILE, Some(Entry::File(blob)))));
        let before = fs::decode(&objects.read_at(root, gitmodules::FILE)?.unwrap_or_default());
        let after = gitmodules::updated(&before, &manifest, |client| {
            match (entries[client], self.pointers.get(client)) {
                (Some(Entry::Submodule(_)), Some(Some(_))) => Section::FromManifest,
                (Some(Entry::Submodule(_)), _) => Section::AsItIs,
                _ => Section::Absent,
            }
        });
        if after != before {
            let blob = (!after.is_empty())
                .then(|| objects.write(after.as_bytes()))
                .transpose()?;
            patch.push((gitmodules::FILE, blob.map(Entry::File)));
        }
        patch.retain(|(name, entry)| objects.entry(root, name).ok() != Some(*entry));
        if patch.is_empty() {
            return Ok(None);
        }
        let commit = objects.write_commit(
            objects.patch(root, &patch)?,
            tip,
            &self.session.message("Sync the store")?,
        )?;
        Ok(Some(Push {
            commit,
            parent: tip,
            manifest: blob,
            bases,
        }))
    }

    fn accepted(&mut self) {
        self.theirs = Some(manifest::public(&self.store.manifest));
        self.manifest_sent |= self.manifest_proposed;
        self.folders.values_mut().for_each(Folder::accepted);
    }
}

fn is_left_over(store: &Store, client: &Client, dot_git: &std::path::Path) -> bool {
    dot_git.is_file()
        && fs::read_text(dot_git).ok().flatten()
            == Some(crate::sync::own::git_file(store, &client.id))
}
