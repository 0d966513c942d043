//! The sync that outlives Claude Code. However many windows ask for one, one runs and one waits.

use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};

use super::{Call, Reply};
use crate::error::{Context, Result};
use crate::fs::{self, Lock};
use crate::store::{State, Store};
use crate::sync::{self, Options};

/// The word after `memroute hook` that runs it.
pub const NAME: &str = "background";
const FAILURE_FILE: &str = "background-failure.json";

#[derive(Serialize, Deserialize)]
struct Failure {
    message: String,
}

pub(super) fn after_turn(call: &Call) -> Result<Reply> {
    let store = Store::open(&call.state)?;
    match call
        .ownership
        .client()
        .is_some_and(|client| sync::has_local_changes(&store, client))
    {
        true => launch(call),
        false => Ok(Reply::default()),
    }
}

pub(super) fn launch(call: &Call) -> Result<Reply> {
    let program = std::env::current_exe().cannot("find", "memroute".as_ref())?;
    let mut command = Command::new(&program);
    // It must not hold on to a worktree that is about to be deleted, or to Claude Code's pipes.
    command.args(["hook", NAME]).current_dir(&call.state.dir);
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    // DETACHED_PROCESS and CREATE_NEW_PROCESS_GROUP.
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(&mut command, 0x208);
    command
        .spawn()
        .cannot("start", &program)
        .map(|_| Reply::default())
}

pub fn run() -> Result<()> {
    let state = State::locate()?;
    // The one that is waiting will see these changes too.
    let Some(waiting) = Lock::try_acquire(&state.dir.join("background-waiting.lock"))? else {
        return Ok(());
    };
    let _running = Lock::acquire(&state.dir.join("background.lock"))?;
    drop(waiting);
    match sync::run(&state, &Options::default()) {
        Ok(_) => fs::remove(&state.dir.join(FAILURE_FILE)),
        Err(error) => state.observe(
            FAILURE_FILE,
            &Failure {
                message: error.message,
            },
        ),
    }
}

/// Why the last sync in the background could not even begin. Its other problems are sync's to keep.
pub(super) fn failure(state: &State) -> Option<String> {
    let Failure { message } = state.observation(FAILURE_FILE)?;
    Some(format!("the last sync could not run: {message}"))
}
