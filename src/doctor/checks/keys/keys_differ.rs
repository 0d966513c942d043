//! The `keys-differ` check.

use crate::claude::{Key, OVERRIDE, SETTING};
use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{CheckoutFacts, RouteFault};
use crate::doctor::route_keys::KeyFault;
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "keys-differ",
    severity: Severity::Error,
    summary: "autoMemoryDirectory and CLAUDE_COWORK_MEMORY_PATH_OVERRIDE name different folders",
    explanation: "Up to 2.1.250 the override wins, and from 2.1.251 the setting wins. If they name \
        two folders, an update of Claude Code changes the checkout's memory, and your terminal \
        and your editor may use different folders.\n\n\
        `--fix` points both keys of an assigned checkout at the client's folder.",
    detectors: &[Detector::Checkout(in_checkout)],
};

fn in_checkout(checkout: &CheckoutFacts) -> Result<Vec<Violation>> {
    let Some(RouteFault::Keys(KeyFault::Differ(of_setting, of_override))) = &checkout.route_fault
    else {
        return Ok(vec![]);
    };
    let redactor = &checkout.context.redactor;
    let message = format!(
        "{SETTING} names {}, but {OVERRIDE} names {}",
        redactor.folder(of_setting),
        redactor.folder(of_override)
    );
    Ok(vec![
        checkout.in_route(&Key::Setting.pointer()).message(message),
    ])
}
