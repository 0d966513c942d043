//! Checks for checkouts that are also opened in a container, where the host's paths do not exist.

pub mod devcontainer;

use crate::doctor::check::Topic;

pub static TOPIC: Topic = Topic {
    title: "Containers",
    checks: &[&devcontainer::CHECK],
};
