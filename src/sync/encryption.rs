//! Deciding whether a remote is encrypted when it is set up, and showing and replacing its key.
//!
//! Set-up has three steps, so that the user can be asked in between. [`FirstLook::fetch`] sees what
//! the host has. [`FirstLook::question`] says what is still open, and the answer goes into
//! [`FirstLook::options`]. [`FirstLook::open`] then gives the plain history. The encryption itself
//! is in `git::transport`.

use std::path::PathBuf;
use std::time::Duration;

use super::own_remotes::OwnRemotes;
use super::replica::Replica;
use super::session::{DEFAULT_TIMEOUT, Session};
use super::{Options, layout};
use crate::error::{Error, Result};
use crate::git::config::{self, NamedRemote};
use crate::git::{
    Keyring, Objects, OldHistory, RemoteKey, RemoteUrl, Scratch, Transport, is_boilerplate,
};
use crate::store::{Client, ClientId, State, Store, inventory};

/// A first look and a change of key each move the whole history.
const LONG_TIMEOUT: Duration = DEFAULT_TIMEOUT.saturating_mul(4);

/// What the user asks for when setting a remote up.
#[derive(Debug, Clone, Default)]
pub struct RemoteOptions {
    /// `None` if the user has not said.
    pub encrypt: Option<bool>,
    pub key: Option<RemoteKey>,
    /// Commit with the user's git identity and signing.
    pub git_identity: bool,
}

/// What set-up would ask a user who is at a terminal.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SetupQuestion {
    /// Should this new remote be encrypted? Without an answer, it is not.
    Encrypt,
    /// What is the key of this encrypted remote? Without an answer, set-up fails.
    Key,
}

/// What the host stores.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Hosted {
    /// No commit, or only what a hosting service puts in a new repo.
    Nothing,
    PlainText,
    Encrypted,
}

/// A remote that has been fetched as the host stores it.
pub struct FirstLook<'a> {
    pub options: RemoteOptions,
    target: Target<'a>,
    download: Scratch,
    hosted: Hosted,
    /// This laptop's key for the remote, unless it has been replaced.
    stored_key: Option<RemoteKey>,
    /// The URL that the store or the client syncs with until now.
    current_url: Option<String>,
}

/// The remote that is being set up, and the repo that will sync with it.
struct Target<'a> {
    store: &'a Store,
    client: Option<&'a ClientId>,
    url: RemoteUrl,
    remote: NamedRemote,
    local: Objects,
}

impl Target<'_> {
    fn transport(&self) -> Transport<'_> {
        Transport {
            objects: &self.local,
            work_tree: &self.store.root,
            remote: &self.remote,
            client: self.client.map(ClientId::as_str),
            keyring: keyring(&self.store.state),
            trusted: false,
            timeout: LONG_TIMEOUT,
            deadline: None,
        }
    }
}

/// A remote whose history can be read. Nothing on this laptop has changed yet.
pub(super) struct OpenedRemote {
    /// It is marked as encrypted if the remote is, or will be.
    pub url: RemoteUrl,
    pub download: Scratch,
    pub git_dir: PathBuf,
    pub key: Option<RemoteKey>,
    /// Whether nothing has been encrypted with the key yet.
    pub is_key_new: bool,
    pub git_identity: bool,
}

impl<'a> FirstLook<'a> {
    /// Fetches the remote for the store, or for a client, into a scratch repo.
    pub fn fetch(
        store: &'a Store,
        client: Option<&'a ClientId>,
        mut url: RemoteUrl,
        mut options: RemoteOptions,
    ) -> Result<Self> {
        let store_replica = Replica::read_only(&store.root, None)?;
        OwnRemotes::of(store, &store_replica).check_url(client, &url)?;
        let current_url = match client {
            Some(client) => store.manifest.remote_of(client).map(String::from),
            None => store_replica.remote.map(|remote| remote.url),
        };
        if options.key.is_some() || RemoteUrl::is_encrypted(url.in_full()) {
            options.encrypt = Some(true);
        }
        if options.encrypt == Some(true) {
            url = url.encrypted();
        }
        let target = Target {
            store,
            client,
            remote: NamedRemote {
                name: config::ORIGIN.into(),
                url: url.in_full().into(),
            },
            url,
            local: Objects::read_only(&layout::git_dir(&store.root, client))?,
        };
        let download = target.transport().look()?;
        let hosted = hosted_in(&download)?;
        // A damaged key file counts as none, so that the key can be given again.
        let stored_key = keyring(&store.state).get(&target.remote.url).ok().flatten();
        let stored_key =
            stored_key.filter(|key| hosted != Hosted::Encrypted || download.opens_with(key));
        Ok(Self {
            options,
            target,
            download,
            hosted,
            stored_key,
            current_url,
        })
    }

    pub fn question(&self) -> Option<SetupQuestion> {
        let has_key = self.options.key.is_some() || self.stored_key.is_some();
        let is_current =
            self.current_url.as_deref().map(RemoteUrl::public) == Some(self.target.url.to_string());
        match (self.hosted, self.wants_encryption()) {
            (Hosted::Encrypted, None | Some(true)) if !has_key => Some(SetupQuestion::Key),
            (Hosted::Nothing, None) if !is_current => Some(SetupQuestion::Encrypt),
            _ => None,
        }
    }

    /// What the user has said. Without that, notes that were encrypted stay so on an empty remote.
    fn wants_encryption(&self) -> Option<bool> {
        let was_encrypted = self.stored_key.is_some()
            || self
                .current_url
                .as_deref()
                .is_some_and(RemoteUrl::is_encrypted);
        match self.options.encrypt {
            None if was_encrypted && self.hosted == Hosted::Nothing => Some(true),
            said => said,
        }
    }

