//! Before a prompt: nothing is sent from a Claude Code that holds another client's notes.

use std::path::Path;

use super::window::{self, Window};
use super::{Call, Reply};
use crate::claude::{Config, OVERRIDE};
use crate::doctor;
use crate::error::Result;
use crate::fs::path::real;
use crate::route::Ownership;
use crate::store::{Claim, Claims, ClientId, Store};

pub(super) fn guard(call: &Call) -> Result<Reply> {
    let window = match window::recorded(call) {
        // Taking the route out does not unload what it loaded.
        Some(window) => window,
        // The guards arrived after its start.
        None if call.is_known() => window::open(call)?,
        None => return Ok(Reply::default()),
    };
    if call.ownership == Ownership::Declined && loads_a_client(call, &window)? {
        return Ok(Reply::refuse(
            "you unassigned this checkout, but Claude Code has loaded a client's memory, so the prompt was not sent. \
             If it still has a route, run `memroute unassign` or `memroute assign CLIENT`. Then restart Claude Code.",
        ));
    }
    let owner = match owner(call)? {
        Some(owner) => owner,
        // A repo that was renamed looks just like a copy that is now someone else's.
        None if loads_a_client(call, &window)? => {
            return Ok(Reply::refuse(
                "a client's memory is loaded, but this is not a repo that you assigned, so the prompt was not sent. \
                 Say whose it is with `memroute assign CLIENT`, and restart Claude Code if that changes its client.",
            ));
        }
        None => return Ok(Reply::default()),
    };
    if has_foreign_memory(call, &window, &owner)? {
        let is_override = std::env::var_os(OVERRIDE)
            .is_some_and(|it| Some(real(Path::new(&it))) == window.loaded);
        let remedy = match call.checkout.routed_client(&call.state.find_store()?) {
            _ if is_override => {
                format!("Remove {OVERRIDE} where `memroute status` shows it, then restart")
            }
            Some(routed) if routed == owner => "The route has changed since: restart".into(),
            _ => "Mend the route with `memroute assign CLIENT`, then restart".into(),
        };
        return Ok(Reply::refuse(format!(
            "this Claude Code has loaded memory from outside the folder of this checkout's client, so the prompt was \
             not sent. {remedy} Claude Code, with a new conversation."
        )));
    }
    Ok(
        match window::note_conversation(call, &window)?.is_some_and(|client| client != owner) {
            true => Reply::refuse(
                "this conversation began under another client and holds their notes, so the prompt was not sent. \
             Start a new conversation.",
            ),
            false => Reply::default(),
        },
    )
}

fn loads_a_client(call: &Call, window: &Window) -> Result<bool> {
    let (store, Some(loaded)) = (Store::open(&call.state)?, &window.loaded) else {
        return Ok(false);
    };
    // A client's folder may be a link that leaves the store.
    Ok(loaded.starts_with(&store.root)
        || store
            .clients()
            .any(|client| real(&client.folder) == *loaded))
}

/// A copied checkout has no assignment, and nor has one that moved. Other evidence may say whose it is.
fn owner(call: &Call) -> Result<Option<ClientId>> {
    if let Some(client) = call.ownership.client() {
        return Ok(Some(client.clone()));
    }
    let claims = Claims::new(&Store::open(&call.state)?)?;
    Ok(match call.checkout.claim(&claims)? {
        Claim::One(client, _) => Some(client.id),
        Claim::Nobody | Claim::Contested(_) => doctor::evident_client(&call.state, &call.checkout)?,
    })
}

fn has_foreign_memory(call: &Call, window: &Window, owner: &ClientId) -> Result<bool> {
    let Some(loaded) = &window.loaded else {
        return Ok(false);
    };
    let store = call.state.find_store()?;
    // The client's folder may be a link that leaves the store.
    if loaded.starts_with(store.join(owner))
        || (!loaded.starts_with(&store) && *loaded == real(&store.join(owner)))
    {
        return Ok(false);
    }
    // The checkout's own default folder is no leak, unless a former client left notes in it.
    if *loaded == Config::current()?.default_folder(call.checkout.project_root()) {
        let mut left_behind = call
            .ownership
            .assignment()
            .into_iter()
            .flat_map(|it| &it.left_behind);
        return Ok(left_behind.any(|file| file.starts_with(loaded) && file.exists()));
    }
    // In a container, the host's path to this very client.
    Ok(!(loaded.ends_with(owner) && call.checkout.destinations().contains(loaded)))
}
