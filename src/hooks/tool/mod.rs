//! The tool guard: before each tool call, it closes the ways to other clients that deny rules leave.
//!
//! | A call that would reach | is | Module |
//! |---|---|---|
//! | the store outside the client's folder, or the state | refused | `memory` |
//! | Claude Code's own files, unless shared or the client's | refused | `claude_files` |
//! | another client's window | refused | `windows` |
//! | another client's checkout | put to the user | `checkouts` |
//! | a subagent's memory that spans clients | put to the user | `memory` |
//!
//! A search that starts above a closed place, such as `find ~`, is put to the user too. In a folder
//! without a client only the first row applies. The guard fails closed: what it cannot clear because
//! of an error counts as someone else's. No reason names another client, since the model sees it.

mod checkout_index;
mod checkouts;
mod claude_files;
mod kind;
mod memory;
mod session;
mod transcripts;
mod windows;

use std::path::Path;

pub use kind::ToolKind;
use session::GuardContext;

use super::{Input, Reply};
use crate::error::Result;
use crate::fs::path::{home, real, tidy};
use crate::fs::spelling::{is_within, same};
use crate::shell::{Environment, Overlap, Reach};

/// Why a call should not simply run. Of several objections, the greatest counts.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Objection {
    Ask(String),
    Refuse(String),
}

impl Objection {
    fn broad_search() -> Self {
        Self::Ask(
            "this call searches folders that also hold the files of other clients. Unless it must \
             be that broad, use a narrower folder."
                .into(),
        )
    }
}

/// Decides on a tool call of the Claude Code that was started in `start`.
pub(super) fn guard(input: &Input, start: &Path) -> Result<Reply> {
    let kind = ToolKind::of(&input.tool_name).unwrap_or(ToolKind::Files);
    if kind == ToolKind::Harmless {
        return Ok(Reply::default());
    }
    let session = GuardContext::observe(input, start)?;
    if !session.is_guarded {
        return Ok(Reply::default());
    }
    let environment = Environment {
        cwd: if input.cwd.is_absolute() {
            &input.cwd
        } else {
            start
        },
        home: home()?,
        variable: &|name| std::env::var(name).ok(),
    };
    let reaches = match kind.reaches(&input.tool_input, environment) {
        Ok(mut reaches) => {
            reaches.retain(|reach| !session.is_on_unknown_share(&reach.path));
            with_links_resolved(reaches)
        }
        Err(limit) => {
            return Ok(Reply::refuse(format!(
                "this call cannot be checked: {limit}. Split it up."
            )));
        }
    };

    let mut objection = memory::check_store(&session, &reaches);
    if session.client.is_some() {
        let other = match kind {
            ToolKind::Subagent => memory::check_subagent(&session),
            ToolKind::ListsWindows => windows::check_listing(&session),
            ToolKind::MessagesWindow => windows::check_message(&session),
            _ => claude_files::check(&session, &reaches).max(checkouts::check(&session, &reaches)),
        };
        objection = objection.max(other);
    }
    Ok(match objection {
        None => Reply::default(),
        Some(Objection::Ask(reason)) => Reply::ask(reason + &session.repair_advice()),
        Some(Objection::Refuse(reason)) => Reply::refuse(reason + &session.repair_advice()),
    })
}

/// Decides on `/insights`, which sends the transcripts of every project in the config folder.
pub(super) fn guard_insights(input: &Input, start: &Path) -> Result<Reply> {
    let session = GuardContext::observe(input, start)?;
    if session.client.is_none() || !transcripts::has_other_clients(&session)? {
        return Ok(Reply::default());
    }
    Ok(Reply::refuse(
        "/insights would send the transcripts of other clients from this client's checkout, so it \
         was not run.",
    ))
}

/// Why no prompt may be sent, if `claude --agent` chose an agent whose notes span clients.
pub(super) fn check_main_agent(input: &Input, start: &Path) -> Result<Option<String>> {
    if input.agent_type.is_empty() {
        return Ok(None);
    }
    let reason =
        memory::shared_notes_warning(&GuardContext::observe(input, start)?, &input.agent_type);
    Ok(reason.map(|reason| format!("the prompt was not sent, because {reason}")))
}

/// Each reach where it leads, in the spelling of the disk, and also the path of a link on the way.
fn with_links_resolved(reaches: Vec<Reach>) -> Vec<Reach> {
    let mut resolved = Vec::new();
    for reach in reaches {
        let spelled = tidy(&reach.path);
        let target = real(&reach.path);
        if !same(&target, &spelled) {
            resolved.push(Reach {
                path: spelled,
                ..reach.clone()
            });
        }
        resolved.push(Reach {
            path: target,
            ..reach
        });
    }
    resolved
}

/// How a reach gets into `folder`. [`Reach::overlap`] knows no disk, and so finds too much on one
/// that tells `Web` from `web`.
fn overlap(reach: &Reach, folder: &Path) -> Option<Overlap> {
    let overlap = reach.overlap(folder)?;
    (is_within(&reach.path, folder) || is_within(folder, &reach.path)).then_some(overlap)
}
