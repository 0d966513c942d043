//! memroute's own output must not be the leak: what Claude Code runs, its model reads.

use std::path::PathBuf;

use crate::claude::Caller;
use crate::error::{Error, Result};
use crate::fs::path::real;
use crate::hooks::conversation;
use crate::owner::{Checkout, Ownership};
use crate::store::{Audience, State, Store};

/// One client when Claude Code runs memroute for a routed checkout, and otherwise everyone.
pub fn current(state: &State) -> Result<Audience> {
    if Caller::current() == Caller::Person {
        return Ok(Audience::Everyone);
    }
    // The model may have changed to another folder, and the conversation is still one client's.
    let session = std::env::var("CLAUDE_CODE_SESSION_ID").ok();
    if let Some(client) = session.and_then(|session| conversation::client_of(state, &session)) {
        return Ok(Audience::Only(client));
    }
    let store = Store::open(state)?;
    let start = std::env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from);
    for folder in start.into_iter().chain(std::env::current_dir()) {
        let checkout = Checkout::containing(&real(&folder));
        if let Some(client) = Ownership::of(&store, &checkout)?.apparent_client() {
            return Ok(Audience::Only(client.clone()));
        }
    }
    Ok(Audience::Everyone)
}

/// Refuses a checkout that belongs, may belong or is routed to someone whom the audience may not hear of.
pub fn check_checkout(store: &Store, audience: &Audience, checkout: &Checkout) -> Result<()> {
    if *audience == Audience::Everyone {
        return Ok(());
    }
    let ownership = Ownership::of(store, checkout)?;
    // An assigned checkout may hold a copy of another client's route.
    let routed = checkout.routed_client(store);
    let mut clients = ownership.involved().into_iter().chain(&routed);
    if clients.all(|client| audience.admits(client)) {
        Ok(())
    } else {
        Err(confined())
    }
}

pub fn confined() -> Error {
    Error::new("inside Claude Code, memroute works on this checkout's client only")
        .hint("ask the user to run the command in a terminal of their own")
}
