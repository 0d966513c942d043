//! The `setting-committed` check.

use crate::claude::Key;
use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::CheckoutFacts;
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "setting-committed",
    severity: Severity::Error,
    summary: "autoMemoryDirectory is in .claude/settings.json, where from 2.1.157 it redirects the \
        memory of everyone who clones the repo",
    explanation: "`.claude/settings.json` is meant to be committed. A folder named there shows \
        your paths, and perhaps a client's name, to everyone who has the repo. From 2.1.157 it \
        also sends their memory to that path. Earlier versions ignore it. In an assigned checkout \
        the route wins, so there this is a warning.\n\n\
        Remove the key, and route the checkout with `memroute assign`. On a terminal, `--fix` \
        offers to remove it.",
    detectors: &[Detector::Checkout(in_checkout)],
};

fn in_checkout(checkout: &CheckoutFacts) -> Result<Vec<Violation>> {
    match checkout.committed_key(Key::Setting) {
        Some((Some(_folder), violation)) => Ok(vec![violation]),
        _ => Ok(vec![]),
    }
}
