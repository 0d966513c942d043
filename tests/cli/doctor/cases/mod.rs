//! For each check, at least one fault and one near miss.

mod claims;
mod keys;
mod memory;
mod routes;
mod sync;

use rayon::prelude::*;

use super::harness::Case;

pub fn all() -> impl Iterator<Item = &'static Case> {
    [
        keys::CASES,
        routes::CASES,
        claims::CASES,
        memory::CASES,
        sync::CASES,
    ]
    .into_iter()
    .flatten()
}

/// Runs every case before it fails, and each failure is printed on the way.
fn prove(cases: &[Case]) {
    let fails = |case: &&Case| std::panic::catch_unwind(|| case.prove()).is_err();
    let failed: Vec<_> = cases
        .par_iter()
        .filter(fails)
        .map(|case| case.check)
        .collect();
    assert!(failed.is_empty(), "{failed:?}");
}
