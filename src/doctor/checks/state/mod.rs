//! Checks for memroute's own state, and what the audit could not look at.

pub mod root_gone;
pub mod state_damaged;
pub mod store_forgotten;
pub mod store_missing;
pub mod unchecked;

use crate::doctor::check::CheckGroup;

pub static GROUP: CheckGroup = CheckGroup {
    title: "memroute's state",
    checks: &[
        &unchecked::CHECK,
        &root_gone::CHECK,
        &state_damaged::CHECK,
        &store_forgotten::CHECK,
        &store_missing::CHECK,
    ],
};
