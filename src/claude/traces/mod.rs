//! What Claude Code keeps of past work, and which of it comes from one client's.
//!
//! Each trace is tied to the folder that Claude Code ran in, or to a conversation. The caller says
//! whose those are ([`Origins`]), and this module knows where the traces lie:
//!
//! | Tied to | Where |
//! |---|---|
//! | a folder | `projects/SLUG`, the MCP logs, the temp folder, entries of `.claude.json` |
//! | a conversation | its transcript, lines of `history.jsonl`, and files named after its id |
//! | one of those | `plans/`, by the transcript's `slug`; `paste-cache/`, by the history line |

mod conversations;
mod lists;
mod windows;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::projects::Projects;
use super::{Config, folders};
use crate::error::{Error, Result};
use crate::fs::spelling::respelled;
use crate::fs::{self, Draft};
use crate::text::count;

/// Whether something comes from the work for the client in question.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Client,
    Elsewhere,
    /// It may come from both.
    Unclear,
}

impl Origin {
    /// The origin of something that all of `origins` have added to. `None` if there are none.
    pub fn of_all(origins: impl IntoIterator<Item = Self>) -> Option<Self> {
        origins
            .into_iter()
            .reduce(|one, other| if one == other { one } else { Self::Unclear })
    }
}

pub trait Origins {
    /// The origin of the work that was done in `folder`.
    fn of_folder(&self, folder: &Path) -> Origin;
    /// The origin of a conversation, if that is on record. It counts before the folder's.
    fn of_conversation(&self, id: &str) -> Option<Origin>;
    /// Every checkout that has been anyone's, also those that are gone.
    fn checkouts(&self) -> Vec<&Path>;
    /// Whether some other project loads this memory folder too.
    fn is_shared_memory(&self, folder: &Path) -> bool;
}

/// The order is that of deleting: whatever tells whose a trace is goes after that trace, so that a
/// run that was killed can be repeated.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TraceKind {
    Plans,
    PastedText,
    /// File history, tasks, debug logs and usage data.
    ConversationFiles,
    /// MCP logs and the output of background commands.
    Logs,
    PromptHistory,
    Transcripts,
    /// Entries of `.claude.json` and its backups: trust, MCP servers, the last prompt.
    ProjectSettings,
}

impl TraceKind {
    /// The words for traces of this kind in so many files and folders.
    pub fn describe(self, places: usize) -> String {
        format!(
            "Claude Code's {}, in {}",
            self.description(),
            count(places, "place")
        )
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Plans => "plans",
            Self::PastedText => "pasted text",
            Self::ConversationFiles => "file history, tasks and debug logs",
            Self::Logs => "MCP logs and command output",
            Self::PromptHistory => "lines of the prompt history",
            Self::Transcripts => "transcripts and default memory",
            Self::ProjectSettings => "project entries",
        }
    }
}

/// What is to become of a file or folder that holds something of the client.
#[derive(Debug, Clone)]
enum Removal {
    Whole,
    /// The file also holds other projects' entries, which are all that `after` has.
    Part {
        before: Vec<u8>,
        after: Vec<u8>,
    },
}

#[derive(Debug, Default)]
pub struct Traces {
    found: BTreeMap<(TraceKind, PathBuf), Removal>,
    /// The files that list all projects, which [`Self::delete`] may replace.
    pub lists: Vec<PathBuf>,
    /// What may or may not hold something of the client.
    pub unclear: BTreeSet<PathBuf>,
    /// The process ids of the Claude Codes that are running for the client.
    pub open_windows: BTreeSet<u32>,
}

impl Traces {
    pub fn find<'a>(
        configs: impl IntoIterator<Item = &'a Config>,
        origins: &dyn Origins,
    ) -> Result<Self> {
        let mut traces = Self::default();
        for config in configs {
            let mut search = Search {
                config,
                origins,
                // `lists` reports a `.claude.json` that cannot be read.
                projects: Projects::load(config).unwrap_or_default(),
                conversations: HashMap::new(),
                plans: HashMap::new(),
                slugs: BTreeSet::new(),
                traces: &mut traces,
            };
            search.run()?;
        }
        Ok(traces)
    }

    pub fn is_empty(&self) -> bool {
        self.found.is_empty()
    }

    /// The files and folders that hold something of the client.
    pub fn by_kind(&self) -> BTreeMap<TraceKind, Vec<&Path>> {
        let mut paths: BTreeMap<TraceKind, Vec<&Path>> = BTreeMap::new();
        for (kind, path) in self.found.keys() {
            paths.entry(*kind).or_default().push(path);
        }
        paths
    }

    /// Deletes them for good. Fails as outdated if another Claude Code has written to a list since.
    pub fn delete(&self) -> Result<()> {
        for ((_, path), removal) in &self.found {
            match removal {
                Removal::Whole if path.is_dir() => fs::tree::remove(path)?,
                Removal::Whole => fs::remove(path)?,
                Removal::Part { before, after } => {
                    if !Draft::holding(path, after)?.replace_if(Some(before))? {
                        return Err(Error::outdated(path));
                    }
                }
            }
        }
        Ok(())
    }
}

