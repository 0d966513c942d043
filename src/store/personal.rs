//! The folder of personal notes, which belongs to no client.
//!
//! It lies beside the clients' folders and has the same layout, so sync and the `notes` commands
//! take it as a [`Client`]. The manifest never lists it. Nothing can therefore be routed to it, and
//! it cannot be given a remote of its own.

use super::{Client, ClientId, ClientName, Store};

/// The folder's name, and what to write for it in place of a client's name. No folder that memroute
/// chooses for a client has a dot in its name.
pub const PERSONAL_FOLDER: &str = "personal.notes";

impl ClientId {
    pub fn personal() -> Self {
        PERSONAL_FOLDER.parse().expect("the name is a valid id")
    }

    /// Whether any disk would take this for the folder of personal notes.
    pub fn is_personal(&self) -> bool {
        self.as_str().eq_ignore_ascii_case(PERSONAL_FOLDER)
    }
}

impl ClientName {
    pub fn personal() -> Self {
        PERSONAL_FOLDER.parse().expect("the name is a valid name")
    }

    pub fn is_personal(&self) -> bool {
        self.as_str() == PERSONAL_FOLDER
    }
}

impl Store {
    /// Like [`Self::client`], but also knows the personal notes.
    pub fn client_or_personal(&self, id: &ClientId) -> Option<Client> {
        if id.is_personal() {
            Some(self.personal())
        } else {
            self.client(id)
        }
    }

    /// The personal notes, in the shape of a client. The folder need not exist.
    pub fn personal(&self) -> Client {
        Client {
            id: ClientId::personal(),
            name: ClientName::personal(),
            folder: self.root.join(PERSONAL_FOLDER),
        }
    }
}
