//! Whom the guarded Claude Code works for, and whether a folder or a conversation is theirs.
//!
//! If the store or the state cannot be read, the client comes from the route alone. Each error is
//! remembered, so that a refusal can say how to repair its cause.

use std::cell::OnceCell;
use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf, Prefix};

use crate::claude::Config;
use crate::error::{Error, Result};
use crate::fs::path::real;
use crate::git::Remotes;
use crate::hooks::{Input, conversation};
use crate::owner::{Checkout, CheckoutNames, Claim, Owners, Ownership, local_route};
use crate::store::{ClientId, State, Store};

/// The id of a conversation is a UUID.
const SESSION_ID_CHARS: usize = 36;
/// The folders of a team of subagents are called `session-` and this much of the id.
const TEAM_ID_CHARS: usize = 8;

pub(super) struct OwnClient {
    id: ClientId,
    pub folder: PathBuf,
}

pub(super) struct GuardContext<'a> {
    pub input: &'a Input,
    /// Where Claude Code was started.
    pub start: &'a Path,
    pub checkout: Checkout,
    pub state: State,
    pub config: Config,
    /// `None` in a folder without a client.
    pub client: Option<OwnClient>,
    /// False in a checkout that was assigned with `--no-guards`.
    pub is_guarded: bool,
    /// The store, and the other folders in which memroute keeps something of clients.
    pub private_folders: Vec<PathBuf>,
    /// `None` if the store cannot be read.
    store: Option<(Store, Owners)>,
    configs: OnceCell<Vec<Config>>,
    first_error: OnceCell<Error>,
}

impl<'a> GuardContext<'a> {
    /// Fails only if there is no home folder.
    pub fn observe(input: &'a Input, start: &'a Path) -> Result<Self> {
        let state = State::locate()?;
        let mut session = Self {
            input,
            start,
            checkout: Checkout::containing(start),
            config: Config::current()?,
            client: None,
            is_guarded: true,
            private_folders: vec![state.data_dir().to_owned()],
            state,
            store: None,
            configs: OnceCell::new(),
            first_error: OnceCell::new(),
        };
        if let Some(store) = session.cleared(Store::open(&session.state)) {
            session.learn_from_store(store);
        }
        if session.client.is_none() {
            session.learn_from_route();
        }
        Ok(session)
    }

    fn learn_from_store(&mut self, store: Store) {
        self.private_folders.push(store.root.clone());
        self.private_folders.extend(store.private_folders());
        let owners = Owners::new(&store);
        if let Some(ownership) = self.cleared(owners.of(&self.checkout)) {
            self.is_guarded = ownership.assignment().is_none_or(|record| record.guards);
            self.client = ownership.apparent_client().map(|id| OwnClient {
                id: id.clone(),
                folder: store.folder(id),
            });
        }
        self.store = Some((store, owners));
    }

    fn learn_from_route(&mut self) {
        self.private_folders.extend(self.state.find_store().ok());
        self.client = routed_client(&self.checkout);
        let store = self
            .client
            .as_ref()
            .and_then(|client| client.folder.parent());
        // Under another `XDG_DATA_HOME` than the shell's, only the route knows the data folder.
        let data_dir = store
            .and_then(Path::parent)
            .filter(|dir| dir.ends_with("memroute"));
        self.private_folders
            .extend(data_dir.or(store).map(Path::to_owned));
    }

    /// The value, or `None` after remembering the error.
    pub fn cleared<T>(&self, result: Result<T>) -> Option<T> {
        result
            .map_err(|error| self.first_error.get_or_init(|| error))
            .ok()
    }

    /// A sentence to add to a refusal if an error may be its cause, or else nothing.
    pub fn repair_advice(&self) -> String {
        let Some(error) = self.first_error.get() else {
            return String::new();
        };
        // The error's own text could name another client.
        let file = error
            .path()
            .filter(|path| {
                path.extension()
                    .is_some_and(|extension| extension == "json")
            })
            .and_then(|path| path.file_name()?.to_str())
            .unwrap_or("a file that it needs");
        format!(
            " memroute cannot read {file}, so it has closed all that it cannot check. Ask the user \
             to run `memroute doctor --fix` in a terminal of their own."
        )
    }

    /// Every config folder that memroute knows, the current one first.
    pub fn configs(&self) -> &[Config] {
        self.configs.get_or_init(|| {
            self.cleared(Config::all(&self.state.seen().config_dirs))
                .unwrap_or_else(|| vec![self.config.clone()])
        })
    }

    /// Whether `path` is on a network share of Windows on which memroute knows no folder. To look
    /// at such a path would contact its host, for a call that nobody has allowed yet.
    pub fn is_on_unknown_share(&self, path: &Path) -> bool {
        let Some(share) = network_share(path) else {
            return false;
        };
        let assignments = self.cleared(self.state.assignments()).unwrap_or_default();
        let checkouts = assignments.iter().map(|record| record.checkout.as_path());
        let mut known = [self.start, &self.config.home]
            .into_iter()
            .chain(self.configs().iter().map(|config| config.dir.as_path()))
            .chain(self.private_folders.iter().map(PathBuf::as_path))
            .chain(checkouts);
        !known.any(|folder| network_share(folder).as_ref() == Some(&share))
    }

