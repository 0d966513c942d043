//! The files that list the work in all projects: the prompt history, and `.claude.json`.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::{Origin, Removal, Search, TraceKind, file_name, merge_origin};
use crate::claude::layers::MAX_GLOBAL_BYTES;
use crate::error::{Context, Result};
use crate::fs::path::real;
use crate::fs::spelling::same;
use crate::fs::{self, tree};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Prompt {
    project: PathBuf,
    session_id: Option<String>,
    #[serde(default)]
    pasted_contents: BTreeMap<String, Paste>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Paste {
    /// The name of its file in `paste-cache/`. Short text is in the line itself.
    content_hash: Option<String>,
}

impl Search<'_> {
    pub(super) fn prompt_history(&mut self) -> Result<()> {
        let file = self.config.dir.join("history.jsonl");
        let before = fs::read_at_most(&file, MAX_GLOBAL_BYTES)?.unwrap_or_default();
        self.traces.lists.push(real(&file));
        let mut after = Vec::new();
        let mut pastes = HashMap::new();
        for line in before.split_inclusive(|byte| *byte == b'\n') {
            let origin = match serde_json::from_slice(line) {
                Ok(prompt) => self.prompt(&prompt, &mut pastes),
                Err(_) if line.trim_ascii().is_empty() => Origin::Elsewhere,
                Err(_) => Origin::Unclear,
            };
            if origin == Origin::Unclear {
                self.traces.unclear.insert(file.clone());
            }
            if origin != Origin::Client {
                after.extend_from_slice(line);
            }
        }
        if after != before {
            let key = (TraceKind::PromptHistory, file);
            self.traces
                .found
                .insert(key, Removal::Part { before, after });
        }
        for paste in tree::children(&self.config.dir.join("paste-cache"))? {
            let origin = pastes.get(file_name(&paste).trim_end_matches(".txt"));
            let origin = origin.copied().unwrap_or(Origin::Unclear);
            self.add(TraceKind::PastedText, &paste, origin);
        }
        Ok(())
    }

    fn prompt(&mut self, prompt: &Prompt, pastes: &mut HashMap<String, Origin>) -> Origin {
        let mut origin = self.note_folder(&prompt.project);
        if let Some(id) = &prompt.session_id {
            origin = self.note_conversation(id, origin);
        }
        for paste in prompt.pasted_contents.values() {
            if let Some(hash) = &paste.content_hash {
                merge_origin(pastes, hash, origin);
            }
        }
        origin
    }

    pub(super) fn project_settings(&mut self) -> Result<()> {
        let global = &self.config.global_file;
        let mut files = tree::children(global.parent().unwrap_or(global))?;
        files.extend(tree::children(&self.config.dir.join("backups"))?);
        files.retain(|file| file_name(file).starts_with(file_name(global)) && file.is_file());
        for file in files {
            self.traces.lists.push(real(&file));
            let before = fs::read_at_most(&file, MAX_GLOBAL_BYTES)?.unwrap_or_default();
            let Ok(mut settings) = serde_json::from_str(&fs::decode(&before)) else {
                if !before.trim_ascii().is_empty() {
                    self.traces.unclear.insert(file);
                }
                continue;
            };
            if self.remove_projects(&file, &mut settings) {
                // This is the layout that Claude Code writes.
                let after = serde_json::to_vec_pretty(&settings).cannot("edit", &file)?;
                let key = (TraceKind::ProjectSettings, file);
                self.traces
                    .found
                    .insert(key, Removal::Part { before, after });
            }
        }
        Ok(())
    }

    /// Takes the client's folders out of `settings`, and returns whether it had any.
    fn remove_projects(&mut self, file: &Path, settings: &mut Value) -> bool {
        let mut has_any = false;
        let mut stays = |path: &str| {
            let origin = self.note_folder(Path::new(path));
            has_any |= origin == Origin::Client;
            // The entry of the home folder, say, holds nothing of the repos below it.
            let is_this = |checkout: &Path| same(checkout, Path::new(path));
            if origin == Origin::Unclear && self.origins.checkouts().into_iter().any(is_this) {
                self.traces.unclear.insert(file.to_owned());
            }
            origin != Origin::Client
        };
        if let Some(Value::Object(projects)) = settings.get_mut("projects") {
            projects.retain(|path, _| stays(path));
        }
        if let Some(Value::Object(repos)) = settings.get_mut("githubRepoPaths") {
            repos.retain(|_, paths| match paths {
                Value::Array(paths) if !paths.is_empty() => {
                    paths.retain(|path| path.as_str().is_none_or(&mut stays));
                    !paths.is_empty()
                }
                _ => true,
            });
        }
        has_any
    }
}
