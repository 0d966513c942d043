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

use std::path::PathBuf;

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

pub fn answer(hook: Hook, input: &Input) -> Result<Reply> {
    let start = real(
        &std::env::var_os("CLAUDE_PROJECT_DIR").map_or_else(|| input.cwd.clone(), PathBuf::from),
    );
    // These two work without the state if they must.
    match hook {
        Hook::GuardTool => return tool::guard(input, &start),
        Hook::GuardInsights => return tool::guard_insights(input, &start),
        _ => {}
    }
    let checkout = Checkout::containing(&start);
    match answer_from_state(hook, input, start.clone(), checkout.clone()) {
        Err(error) if hook == Hook::GuardPrompt => Ok(prompt::guard_from_route(
            input,
            &start,
            &checkout,
            Some(&error),
        )),
        outcome => outcome,
    }
}

fn answer_from_state(
    hook: Hook,
    input: &Input,
    start: PathBuf,
    checkout: Checkout,
) -> Result<Reply> {
    let state = State::locate()?;
    if !state.dir.is_dir() {
        if hook == Hook::GuardPrompt {
            return Ok(prompt::guard_from_route(input, &start, &checkout, None));
        }
        // A route on a machine with no state: in a container, or under another XDG_DATA_HOME than the shell's.
        let is_routed = hook == Hook::GuardStart && !checkout.destinations().is_empty();
        let warning = || {
            format!(
                "there is no state in {}, so the guards work from the route alone",
                show(&state.dir)
            )
        };
        return Ok(Reply {
            for_user: is_routed.then(warning).into_iter().collect(),
            ..Reply::default()
        });
    }
    let store = Store::open(&state)?;
    let call = Call {
        input,
        ownership: Ownership::of(&store, &checkout)?,
        state,
        store,
        start,
        checkout,
    };
    let reply = match hook {
        Hook::Start => start::run(&call),
        Hook::GuardPrompt => prompt::guard(&call),
        Hook::NewCloneIndex(number) => index::for_new_clone(&call, number),
        _ if !call.is_known() => Ok(Reply::default()),
        Hook::Index(number) => index::for_routed_session(&call, number),
        Hook::SubagentIndex(number) => index::for_subagent(&call, number),
        Hook::Personal(number) => personal::for_session(&call, number),
        Hook::SubagentPersonal(number) => personal::for_subagent(&call, number),
        Hook::GuardStart => window::open_for_route(&call).map(|_| Reply::default()),
        Hook::GuardTool | Hook::GuardInsights => Ok(Reply::default()),
        Hook::Stop => background::after_turn(&call),
        Hook::End => background::launch(&call),
    };
    reply.map_err(|error| call.redact(error))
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
