//! Before a tool call: the holes that deny rules leave, closed against accidents.

use super::reach::{self, Fence};
use super::{Call, Reply, transcripts};
use crate::claude::Config;
use crate::error::Result;
use crate::fs::path::{home, show};
use crate::git::Repo;

pub(super) fn guard(call: &Call) -> Result<Reply> {
    let store = call.state.find_store()?;
    let client = call
        .ownership
        .apparent_client()
        .cloned()
        .or_else(|| call.checkout.routed_client(&store));
    let Some(client) = client else {
        return Ok(Reply::default());
    };

    let input = call.input;
    let cwd = if input.cwd.is_absolute() {
        &input.cwd
    } else {
        &call.start
    };
    let variable = |name: &str| std::env::var(name).ok();
    let reaches =
        match reach::of_tool_call(&input.tool_name, &input.tool_input, cwd, home()?, &variable) {
            Ok(reaches) => reaches,
            Err(limit) => {
                return Ok(Reply::refuse(format!(
                    "this call cannot be checked: {limit}. Split it up."
                )));
            }
        };
    let resolve = |path: &std::path::Path| dunce::canonicalize(path).ok();

    let git_dir = Repo::at(&store).map(|repo| repo.common_dir);
    let folder = store.join(&client);
    let closed = [store, call.state.dir.clone()]
        .into_iter()
        .chain(git_dir)
        .collect();
    if let Some(reached) = (Fence {
        closed,
        open: vec![folder.clone()],
    })
    .first_breach(&reaches, &resolve)
    {
        return Ok(Reply::refuse(format!(
            "this call would reach into {}, which is not this project's alone. Its own notes are in {}.",
            show(reached),
            show(&folder)
        )));
    }

    for config in Config::all(&call.state.seen().config_dirs)? {
        let closed = config.projects_dir();
        let mut fence = Fence {
            open: transcripts::of_this_session(call),
            closed: vec![closed.clone()],
        };
        // Working out which transcripts are the client's takes time, so it waits until one is reached.
        if closed.starts_with(&call.checkout.root)
            || fence.first_breach(&reaches, &resolve).is_none()
        {
            continue;
        }
        fence
            .open
            .extend(transcripts::of_client(call, &client, &config, &reaches)?);
        if fence.first_breach(&reaches, &resolve).is_some() {
            return Ok(Reply::refuse(format!(
                "this call would reach other projects' transcripts in {}. This project's are in {}.",
                show(&closed),
                show(&config.project_dir(&call.start))
            )));
        }
    }
    Ok(Reply::default())
}
