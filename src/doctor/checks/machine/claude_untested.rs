//! The `claude-untested` check.

use crate::claude::NEWEST_TESTED;
use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::MachineFacts;
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "claude-untested",
    severity: Severity::Notice,
    summary: "this Claude Code is newer than any that memroute was tested with",
    explanation: "Claude Code has changed how it chooses its memory folder several times, without \
        announcing it. memroute assumes that a newer version behaves like the newest one that it \
        knows.\n\n\
        `memroute verify` asks the installed Claude Code itself, and `memroute doctor --verify` \
        asks it in every trusted checkout. Neither uses any tokens.",
    detectors: &[Detector::Machine(on_machine)],
};

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    let Some(version) = machine.context.targets.version else {
        return Ok(vec![]);
    };
    let is_being_verified = machine.context.program.is_some();
    if version <= NEWEST_TESTED || is_being_verified {
        return Ok(vec![]);
    }
    Ok(vec![
        machine
            .at_config_folder()
            .message(format!(
                "Claude Code {version} is newer than {NEWEST_TESTED}, the newest tested"
            ))
            .advise("`memroute verify` asks it in one checkout, and this asks it in all:")
            .suggest_command("memroute doctor --verify"),
    ])
}
