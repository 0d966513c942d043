//! Checks for what is in each client's folder.

pub mod index_cut;
pub mod index_dead_link;
pub mod index_nearly_full;
pub mod note_names_client;
pub mod note_unindexed;

use crate::doctor::check::CheckGroup;

pub static GROUP: CheckGroup = CheckGroup {
    title: "Notes",
    checks: &[
        &index_cut::CHECK,
        &index_nearly_full::CHECK,
        &index_dead_link::CHECK,
        &note_unindexed::CHECK,
        &note_names_client::CHECK,
    ],
};
