//! The `project-dir-shared` check.

use crate::claude::PROJECT_DIR_NAME;
use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::MachineFacts;
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "project-dir-shared",
    severity: Severity::Warning,
    summary: "CLAUDE_CODE_PROJECT_DIR_NAME gives all repos one default folder",
    explanation: "If the shell sets both `CLAUDE_CONFIG_DIR` and `CLAUDE_CODE_PROJECT_DIR_NAME`, \
        Claude Code keeps every project in one folder of that name. All unrouted repos then share \
        their notes, so a client's new clone loads the notes of others. A route still decides \
        where notes go, but the transcripts of all repos are in that folder.\n\n\
        Remove the variable and restart Claude Code. Then sort the notes in that folder by hand. \
        memroute never imports such a shared folder by itself.",
    detectors: &[Detector::Machine(on_machine)],
};

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    let context = machine.context;
    // The variable comes from this shell, so it applies to this shell's config folder.
    let layers = context.accounts[0].surroundings.without_repo();
    let Some(name) = layers.shared_project_name(context.targets.newest()) else {
        return Ok(vec![]);
    };
    let folder = layers
        .surroundings
        .config
        .projects_dir()
        .join(name)
        .join("memory");
    let message = format!(
        "{PROJECT_DIR_NAME} in the shell sends the memory of every unrouted repo to {}",
        context.redactor.folder(&folder)
    );
    Ok(vec![
        machine.at_shell_variable(PROJECT_DIR_NAME).message(message),
    ])
}
