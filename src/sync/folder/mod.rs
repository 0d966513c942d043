//! One client's live folder through a sync.
//!
//! The exchange with a remote takes each [`FolderSync`] through these steps. It goes back to step 2
//! when another laptop pushes first.
//!
//! 1. [`record_all`] finishes the writes of a killed sync, puts back what a lost or restored folder
//!    lacks (`recovery`), compares the folder with its base (`local_changes`), and takes a snapshot.
//! 2. [`receive_all`] merges the remote's version into the live files (`remote_changes`), and moves
//!    the base to that version.
//! 3. [`FolderSync::propose`] applies the local changes to the remote's version, for the push.
//! 4. [`FolderSync::accepted`] notes that the push has landed.
//!
//! For how a deleted note is treated, read [`deletions`].

mod compare;
pub mod deletions;
mod folder_sync;
mod foreign_notes;
mod leak_check;
mod local_changes;
mod marks;
mod outgoing_index;
mod past;
mod recovery;
mod remote_changes;
mod scan;
mod snapshot;
mod stat_cache;

pub use compare::same_but_for_line_ends;
pub use folder_sync::{FolderProposal, FolderSync, receive_all, record_all, unagreed};
pub use leak_check::{FalseAlarms, LeakCheck, LeakKind};
pub use local_changes::{Consent, LocalChanges};
pub use marks::{expect_deletions, hold_imports};
pub use recovery::FolderRecovery;
pub use scan::Scan;
pub use snapshot::Snapshot;
