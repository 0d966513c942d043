//! Before a prompt: nothing is sent from a Claude Code that holds another client's notes.

use std::path::Path;

use super::window::{self, Window};
use super::{Call, Reply};
use crate::claude::{Config, OVERRIDE};
use crate::error::Result;
use crate::fs::path::real;
use crate::store::{Claim, Claims, ClientId, Store};

pub(super) fn guard(call: &Call) -> Result<Reply> {
    let window = window::current(call)?;
    let Some(owner) = owner(call)? else { return Ok(Reply::default()) };
    if has_foreign_memory(call, &window, &owner)? {
        let remedy = match std::env::var_os(OVERRIDE).is_some_and(|it| Some(real(Path::new(&it))) == window.loaded) {
            true => format!("See where {OVERRIDE} is set with `memroute status`, and remove it"),
            false => "Run `memroute status` in this checkout, and mend what it shows with `memroute assign`".into(),
        };
        return Ok(Reply::refuse(format!(
            "this Claude Code has loaded memory that is not this checkout's client's, so the prompt was not sent. \
             {remedy}. Then restart Claude Code, with a new conversation."
        )));
    }
    Ok(match window::note_conversation(call, &window)?.is_some_and(|client| client != owner) {
        true => Reply::refuse(
            "this conversation began under another client and holds their notes, so the prompt was not sent. \
             Start a new conversation.",
        ),
        false => Reply::default(),
    })
}

/// A copy of another client's checkout has no assignment, but its remote or its path may say whose it is.
fn owner(call: &Call) -> Result<Option<ClientId>> {
    if let Some(client) = call.ownership.client() {
        return Ok(Some(client.clone()));
    }
    let claims = Claims::new(&Store::open(&call.state)?)?;
    Ok(match claims.on(&call.checkout.root, &call.checkout.remotes()?) {
        Claim::One(client, _) => Some(client.id),
        Claim::Nobody | Claim::Contested(_) => None,
    })
}

fn has_foreign_memory(call: &Call, window: &Window, owner: &ClientId) -> Result<bool> {
    let Some(loaded) = &window.loaded else { return Ok(false) };
    if loaded.starts_with(call.state.store_root(&call.state.preferences()?).join(owner)) {
        return Ok(false);
    }
    // The checkout's own default folder is no leak, unless a former client left notes in it.
    if *loaded == Config::current()?.default_folder(call.checkout.project_root()) {
        let mut left_behind = call.ownership.assignment().into_iter().flat_map(|it| &it.left_behind);
        return Ok(left_behind.any(|file| file.starts_with(loaded) && file.exists()));
    }
    // In a container, the host's path to this very client.
    Ok(!(loaded.ends_with(owner) && call.checkout.destinations().contains(loaded)))
}
