//! Checks for the answers of the installed Claude Code itself. These checks need `--verify`.

pub mod verify_failed;
pub mod verify_untrusted;

use crate::doctor::check::Topic;

pub static TOPIC: Topic = Topic {
    title: "Asking Claude Code",
    checks: &[&verify_failed::CHECK, &verify_untrusted::CHECK],
};
