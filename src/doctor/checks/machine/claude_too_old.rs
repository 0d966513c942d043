//! The `claude-too-old` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::MachineFacts;
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "claude-too-old",
    severity: Severity::Error,
    summary: "this Claude Code obeys a route only with `-p`",
    explanation: "Up to 2.1.156, an interactive Claude Code ignores both keys of a route. It loads \
        and saves memory in the repo's default folder, so the client's notes are missing. The \
        prompt guard blocks such a session.\n\n\
        Update Claude Code to 2.1.157 or later. Until then, start it with `memroute run`.",
    detectors: &[Detector::Machine(on_machine)],
};

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    let context = machine.context;
    let has_routes = machine.checkouts.iter().any(|checkout| checkout.has_route);
    match context.targets.newest().print_only_warning() {
        Some(warning) if has_routes => Ok(vec![
            machine
                .at_config_folder()
                .message(warning)
                .suggest_command("claude update"),
        ]),
        _ => Ok(vec![]),
    }
}
