//! Facts about repos, and the one place that starts `git`.

mod additions;
mod command;
pub mod config;
pub mod discover;
mod head;
mod history;
mod identity;
mod objects;
mod repo;
mod transport;
mod url;
pub mod visibility;

pub use command::Git;
pub use identity::{Identity, Remotes, without_credentials};
pub use objects::{Commit, Entry, ObjectId, Objects};
pub use repo::Repo;
pub use transport::{Fetched, Scratch, Transport, Trouble};
pub use url::RemoteUrl;
