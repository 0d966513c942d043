//! The `verify-untrusted` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::CheckoutFacts;
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;
use crate::route::Account;
use crate::store::Client;

pub static CHECK: Check = Check {
    id: "verify-untrusted",
    severity: Severity::Notice,
    summary: "Claude Code was not asked here, because you have not told it to trust this folder",
    explanation: "To ask Claude Code, memroute starts it without its trust dialog, and it would \
        then run a command that the repo's settings name. So the route was checked by memroute's \
        own rules only.\n\n\
        Start `claude` there once, and accept the dialog.",
    detectors: &[Detector::Assigned(in_assigned)],
};

fn in_assigned(checkout: &CheckoutFacts, client: &Client) -> Result<Vec<Violation>> {
    let context = checkout.context;
    let trusts = |account: &Account| {
        account
            .projects()
            .is_ok_and(|projects| projects.trusts(&checkout.checkout.root))
    };
    if context.program_to_ask(client).is_none() || context.accounts.iter().any(trusts) {
        return Ok(vec![]);
    }
    Ok(vec![checkout.at_root().advise(
        "start `claude` there once, and accept its trust dialog",
    )])
}
