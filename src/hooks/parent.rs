//! The Claude Code process that started this hook.

use crate::process::ProcessId;

/// The process, if the system can tell.
pub(super) fn process() -> Option<ProcessId> {
    // On Windows a program cannot replace itself, so a package manager's shim stays in between.
    if cfg!(windows)
        && let Ok(pid) = std::env::var("CLAUDE_PID").unwrap_or_default().parse()
    {
        return Some(ProcessId(pid));
    }
    ProcessId::parent()
}

/// Text that is the same in every hook of one Claude Code, and differs in the next one.
pub(super) fn key() -> Option<String> {
    let process = process()?;
    Some(match process.start_ticks() {
        Some(ticks) => format!("{}@{ticks}", process.0),
        None => process.0.to_string(),
    })
}
