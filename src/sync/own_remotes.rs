//! Which remote belongs to whom, so that two clients never share one.
//!
//! One repo can have many URLs: an ssh alias, `insteadOf`, a redirect. So a remote is also
//! recognised by its history, which gives it away if it holds a commit of another client's.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use git2::ObjectFormat;

use super::layout;
use super::remote_state::RemoteState;
use super::replica::Replica;
use super::session::HISTORY_TRAILER;
use crate::error::{Error, Result};
use crate::fs::path::real;
use crate::git::{Commit, Entry, Identity, ObjectId, Objects, RemoteUrl, Remotes, is_boilerplate};
use crate::store::{ClientId, Store};

pub struct OwnRemotes<'a> {
    store: &'a Store,
    store_url: Option<String>,
    by_identity: HashMap<Identity, Vec<(&'a ClientId, &'a str)>>,
    /// The clients whose remote is known to hold each commit. Exchanges add to it in parallel.
    by_commit: Mutex<HashMap<ObjectId, Vec<ClientId>>>,
}

impl<'a> OwnRemotes<'a> {
    /// `replica` is the store's, whose pointers speak for clients that are not on this laptop.
    pub fn of(store: &'a Store, replica: &Replica) -> Self {
        let pointers = replica.entries_in(replica.state.tip).unwrap_or_default();
        let mut by_identity: HashMap<_, Vec<_>> = HashMap::new();
        let mut by_commit: HashMap<_, Vec<_>> = HashMap::new();
        for (client, entry) in &store.manifest.clients {
            let Some(url) = entry.remote.as_deref() else {
                continue;
            };
            for name in Remotes::of_url(url).all_names() {
                by_identity
                    .entry(name.clone())
                    .or_default()
                    .push((client, url));
            }
            let mut commits =
                Vec::from_iter(pointers.get(client).copied().and_then(Entry::submodule));
            if let Ok(Some(state)) = RemoteState::read(&layout::own_git_dir(&store.root, client))
                && state
                    .url
                    .as_ref()
                    .is_none_or(|known| RemoteUrl::public(known) == url)
            {
                commits.extend(state.first_commit.or(state.head));
            }
            for commit in commits {
                by_commit
                    .entry(key(commit))
                    .or_default()
                    .push(client.clone());
            }
        }
        Self {
            store,
            store_url: replica.remote.as_ref().map(|remote| remote.url.clone()),
            by_identity,
            by_commit: Mutex::new(by_commit),
        }
    }

    /// Refuses a URL that is someone else's, a local path that notes could have written to, and one
    /// that is of another system.
    /// `client` is who wants it, or `None` for the store.
    pub fn check_url(&self, client: Option<&ClientId>, url: &RemoteUrl) -> Result<()> {
        let names = Remotes::of_url(url.in_full());
        let candidates = names
            .all_names()
            .filter_map(|name| self.by_identity.get(name));
        for (other, other_url) in candidates.flatten() {
            if self.is_other(client, other) && url.is_same_repo(other_url) {
                return Err(taken(client, &url.to_string()));
            }
        }
        if client.is_some()
            && self
                .store_url
                .as_ref()
                .is_some_and(|store| url.is_same_repo(store))
        {
            return Err(refusal(&url.to_string(), "is the store's remote"));
        }
        match url.local_path() {
            Some(path) if !path.is_absolute() => Err(Error::new(format!(
                "{url} is a folder on a laptop with another system, so this one cannot reach it"
            ))
            .hint("use a remote that every laptop can reach, such as an ssh or https URL")),
            Some(path) => self.check_local_path(url, &real(&path)),
            None => Ok(()),
        }
    }

    fn check_local_path(&self, url: &RemoteUrl, path: &Path) -> Result<()> {
        let root = &self.store.root;
        let private = [
            root,
            &layout::store_git_dir(root),
            self.store.state.data_dir(),
        ];
        if private.iter().any(|folder| path.starts_with(folder)) {
            return Err(refusal(&url.to_string(), "is inside the store"));
        }
        if path.join(".git").exists() || path.iter().any(|part| part == ".git") {
            return Err(refusal(&url.to_string(), "is a checkout, not a bare repo"));
        }
        Ok(())
    }

    /// Refuses a history that holds a commit of another client's. Returns its first commit that no
    /// unrelated repo could have, if there is one yet.
    pub fn check_history(
        &self,
        client: Option<&ClientId>,
        url: &str,
        objects: &Objects,
        tip: Option<ObjectId>,
    ) -> Result<Option<ObjectId>> {
        let commits = objects.commits_between(&[], tip.as_slice())?;
        let mut first = None;
        for (position, &commit) in commits.iter().enumerate() {
            if is_distinctive(objects, &objects.commit(commit)?)? {
                first = Some(position);
                break;
            }
        }
        let distinctive = &commits[first.unwrap_or(commits.len())..];
        self.claim(client, url, distinctive)?;
        Ok(distinctive.first().copied())
    }

    /// Refuses `commits` if one is another client's, and otherwise records the first as this one's.
    pub fn claim(&self, client: Option<&ClientId>, url: &str, commits: &[ObjectId]) -> Result<()> {
        let mut by_commit = self
            .by_commit
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let mut owners = commits
            .iter()
            .filter_map(|commit| by_commit.get(&key(*commit)))
            .flatten();
        if owners.any(|other| self.is_other(client, other)) {
            return Err(taken(client, url));
        }
        if let (Some(client), Some(first)) = (client, commits.first()) {
            by_commit
                .entry(key(*first))
                .or_default()
                .push(client.clone());
        }
        Ok(())
    }

    /// A client that comes back after its removal has a new folder, and may have its remote again.
    fn is_other(&self, client: Option<&ClientId>, other: &ClientId) -> bool {
        let Some(client) = client else {
            return true;
        };
        let is_former_self = self.store.manifest.clients.get(other).is_some_and(|entry| {
            entry.removed && entry.name.as_str() == self.store.name_of(client)
        });
        other != client && !is_former_self
    }
}

/// The form of a commit's id that a pointer in any kind of repo keeps.
fn key(commit: ObjectId) -> ObjectId {
    commit.as_pointer(ObjectFormat::Sha1)
}

/// Two repos that were made from one template, or empty in the same second, can share a commit.
fn is_distinctive(objects: &Objects, commit: &Commit) -> Result<bool> {
    Ok(commit.trailer(HISTORY_TRAILER).is_some()
        || !objects.entries(commit.tree)?.iter().all(is_boilerplate))
}

fn taken(client: Option<&ClientId>, url: &str) -> Error {
    match client {
        Some(_) => refusal(url, "is the remote of another client"),
        None => refusal(url, "is a client's own remote, not the store's"),
    }
}

fn refusal(url: &str, reason: &str) -> Error {
    Error::new(format!("{url} {reason}"))
        .hint("give the store and each client an empty repo of its own")
}
