//! Facts about repos, and the one place that starts `git`.

mod command;
pub mod discover;
mod identity;
mod repo;
pub mod visibility;

pub use command::Git;
pub use identity::{Identity, Remotes, without_credentials};
pub use repo::Repo;
