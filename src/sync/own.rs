//! A client with a remote of its own, which is a submodule of the store and shares no object with it.

use std::path::PathBuf;
use std::sync::Mutex;

use super::exchange::{self, Cargo};
use super::folder::{Folder, LeakCheck, receive_all, record_all, same_but_for_line_ends};
use super::listing::Listing;
use super::remote_state::Push;
use super::replica::Replica;
use super::session::Session;
use super::{Problem, Report, connect, joined, layout};
use crate::error::{Error, Result};
use crate::fs::{self, path::slashed};
use crate::git::config::{self, NamedRemote, ORIGIN};
use crate::git::{Entry, ObjectId, RemoteUrl};
use crate::notes::merge::Files;
use crate::store::{Client, ClientId, Store};

const MAX_THREADS: usize = 32;

pub struct Job {
    pub client: Client,
    pub inheritance: Option<Inheritance>,
}

/// The base that a live folder had in the store, from before another laptop moved the client out.
pub struct Inheritance {
    /// A commit on the client's own remote that has all of it merged.
    pointer: ObjectId,
    files: Files,
}

impl Inheritance {
    pub fn of(store: &Replica, client: &ClientId, pointer: ObjectId) -> Result<Self> {
        let files = Listing::of(&store.objects, store.state.base(client))?
            .files
            .into_iter();
        let files = files
            .map(|(path, blob)| Ok((path, store.objects.read(blob)?)))
            .collect::<Result<_>>()?;
        Ok(Self { pointer, files })
    }
}

pub struct Pass<'a> {
    pub folder: Folder<'a>,
    /// The remote's tip, if the exchange ended well.
    pub tip: Option<ObjectId>,
    troubles: Vec<Problem>,
}

impl Pass<'_> {
    pub fn add_to(self, report: &mut Report) {
        let reached = !self.troubles.iter().any(|problem| problem.kind.blocks());
        self.folder.add_to(report, true, reached, self.troubles);
    }
}

/// Each remote gets a thread, since nearly all the time goes in waiting.
pub fn sync_all<'a>(session: &'a Session<'a>, store: &Store, jobs: Vec<Job>) -> Vec<Pass<'a>> {
    let threads = jobs.len().min(MAX_THREADS);
    let jobs = Mutex::new(jobs.into_iter());
    let work = || {
        std::iter::from_fn(|| jobs.lock().ok()?.next())
            .map(|job| sync(session, store, job))
            .collect()
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..threads)
            .map(|_| scope.spawn::<_, Vec<Pass>>(work))
            .collect();
        workers.into_iter().flat_map(joined).collect()
    })
}

fn sync<'a>(
    session: &'a Session<'a>,
    store: &Store,
    Job {
        client,
        inheritance,
    }: Job,
) -> Pass<'a> {
    let mut cargo = OwnCargo {
        session,
        store,
        folder: Folder::new(session, client.clone()),
        inheritance,
    };
    let (tip, troubles) = match cargo.open() {
        Ok(None) => (None, Vec::new()),
        Ok(Some(mut replica)) => {
            let troubles = exchange::converge(session, &mut replica, &mut cargo);
            let ended_well =
                !cargo.folder.has_failed() && !troubles.iter().any(|problem| problem.kind.blocks());
            (replica.state.tip.filter(|_| ended_well), troubles)
        }
        Err(error) => (None, vec![Problem::failed(Some(&client.id), &error)]),
    };
    Pass {
        folder: cargo.folder,
        tip,
        troubles,
    }
}

struct OwnCargo<'a, 'b> {
    session: &'a Session<'a>,
    store: &'b Store,
    folder: Folder<'a>,
    inheritance: Option<Inheritance>,
}

impl OwnCargo<'_, '_> {
    /// `None` if the remote must not be contacted, for a reason that the folder will report.
    fn open(&mut self) -> Result<Option<Replica>> {
        let (store, id) = (self.store, self.folder.client.id.clone());
        let url = RemoteUrl::parse(store.manifest.remote_of(&id).unwrap_or_default())?;
        connect::check_destination(store, Some(&id), &url)?;
        if !self.folder.is_agreed(store) {
            return Ok(None);
        }
        let mut replica = Replica::open(self.session, &store.root, Some(&id))?;
        // The repo's own setting may add credentials to the manifest's URL.
        if replica
            .remote
            .as_ref()
            .is_none_or(|remote| RemoteUrl::public(&remote.url) != url.to_string())
        {
            if !replica.objects.read_only {
                config::set_origin(&replica.objects.git_dir.join("config"), url.in_full())?;
            }
            replica.remote = Some(NamedRemote {
                name: ORIGIN.into(),
                url: url.in_full().into(),
            });
        }
        Ok(Some(replica))
    }

