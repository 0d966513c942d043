//! The same notes on every laptop: snapshot, fetch, merge, update the live folder, push.
//!
//! For each client, a [`RemoteState`](remote_state::RemoteState) keeps a *base*: the version on the
//! remote that the live folder derives from. What differs between the base and the remote's tip is
//! merged into the live folder, and what then differs between the live folder and the base is
//! pushed, as one commit on that tip. So a note counts as deleted when the base has it and the live
//! folder does not; `folder` decides whether that deletion may be sent.
//!
//! The modules, each of which uses only those below it:
//!
//! | Module | Job |
//! |---|---|
//! | `purge` | erasing a client from the history |
//! | `run` | one sync: the store's remote first, then each client's own |
//! | `targets` | what those two kinds of remote hold, and where |
//! | `exchange` | the rounds of fetch, merge and push with one remote |
//! | `folder` | one client's live folder |
//! | `replica` | one local repo, and what is known of its remote |
//! | `problem`, `report` | what the user is told |

pub mod connect;
pub mod encryption;
mod exchange;
mod exposure;
mod folder;
mod forwarding;
pub mod gitmodules;
mod inspect;
mod layout;
mod listing;
pub mod notes;
mod offboard;
mod own_remotes;
mod pending_writes;
mod problem;
pub mod purge;
mod remote_state;
mod replica;
mod report;
mod run;
mod session;
mod status;
mod targets;
mod work_tree;

use std::collections::BTreeSet;

pub use exposure::{Exposure, Exposures, PushedVersions};
pub use folder::{expect_deletions, hold_imports};
pub use inspect::{Freshness, RemoteView, Writers};
pub use offboard::{Remains, remains};
pub use problem::{Problem, ProblemKind};
pub use report::{ClientSyncReport, NoteChange, NoteChangeKind, Report};
pub use run::run;
pub use session::{DEFAULT_TIMEOUT, Options};
pub use status::{ClientStatus, SyncStatus, has_local_changes, status, store_remote};

/// Paths in a client's folder, with `/` between their parts.
type Paths = BTreeSet<String>;
