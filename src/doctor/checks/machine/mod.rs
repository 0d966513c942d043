//! Checks for settings that apply in every folder. A fault there is one finding, not one per
//! checkout.

pub mod claude_untested;
pub mod override_global;
pub mod setting_global;

use crate::doctor::check::Topic;

pub static TOPIC: Topic = Topic {
    title: "Settings of the machine",
    checks: &[
        &override_global::CHECK,
        &setting_global::CHECK,
        &claude_untested::CHECK,
    ],
};
