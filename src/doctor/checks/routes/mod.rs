//! Checks for whether an assigned checkout has its route, and whether Claude Code obeys it.

pub mod folder_gone;
pub mod index_withheld;
pub mod memory_off;
pub mod route_beaten;
pub mod route_incomplete;
pub mod route_missing;
pub mod route_not_inherited;
pub mod route_other_machine;
pub mod route_overwritten;
pub mod route_wrong_client;
pub mod settings_dropped;

use crate::doctor::check::CheckGroup;

pub static GROUP: CheckGroup = CheckGroup {
    title: "Routes",
    checks: &[
        &route_missing::CHECK,
        &route_not_inherited::CHECK,
        &route_incomplete::CHECK,
        &route_overwritten::CHECK,
        &route_wrong_client::CHECK,
        &route_other_machine::CHECK,
        &folder_gone::CHECK,
        &route_beaten::CHECK,
        &memory_off::CHECK,
        &index_withheld::CHECK,
        &settings_dropped::CHECK,
    ],
};
