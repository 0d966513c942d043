//! Giving the store or a client a remote, and making sure that it is one where those notes may go.

use std::path::Path;

use super::folder::Scan;
use super::session::DEFAULT_TIMEOUT;
use super::{layout, remains};
use crate::error::{Error, Result};
use crate::fs::path::real;
use crate::git::{Entry, Objects, RemoteUrl, Transport, config};
use crate::notes::INDEX_FILE;
use crate::plan::{Action, Plan, Topic};
use crate::store::{Client, ClientId, MANIFEST_FILE, Manifest, Store};
use crate::text::count;

/// What a remote holds before anything is sent to it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    /// No commit, or only what a hosting service puts in a new repo.
    Nothing,
    Store,
    /// The history of the store's own repo, before it had a manifest.
    SameHistory,
    /// An index, or nothing but Markdown.
    Notes,
    Other,
}

/// Fetches into a scratch repo, so that nothing on this laptop changes.
pub fn probe(store: &Store, client: Option<&ClientId>, url: &RemoteUrl) -> Result<Contents> {
    check_destination(store, client, url)?;
    let git_dir = client.map_or_else(
        || layout::store_git_dir(&store.root),
        |id| layout::own_git_dir(&store.root, id),
    );
    let transport = Transport {
        objects: &Objects::read_only(&git_dir)?,
        work_tree: &store.root,
        remote: &config::NamedRemote {
            name: config::ORIGIN.into(),
            url: url.in_full().into(),
        },
        trusted: false,
        timeout: DEFAULT_TIMEOUT * 4,
        deadline: None,
    };
    let scratch = transport.fetch_to_scratch(None)?;
    let objects = &scratch.objects;
    let Some(tip) = scratch.fetched.tip else {
        return Ok(Contents::Nothing);
    };
    let commit = objects.commit(tip)?;
    let is_boilerplate = |(name, entry): &(Vec<u8>, Entry)| {
        let name = name.to_ascii_lowercase();
        entry.file().is_some()
            && [&b"readme"[..], b"licen", b".git"]
                .iter()
                .any(|start| name.starts_with(start))
    };
    Ok(match objects.entry(commit.tree, MANIFEST_FILE)? {
        Some(_) => Contents::Store,
        None if commit.author.is_some()
            && objects.entries(commit.tree)?.iter().all(is_boilerplate) =>
        {
            Contents::Nothing
        }
        None if objects
            .common_ancestor(Some(tip), Objects::read_only(&git_dir)?.head())?
            .is_some() =>
        {
            Contents::SameHistory
        }
        None if commit.author.is_none() || objects.entry(commit.tree, INDEX_FILE)?.is_some() => {
            Contents::Notes
        }
        None if objects
            .entries(commit.tree)?
            .iter()
            .all(|it| is_boilerplate(it) || it.0.ends_with(b".md")) =>
        {
            Contents::Notes
        }
        None => Contents::Other,
    })
}

/// Refuses a remote that another client or the store has, and a local one that notes could have written.
pub(super) fn check_destination(
    store: &Store,
    client: Option<&ClientId>,
    url: &RemoteUrl,
) -> Result<()> {
    let refuse =
        |why: &str| Err(Error::new(format!("{url} {why}")).hint("give each its own, empty repo"));
    let mut others = store
        .manifest
        .clients
        .iter()
        .filter(|(id, entry)| match client {
            // A client who comes back has a new folder, and may have their remote again.
            Some(client) => {
                *id != client && !(entry.removed && entry.name.to_string() == store.name_of(client))
            }
            None => true,
        });
    if others.any(|(_, entry)| {
        entry
            .remote
            .as_ref()
            .is_some_and(|other| url.is_same_repo(other))
    }) {
        return refuse(if client.is_some() {
            "is the remote of another client"
        } else {
            "is a client's own remote"
        });
    }
    let git_dir = layout::store_git_dir(&store.root);
    if client.is_some()
        && config::remote(&git_dir.join("config"))?.is_some_and(|it| url.is_same_repo(&it.url))
    {
        return refuse("is the store's remote");
    }
    let Some(path) = url.local_path().map(|path| real(&path)) else {
        return Ok(());
    };
    if [&store.root, &git_dir, store.state.data_dir()]
        .iter()
        .any(|private| path.starts_with(private))
    {
        return refuse("is inside the store");
    }
    let is_checkout =
        |path: &Path| path.join(".git").exists() || path.iter().any(|part| part == ".git");
    if is_checkout(&path) {
        refuse("is a checkout, not a bare repo")
    } else {
        Ok(())
    }
}

pub fn check_fit_for_store(url: &RemoteUrl, contents: Contents) -> Result<()> {
    match contents {
        Contents::Notes | Contents::Other => Err(Error::new(format!(
            "{url} is neither empty nor a memroute store"
        ))
        .hint("give the store an empty, private repo")
        .hint(format!(
            "if it holds one client's notes, run `memroute client add NAME --remote {url}`"
        ))),
        _ => Ok(()),
    }
}

