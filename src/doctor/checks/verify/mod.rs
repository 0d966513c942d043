//! Checks for the answers of the installed Claude Code itself. These checks need `--verify`.

pub mod verify_failed;
pub mod verify_untrusted;

use crate::doctor::check::CheckGroup;

pub static GROUP: CheckGroup = CheckGroup {
    title: "Asking Claude Code",
    checks: &[&verify_failed::CHECK, &verify_untrusted::CHECK],
};
