//! Facts about repos, and the one place that starts `git`.

mod additions;
mod command;
pub mod config;
mod credentials;
pub mod discover;
mod head;
mod history;
mod identity;
mod objects;
mod repo;
mod resolver;
mod ssh_config;
mod transport;
mod url;
pub mod visibility;

pub use command::Git;
pub use credentials::without_credentials;
pub use identity::{Identity, Remotes};
pub use objects::{Commit, Entry, ObjectId, Objects};
pub use repo::Repo;
pub use transport::{Fetched, Scratch, Transport, Trouble};
pub use url::RemoteUrl;
