//! Checks for the rules that let Claude Code into its client's folder and keep it out of the
//! others.

pub mod allow_missing;
pub mod deny_gap;
pub mod deny_missing;
pub mod deny_too_wide;
pub mod permission_one_slash;
pub mod permission_stale;
pub mod rules_disabled;

use crate::doctor::check::CheckGroup;

pub static GROUP: CheckGroup = CheckGroup {
    title: "Permission rules",
    checks: &[
        &permission_one_slash::CHECK,
        &deny_missing::CHECK,
        &permission_stale::CHECK,
        &allow_missing::CHECK,
        &deny_too_wide::CHECK,
        &deny_gap::CHECK,
        &rules_disabled::CHECK,
    ],
};
