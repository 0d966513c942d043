//! Checks for checkouts that are also opened in a container, where the host's paths do not exist.

pub mod devcontainer;

use crate::doctor::check::CheckGroup;

pub static GROUP: CheckGroup = CheckGroup {
    title: "Containers",
    checks: &[&devcontainer::CHECK],
};
