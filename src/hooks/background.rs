//! The sync that hooks start, and that goes on after Claude Code has exited.
//!
//! However many windows ask for one, one sync runs and at most one waits. The one that waits will
//! see the changes of all the others, so those exit at once. Nobody sees the output of such a sync,
//! so what it did goes to a log file.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Call, Reply};
use crate::client::late_notes;
use crate::error::{Context, Result};
use crate::fs::{self, Lock};
use crate::process;
use crate::store::{State, Store, inventory};
use crate::sync::{self, Options, Report};
use crate::text::printable;

/// The word after `memroute hook` that runs it.
pub const NAME: &str = "background";
const MAX_LOG_BYTES: usize = 256 << 10;

#[derive(Serialize, Deserialize)]
struct Failure {
    message: String,
}

/// Starts a sync if the turn that has just ended changed the client's notes.
pub(super) fn after_turn(call: &Call) -> Result<Reply> {
    let store = Store::open(&call.state)?;
    match call.ownership.client_id() {
        Some(client) if sync::has_local_changes(&store, client) => launch(call),
        _ => Ok(Reply::default()),
    }
}

/// Starts a sync, and does not wait for it.
pub(super) fn launch(call: &Call) -> Result<Reply> {
    let program = std::env::current_exe().cannot("find", "memroute".as_ref())?;
    // The sync must not keep Claude Code's pipes open, or a worktree that is about to be deleted.
    process::start_detached(&program, &["hook", NAME], &call.state.dir)
        .cannot("start", &program)?;
    Ok(Reply::default())
}

/// The work of the process that [`launch`] starts.
pub fn run() -> Result<()> {
    let state = State::locate()?;
    let Some(waiting) = Lock::try_acquire(&state.path(inventory::BACKGROUND_QUEUE_LOCK))? else {
        return Ok(());
    };
    let _running = Lock::acquire(&state.path(inventory::BACKGROUND_LOCK))?;
    drop(waiting);

    // If this fails, the notes stay where they are, and `doctor` reports them.
    let _ = late_notes::collect(&state);
    let failure_file = state.path(inventory::BACKGROUND_FAILURE);
    let lines = match sync::run(&state, &Options::default()) {
        Ok(report) => {
            fs::remove(&failure_file)?;
            log_lines(&report)
        }
        Err(error) => {
            let message = error.message;
            let line = format!("the sync could not run: {message}");
            state.save(&failure_file, &Failure { message })?;
            vec![line]
        }
    };
    let log_file = state.path(inventory::BACKGROUND_LOG);
    let log = fs::read_text(&log_file).ok().flatten().unwrap_or_default();
    fs::write_cache(
        &log_file,
        appended(log, Timestamp::now(), &lines).as_bytes(),
    )
}

/// Why the last sync in the background could not begin. Sync itself records its other problems.
pub(super) fn failure(state: &State) -> Option<String> {
    let Failure { message } = state.load(&state.path(inventory::BACKGROUND_FAILURE))?;
    Some(message)
}

/// One line for each client whose notes moved, and one for each problem.
fn log_lines(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    for client in &report.clients {
        let (received, sent) = (client.received.len(), client.sent.len());
        if received + sent > 0 {
            lines.push(format!("{}: received {received}, sent {sent}", client.id));
        }
    }
    for problem in &report.problems {
        let subject = problem.client.as_ref().map_or("store", |id| id.as_str());
        let mut line = format!("{subject}: {}", problem.message);
        if let Some(hint) = &problem.hint {
            line += &format!("; {hint}");
        }
        lines.push(line);
    }
    if lines.is_empty() {
        lines.push("no notes sent or received".into());
    }
    lines
}

/// The log with `lines` at its end, and without the oldest lines that no longer fit.
fn appended(mut log: String, time: Timestamp, lines: &[String]) -> String {
    for line in lines {
        log += &format!("{time:.0} {}\n", printable(line));
    }
    let mut rest = log.as_str();
    while rest.len() > MAX_LOG_BYTES {
        rest = rest.split_once('\n').map_or("", |(_, later)| later);
    }
    rest.to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_log_loses_its_oldest_whole_lines() {
        let lines: Vec<String> = (0..20_000).map(|number| format!("é {number}")).collect();
        let log = appended("oldest\n".into(), Timestamp::UNIX_EPOCH, &lines);
        assert!((MAX_LOG_BYTES - 40..=MAX_LOG_BYTES).contains(&log.len()));
        assert!(log.starts_with("1970-01-01T00:00:00Z é "));
        assert!(log.ends_with("Z é 19999\n"));
    }
}