    pub fn is_for(&self, client: &ClientId) -> bool {
        self.client.as_ref().is_some_and(|own| own.id == *client)
    }

    /// Whether the store has, or once had, another client.
    pub fn has_other_clients(&self) -> bool {
        self.store
            .as_ref()
            .is_none_or(|(store, _)| store.manifest.clients.keys().any(|id| !self.is_for(id)))
    }

    pub fn conversation_client(&self, conversation: &str) -> Option<ClientId> {
        conversation::client_of(&self.state, conversation)
    }

    /// Whether a file or folder is named after this conversation, or after another of the client's.
    pub fn owns_conversation(&self, name: &str) -> bool {
        let own = self.input.session_id.as_str();
        let team = name.strip_prefix("session-");
        if team.is_some() && team == own.get(..TEAM_ID_CHARS) {
            return true;
        }
        let stem = name.split('.').next().unwrap_or_default();
        let id = stem.get(..SESSION_ID_CHARS).unwrap_or(stem);
        !id.is_empty()
            && (id == own
                || self
                    .conversation_client(id)
                    .is_some_and(|client| self.is_for(&client)))
    }

    /// Whether conversations started in `folder` have never been anyone's but the client's.
    pub fn has_always_owned(&self, folder: &Path) -> Result<bool> {
        let Some((_, owners)) = &self.store else {
            return Ok(false);
        };
        let ownership = owners.of(&Checkout::containing(folder))?;
        Ok(ownership.assignment().is_some_and(|record| {
            record.former_client.is_none()
                && record.client.as_ref().is_some_and(|id| self.is_for(id))
        }))
    }

    /// Whether `folder` lies in a checkout that is, or may be, another client's. The nearest
    /// checkout that has a client decides, so a plain repo inside a client's checkout is theirs.
    pub fn may_be_other_clients(&self, folder: &Path) -> bool {
        for above in folder.ancestors() {
            if above == self.checkout.root {
                return false;
            }
            let is_checkout =
                above.join(".git").exists() || self.state.assignment_file(above).exists();
            if is_checkout && let Some(is_other) = self.is_other_clients(&Checkout::at(above)) {
                return is_other;
            }
        }
        self.is_in_other_clients_rule(folder)
    }

    /// Whether a rule over paths gives another client a folder that is in no repo. Asking for its
    /// ownership would read every record, to see whether it has moved.
    fn is_in_other_clients_rule(&self, folder: &Path) -> bool {
        let Some((_, owners)) = &self.store else {
            return false;
        };
        let checkout = Checkout::containing(folder);
        if checkout.repo.is_some() || self.config.home.starts_with(folder) {
            return false;
        }
        let names = self.cleared(CheckoutNames::of(&checkout, &Remotes::default()));
        let (Some(names), Some(claims)) = (names, self.cleared(owners.claims())) else {
            return false;
        };
        match claims.on(&names) {
            Claim::Nobody => false,
            Claim::One(client, _) | Claim::Possible(client, _) => !self.is_for(&client.id),
            Claim::Contested(_) => true,
        }
    }

    /// `None` if nothing gives the checkout to any client.
    fn is_other_clients(&self, checkout: &Checkout) -> Option<bool> {
        let ownership = self
            .store
            .as_ref()
            .and_then(|(_, owners)| self.cleared(owners.of(checkout)));
        let Some(ownership) = ownership else {
            return routed_client(checkout).map(|routed| !self.is_for(&routed.id));
        };
        if ownership == Ownership::Damaged {
            return Some(true);
        }
        if let Some(client) = ownership.client_id() {
            return Some(!self.is_for(client));
        }
        let involved = ownership.involved();
        (!involved.is_empty()).then(|| involved.iter().any(|client| !self.is_for(client)))
    }
}

/// The server and the share of `\\server\share\...`, in small letters.
fn network_share(path: &Path) -> Option<[OsString; 2]> {
    let Component::Prefix(prefix) = path.components().next()? else {
        return None;
    };
    match prefix.kind() {
        Prefix::UNC(server, share) | Prefix::VerbatimUNC(server, share) => {
            Some([server, share].map(OsStr::to_ascii_lowercase))
        }
        _ => None,
    }
}

/// The client that a route of memroute's leads to, in the checkout or else in its main checkout.
fn routed_client(checkout: &Checkout) -> Option<OwnClient> {
    let settings = [&checkout.root, checkout.project_root()]
        .into_iter()
        .map(|root| Checkout::at(root).local_settings())
        .find(local_route::is_memroutes)?;
    let destination = local_route::destinations(&settings).into_iter().next()?;
    let store = real(destination.parent()?);
    let id: ClientId = destination.file_name()?.to_str()?.parse().ok()?;
    Some(OwnClient {
        folder: store.join(&id),
        id,
    })
}

#[cfg(all(test, windows))]
mod tests {
    use super::*;

    #[test]
    fn a_share_is_known_in_each_spelling_and_a_drive_is_none() {
        let share = |path: &str| network_share(Path::new(path));
        for path in [r"\\nas\work\api", "//NAS/Work", r"\\?\UNC\nas\work\a"] {
            assert_eq!(share(path), Some(["nas".into(), "work".into()]), "{path}");
        }
        assert_eq!(share(r"\\?\C:\work").or(share(r"C:\work")), None);
    }
}
