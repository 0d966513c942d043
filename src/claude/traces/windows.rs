//! The Claude Codes that are running. Each has a file in `sessions/`, which a crash leaves behind.

use std::path::PathBuf;

use serde::Deserialize;

use super::{Origin, Search, TraceKind, file_name};
use crate::error::Result;
use crate::fs::{self, tree};
use crate::process::ProcessId;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WindowFile {
    pid: u32,
    cwd: PathBuf,
    session_id: Option<String>,
    /// When the process started, in the system's own terms.
    proc_start: Option<String>,
}

impl Search<'_> {
    pub(super) fn windows(&mut self) -> Result<()> {
        for file in tree::children(&self.config.dir.join("sessions"))? {
            if !file_name(&file).ends_with(".json") || !file.is_file() {
                continue;
            }
            let bytes = fs::read(&file)?.unwrap_or_default();
            let Ok(window) = serde_json::from_slice::<WindowFile>(&bytes) else {
                self.traces.unclear.insert(file);
                continue;
            };
            let mut origin = self.note_folder(&window.cwd);
            if let Some(id) = &window.session_id {
                origin = self.note_conversation(id, origin);
            }
            if !is_running(&window) {
                self.add(TraceKind::ConversationFiles, &file, origin);
            } else if origin == Origin::Client {
                self.traces.open_windows.insert(window.pid);
            }
        }
        Ok(())
    }
}

/// The system gives a process id out again, so the start time must match too, where it is known.
fn is_running(window: &WindowFile) -> bool {
    let process = ProcessId(window.pid);
    match (&window.proc_start, process.start_ticks()) {
        (Some(recorded), Some(ticks)) if recorded.parse().is_ok_and(|at: u64| at != ticks) => false,
        _ => process.is_running(),
    }
}
