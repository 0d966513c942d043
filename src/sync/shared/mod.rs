//! The store's repo: the manifest, the clients without a remote of their own, and pointers to the others.
//!
//! When a client gets its own remote, its folder stays on the store's, frozen, until some laptop has
//! merged it and pushed the result to the new one. Only then does a pointer take its place.

mod cargo;
mod manifest;

use super::exchange::Cargo;
use super::gitmodules::Section;
use super::own::{Inheritance, Job, Pass};
use super::replica::Replica;
use super::session::Session;
use super::{Problem, Report, exchange, gitmodules, layout};
use crate::error::Result;
use crate::fs;
use crate::git::Entry;
use crate::store::{Client, ClientId, Store};
use cargo::StoreCargo;

pub struct Shared<'a> {
    replica: Replica,
    cargo: StoreCargo<'a>,
    problems: Vec<Problem>,
    /// Whether the last exchange ended with nothing left to send or receive.
    reached: bool,
    /// Clients whose base here lasts until their own repo has taken it over.
    inheriting: Vec<ClientId>,
}

impl<'a> Shared<'a> {
    pub fn open(session: &'a Session<'a>, store: Store) -> Result<Self> {
        let replica = Replica::open(session, &store.root, None)?;
        let cargo = StoreCargo::new(session, store);
        Ok(Self {
            replica,
            cargo,
            problems: Vec::new(),
            reached: false,
            inheriting: Vec::new(),
        })
    }

    pub fn store(&self) -> &Store {
        &self.cargo.store
    }

    pub fn converge(&mut self) {
        self.problems = exchange::converge(self.cargo.session, &mut self.replica, &mut self.cargo);
        self.reached = !self.problems.iter().any(|problem| problem.kind.blocks());
    }

    pub fn with_own_remote(&self) -> Vec<Client> {
        self.cargo.clients(true)
    }

    /// Whether the client's live folder derives from a version on the store's remote.
    pub fn holds(&self, client: &ClientId) -> bool {
        self.replica.state.base(client).is_some()
    }

    /// Whether the store's remote has notes of the client that this laptop has not merged.
    pub fn has_more_for(&self, client: &ClientId) -> bool {
        let theirs = self
            .cargo
            .entry_of(&self.replica, client)
            .ok()
            .flatten()
            .and_then(Entry::folder);
        theirs.is_some() && theirs != self.replica.state.base(client)
    }

    /// Merges what the store's remote has of a client that is leaving it, or says what the client had there.
    pub fn hand_over(&mut self, client: Client) -> Option<Job> {
        if !self.holds(&client.id) && !self.has_more_for(&client.id) {
            return Some(Job {
                client,
                inheritance: None,
            });
        }
        let entry = self.cargo.entry_of(&self.replica, &client.id);
        let (store, folder) = self.cargo.folder(&client);
        folder.is_leaving = true;
        let inheritance = entry.and_then(|entry| match entry {
            Some(Entry::Submodule(pointer)) => {
                if let Err(error) =
                    super::folder::record_all(&mut [&mut *folder], store, &mut self.replica)
                {
                    folder.fail(&error);
                }
                self.inheriting.push(client.id.clone());
                Inheritance::of(&self.replica, &client.id, pointer).map(Some)
            }
            other => {
                let theirs = other.and_then(Entry::folder);
                if let Err(error) = super::folder::receive_all(
                    &mut [(&mut *folder, theirs)],
                    store,
                    &mut self.replica,
                ) {
                    folder.fail(&error);
                }
                Ok(None)
            }
        });
        let inheritance = inheritance.inspect_err(|error| folder.fail(error)).ok()?;
        (!folder.has_failed()).then_some(Job {
            client,
            inheritance,
        })
    }

    /// Pushes a pointer to each tip that a client's own remote has confirmed. Returns whether it tried.
    pub fn point_to(&mut self, passes: &[Pass]) -> bool {
        for pass in passes {
            let client = &pass.folder.client.id;
            self.cargo.pointers.insert(client.clone(), pass.tip);
            if pass.tip.is_some() && self.inheriting.contains(client) {
                self.inheriting.retain(|other| other != client);
                self.replica.state.set_base(client, None);
                self.problems.extend(
                    self.replica
                        .save()
                        .err()
                        .map(|error| Problem::failed(None, &error)),
                );
            }
        }
        let options = self.cargo.session.options;
        let may_push =
            self.reached && self.replica.remote.is_some() && !options.pull_only && !options.dry_run;
        let is_due = may_push
            && !passes.is_empty()
            && !matches!(self.cargo.propose(&self.replica), Ok(None));
        if is_due {
            self.converge();
        }
        is_due
    }

    pub fn finish(mut self, report: &mut Report) -> Store {
        if self.reached && !self.replica.objects.read_only {
            self.problems.extend(
                self.write_gitmodules()
                    .err()
                    .map(|error| Problem::remark(None, error.message)),
            );
        }
        report.has_remote = self.replica.remote.is_some();
        report.problems.append(&mut self.problems);
        self.cargo.finish(report, self.reached)
    }

    /// From the manifest, whose URLs are checked, and never from the remote's file.
    fn write_gitmodules(&self) -> Result<()> {
        let (store, tip) = (self.store(), self.replica.state.tip);
        let file = store.root.join(gitmodules::FILE);
        let before = fs::read_text(&file)?.unwrap_or_default();
        let wanted = |client: &ClientId| match self.replica.entry_in(tip, client) {
            Ok(Some(Entry::Submodule(_))) => Section::FromManifest,
            _ => Section::Absent,
        };
        match gitmodules::updated(&before, &store.manifest, wanted) {
            after if after == before || tip.is_none() => Ok(()),
            after if after.is_empty() => fs::remove(&file),
            after => layout::replace(&file, after.as_bytes()),
        }
    }
}
