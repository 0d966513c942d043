//! The two kinds of remote: the store's, and a client's own.
//!
//! When a client gets a remote of its own, its folder stays on the store's remote, frozen, until
//! some laptop has merged that folder and pushed the result to the new remote. Only then does a
//! pointer (a git submodule) take the folder's place. A laptop that finds the pointer already there
//! carries its base over to the client's repo, as an `Inheritance`, so that it still knows which of
//! its notes are new.

mod client;
mod handover;
mod manifest;
mod store;

pub use client::ClientTarget;
pub use handover::Handover;
pub use store::StoreTarget;
