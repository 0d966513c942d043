//! Which of the projects, transcripts and plans that Claude Code keeps are the client's.

use std::fs::File;
use std::path::Path;

use aho_corasick::AhoCorasick;
use serde_json::json;

use super::GuardContext;
use crate::claude::Config;
use crate::claude::folders::hashed_slug;
use crate::claude::projects::Projects;
use crate::error::Result;
use crate::fs::tree;

/// Whether the path `below` in the folder of the project `slug` is the client's.
pub(super) fn is_own(session: &GuardContext, slug: &str, below: &Path) -> bool {
    // In a folder that two clients have used, each conversation is judged by its own record.
    let entry = below.iter().next().unwrap_or_default().to_string_lossy();
    session.owns_conversation(&entry)
        || session.cleared(is_own_project(session, slug)) == Some(true)
}

/// Like [`is_own`], for a project's folder in a temp folder, whose `name` may be a hash.
pub(super) fn is_own_in_temp(session: &GuardContext, name: &str, below: &Path) -> bool {
    let own_slug = Config::slug(session.start);
    if name.eq_ignore_ascii_case(&hashed_slug(&own_slug)) {
        is_own(session, &own_slug, below)
    } else {
        is_own(session, name, below)
    }
}

/// Whether every path with this slug has always been the client's.
fn is_own_project(session: &GuardContext, slug: &str) -> Result<bool> {
    let mut is_known = false;
    for config in session.configs() {
        for folder in Projects::load(config)?.owners(&config.projects_dir().join(slug))? {
            if !session.has_always_owned(&folder)? {
                return Ok(false);
            }
            is_known = true;
        }
    }
    Ok(is_known)
}

/// Whether a file in `plans/` is new, or was written by one of the client's conversations in this
/// project. Its name is random, and only transcripts record it.
pub(super) fn is_own_plan(session: &GuardContext, plan: &Path) -> bool {
    if !plan.exists() {
        return true;
    }
    let Some(own_transcript) = &session.input.transcript_path else {
        return false;
    };
    let stem = plan.file_stem().unwrap_or_default().to_string_lossy();
    let name = stem.split("-agent-").next().unwrap_or_default();
    // Text from the model or a tool cannot match these, since its quotes are escaped.
    let Ok(marks) = AhoCorasick::new([
        format!(r#""slug":{}"#, json!(name)),
        format!(r#""filePath":{}"#, json!(plan.to_string_lossy())),
    ]) else {
        return false;
    };
    let mentions_plan = |transcript: &Path| {
        File::open(transcript)
            .is_ok_and(|file| matches!(marks.stream_find_iter(file).next(), Some(Ok(_))))
    };
    if mentions_plan(own_transcript) {
        return true;
    }
    let project = own_transcript.parent().unwrap_or(own_transcript);
    let transcripts = session.cleared(tree::children(project)).unwrap_or_default();
    transcripts.iter().any(|transcript| {
        let name = transcript.file_name().unwrap_or_default().to_string_lossy();
        session.owns_conversation(&name) && mentions_plan(transcript)
    })
}

/// Whether the current config folder has transcripts from a checkout that is or was another client's.
pub(super) fn has_other_clients(session: &GuardContext) -> Result<bool> {
    let projects = tree::children(&session.config.projects_dir())?;
    for assignment in session.state.assignments()? {
        let mut clients = assignment.client.iter().chain(&assignment.former_client);
        if clients.all(|client| session.is_for(client)) {
            continue;
        }
        let slug = Config::slug(&assignment.checkout);
        if projects
            .iter()
            .any(|project| Config::may_be_below(project, &slug))
        {
            return Ok(true);
        }
    }
    Ok(false)
}
