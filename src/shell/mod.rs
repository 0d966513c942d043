//! Which files a shell command is about to touch. Pure: it reads no disk and runs nothing.
//!
//! A script is parsed (`parse`), its words are expanded (`expand`, `word`), and its commands are
//! followed in order with their folder and variables (`interpreter`). What each program does with
//! its arguments is in `command` and `programs`. The result is a list of [`Reach`] values.
//! The shells of Windows get a simpler reading, in `powershell` and `cmd`.
//!
//! This catches accidents and is no sandbox. A path that is only known once the command runs is not
//! seen, and neither is what a script or a program opens by itself.

mod cmd;
mod command;
mod expand;
mod git_bash;
mod interpreter;
mod limits;
mod parse;
mod powershell;
mod programs;
mod reach;
#[cfg(test)]
mod tests;
mod word;

use std::path::{MAIN_SEPARATOR, Path};

use interpreter::Shell;
use limits::Result;
pub use limits::TooComplex;
pub use reach::{Extent, Overlap, Reach};

/// Where a command starts.
#[derive(Clone, Copy)]
pub struct Environment<'a> {
    pub cwd: &'a Path,
    pub home: &'a Path,
    /// Gives the value of an environment variable.
    pub variable: &'a dyn Fn(&str) -> Option<String>,
}

impl Environment<'_> {
    /// What a script for Bash, or for a shell like it, would touch.
    pub fn bash(self, script: &str) -> Result<Vec<Reach>> {
        self.reaches(|shell| shell.script(script))
    }

    /// What a PowerShell script would touch.
    pub fn powershell(self, script: &str) -> Result<Vec<Reach>> {
        self.reaches(|shell| shell.powershell(script))
    }

    /// A path that may be relative or start with `~`. Its other characters have no special meaning.
    pub fn path(self, path: &str, extent: Extent) -> Result<Vec<Reach>> {
        self.reaches(|shell| shell.reach(&shell.with_home(path), extent))
    }

    /// What a search for `pattern` in `folder` would list. Wildcards match hidden files too.
    pub fn glob(self, folder: &str, pattern: &str) -> Result<Vec<Reach>> {
        self.reaches(|shell| {
            let pattern = shell.with_home(&pattern.replace(MAIN_SEPARATOR, "/"));
            shell.enter(&shell.with_home(folder))?;
            // A pattern without a folder matches at any depth.
            if pattern.contains('/') {
                shell.reach(&word::matching_hidden_files(&pattern), Extent::Itself)
            } else {
                shell.reach(".", Extent::Tree)
            }
        })
    }

    fn reaches(self, run: impl FnOnce(&mut Shell) -> Result) -> Result<Vec<Reach>> {
        let mut shell = Shell::new(self);
        run(&mut shell)?;
        Ok(shell.into_reaches())
    }
}
