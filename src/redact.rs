//! Keeps output that is meant for one client free of every other client.
//!
//! What memroute prints inside Claude Code is read by the model, and `--client` is meant for a
//! shared screen. Code that builds a message names folders and clients through a [`Redactor`].
//! Text that comes from elsewhere, such as a path or an error, is searched for other clients'
//! names, repos and checkouts, and is replaced as a whole if it has any.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use aho_corasick::AhoCorasick;

use crate::error::Error;
use crate::fs::path::{argument, ends_before, expand_home, home, real, show};
use crate::fs::spelling::same;
use crate::store::{Audience, ClientId, ClientTerms, Store};

/// Stands for text that names another client.
pub const HIDDEN_TEXT: &str = "(hidden, because it may name another client)";
/// Stands for the memory folder of another client.
pub const HIDDEN_FOLDER: &str = "another client's folder";

/// Decides what one audience may read. Creating one costs no disk access.
pub struct Redactor {
    store: Store,
    audience: Audience,
    extra_paths: Vec<PathBuf>,
    /// Built on first use, because it reads every assignment. `None` if that failed.
    search: OnceLock<Option<ForeignSearch>>,
}

/// Finds what belongs to the clients that the audience may not hear of.
struct ForeignSearch {
    terms: ClientTerms,
    paths: AhoCorasick,
}

impl Redactor {
    pub fn new(store: &Store, audience: &Audience) -> Self {
        Self {
            store: store.clone(),
            audience: audience.clone(),
            extra_paths: Vec::new(),
            search: OnceLock::new(),
        }
    }

    /// Also hides these paths, which the store does not know to be another client's.
    #[must_use]
    pub fn hiding(mut self, paths: impl IntoIterator<Item = PathBuf>) -> Self {
        self.extra_paths.extend(paths);
        self.search = OnceLock::new();
        self
    }

    /// Returns whether `text` names no other client. If that cannot be checked, returns false.
    pub fn allows(&self, text: &str) -> bool {
        let Audience::Only(client) = &self.audience else {
            return true;
        };
        let Some(search) = self.search.get_or_init(|| self.build_search()) else {
            return false;
        };
        let names_a_path = search
            .paths
            .find_overlapping_iter(text)
            .any(|found| ends_before(&text[found.end()..]));
        !names_a_path && !search.terms.message_names_other(client, text)
    }

    pub fn allows_path(&self, path: &Path) -> bool {
        self.allows(&show(path))
    }

    /// Returns `text`, or [`HIDDEN_TEXT`] if it names another client.
    pub fn text<'a>(&self, text: &'a str) -> &'a str {
        if self.allows(text) { text } else { HIDDEN_TEXT }
    }

    /// Returns `error`, or a general one if its message or a hint names another client.
    pub fn error(&self, error: Error) -> Error {
        if self.allows(&error.message) && error.hints.iter().all(|hint| self.allows(hint)) {
            error
        } else {
            Error::new(format!("something could not be done {HIDDEN_TEXT}"))
        }
    }

    /// Returns whether `folder` is the memory folder of another client, or lies in one.
    pub fn hides_folder(&self, folder: &Path) -> bool {
        // A settings file may spell the folder with `~`.
        let expanded = home().map_or(folder.to_owned(), |home| expand_home(folder, home));
        self.store
            .id_at(&real(&expanded))
            .is_some_and(|client| !self.audience.admits(&client))
    }

    /// Returns how a message may refer to a memory folder. One client is not shown the path of a
    /// folder outside the store either, because people name such folders after their clients.
    pub fn folder(&self, folder: &Path) -> String {
        let resolved = real(folder);
        match self.store.client_at(&resolved) {
            Some(client) if !self.audience.admits(&client.id) => HIDDEN_FOLDER.into(),
            Some(client) if same(&client.folder, &resolved) => {
                format!("the folder of {}", client.name)
            }
            None if self.audience != Audience::Everyone => "another folder".into(),
            _ => show(folder),
        }
    }

    /// Returns how a message may refer to a client, including one that was removed.
    pub fn client_name(&self, client: &ClientId) -> String {
        if self.audience.admits(client) {
            self.store.name_of(client)
        } else {
            "another client".into()
        }
    }

    fn build_search(&self) -> Option<ForeignSearch> {
        let is_foreign = |client: &ClientId| !self.audience.admits(client);
        let mut paths = self.extra_paths.clone();
        for client in self.store.manifest.clients.keys() {
            if is_foreign(client) {
                paths.push(self.store.folder(client));
            }
        }
        // A damaged record is skipped, so that `doctor` can still report it.
        for (_, assignment) in self.store.state.assignment_files().ok()? {
            if let Ok(assignment) = assignment
                && assignment.last_client().is_some_and(is_foreign)
            {
                paths.push(assignment.checkout);
            }
        }
        let spellings = paths
            .iter()
            .flat_map(|path| [show(path), argument(path), path.to_string_lossy().into()]);
        Some(ForeignSearch {
            terms: self.store.client_terms(),
            paths: AhoCorasick::new(spellings).ok()?,
        })
    }
}
