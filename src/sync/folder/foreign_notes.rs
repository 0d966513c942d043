//! Finding notes that may be another client's, before they go to a client's own remote.
//!
//! There are two signs:
//!
//! - Another client's folder holds the same text, as after a copy into the wrong folder.
//! - The remote has deleted the note, and another client has one of that name. This is a misfiled
//!   note that one laptop took back while another edited it.
//!
//! A sign can vanish while the note is still in the wrong place, since either copy may be edited.
//! So a note that was found stays marked until the user agrees to send it, or it is gone.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::compare::is_blank;
use super::deletions::ReceivedDeletions;
use super::marks::{Mark, MarkedPaths};
use super::past::deleted_on_remote;
use crate::error::Result;
use crate::fs;
use crate::notes::layout::{is_index, split};
use crate::store::{Client, FolderContents, Store};
use crate::sync::Paths;
use crate::sync::replica::Replica;

/// The check of one client's changed notes.
pub struct ForeignNotes<'a> {
    store: &'a Store,
    client: &'a Client,
    replica: &'a Replica,
    /// What earlier syncs found.
    marked: MarkedPaths,
    found: Paths,
    /// Listed when the first new note is checked.
    others: OnceCell<OtherClients>,
    /// Read when a new note first shares a name.
    deleted_on_remote: OnceCell<Paths>,
}

impl<'a> ForeignNotes<'a> {
    pub fn new(store: &'a Store, client: &'a Client, replica: &'a Replica) -> Result<Self> {
        Ok(Self {
            store,
            client,
            replica,
            marked: MarkedPaths::load(Mark::Foreign, store, &client.id)?,
            found: Paths::new(),
            others: OnceCell::new(),
            deleted_on_remote: OnceCell::new(),
        })
    }

    /// Checks a file that differs from the base. `is_new` says that the base lacks it.
    pub fn check(&mut self, path: &str, bytes: &[u8], is_new: bool) -> Result<()> {
        let has_own_remote = self.store.manifest.remote_of(&self.client.id).is_some();
        if !has_own_remote || is_index(path) || is_blank(bytes) {
            return Ok(());
        }
        let has_sign = if self.marked.may_contain(path) {
            true
        } else if is_new {
            self.new_note_has_sign(path, bytes)
        } else {
            self.was_overwritten_by_copy(path, bytes)
        };
        if has_sign && !self.is_on_remote(path, bytes)? {
            self.found.insert(path.to_owned());
        }
        Ok(())
    }

    /// The notes that have to wait.
    pub fn found(&self) -> &Paths {
        &self.found
    }

    /// The notes whose index lines have to wait. While any note waits, this includes those that
    /// the user has deleted, whose lines may have been left behind.
    pub fn with_earlier_finds(&self) -> Paths {
        if self.found.is_empty() {
            return Paths::new();
        }
        let paths = self.found.iter().chain(self.marked.paths());
        paths.cloned().collect()
    }

    /// Keeps the finds for later syncs.
    pub fn save(&self) -> Result<()> {
        self.marked.replace(self.with_earlier_finds())
    }

    fn new_note_has_sign(&self, path: &str, bytes: &[u8]) -> bool {
        let others = self
            .others
            .get_or_init(|| OtherClients::list(self.store, self.client));
        others.have_text(bytes) || (others.have_name(path) && self.was_deleted(path))
    }

    /// An edit is compared only with the same path in each other folder, which needs no listing.
    fn was_overwritten_by_copy(&self, path: &str, bytes: &[u8]) -> bool {
        let mut others = other_clients(self.store, self.client);
        others.any(|other| has_content(&other.folder.join(path), bytes))
    }

    fn was_deleted(&self, path: &str) -> bool {
        let deleted = self
            .deleted_on_remote
            .get_or_init(|| deleted_on_remote(self.replica, &self.client.id));
        deleted.contains(path)
    }

    /// A laptop without a base takes every note for new, even one that the remote has.
    fn is_on_remote(&self, path: &str, bytes: &[u8]) -> Result<bool> {
        let tree = self
            .replica
            .notes_in(self.replica.state.tip, &self.client.id)?;
        let on_remote = self.replica.objects.read_at(tree, path).ok().flatten();
        Ok(on_remote.as_deref() == Some(bytes))
    }
}

/// The files of every client but one. A folder that cannot be listed is reported by its own sync.
pub struct OtherClients {
    files_by_size: HashMap<u64, Vec<PathBuf>>,
    names: Paths,
}

impl OtherClients {
    pub fn list(store: &Store, client: &Client) -> Self {
        let mut files_by_size: HashMap<u64, Vec<PathBuf>> = HashMap::new();
        let mut names = Paths::new();
        for other in other_clients(store, client) {
            let contents = FolderContents::list(&other.folder).unwrap_or_default();
            for path in &contents.files {
                let file = other.folder.join(path);
                if let Ok(metadata) = file.symlink_metadata() {
                    files_by_size.entry(metadata.len()).or_default().push(file);
                }
            }
            // A sync of one client alone has not brought a note back into the other's folder yet.
            let deleted = ReceivedDeletions::load(&store.root, &other.id).paths;
            for path in contents.files.iter().chain(&deleted) {
                names.insert(file_name(path).to_owned());
            }
        }
        Self {
            files_by_size,
            names,
        }
    }

    pub fn have_text(&self, bytes: &[u8]) -> bool {
        let same_size = self.files_by_size.get(&(bytes.len() as u64));
        let mut files = same_size.into_iter().flatten();
        !is_blank(bytes) && files.any(|file| has_content(file, bytes))
    }

    fn have_name(&self, path: &str) -> bool {
        self.names.contains(file_name(path))
    }
}

fn other_clients(store: &Store, client: &Client) -> impl Iterator<Item = Client> {
    store.clients().filter(|other| other.id != client.id)
}

fn has_content(file: &Path, bytes: &[u8]) -> bool {
    fs::read(file).ok().flatten().as_deref() == Some(bytes)
}

/// A note that is moved to another client may land in another section.
fn file_name(path: &str) -> &str {
    let (_section, name) = split(path);
    name
}
