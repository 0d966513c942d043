//! Checks for routes and notes that git could carry to someone else.

pub mod local_not_ignored;
pub mod local_tracked;
pub mod memory_not_ignored;
pub mod memory_tracked;

use crate::doctor::check::CheckGroup;

pub static GROUP: CheckGroup = CheckGroup {
    title: "Git",
    checks: &[
        &local_tracked::CHECK,
        &local_not_ignored::CHECK,
        &memory_tracked::CHECK,
        &memory_not_ignored::CHECK,
    ],
};
