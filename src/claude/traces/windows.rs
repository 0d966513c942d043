//! The Claude Codes that are running. Each has a file in `sessions/`, which a crash leaves behind.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;

use super::{Origin, Search, TraceKind, file_name};
use crate::error::Result;
use crate::fs::{self, tree};
use crate::process::ProcessId;

/// How far the clock may have been corrected between the start of a process and its first write.
const CLOCK_TOLERANCE: Duration = Duration::from_secs(60);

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
            if !is_running(&window, &file) {
                self.add(TraceKind::ConversationFiles, &file, origin);
            } else if origin == Origin::Client {
                self.traces.open_windows.insert(window.pid);
            }
        }
        Ok(())
    }
}

/// The system gives a process id out again, so the process must also be the one that wrote `file`.
fn is_running(window: &WindowFile, file: &Path) -> bool {
    let process = ProcessId(window.pid);
    if !process.is_running() {
        return false;
    }
    if cfg!(target_os = "linux") {
        let started = process.start_ticks().map(|ticks| ticks.to_string());
        return window.proc_start.is_none() || window.proc_start == started;
    }
    let written = file.metadata().and_then(|metadata| metadata.modified());
    match (written.map(|time| time.elapsed()), process.age()) {
        (Ok(Ok(file_age)), Some(process_age)) => file_age <= process_age + CLOCK_TOLERANCE,
        _ => true,
    }
}
