//! What can be done with a whole client: assign repos, import notes, rename, export, remove and purge.
//!
//! Whatever can be undone is a function that adds to a plan, which the caller shows and applies.

pub mod assign;
pub mod export;
pub mod give_back;
pub mod import;
pub mod late_notes;
pub mod login;
pub mod notes;
pub mod purge;
pub mod remains;
pub mod remove;
pub mod rename;
pub mod summary;
pub mod transcripts;
