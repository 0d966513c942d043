//! Checks for settings that apply in every folder. A fault there is one finding, not one per
//! checkout.

pub mod claude_too_old;
pub mod claude_untested;
pub mod override_global;
pub mod project_dir_shared;
pub mod setting_global;

use crate::doctor::check::CheckGroup;

pub static GROUP: CheckGroup = CheckGroup {
    title: "Settings of the machine",
    checks: &[
        &override_global::CHECK,
        &setting_global::CHECK,
        &claude_untested::CHECK,
        &claude_too_old::CHECK,
        &project_dir_shared::CHECK,
    ],
};