pub fn check_fit_for_client(url: &RemoteUrl, contents: Contents) -> Result<()> {
    match contents {
        Contents::Store => Err(Error::new(format!(
            "{url} holds a whole store, not one client's notes"
        ))
        .hint(format!("to join it, run `memroute init --remote {url}`"))),
        Contents::Other => Err(Error::new(format!(
            "{url} holds more than notes, as a repo of code does"
        ))
        .hint("give the client an empty repo of its own")),
        _ => Ok(()),
    }
}

/// Plans making `url` the store's remote. Outside a dry run, call [`create_repo`] first.
pub fn plan_store_remote(store: &Store, url: &RemoteUrl, plan: &mut Plan) -> Result<()> {
    let file = layout::store_git_dir(&store.root).join("config");
    let before = config::remote(&file)?;
    if before
        .as_ref()
        .is_some_and(|remote| remote.url == url.in_full())
    {
        return Ok(());
    }
    let bytes = config::with_origin(&file, &plan.read(&file)?.unwrap_or_default(), url.in_full())?;
    plan.write(&file, bytes)?;
    plan.step(Action::Use, format!("{url} as the store's remote"));
    if let Some(remote) = before.filter(|remote| !url.is_same_repo(&remote.url)) {
        plan.ask(
            Topic::ReplaceStoreRemote
                .about(url.in_full())
                .and(&remote.url),
            format!(
                "The store syncs with {}. Sync it with {url} instead?",
                RemoteUrl::public(&remote.url)
            ),
        );
    }
    plan.remark(
        "clients without a remote of their own share this one's history, from which none can be purged; \
         `memroute client add NAME --remote URL` keeps a client apart",
    );
    Ok(())
}

pub fn create_repo(store: &Store) -> Result<()> {
    let git_dir = layout::store_git_dir(&store.root);
    if git_dir.exists() {
        Ok(())
    } else {
        Objects::create(&git_dir)
    }
}

/// Gives the client `url` in the manifest, and asks before its notes go there. [`Store::save`] plans the write.
pub fn plan_own_remote(
    store: &mut Store,
    client: &Client,
    url: &RemoteUrl,
    plan: &mut Plan,
) -> Result<()> {
    let unagreed = layout::unagreed_file(&store.root, &client.id);
    let Some(entry) = store.manifest.clients.get_mut(&client.id) else {
        return Ok(());
    };
    let before = entry.remote.replace(url.to_string());
    if before == entry.remote && !unagreed.exists() {
        return Ok(());
    }
    plan.remove(&unagreed)?;
    plan.step(
        Action::Use,
        format!("{url} as the remote of {}", client.name),
    );
    let files = Scan::of(&client.folder)?.files;
    files.iter().for_each(|(path, _)| {
        plan.step(
            Action::Add,
            format!("{path} to what syncs with that remote"),
        )
    });
    if !files.is_empty() {
        let id = Topic::SendToRemote.about(&client.id).and(url.in_full());
        plan.ask(
            id.and_each(files.iter().map(|(path, _)| path)),
            format!(
                "Send {} to {url}, where others may read them?",
                count(files.len(), "file")
            ),
        );
    }
    if let Some(remote) = remains(store, &client.id)?.store_remote {
        plan.remark(format!(
            "earlier notes of {} stay in the history of {remote}; no new ones go there",
            client.name
        ));
    }
    Ok(())
}

/// Where a plan takes a client's own remote away, its notes wait for the user before they go anywhere else.
pub fn hold_redirected(store: &Store, plan: &mut Plan) -> Result<()> {
    let file = store.manifest_file();
    let planned = Manifest::parse_if_present(&file, plan.read(&file)?.as_deref())?;
    for client in store.clients() {
        let remote = &store.manifest.clients[&client.id].remote;
        if remote.is_some()
            && planned
                .clients
                .get(&client.id)
                .is_some_and(|entry| entry.remote != *remote)
            && !Scan::of(&client.folder)?.files.is_empty()
        {
            let mark = layout::unagreed_file(&store.root, &client.id);
            plan.write(&mark, "")?;
            plan.put_first(&mark);
            plan.remark(format!(
                "the notes go to no other remote until you run `memroute sync {} --yes`",
                client.name.argument()
            ));
        }
    }
    Ok(())
}

/// Keeps the credentials in a client's URL for this laptop, since the manifest has it without them.
pub fn keep_credentials(store: &Store, client: &ClientId, url: &RemoteUrl) -> Result<()> {
    create_repo(store)?;
    let git_dir = layout::own_git_dir(&store.root, client);
    if !git_dir.exists() {
        Objects::create(&git_dir)?;
    }
    config::set_origin(&git_dir.join("config"), url.in_full())
}
