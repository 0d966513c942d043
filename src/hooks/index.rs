//! Gives the model the index lines that Claude Code does not load by itself: those about this repo,
//! and those that it cuts off the end of the client's index.
//!
//! Each hook works out the same messages, and replies with one of them. The route's hooks serve a
//! Claude Code that has loaded the client's folder: at each start, again after `/clear` and
//! compaction, and for each subagent. Those in the user's settings serve the one session in which the
//! start hook routes a new clone, and add the client's own index and the personal notes.

use std::path::{Path, PathBuf};

use super::window::{self, Window};
use super::{Call, Reply, container, greeting, install, personal};
use crate::claude::Config;
use crate::error::Result;
use crate::fs::{self, path::real};
use crate::notes::handover::{self, Excerpt};
use crate::notes::layout::{self, REPOS_FOLDER};
use crate::notes::{INDEX_FILE, index};
use crate::store::{Client, RepoFolder};

/// Claude Code gives the first two no memory, and a fork has the whole conversation already.
pub(super) const SUBAGENTS_WITHOUT_INDEX: [&str; 3] = ["Explore", "Plan", "fork"];
const MAX_OTHER_REPOS_NAMED: usize = 10;

/// `number` counts the messages from 1.
pub(super) fn for_routed_session(call: &Call, number: u8) -> Result<Reply> {
    let Some(client) = loaded_client(call, &window::open(call)?) else {
        return Ok(Reply::default());
    };
    let mut reply = reply(call, &client, number)?;
    // Once it is installed, the start hook greets the user, and can also say how the pull went.
    if number == 1 && !call.input.source.continues_window() && !install::is_installed()? {
        reply.for_user.push(greeting::without_sync(&client)?);
    }
    Ok(reply)
}

pub(super) fn for_subagent(call: &Call, number: u8) -> Result<Reply> {
    if SUBAGENTS_WITHOUT_INDEX.contains(&call.input.agent_type.as_str()) {
        return Ok(Reply::default());
    }
    let window = window::recorded(&call.state, call.input, &call.start);
    match window.and_then(|window| loaded_client(call, &window)) {
        Some(client) => reply(call, &client, number),
        None => Ok(Reply::default()),
    }
}

/// The checkout's client, if its folder is the one that this Claude Code has loaded.
fn loaded_client(call: &Call, window: &Window) -> Option<Client> {
    let client = call.store.client(call.ownership.apparent_client()?)?;
    window.has_loaded(&client.folder).then_some(client)
}

pub(super) fn for_new_clone(call: &Call, number: u8) -> Result<Reply> {
    let Some(client) = call.ownership.client() else {
        return Ok(Reply::default());
    };
    let default_folder = Config::current()?.default_folder(call.checkout.project_root());
    if !window::open(call)?.has_loaded(&default_folder)
        || container::shares_with_host(&call.checkout.root)
    {
        return Ok(Reply::default());
    }
    let mut messages = messages(call, client, ClientIndex::NotLoaded)?;
    let position = usize::from(number) - 1;
    if position < messages.len() {
        return Ok(Reply {
            for_model: Some(messages.swap_remove(position)),
            ..Reply::default()
        });
    }
    // The route's own hooks came too late for this start, so the spare ones stand in for them.
    if call.input.source.continues_window() {
        return Ok(Reply::default());
    }
    personal::for_session(call, number - messages.len() as u8)
}

/// Whether Claude Code has loaded the client's index by itself.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ClientIndex {
    Loaded,
    NotLoaded,
}

struct IndexFile {
    path: PathBuf,
    text: String,
}

fn reply(call: &Call, client: &Client, number: u8) -> Result<Reply> {
    let messages = messages(call, client, ClientIndex::Loaded)?;
    Ok(Reply {
        for_model: messages.into_iter().nth(usize::from(number) - 1),
        ..Reply::default()
    })
}

fn messages(call: &Call, client: &Client, loaded: ClientIndex) -> Result<Vec<String>> {
    let repo = call.repo_folder()?;
    let shared = indexes_in(&client.folder, client)?;
    let own = indexes_in(&repo.path_in(client), client)?;

    // What plain Claude Code would have loaded comes first, and what it would have cut off last.
    let mut first = Vec::new();
    let mut last = Vec::new();
    let about_repo = own.iter().map(|file| (file, "Your notes about this repo"));
    let about_client = shared
        .iter()
        .map(|file| (file, "Your notes for all of this client's repos"));
    let mut files: Vec<_> = about_repo.chain(about_client).collect();
    if loaded == ClientIndex::NotLoaded {
        files.rotate_left(own.len());
    }
    let client_index = client.folder.join(INDEX_FILE);
    for (file, subject) in files {
        let (start, rest) = index::split_at_limit(&file.text);
        let excerpt = |subject, lines| Excerpt {
            subject,
            index_file: file.path.clone(),
            lines,
        };
        if file.path == client_index && loaded == ClientIndex::Loaded {
            first.push(excerpt(
                "The end of your memory index, which was cut off",
                rest,
            ));
        } else {
            first.push(excerpt(subject, start));
            last.push(excerpt(subject, rest));
        }
    }
    first.append(&mut last);

    let opening = match loaded {
        ClientIndex::Loaded => instructions(client, &repo, &shared[0].text)?,
        ClientIndex::NotLoaded => format!(
            "Besides your memory folder, you have notes from earlier work for this client in {}.",
            client.folder.display()
        ),
    };
    Ok(handover::messages(&opening, &first))
}

/// The index of `folder`, which may be empty, and then those of the imports that it holds whole.
fn indexes_in(folder: &Path, client: &Client) -> Result<Vec<IndexFile>> {
    let imported = layout::imported_folders()
        .map(|name| folder.join(name))
        .take_while(|subfolder| subfolder.is_dir());
    let mut indexes = Vec::new();
    for section in std::iter::once(folder.to_owned()).chain(imported) {
        let path = section.join(INDEX_FILE);
        // No deny rule applies to a hook, so it must not follow a link to another client's index.
        let is_clients = real(&path).starts_with(real(&client.folder));
        let text = if is_clients {
            fs::read_text(&path)?
        } else {
            None
        };
        indexes.push(IndexFile {
            text: text.unwrap_or_default(),
            path,
        });
    }
    Ok(indexes)
}

/// Tells the model where a fact about this repo goes, and what the other repos' folders are.
fn instructions(client: &Client, repo: &RepoFolder, client_index: &str) -> Result<String> {
    let mut text = format!(
        "All of this client's repos share your memory folder. Save a fact that is only about this \
         repo, such as its commands or its layout, in {}, and put its line in the {INDEX_FILE} of \
         that folder. Save facts that hold for all of the client's repos at the top of the memory \
         folder. Each other folder in {REPOS_FOLDER}/ is about another repo, not this one.",
        repo.path_in(client).join("").display()
    );
    // A folder that the model began by itself has no line in the client's index.
    let mut unlisted = Vec::new();
    for folder in fs::tree::children(&client.folder.join(REPOS_FOLDER))? {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let target = format!("{REPOS_FOLDER}/{name}/{INDEX_FILE}");
        if name != repo.as_str()
            && !client_index.contains(&target)
            && name.parse::<RepoFolder>().is_ok()
            && folder.is_dir()
        {
            unlisted.push(format!("{name:.80}"));
        }
    }
    if !unlisted.is_empty() {
        unlisted.truncate(MAX_OTHER_REPOS_NAMED);
        text += &format!(" These include: {}.", unlisted.join(", "));
    }
    Ok(text)
}
