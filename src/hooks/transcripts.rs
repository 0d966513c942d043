//! Which of Claude Code's transcripts are a client's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::reach::Reach;
use super::{Call, window};
use crate::claude::Config;
use crate::claude::projects::Projects;
use crate::error::Result;
use crate::fs::{self, path::real};
use crate::owner::{Checkout, Ownership};
use crate::store::ClientId;

/// The running conversation's transcript, and the folder beside it where long tool results are kept.
pub(super) fn of_this_session(call: &Call) -> Vec<PathBuf> {
    let transcript = call.input.transcript_path.as_deref().map(real);
    transcript
        .into_iter()
        .flat_map(|file| [file.with_extension(""), file])
        .collect()
}

/// What is surely the client's, among the project folders that `reaches` name.
pub(super) fn of_client(
    call: &Call,
    client: &ClientId,
    config: &Config,
    reaches: &[Reach],
) -> Result<Vec<PathBuf>> {
    let projects_dir = config.projects_dir();
    let project_dir = |reach: &Reach| {
        Some(
            projects_dir.join(
                real(&reach.path)
                    .strip_prefix(real(&projects_dir))
                    .ok()?
                    .iter()
                    .next()?,
            ),
        )
    };
    let projects = Projects::load(config)?;
    let mut own = Vec::new();
    for folder in reaches
        .iter()
        .filter_map(project_dir)
        .collect::<BTreeSet<_>>()
    {
        let mut verdicts = Vec::new();
        for owner in projects.owners(&folder)? {
            verdicts.push(was_always(call, client, &owner)?);
        }
        if !verdicts.is_empty() && verdicts.iter().all(|always| *always) {
            own.push(folder);
            continue;
        }
        // In a folder that two clients have used, each conversation is judged by its own record.
        let is_own = |file: &PathBuf| {
            let session = file.file_stem().unwrap_or_default().to_string_lossy();
            window::client_of(&call.state, &session).as_ref() == Some(client)
        };
        own.extend(fs::tree::children(&folder)?.into_iter().filter(is_own));
    }
    Ok(own)
}

/// Whether conversations started in `folder` have never been anyone's but the client's.
fn was_always(call: &Call, client: &ClientId, folder: &Path) -> Result<bool> {
    let ownership = Ownership::of(&call.store, &Checkout::containing(folder))?;
    Ok(ownership
        .assignment()
        .is_some_and(|it| it.client.as_ref() == Some(client) && it.former_client.is_none()))
}
