//! Tests of the checks for the answers of the installed Claude Code itself.

use super::answering;
use crate::doctor::case::Case;
use crate::doctor::{API, SHOP, folder_of, trust};

#[test]
fn verify_failed() {
    Case::new("verify-failed", |m| answering(m, "/somewhere/new"))
        .near_miss(|m| answering(m, &folder_of(m, "acme")))
        .args(&["--verify"])
        .says("/somewhere/new")
        .run();
}

#[test]
fn verify_untrusted() {
    Case::new("verify-untrusted", |m| {
        answering(m, "/never/asked");
        trust(m, &[SHOP]);
    })
    .near_miss(|m| answering(m, &folder_of(m, "acme")))
    .args(&["--verify"])
    .at(API)
    .run();
}
