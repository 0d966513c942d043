//! The other Claude Codes that run on this laptop, which the model can list and send messages to.

use std::path::PathBuf;

use serde::Deserialize;

use super::{GuardContext, Objection};
use crate::fs::{self, tree};
use crate::process::ProcessId;

/// The length of the hexadecimal reference that tells two windows of one name apart.
const REFERENCE_CHARS: usize = 6;

/// What a running Claude Code writes to `sessions/PID.json` in its config folder.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Peer {
    pid: u32,
    session_id: String,
    cwd: PathBuf,
    name: String,
    messaging_socket_path: String,
}

impl Peer {
    /// A window that crashed leaves its file behind.
    fn is_running(&self) -> bool {
        ProcessId(self.pid).is_running()
    }

    fn is_other_clients(&self, session: &GuardContext) -> bool {
        match session.conversation_client(&self.session_id) {
            Some(client) => !session.is_for(&client),
            None => session.may_be_other_clients(&self.cwd),
        }
    }

    /// Whether Claude Code might take `address` to mean this window. A part of the name is enough.
    fn answers_to(&self, address: &str) -> bool {
        let name = address.split_once('[').map_or(address, |(name, _)| name);
        let name = letters_and_digits(name);
        let is_reference =
            name.len() == REFERENCE_CHARS && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        let is_named = |id: &String| !id.is_empty() && address.contains(id);
        is_reference
            || letters_and_digits(&self.name).starts_with(&name)
            || is_named(&self.messaging_socket_path)
            || is_named(&self.session_id)
    }
}

fn letters_and_digits(text: &str) -> String {
    text.to_lowercase()
        .replace(|c: char| !c.is_alphanumeric(), "")
}

/// The other running windows, or `None` if they cannot all be read.
fn peers(session: &GuardContext) -> Option<Vec<Peer>> {
    let mut peers = Vec::new();
    for config in session.configs() {
        for file in session.cleared(tree::children(&config.dir.join("sessions")))? {
            if file.extension().is_none_or(|extension| extension != "json") {
                continue;
            }
            if let Some(bytes) = session.cleared(fs::read(&file))? {
                peers.push(serde_json::from_slice::<Peer>(&bytes).ok()?);
            }
        }
    }
    peers.retain(|peer| peer.session_id != session.input.session_id && peer.is_running());
    Some(peers)
}

fn unreadable() -> Objection {
    Objection::Ask("memroute cannot tell whether another client's window is open.".into())
}

/// Refuses a listing that would show another client's window, and names the rest in its place.
pub(super) fn check_listing(session: &GuardContext) -> Option<Objection> {
    let Some(peers) = peers(session) else {
        return Some(unreadable());
    };
    let (foreign, mut own): (Vec<Peer>, Vec<Peer>) = peers
        .into_iter()
        .partition(|peer| peer.is_other_clients(session));
    if foreign.is_empty() {
        return None;
    }
    let mut reason = String::from("the list would show a window of another client.");
    own.retain(|peer| !peer.name.is_empty());
    if !own.is_empty() {
        let names: Vec<&str> = own.iter().map(|peer| peer.name.as_str()).collect();
        reason += &format!(" You can send messages to: {}.", names.join(", "));
    }
    Some(Objection::Refuse(reason))
}

pub(super) fn check_message(session: &GuardContext) -> Option<Objection> {
    let address = session.input.tool_input["to"].as_str().unwrap_or_default();
    // This address means the subagents of the session's own team.
    if address == "*" {
        return None;
    }
    let Some(peers) = peers(session) else {
        return Some(unreadable());
    };
    let is_foreign = |peer: &Peer| peer.answers_to(address) && peer.is_other_clients(session);
    peers
        .iter()
        .any(is_foreign)
        .then(|| Objection::Refuse("this message could reach a window of another client.".into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_answers_to_each_form_of_its_address() {
        let peer = Peer {
            name: "Shop fixes".into(),
            messaging_socket_path: "/tmp/socks/16.sock".into(),
            ..Peer::default()
        };
        for address in [
            "shop-fixes",
            "Shop fixes [8b07fd]",
            "shop",
            "[8b07fd]",
            "8b07fd",
            "uds:/tmp/socks/16.sock",
        ] {
            assert!(peer.answers_to(address), "{address}");
        }
        for address in [
            "reviewer",
            "shop-fixes-2",
            "api-71 [8b07fd]",
            "a1b2c3d4e5f60718",
        ] {
            assert!(!peer.answers_to(address), "{address}");
        }
    }
}
