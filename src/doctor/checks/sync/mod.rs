//! Checks for the state of sync, as far as this laptop knows it without the network.

pub mod notes_clash;
pub mod notes_held;
pub mod notes_set_aside;
pub mod purge_waiting;
pub mod repo_contested;
pub mod sync_failing;
pub mod sync_stale;

use crate::doctor::check::CheckGroup;

pub static GROUP: CheckGroup = CheckGroup {
    title: "Sync",
    checks: &[
        &sync_failing::CHECK,
        &sync_stale::CHECK,
        &notes_held::CHECK,
        &notes_clash::CHECK,
        &notes_set_aside::CHECK,
        &purge_waiting::CHECK,
        &repo_contested::CHECK,
    ],
};
