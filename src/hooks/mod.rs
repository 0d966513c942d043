//! What each hook decides.
//!
//! Nothing in a reply names another client. In a folder that memroute does not know, a hook only
//! keeps tool calls out of the store.

mod auto_route;
pub mod background;
mod container;
pub mod conversation;
mod greeting;
mod index;
pub mod install;
mod login;
mod parent;
mod personal;
mod prompt;
mod protocol;
mod sandbox;
mod start;
pub mod tool;
mod window;

use std::io::Read;
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};

pub use protocol::{Input, Reply};

use crate::error::{Error, Result};
use crate::fs::path::{real, show};
use crate::owner::{Checkout, Ownership};
use crate::redact::Redactor;
use crate::route::hook_entry::Hook;
use crate::store::{Audience, RepoFolder, State, Store};

/// One call of a hook.
struct Call<'a> {
    input: &'a Input,
    state: State,
    store: Store,
    /// Where Claude Code was started, which decides its memory wherever it has gone since.
    start: PathBuf,
    checkout: Checkout,
    ownership: Ownership,
}

/// Reads a hook's input from `stdin` and decides. An error becomes a reply too.
pub fn respond(hook: Hook, stdin: impl Read) -> Reply {
    let input = match Input::read(stdin) {
        Ok(input) => input,
        // The prompt guard can still judge the memory that is loaded.
        Err(_) if hook == Hook::GuardPrompt => Input::default(),
        Err(error) => return Reply::fault(hook, &error),
    };
    // Claude Code goes on if a hook crashes, so a guard must answer even then.
    let outcome = catch_unwind(|| answer(hook, &input))
        .unwrap_or_else(|_| Err(Error::new("memroute has a bug; please report it")));
    outcome.unwrap_or_else(|error| Reply::fault(hook, &error))
}

fn answer(hook: Hook, input: &Input) -> Result<Reply> {
    let project_dir = std::env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from);
    // Joining makes this the hook's own folder if the input names none.
    let folder = Path::new(".").join(project_dir.as_ref().unwrap_or(&input.cwd));
    let start = real(&folder);
    match hook {
        Hook::GuardTool => tool::guard(input, &start),
        Hook::GuardInsights => tool::guard_insights(input, &start),
        Hook::GuardPrompt => {
            let outcome = with_call(input, &start, prompt::guard);
            if let Ok(Some(reply)) = outcome {
                return Ok(reply);
            }
            let checkout = Checkout::containing(&start);
            Ok(prompt::guard_from_route(
                input,
                &start,
                &checkout,
                outcome.err().as_ref(),
            ))
        }
        Hook::GuardStart => {
            let reply = with_call(input, &start, |call| {
                let mut reply = Reply::default();
                if call.is_known() {
                    window::open_for_route(call)?;
                    reply.for_user.extend(container::unsynced_warning(call));
                }
                Ok(reply)
            })?;
            reply.map_or_else(|| warn_of_missing_state(&start), Ok)
        }
        _ => {
            let reply = with_call(input, &start, |call| match hook {
                Hook::Start => start::run(call),
                Hook::NewCloneIndex(number) => index::for_new_clone(call, number),
                _ if !call.is_known() => Ok(Reply::default()),
                Hook::Index(number) => index::for_routed_session(call, number),
                Hook::SubagentIndex(number) => index::for_subagent(call, number),
                Hook::Personal(number) => personal::for_session(call, number),
                Hook::SubagentPersonal(number) => personal::for_subagent(call, number),
                Hook::Stop => background::after_turn(call),
                Hook::End => background::launch(call),
                _ => Ok(Reply::default()),
            })?;
            Ok(reply.unwrap_or_default())
        }
    }
}

/// Reads whose checkout `start` is in, and then runs `decide`. Returns `None` if memroute has no
/// state here: in a container, or under another `XDG_DATA_HOME` than the shell's.
fn with_call(
    input: &Input,
    start: &Path,
    decide: impl FnOnce(&Call) -> Result<Reply>,
) -> Result<Option<Reply>> {
    let state = State::locate()?;
    if !state.dir.is_dir() {
        return Ok(None);
    }
    let store = Store::open(&state)?;
    let checkout = Checkout::containing(start);
    let call = Call {
        input,
        ownership: Ownership::of(&store, &checkout)?,
        state,
        store,
        start: start.to_owned(),
        checkout,
    };
    decide(&call).map(Some).map_err(|error| call.redact(error))
}

fn warn_of_missing_state(start: &Path) -> Result<Reply> {
    let mut reply = Reply::default();
    if !Checkout::containing(start).destinations().is_empty() {
        reply.for_user.push(format!(
            "there is no state in {}, so the guards work from the route alone",
            show(&State::locate()?.dir)
        ));
    }
    Ok(reply)
}

impl Call<'_> {
    /// Hides an error that names a client other than this checkout's.
    fn redact(&self, error: Error) -> Error {
        match self.ownership.client() {
            Some(client) => {
                Redactor::new(&self.store, &Audience::Only(client.id.clone())).error(error)
            }
            None => error,
        }
    }

    /// Where the checkout's client keeps the notes about this repo.
    fn repo_folder(&self) -> Result<RepoFolder> {
        if let Ownership::Assigned(_, record) | Ownership::Moved(_, record) = &self.ownership
            && let Some(folder) = &record.repo_folder
        {
            return Ok(folder.clone());
        }
        crate::route::repo_folder(&self.state, &self.checkout)
    }

    /// Whether the checkout has an assignment, or a route that may have come with a copy.
    fn is_known(&self) -> bool {
        !matches!(
            self.ownership,
            Ownership::Unrouted
                | Ownership::Declined
                | Ownership::Claimed(..)
                | Ownership::Possible(..)
                | Ownership::Contested(_)
        )
    }
}
