//! Facts about repos, and the one place that starts `git`.

mod ancestry;
mod command;
pub mod config;
mod convert;
mod credentials;
pub mod discover;
mod head;
mod history;
mod housekeeping;
mod identity;
mod index;
mod object;
mod objects;
mod prune;
mod repair;
mod repo;
mod resolver;
mod rewrite;
mod sparse;
mod ssh_config;
mod transport;
mod url;
pub mod visibility;

pub use command::Git;
pub use credentials::without_credentials;
pub use history::BlobChange;
pub use identity::{Identity, Remotes};
pub use index::WorkTree;
pub use object::{Commit, Entry, ObjectId};
pub use objects::Objects;
pub use repair::repair;
pub use repo::Repo;
pub use rewrite::Rewriter;
pub use transport::{
    Fetched, GIT_IDENTITY_SETTING, Keyring, OldHistory, RemoteKey, Scratch, Transport,
    TransportError, TransportErrorKind, is_boilerplate,
};
pub use url::RemoteUrl;
