//! The links and hand-made routes by which a project's notes are saved outside its default folder.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::claude::Config;
use crate::fs::path::real;
use crate::fs::tree;
use crate::owner::Checkout;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Redirect {
    /// The project's name in Claude Code's `projects` folder.
    pub project: OsString,
    /// The link, or the settings file.
    pub source: PathBuf,
    /// The real path that it leads to.
    pub target: PathBuf,
}

/// The links at every level of each default folder, and the routes of `known_projects`.
///
/// This stays on one thread. Parallel jobs wait for its result, and a thread that waited for help
/// here could take up such a job and wait for itself.
pub fn find_all(config: &Config, known_projects: &[&Path]) -> Vec<Redirect> {
    // If the folder cannot be listed, no default folder in it can be imported either.
    let project_dirs = tree::children(&config.projects_dir()).unwrap_or_default();
    let links = project_dirs.iter().flat_map(|dir| links_of(dir));
    let routes = known_projects.iter().flat_map(|root| routes_of(root));
    links.chain(routes).collect()
}

fn links_of(project_dir: &Path) -> Vec<Redirect> {
    let memory = project_dir.join("memory");
    let mut sources = Vec::new();
    if project_dir.is_symlink() || memory.is_symlink() {
        sources.push(memory.clone());
    }
    let below = WalkDir::new(&memory).min_depth(1).into_iter().flatten();
    let links = below.filter(|entry| entry.path_is_symlink());
    sources.extend(links.map(|entry| entry.into_path()));
    let redirect = |source: PathBuf| Redirect {
        project: project_dir.file_name().unwrap_or_default().to_owned(),
        target: real(&source),
        source,
    };
    sources.into_iter().map(redirect).collect()
}

fn routes_of(root: &Path) -> Vec<Redirect> {
    let checkout = Checkout::at(root);
    let redirect = |target| Redirect {
        project: Config::slug(checkout.project_root()).into(),
        source: checkout.local_file(),
        target,
    };
    checkout.destinations().into_iter().map(redirect).collect()
}
