//! All checks: one folder for each group, and one file for each check.
//!
//! A check never imports another. What several checks need goes into `doctor::facts`.
//!
//! # Adding a check
//!
//! 1. Copy a small check, such as `routes/route_overwritten.rs`, to `GROUP/my_check.rs`. Set its
//!    id, summary and explanation, and choose the `Detector` that says what it is called for.
//! 2. Add it to the modules and to the list in `GROUP/mod.rs`.
//! 3. Add `#[test] fn my_check()` to `tests/cli/doctor/checks/GROUP.rs`, with a fault and a near
//!    miss. `cargo test --test cli my_check` runs that test alone, and
//!    `memroute doctor --check my-check` runs the check alone.
//! 4. Run `MEMROUTE_UPDATE=1 cargo test --test cli page_of_checks` to update `docs/reference/checks.md`.

pub(super) mod containers;
pub(super) mod git;
pub(super) mod hooks;
pub(super) mod keys;
pub(super) mod machine;
pub(super) mod notes;
pub(super) mod ownership;
pub(super) mod permissions;
pub(super) mod routes;
pub(super) mod state;
pub(super) mod stranded;
pub(super) mod sync;
pub(super) mod verify;

use super::check::{Check, CheckGroup};
use crate::error::{Error, Result};

pub static GROUPS: &[&CheckGroup] = &[
    &keys::GROUP,
    &machine::GROUP,
    &routes::GROUP,
    &ownership::GROUP,
    &permissions::GROUP,
    &hooks::GROUP,
    &containers::GROUP,
    &git::GROUP,
    &stranded::GROUP,
    &notes::GROUP,
    &sync::GROUP,
    &verify::GROUP,
    &state::GROUP,
];

/// The check under which the audit reports that another check could not look.
pub(super) static UNCHECKED: &Check = &state::unchecked::CHECK;

pub fn all() -> impl Iterator<Item = &'static Check> {
    GROUPS.iter().flat_map(|group| group.checks).copied()
}

pub fn named(id: &str) -> Result<&'static Check> {
    if let Some(check) = all().find(|check| check.id == id) {
        return Ok(check);
    }
    let mut error = Error::new(format!("there is no check named {id}"));
    if let Some(nearest) = all().min_by_key(|check| strsim::osa_distance(check.id, id)) {
        error = error.hint(format!("the nearest is {}", nearest.id));
    }
    Err(error.hint("`memroute doctor --explain` lists them all"))
}

/// Returns whether the check finds nothing unless the installed Claude Code is asked.
pub(super) fn needs_verify(check: &Check) -> bool {
    verify::GROUP
        .checks
        .iter()
        .any(|other| other.id == check.id)
}
