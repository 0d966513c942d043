//! Finds routes and notes that git could carry to someone else.

use std::path::{Path, PathBuf};

use crate::doctor::context::AuditContext;
use crate::doctor::violation::{Concern, Violation};
use crate::error::Result;
use crate::fs::path::real;
use crate::fs::tree;
use crate::git::{Repo, visibility};
use crate::store::{MemoryFolder, Store};

/// How a path that git does not ignore could be committed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum GitExposure {
    Tracked,
    /// No ignore pattern matches the path.
    NotIgnored,
    /// A `!` pattern at this place cancels the pattern that would ignore the path.
    Unignored {
        file: PathBuf,
        line: usize,
    },
}

/// The store or Claude Code's `projects` folder, in a repo that does not ignore it.
pub struct ExposedFolder {
    pub repo: Repo,
    pub folder: PathBuf,
    /// What the folder is, for a message.
    pub description: &'static str,
    pub exposure: GitExposure,
}

impl GitExposure {
    /// Returns the worst exposure of any of `paths`, or `None` if git ignores them all.
    pub fn of(repo: &Repo, paths: &[PathBuf]) -> Result<Option<Self>> {
        for path in paths {
            if visibility::is_tracked(repo, path)? {
                return Ok(Some(Self::Tracked));
            }
        }
        for path in paths {
            match visibility::ignore_status(repo, path)? {
                visibility::IgnoreStatus::Ignored => {}
                visibility::IgnoreStatus::Unlisted => return Ok(Some(Self::NotIgnored)),
                visibility::IgnoreStatus::Unignored { file, line } => {
                    return Ok(Some(Self::Unignored { file, line }));
                }
            }
        }
        Ok(None)
    }
}

pub fn find(context: &AuditContext, failures: &mut Vec<Violation>) -> Vec<ExposedFolder> {
    let mut outcomes = Vec::new();
    for account in &context.accounts {
        let projects = real(&account.config().projects_dir());
        outcomes.push((exposed_default_folders(&projects), projects));
    }
    if context.store.exists() {
        outcomes.push((exposed_store(&context.store), context.store.root.clone()));
    }
    let mut exposed = Vec::new();
    for (outcome, folder) in outcomes {
        match outcome {
            Ok(found) => exposed.extend(found),
            Err(error) => failures.push(Violation::unchecked(Concern::Machine, &folder, &error)),
        }
    }
    exposed
}

fn exposed_store(store: &Store) -> Result<Option<ExposedFolder>> {
    let Some(repo) = store.root.parent().and_then(Repo::containing) else {
        return Ok(None);
    };
    if is_ignored(&repo, &store.root)?
        || repo
            .submodules()?
            .iter()
            .any(|submodule| submodule.root == store.root)
    {
        return Ok(None);
    }
    let mut contents: Vec<PathBuf> = store.clients().map(|client| client.folder).collect();
    contents.push(store.manifest_file());
    Ok(
        GitExposure::of(&repo, &contents)?.map(|exposure| ExposedFolder {
            repo,
            folder: store.root.clone(),
            description: "the store",
            exposure,
        }),
    )
}

fn exposed_default_folders(projects: &Path) -> Result<Option<ExposedFolder>> {
    let Some(repo) = Repo::containing(projects) else {
        return Ok(None);
    };
    if is_ignored(&repo, projects)? {
        return Ok(None);
    }
    // One file of each memory folder stands for the rest.
    let mut samples = Vec::new();
    for project in tree::children(projects)? {
        let memory = project.join("memory");
        if project.is_symlink() || memory.is_symlink() {
            continue;
        }
        let folder = MemoryFolder::list(&memory)?;
        if folder.has_index {
            samples.push(folder.index_file());
        } else if let Some(note) = folder.notes.first() {
            samples.push(note.path.clone());
        }
    }
    Ok(
        GitExposure::of(&repo, &samples)?.map(|exposure| ExposedFolder {
            repo,
            folder: projects.to_owned(),
            description: "Claude Code's default memory",
            exposure,
        }),
    )
}

fn is_ignored(repo: &Repo, folder: &Path) -> Result<bool> {
    Ok(GitExposure::of(repo, &[folder.to_owned()])?.is_none())
}
