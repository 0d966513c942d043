//! Bringing notes into a client's folder. Every function here adds to a plan.
//!
//! An import renames nothing and rewrites nothing, so links between notes keep their targets. The
//! notes of one repo go to that repo's subfolder, and [`crate::notes::layout`] describes the rest.
//!
//! - [`from_default_folders`] takes what Claude Code saved for a checkout before it was routed, and
//!   [`rescue`] what it saved there later. Both take only notes that are surely the client's.
//! - [`named_folder`] takes a folder that the user has judged to be the client's.
//! - [`move_note`] takes a note to another client, or between a repo and its client, and
//!   [`move_repo_notes`] takes all notes about one repo.
//! - [`folder`] and [`notes`] do the moving for all of them.

mod copies;
mod former_paths;
mod move_note;
mod named;
pub(super) mod reused_path;
pub(super) mod sharing;
mod stranded;
mod transfer;

pub use move_note::{move_note, move_repo_notes};
pub use named::{check_holds_only_notes, find_repo, likely_repo, memory_folder_at, named_folder};
pub use stranded::{Past, Stranded, count_importable, from_default_folders, is_held_back, rescue};
pub use transfer::{Destination, Imported, folder, notes};