    pub(super) fn open(self) -> Result<OpenedRemote> {
        let transport = self.target.transport();
        let key = self.choose_key()?;
        let (url, download) = match &key {
            Some(key) => {
                let decrypted = self.download.decrypt(key);
                let decrypted = decrypted.map_err(|failure| transport.with_key_hint(failure))?;
                (self.target.url.encrypted(), decrypted)
            }
            None => {
                transport.check_no_key()?;
                transport.check_private()?;
                (self.target.url.clone(), self.download)
            }
        };
        Ok(OpenedRemote {
            url,
            download,
            git_dir: self.target.local.git_dir.clone(),
            is_key_new: key.is_some() && self.hosted == Hosted::Nothing,
            key,
            git_identity: self.options.git_identity,
        })
    }

    /// The key to use, or `None` for plain text.
    fn choose_key(&self) -> Result<Option<RemoteKey>> {
        let transport = self.target.transport();
        let url = RemoteUrl::public(RemoteUrl::address(&self.target.remote.url));
        let known_key = self.options.key.clone().or(self.stored_key.clone());
        match (self.hosted, self.wants_encryption()) {
            (Hosted::Nothing | Hosted::PlainText, None | Some(false)) => Ok(None),
            (Hosted::Nothing, Some(true)) => match known_key {
                // The host could pass one remote's files off as the other's.
                Some(key) if transport.keyring.is_key_of_another(&url, &key)? => Err(Error::new(
                    format!("that is the key of another remote, and {url} needs its own"),
                )
                .hint("pass `--encrypt` without `--key-file`, which makes a new key")),
                Some(key) => Ok(Some(key)),
                None => Ok(Some(RemoteKey::generate())),
            },
            (Hosted::Encrypted, None | Some(true)) => match known_key {
                Some(key) => Ok(Some(key)),
                None => Err(transport.missing_key().into()),
            },
            (Hosted::PlainText, Some(true)) => Err(Error::new(format!(
                "{url} holds plain text, which its host has seen and may keep"
            ))
            .hint("create a new, empty repo, and run the command with that URL")),
            (Hosted::Encrypted, Some(false)) => Err(Error::new(format!("{url} is encrypted"))
                .hint("run the command without `--no-encrypt`, or with a new, empty repo")),
        }
    }
}

fn hosted_in(download: &Scratch) -> Result<Hosted> {
    if download.is_encrypted()? {
        return Ok(Hosted::Encrypted);
    }
    let objects = &download.objects;
    // Notes that were deleted are still in the history.
    for commit in objects.lineage(download.fetched.tip) {
        if !objects.entries(commit?.tree)?.iter().all(is_boilerplate) {
            return Ok(Hosted::PlainText);
        }
    }
    Ok(Hosted::Nothing)
}

/// The keys of this laptop.
pub fn keyring(state: &State) -> Keyring {
    Keyring::at(state.path(inventory::KEYS))
}

/// The key of the store's remote, or of a client's own.
pub fn key_of(store: &Store, client: Option<&Client>) -> Result<RemoteKey> {
    let options = Options {
        dry_run: true,
        ..Options::default()
    };
    with_transport(store, client, &options, |transport, _| Ok(transport.key()?))
}

/// Encrypts the store's remote, or a client's own, with a new key.
pub fn replace_key(store: &Store, client: Option<&Client>) -> Result<OldHistory> {
    let options = Options {
        timeout: LONG_TIMEOUT,
        ..Options::default()
    };
    with_transport(store, client, &options, |transport, branch| {
        Ok(transport.replace_key(branch)?)
    })
}

/// Runs `work` with the transport and the branch of an encrypted remote.
fn with_transport<T>(
    store: &Store,
    client: Option<&Client>,
    options: &Options,
    work: impl FnOnce(&Transport, Option<&str>) -> Result<T>,
) -> Result<T> {
    let owner = client.map(|client| &client.id);
    let local = Replica::read_only(&store.root, owner)?.remote;
    let url = match client {
        Some(client) => store.manifest.remote_of(&client.id).ok_or_else(|| {
            Error::new(format!("{} has no remote of its own", client.name))
                .hint("its notes sync with the store, whose key `memroute store key` prints")
        })?,
        None => local
            .as_ref()
            .map(|remote| remote.url.as_str())
            .ok_or_else(|| {
                Error::new("the store has no remote")
                    .hint("`memroute init --remote URL --encrypt` gives it an encrypted one")
            })?,
    };
    let shown_url = RemoteUrl::public(url);
    if !RemoteUrl::is_encrypted(url) {
        return Err(
            Error::new(format!("{shown_url} is not encrypted, so it has no key")).hint(
                "to encrypt the notes, set up a new, empty repo with `--remote URL --encrypt`",
            ),
        );
    }
    let from_manifest = NamedRemote {
        name: config::ORIGIN.into(),
        url: url.into(),
    };
    // The repo's own setting may add credentials to the manifest's URL.
    let remote = local.filter(|remote| RemoteUrl::public(&remote.url) == shown_url);
    let remote = remote.unwrap_or(from_manifest);
    let session = Session::begin(&store.state, options)?
        .ok_or_else(|| Error::new("another sync is running"))?;
    let replica = Replica::open(&session, &store.root, owner)?;
    let branch = replica.branch()?;
    work(&replica.transport_to(&session, &remote), branch.as_deref())
}
