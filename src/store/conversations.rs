//! Which client each conversation of Claude Code belongs to. The hooks write these records.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{ClientId, State, inventory};
use crate::fs::Digest;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    pub client: ClientId,
    pub transcript: Option<PathBuf>,
}

pub fn file(state: &State, session: &str) -> PathBuf {
    let name = format!("{:.32}.json", Digest::of(session));
    state.path(inventory::CONVERSATIONS).join(name)
}

/// The client that a conversation began under.
pub fn client_of(state: &State, session: &str) -> Option<ClientId> {
    let conversation: Conversation = state.load(&file(state, session))?;
    Some(conversation.client)
}
