//! What a tool call is about to touch, and whether that is behind a fence. Pure: it reads no disk.
//!
//! This catches accidents and is no sandbox. A path that is only known once the command runs is not
//! seen, and neither is what a script or a program opens by itself.

mod command;
mod expand;
mod fence;
mod limits;
mod parse;
mod programs;
mod shell;
#[cfg(test)]
mod tests;
mod word;

use std::path::{Path, PathBuf};

use serde_json::Value;

pub use fence::Fence;
pub use limits::TooComplex;
use shell::Shell;

/// A path, or the paths matching a pattern, that a tool call touches.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reach {
    /// Absolute, and free of wildcards. It keeps any `..`, whose meaning depends on symlinks.
    pub path: PathBuf,
    /// A glob for each level below `path`; empty if the call names `path` itself.
    pub pattern: Vec<String>,
    pub extent: Extent,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    /// The file, or the names in the folder.
    Itself,
    /// The names in the folder, and in its subfolders down to this many levels.
    Levels(usize),
    /// Everything below.
    Tree,
    /// The whole git repository around the path.
    Repository,
}

/// What a call of one of Claude Code's tools would touch, when made in `cwd`.
pub fn of_tool_call(
    tool_name: &str,
    tool_input: &Value,
    cwd: &Path,
    home: &Path,
    env: &dyn Fn(&str) -> Option<String>,
) -> Result<Vec<Reach>, TooComplex> {
    let field = |name: &str| tool_input[name].as_str().filter(|text| !text.is_empty());
    let mut shell = Shell::new(cwd, home, env);
    let path = field("file_path")
        .or(field("notebook_path"))
        .or(field("path"))
        .unwrap_or(".");
    let path = shell.with_home(path.trim());
    match tool_name {
        "Bash" => shell.script(field("command").unwrap_or_default())?,
        "Read" | "Write" | "Edit" | "MultiEdit" | "NotebookEdit" | "LS" => {
            shell.reach(&path, Extent::Itself)?
        }
        "Grep" => shell.reach(&path, Extent::Tree)?,
        "Glob" => {
            let pattern = shell.with_home(field("pattern").unwrap_or_default());
            shell.enter(&path)?;
            // A pattern without a folder matches at any depth.
            if pattern.contains('/') {
                shell.reach(&word::tool_pattern(&pattern), Extent::Itself)?;
            } else {
                shell.reach(".", Extent::Tree)?;
            }
        }
        _ => {}
    }
    Ok(shell.into_reaches())
}