    fn inherit(&mut self, replica: &mut Replica, inheritance: Inheritance) -> Result<()> {
        let client = &self.folder.client;
        if !replica
            .objects
            .descends(replica.state.tip, inheritance.pointer)?
        {
            return Ok(());
        }
        let (base, files) = (
            replica.state.base(&client.id),
            LeakCheck::new(self.store, client).without_leaks(inheritance.files),
        );
        let mut patch = Vec::new();
        for (path, bytes) in &files {
            // With a base of its own, only a checkout of the store's past can have put old notes here.
            let is_live = || {
                fs::read(&client.folder.join(path))
                    .ok()
                    .flatten()
                    .is_some_and(|it| same_but_for_line_ends(&it, bytes))
            };
            if base.is_none() || is_live() {
                patch.push((
                    path.as_str(),
                    Some(Entry::File(replica.objects.write(bytes)?)),
                ));
            }
        }
        replica
            .state
            .set_base(&client.id, replica.mixed_base(&client.id, base, &patch)?);
        replica.save()
    }
}

impl Cargo for OwnCargo<'_, '_> {
    fn record(&mut self, replica: &mut Replica) -> Result<()> {
        record_all(&mut [&mut self.folder], self.store, replica)?;
        let client = &self.folder.client;
        let (file, text) = (client.folder.join(".git"), git_file(self.store, &client.id));
        let is_due = !self.folder.has_failed()
            && !replica.objects.read_only
            && file != replica.objects.git_dir;
        if is_due && fs::read_text(&file).ok().flatten().as_ref() != Some(&text) {
            layout::replace(&file, text.as_bytes())?;
        }
        Ok(())
    }

    fn receive(&mut self, replica: &mut Replica) -> Result<()> {
        if replica.manifest_in(replica.state.tip)?.is_some() {
            return Err(
                Error::new("its remote holds a whole store, with other clients' notes").hint(
                    format!(
                        "run `memroute client add {} --remote URL`",
                        self.folder.client.name.argument()
                    ),
                ),
            );
        }
        if let Some(inheritance) = self.inheritance.take() {
            self.inherit(replica, inheritance)?;
        }
        let theirs = replica.objects.tree_of(replica.state.tip)?;
        receive_all(&mut [(&mut self.folder, theirs)], self.store, replica)
    }

    fn propose(&mut self, replica: &Replica) -> Result<Option<Push>> {
        let tip = replica.state.tip;
        let (tree, base) = match self.folder.propose(replica, replica.objects.tree_of(tip)?) {
            Some(proposal) => (proposal.tree, proposal.base),
            // A submodule needs a commit to point to.
            None if tip.is_none() && !self.folder.has_failed() => (None, None),
            None => return Ok(None),
        };
        let commit =
            replica
                .objects
                .write_commit(tree, tip, &self.session.message("Sync notes")?)?;
        Ok(Some(Push {
            commit,
            parent: tip,
            manifest: None,
            bases: [(self.folder.client.id.clone(), base)].into(),
        }))
    }

    fn accepted(&mut self) {
        self.folder.accepted();
    }
}

/// The `.git` file of a client's folder. Its path is relative, so that the store can move.
pub fn git_file(store: &Store, client: &ClientId) -> String {
    let (folder, git_dir) = (
        store.folder(client),
        layout::own_git_dir(&store.root, client),
    );
    let relative = folder.ancestors().enumerate().find_map(|(up, shared)| {
        Some(
            std::iter::repeat_n("..", up)
                .collect::<PathBuf>()
                .join(git_dir.strip_prefix(shared).ok()?),
        )
    });
    format!("gitdir: {}\n", slashed(&relative.unwrap_or(git_dir)))
}
