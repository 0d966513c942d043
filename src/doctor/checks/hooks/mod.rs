//! Checks for the guards of each route, and the hooks of `memroute hooks install`.

pub mod guards_missing;
pub mod hooks_disabled;
pub mod hooks_missing;
pub mod hooks_partial;
pub mod hooks_stale;

use crate::doctor::check::CheckGroup;

pub static GROUP: CheckGroup = CheckGroup {
    title: "Hooks",
    checks: &[
        &guards_missing::CHECK,
        &hooks_disabled::CHECK,
        &hooks_stale::CHECK,
        &hooks_partial::CHECK,
        &hooks_missing::CHECK,
    ],
};
