//! Claude Code's own files, which hold the prompts, plans and source of every project.
//!
//! Its config folders, its cache and its temp folder are closed, except for what is known to be
//! shared or the client's. So a folder that a later Claude Code adds is closed too.

use std::path::{Path, PathBuf};

use super::memory::SUBAGENT_MEMORY;
use super::{GuardContext, Objection, overlap, transcripts};
use crate::claude::folders::{cache_dir, names_project, temp_dirs};
use crate::fs::path::{real, show};
use crate::fs::spelling::{is_within, relative};
use crate::fs::tree;
use crate::hooks::sandbox;
use crate::shell::{Overlap, Reach};

/// The entries of a config folder that hold what the user set up for all projects.
const SHARED_ENTRIES: [&str; 16] = [
    "agents",
    "bin",
    "commands",
    "hooks",
    "keybindings.json",
    "local",
    "output-styles",
    "plugins",
    "rules",
    "scripts",
    "settings.json",
    "settings.local.json",
    "shell-snapshots",
    "skills",
    "themes",
    "workflows",
];
/// Files at the top of a config folder that the user wrote, such as `CLAUDE.md` or a status line.
const SHARED_EXTENSIONS: [&str; 7] = ["md", "sh", "ps1", "py", "js", "mjs", "ts"];
/// In the temp folder: the files of the skills that come with Claude Code.
const BUNDLED_SKILLS: &str = "bundled-skills";

/// A place where Claude Code keeps files of all projects.
struct Place {
    path: PathBuf,
    layout: Layout,
}

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    /// A config folder: settings, and one folder for each kind of record.
    Config,
    /// One folder for each project, named by its slug.
    Projects,
    /// Like `Projects`. In the sandbox it is also the `TMPDIR` of commands.
    Temp,
    /// `.claude.json`, which lists every project with its MCP servers.
    File,
}

pub(super) fn check(session: &GuardContext, reaches: &[Reach]) -> Option<Objection> {
    let root = &session.checkout.root;
    // The checkout is the client's wherever it lies, unless it is the config folder itself.
    let outside: Vec<&Reach> = reaches
        .iter()
        .filter(|reach| !reach.path.starts_with(root) || *root == session.config.dir)
        .collect();
    if outside.is_empty() {
        return None;
    }
    let mut objection = None;
    for place in places(session, &outside) {
        for reach in &outside {
            match overlap(reach, &place.path) {
                Some(Overlap::Inside(rest)) if !place.is_open(session, reach, &rest) => {
                    return Some(refusal(session, &place));
                }
                Some(Overlap::FromAbove) if !place.is_open(session, reach, Path::new("")) => {
                    objection = Some(Objection::broad_search());
                }
                _ => {}
            }
        }
    }
    objection
}

fn refusal(session: &GuardContext, place: &Place) -> Objection {
    Objection::Refuse(format!(
        "this call would reach into {}, where Claude Code keeps records of other clients' work. \
         Its settings, skills and plugins are open, and so are this project's transcripts in {}.",
        show(&place.path),
        show(&session.config.project_dir(session.start))
    ))
}

fn places(session: &GuardContext, reaches: &[&Reach]) -> Vec<Place> {
    let mut places = Vec::new();
    let mut add = |path: PathBuf, layout| {
        // The real path alone would miss a link that is reached from above.
        for path in [real(&path), path] {
            if places.iter().all(|place: &Place| place.path != path) {
                places.push(Place { path, layout });
            }
        }
    };
    for config in session.configs() {
        add(config.dir.clone(), Layout::Config);
        add(config.projects_dir(), Layout::Projects);
        add(config.global_file.clone(), Layout::File);
    }
    // Backups of `.claude.json`, and config folders under which memroute has never run.
    let home = &session.config.home;
    for reach in reaches {
        let Some(name) = relative(&reach.path, home).and_then(first_name) else {
            continue;
        };
        if name.starts_with(".claude.json") {
            add(home.join(name), Layout::File);
        } else if name.starts_with(".claude") && home.join(name).join("projects").is_dir() {
            add(home.join(name), Layout::Config);
        }
    }
    add(cache_dir(home), Layout::Projects);
    for folder in temp_dirs() {
        add(folder, Layout::Temp);
    }
    places
}

fn first_name(path: &Path) -> Option<&str> {
    path.iter().next()?.to_str()
}

impl Place {
    /// Whether all that `reach` touches at `rest`, a path in this place, is shared or the client's.
    fn is_open(&self, session: &GuardContext, reach: &Reach, rest: &Path) -> bool {
        let mut names = rest.iter();
        let Some(first) = names.next().map(|name| name.to_string_lossy()) else {
            return self.is_open_at_top(session, reach);
        };
        let below = names.as_path();
        match self.layout {
            Layout::File => false,
            Layout::Projects => transcripts::is_own(session, &first, below),
            Layout::Temp if names_project(&first) => {
                transcripts::is_own_in_temp(session, &first, below)
            }
            Layout::Temp => {
                first == BUNDLED_SKILLS || sandbox::is_on(&session.config, session.start)
            }
            Layout::Config if is_shared(&first) => true,
            Layout::Config if first == SUBAGENT_MEMORY => !session.has_other_clients(),
            Layout::Config => first_name(below).is_some_and(|second| match &*first {
                "projects" => transcripts::is_own(
                    session,
                    second,
                    below.strip_prefix(second).unwrap_or(below),
                ),
                "plans" => transcripts::is_own_plan(session, &self.path.join(rest)),
                // Tasks, file history, logs and the like are named after their conversation.
                _ => session.owns_conversation(second),
            }),
        }
    }

    /// Whether a reach that lists this place or descends into it touches only what is open.
    fn is_open_at_top(&self, session: &GuardContext, reach: &Reach) -> bool {
        match self.layout {
            Layout::Config => session
                .cleared(tree::children(&self.path))
                .is_some_and(|entries| {
                    entries.iter().all(|entry| {
                        let name = Path::new(entry.file_name().unwrap_or_default());
                        overlap(reach, entry).is_none() || self.is_open(session, reach, name)
                    })
                }),
            // The names in these folders are the paths of other clients' checkouts.
            Layout::Projects | Layout::Temp | Layout::File => {
                !is_within(&reach.path, &self.path) && !self.path.exists()
            }
        }
    }
}

fn is_shared(entry: &str) -> bool {
    let extension = entry.rsplit_once('.').map(|(_, extension)| extension);
    SHARED_ENTRIES.contains(&entry)
        || extension.is_some_and(|extension| SHARED_EXTENSIONS.contains(&extension))
}
