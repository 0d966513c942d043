//! Checks for the two keys that name the memory folder, where a checkout's files hold them
//! wrongly.

pub mod key_case;
pub mod key_in_subfolder;
pub mod keys_differ;
pub mod override_alone;
pub mod override_committed;
pub mod override_outside_env;
pub mod override_relative;
pub mod setting_alone;
pub mod setting_committed;
pub mod setting_nested;
pub mod setting_relative;
pub mod tilde_folder;

use crate::doctor::check::CheckGroup;

pub static GROUP: CheckGroup = CheckGroup {
    title: "Keys in a checkout",
    checks: &[
        &setting_alone::CHECK,
        &override_alone::CHECK,
        &keys_differ::CHECK,
        &setting_relative::CHECK,
        &override_relative::CHECK,
        &setting_nested::CHECK,
        &override_outside_env::CHECK,
        &key_case::CHECK,
        &setting_committed::CHECK,
        &override_committed::CHECK,
        &key_in_subfolder::CHECK,
        &tilde_folder::CHECK,
    ],
};
