//! The notes of other clients: in the store, in memroute's state, and in a subagent's memory.

use std::path::{Path, PathBuf};

use super::{GuardContext, Objection, overlap};
use crate::fs::path::show;
use crate::fs::spelling::is_within;
use crate::fs::tree;
use crate::notes::INDEX_FILE;
use crate::shell::{Extent, Overlap, Reach};

/// The folder of a config folder in which subagents with `memory: user` keep their notes.
pub(super) const SUBAGENT_MEMORY: &str = "agent-memory";

/// Objects to a reach into the store or the state, unless it stays in the client's own folder.
pub(super) fn check_store(session: &GuardContext, reaches: &[Reach]) -> Option<Objection> {
    let own_folder = session.client.as_ref().map(|client| &client.folder);
    let mut objection = None;
    for reach in reaches {
        // Git in the client's folder shows the whole store, whose repository lies above it.
        if reach.extent != Extent::Repository
            && own_folder.is_some_and(|folder| is_within(&reach.path, folder))
        {
            continue;
        }
        for folder in &session.private_folders {
            match overlap(reach, folder) {
                Some(Overlap::Inside(_)) => return Some(refusal(folder, own_folder)),
                Some(Overlap::FromAbove) => objection = Some(Objection::broad_search()),
                None => {}
            }
        }
    }
    objection
}

fn refusal(reached: &Path, own_folder: Option<&PathBuf>) -> Objection {
    let reached = show(reached);
    Objection::Refuse(match own_folder {
        Some(folder) => format!(
            "this call would reach into {reached}, which holds other clients' notes. This \
             project's notes are in {}.",
            show(folder)
        ),
        None => format!(
            "this call would reach into {reached}, which holds the notes of clients, and this \
             folder belongs to no client."
        ),
    })
}

/// Objects to starting a subagent whose notes are shared by all projects. Claude Code hands it those
/// notes with no tool call. It cannot add to them from here, since their folder is closed.
pub(super) fn check_subagent(session: &GuardContext) -> Option<Objection> {
    let name = session.input.tool_input["subagent_type"].as_str()?;
    shared_notes_warning(session, name).map(Objection::Ask)
}

/// What to say if the agent has notes that it shares among all projects, and there are other clients.
pub(super) fn shared_notes_warning(session: &GuardContext, agent: &str) -> Option<String> {
    // The name of a plugin's agent has a colon, and an agent is found in any letter case.
    let plain = |name: &str| name.to_lowercase().replace([':', '-', '_', ' '], "");
    let folders = session.cleared(tree::children(&session.config.dir.join(SUBAGENT_MEMORY)))?;
    let folder = folders.into_iter().find(|folder| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        plain(&name) == plain(agent) && folder.join(INDEX_FILE).exists()
    })?;
    session.has_other_clients().then(|| {
        format!(
            "this agent would be given the notes in {}, which it may have written for other \
             clients. To keep them apart, set `memory: local` in its definition and move that \
             folder away.",
            show(&folder)
        )
    })
}
