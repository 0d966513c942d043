//! Transcripts, and the files that belong to a conversation.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use memchr::memmem;
use regex::Regex;
use serde::Deserialize;

use super::{Origin, Search, TraceKind, file_name, merge_origin};
use crate::error::{Context, Result};
use crate::fs::tree;

/// The folders of a config folder whose entries have a conversation's id in their name.
const FOLDERS_BY_CONVERSATION: [&str; 9] = [
    "debug",
    "file-history",
    "image-cache",
    "session-env",
    "tasks",
    "telemetry",
    "todos",
    "usage-data/facets",
    "usage-data/session-meta",
];
/// What draws on the work in every project.
const MIXED_FOLDERS: [&str; 2] = ["agent-memory", "usage-data"];

static CONVERSATION_ID: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").expect("the pattern is valid")
});

#[derive(Deserialize)]
struct TranscriptLine {
    cwd: Option<PathBuf>,
    /// The name of the conversation's plan.
    slug: Option<String>,
}

impl Search<'_> {
    /// Looks at one folder in `projects/`.
    pub(super) fn project_folder(
        &mut self,
        folder: &Path,
        known: &HashMap<String, Vec<&Path>>,
    ) -> Result<()> {
        if !folder.is_dir() {
            return Ok(());
        }
        let folder_origin = self.origin_of_slug(file_name(folder), known)?;
        let entries = tree::children(folder)?;
        for entry in &entries {
            if let Some(id) = file_name(entry).strip_suffix(".jsonl")
                && entry.is_file()
            {
                self.transcript(entry, id, folder_origin)?;
            }
        }
        let mut origins = Vec::new();
        for entry in &entries {
            let name = file_name(entry);
            let id = name.strip_suffix(".jsonl").unwrap_or(name);
            let mut origin = self.conversations.get(id).copied().unwrap_or(folder_origin);
            if origin == Origin::Client && name == "memory" && self.origins.is_shared_memory(entry)
            {
                origin = Origin::Unclear;
            }
            origins.push(origin);
        }
        let is_all_clients = origins.iter().all(|origin| *origin == Origin::Client);
        // What lies behind a link may be other projects' too, and would outlive the link.
        if folder.is_symlink() && folder_origin == Origin::Client {
            self.add(TraceKind::Transcripts, folder, Origin::Unclear);
        } else if is_all_clients && folder_origin == Origin::Client {
            self.add(TraceKind::Transcripts, folder, Origin::Client);
        } else {
            for (entry, origin) in entries.iter().zip(origins) {
                self.add(TraceKind::Transcripts, entry, origin);
            }
        }
        Ok(())
    }

    /// Records the origin of the conversation and of its plans.
    fn transcript(&mut self, file: &Path, id: &str, folder_origin: Origin) -> Result<()> {
        let wants_plans = self.config.dir.join("plans").is_dir();
        let mut start_origin = None;
        let mut plans = Vec::new();
        let reader = BufReader::new(File::open(file).cannot("read", file)?);
        for line in reader.split(b'\n') {
            let line = line.cannot("read", file)?;
            let has_plan = memmem::find(&line, br#""slug":"#).is_some();
            if (start_origin.is_none() || has_plan)
                && let Ok(TranscriptLine { cwd, slug }) = serde_json::from_slice(&line)
            {
                if let (None, Some(start)) = (start_origin, cwd) {
                    start_origin = Some(self.note_folder(&start));
                }
                plans.extend(slug);
                plans.dedup();
            }
            if start_origin.is_some() && !wants_plans {
                break;
            }
        }
        let origin = self.note_conversation(id, start_origin.unwrap_or(folder_origin));
        for plan in plans {
            merge_origin(&mut self.plans, &plan, origin);
        }
        Ok(())
    }

    pub(super) fn conversation_files(&mut self) -> Result<()> {
        let folders = FOLDERS_BY_CONVERSATION.map(|name| self.config.dir.join(name));
        for folder in &folders {
            for entry in tree::children(folder)? {
                // `debug/latest` is a link to the log of some conversation.
                let named = entry.read_link().unwrap_or_else(|_| entry.clone());
                let origin = match CONVERSATION_ID.find(file_name(&named)) {
                    Some(id) => self.origin_of_conversation(id.as_str()),
                    None if file_name(&entry).starts_with('.') => Origin::Elsewhere,
                    None => Origin::Unclear,
                };
                self.add(TraceKind::ConversationFiles, &entry, origin);
            }
        }
        for name in MIXED_FOLDERS {
            let mut entries = tree::children(&self.config.dir.join(name))?;
            entries.retain(|entry| !folders.contains(entry));
            self.traces.unclear.extend(entries);
        }
        Ok(())
    }

    fn origin_of_conversation(&self, id: &str) -> Origin {
        let seen = self.conversations.get(id).copied();
        seen.or_else(|| self.origins.of_conversation(id))
            .unwrap_or(Origin::Unclear)
    }

    pub(super) fn plan_files(&mut self) -> Result<()> {
        for file in tree::children(&self.config.dir.join("plans"))? {
            let name = file_name(&file).trim_end_matches(".md");
            // A subagent's plan is `PLAN-agent-ID.md`.
            let parent = name.rsplit_once("-agent-").map(|(plan, _)| plan);
            let origin = self.plans.get(name).or_else(|| self.plans.get(parent?));
            let origin = origin.copied().unwrap_or(Origin::Unclear);
            self.add(TraceKind::Plans, &file, origin);
        }
        Ok(())
    }
}