/// The search of one config folder.
struct Search<'a> {
    config: &'a Config,
    origins: &'a dyn Origins,
    projects: Projects,
    /// The origin of each conversation that a transcript or the prompt history tells of.
    conversations: HashMap<String, Origin>,
    /// The origin of each plan, by its name without `.md`.
    plans: HashMap<String, Origin>,
    /// The slugs of the folders in which work for the client may have been done.
    slugs: BTreeSet<String>,
    traces: &'a mut Traces,
}

impl Search<'_> {
    fn run(&mut self) -> Result<()> {
        let mut by_slug: HashMap<String, Vec<&Path>> = HashMap::new();
        for checkout in self.origins.checkouts() {
            let slug = Config::slug_key(checkout);
            self.note_folder(checkout);
            by_slug.entry(slug).or_default().push(checkout);
        }
        self.prompt_history()?;
        self.project_settings()?;
        for folder in fs::tree::children(&self.config.projects_dir())? {
            self.project_folder(&folder, &by_slug)?;
        }
        self.windows()?;
        self.conversation_files()?;
        self.plan_files()?;
        self.logs(&by_slug)
    }

    /// Returns the origin of the work in `folder`, and remembers to look for its logs.
    fn note_folder(&mut self, folder: &Path) -> Origin {
        let origin = self.origins.of_folder(folder);
        if origin != Origin::Elsewhere {
            self.slugs.insert(Config::slug(folder));
        }
        origin
    }

    /// Returns the origin of a conversation that took place in a folder of `fallback` origin.
    fn note_conversation(&mut self, id: &str, fallback: Origin) -> Origin {
        let origin = self.origins.of_conversation(id).unwrap_or(fallback);
        merge_origin(&mut self.conversations, id, origin);
        origin
    }

    /// The origin of everything in a folder that is named `slug`. Different paths can share one.
    fn origin_of_slug(&self, slug: &str, known: &HashMap<String, Vec<&Path>>) -> Result<Origin> {
        let project_dir = self.config.projects_dir().join(slug);
        let owners = self.projects.owners(&project_dir)?;
        let alike = known
            .get(&slug.to_ascii_lowercase())
            .into_iter()
            .flatten()
            .copied();
        let known_owners = alike.filter(|path| Config::is_project_dir_of(&project_dir, path));
        let paths = owners.iter().map(PathBuf::as_path).chain(known_owners);
        if let Some(origin) = Origin::of_all(paths.map(|path| self.origins.of_folder(path))) {
            return Ok(origin);
        }
        // Nothing tells the path. By its name, it may have been a subfolder of the client's.
        let is_below = |known: &String| Config::may_be_below(&project_dir, known);
        Ok(if self.slugs.iter().any(is_below) {
            Origin::Unclear
        } else {
            Origin::Elsewhere
        })
    }

    fn logs(&mut self, known: &HashMap<String, Vec<&Path>>) -> Result<()> {
        let mut bases = folders::temp_dirs();
        bases.push(folders::cache_dir(&self.config.home));
        for slug in self.slugs.clone() {
            let names = [slug.clone(), folders::hashed_slug(&slug)];
            let in_base = |base: &PathBuf| names.each_ref().map(|name| base.join(name));
            for folder in bases.iter().flat_map(in_base) {
                if folder.exists() {
                    let folder = respelled(&folder).unwrap_or(folder);
                    let origin = self.origin_of_slug(&slug, known)?;
                    self.add(TraceKind::Logs, &folder, origin);
                }
            }
        }
        Ok(())
    }

    fn add(&mut self, kind: TraceKind, path: &Path, origin: Origin) {
        match origin {
            Origin::Client => {
                self.traces
                    .found
                    .insert((kind, path.to_owned()), Removal::Whole);
            }
            Origin::Unclear => {
                self.traces.unclear.insert(path.to_owned());
            }
            Origin::Elsewhere => {}
        }
    }
}

/// Records one more origin of the thing called `name`.
fn merge_origin(origins: &mut HashMap<String, Origin>, name: &str, origin: Origin) {
    let known = origins.entry(name.to_owned()).or_insert(origin);
    if *known != origin {
        *known = Origin::Unclear;
    }
}

fn file_name(path: &Path) -> &str {
    path.file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default()
}
