//! A client's own remote. Its tree is the client's folder, and it shares no object with the store.

use std::collections::BTreeMap;

use super::handover::{Handover, Inheritance};
use crate::error::{Error, Result};
use crate::git::config::{self, NamedRemote, ORIGIN};
use crate::git::{ObjectId, RemoteUrl, WorkTree};
use crate::store::{Client, ClientId, Store};
use crate::sync::exchange::{CommitDraft, Exchange, SyncTarget};
use crate::sync::folder::{FolderProposal, FolderSync, unagreed};
use crate::sync::own_remotes::OwnRemotes;
use crate::sync::remote_state::Bases;
use crate::sync::replica::Replica;
use crate::sync::session::Session;
use crate::sync::{Problem, Report};

pub struct ClientTarget<'a> {
    store: &'a Store,
    remotes: &'a OwnRemotes<'a>,
    client: Client,
    inheritance: Option<Inheritance>,
}

impl<'a> ClientTarget<'a> {
    /// Fails with the reason why the remote must not be contacted.
    pub fn exchange(
        session: &'a Session<'a>,
        store: &'a Store,
        remotes: &'a OwnRemotes<'a>,
        Handover {
            client,
            inheritance,
        }: Handover,
    ) -> Result<Exchange<'a, Self>, Box<Problem>> {
        let failed = |error| Box::new(Problem::failed(Some(&client.id), &error));
        let url = store.manifest.remote_of(&client.id).unwrap_or_default();
        let url = RemoteUrl::parse(url).map_err(failed)?;
        remotes.check_url(Some(&client.id), &url).map_err(failed)?;
        if !session.options.agree
            && let Some(problem) = unagreed(store, &client)
        {
            return Err(Box::new(problem));
        }
        let replica = open_replica(session, store, &client.id, &url).map_err(failed)?;
        let target = Self {
            store,
            remotes,
            client,
            inheritance,
        };
        Ok(Exchange::new(session, replica, target))
    }
}

fn open_replica(
    session: &Session,
    store: &Store,
    client: &ClientId,
    url: &RemoteUrl,
) -> Result<Replica> {
    let mut replica = Replica::open(session, &store.root, Some(client))?;
    // The repo's own setting may add credentials to the manifest's URL.
    if replica.url() != url.to_string() {
        if !replica.objects.read_only {
            config::set_origin(&replica.objects.git_dir.join("config"), url.in_full())?;
        }
        replica.remote = Some(NamedRemote {
            name: ORIGIN.into(),
            url: url.in_full().into(),
        });
    }
    Ok(replica)
}

impl Exchange<'_, ClientTarget<'_>> {
    /// Returns the remote's tip, if the exchange ended well.
    pub fn finish(mut self, report: &mut Report) -> Option<ObjectId> {
        let ended_well = self.has_converged() && !self.folders.values().any(FolderSync::has_failed);
        self.add_to(report);
        if ended_well {
            self.replica.state.tip
        } else {
            None
        }
    }
}

impl SyncTarget for ClientTarget<'_> {
    fn store(&self) -> &Store {
        self.store
    }

    fn clients(&self) -> Vec<Client> {
        vec![self.client.clone()]
    }

    fn check_tip(&mut self, replica: &mut Replica, tip: Option<ObjectId>) -> Result<()> {
        if replica.manifest_in(tip)?.is_some() {
            let name = self.client.name.argument();
            return Err(
                Error::new("its remote holds a whole store, with other clients' notes")
                    .hint(format!("run `memroute client add {name} --remote URL`")),
            );
        }
        let client = Some(&self.client.id);
        let url = replica.url();
        if let (Some(first), Some(known)) = (replica.state.first_commit, replica.state.tip)
            && replica.objects.descends(tip, known)?
        {
            return self.remotes.claim(client, &url, &[first]);
        }
        replica.state.first_commit =
            self.remotes
                .check_history(client, &url, &replica.objects, tip)?;
        Ok(())
    }

    fn is_continued_by(&self, replica: &Replica, tip: ObjectId) -> Result<bool> {
        match replica.state.first_commit {
            Some(first) => replica.objects.descends(Some(tip), first),
            None => Ok(false),
        }
    }

    fn receive(&mut self, replica: &mut Replica) -> Result<()> {
        // The known tip need not come from a fetch of this sync.
        self.check_tip(replica, replica.state.tip)?;
        match self.inheritance.take() {
            Some(inheritance) => inheritance.apply(self.store, &self.client, replica),
            None => Ok(()),
        }
    }

    fn remote_folder(&self, replica: &Replica, _: &Client) -> Result<Option<ObjectId>> {
        replica.objects.tree_of(replica.state.tip)
    }

    fn draft(
        &mut self,
        replica: &Replica,
        mut proposals: BTreeMap<ClientId, FolderProposal>,
    ) -> Result<Option<CommitDraft>> {
        let (tree, bases) = match proposals.remove(&self.client.id) {
            Some(proposal) => (
                proposal.tree,
                Bases::from([(self.client.id.clone(), proposal.base)]),
            ),
            // A remote needs a commit to be recognised by, and the store needs one to point to.
            None if replica.state.first_commit.is_none() => {
                (replica.objects.tree_of(replica.state.tip)?, Bases::new())
            }
            None => return Ok(None),
        };
        Ok(Some(CommitDraft {
            tree,
            subject: "Sync notes",
            manifest: None,
            bases,
        }))
    }

    fn announce(&self, replica: &Replica, commit: ObjectId) -> Result<()> {
        // Another client's exchange may find this commit a moment after it is pushed.
        self.remotes
            .claim(Some(&self.client.id), &replica.url(), &[commit])
    }

    fn settle_work_tree(&self, replica: &mut Replica) -> Result<()> {
        replica.settle_head(&WorkTree {
            root: &self.client.folder,
            is_synced: &|_| true,
            may_check_out: &|_| false,
        })
    }
}
