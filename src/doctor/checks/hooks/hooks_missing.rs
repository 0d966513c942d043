//! The `hooks-missing` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::MachineFacts;
use crate::doctor::violation::{Concern, Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "hooks-missing",
    severity: Severity::Notice,
    summary: "the store has a remote, but notes sync only when you run `memroute sync`",
    explanation: "Notes reach a remote only when a sync runs. Without the hooks, your other \
        laptops work with old notes, and notes that were never synced are lost with this laptop.\n\n\
        `memroute hooks install` makes Claude Code sync at the start and the end of each session. \
        If you prefer to sync by hand, accept the finding.",
    detectors: &[Detector::Machine(on_machine)],
};

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    let Some(status) = &machine.sync else {
        return Ok(vec![]);
    };
    let audience = &machine.context.audience;
    let has_remote = status.remote.is_some()
        || status
            .clients
            .iter()
            .any(|(id, client)| client.remote.is_some() && audience.admits(id));
    if !has_remote || machine.has_sync_hooks() {
        return Ok(vec![]);
    }
    let user_settings = machine.context.accounts[0].config().user_settings();
    Ok(vec![
        Violation::at(Concern::Machine, &user_settings).suggest_command("memroute hooks install"),
    ])
}
