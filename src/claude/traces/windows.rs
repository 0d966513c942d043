//! The Claude Codes that are running. Each has a file in `sessions/`, which a crash leaves behind.

use std::path::PathBuf;

use serde::Deserialize;

use super::{Origin, Search, TraceKind, file_name};
use crate::error::Result;
use crate::fs::{self, tree};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WindowFile {
    pid: u32,
    cwd: PathBuf,
    session_id: Option<String>,
    /// When the process started, in the system's own terms.
    #[cfg(target_os = "linux")]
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

/// The system gives a process id out again, so the start time must match too.
#[cfg(target_os = "linux")]
fn is_running(window: &WindowFile) -> bool {
    let Ok(stat) = std::fs::read_to_string(format!("/proc/{}/stat", window.pid)) else {
        return false;
    };
    // The program's name comes second, in brackets, and may hold spaces.
    let fields = stat.rsplit(')').next().unwrap_or_default();
    let started = fields.split_whitespace().nth(19);
    window.proc_start.is_none() || window.proc_start.as_deref() == started
}

#[cfg(all(unix, not(target_os = "linux")))]
fn is_running(window: &WindowFile) -> bool {
    use rustix::process::{Pid, test_kill_process};

    let pid = i32::try_from(window.pid).ok().and_then(Pid::from_raw);
    pid.is_some_and(|pid| test_kill_process(pid).is_ok())
}

#[cfg(not(unix))]
fn is_running(window: &WindowFile) -> bool {
    let mut tasklist = std::process::Command::new("tasklist");
    tasklist.args([
        "/FO",
        "CSV",
        "/NH",
        "/FI",
        &format!("PID eq {}", window.pid),
    ]);
    match tasklist.output() {
        Ok(output) => {
            String::from_utf8_lossy(&output.stdout).contains(&format!("\"{}\"", window.pid))
        }
        Err(_) => true,
    }
}
