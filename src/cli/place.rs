//! Paths from the command line.

use std::any::TypeId;
use std::path::{Path, PathBuf};

use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{Arg, Command};

use crate::error::{Context, Result};
use crate::fs::path::{expand_home, home, real};
use crate::owner::Checkout;

/// Has a leading `~` expanded in every argument of the type `PathBuf`. The shells of Windows pass it
/// on as it is, and so do the others in `--store=~/notes`.
pub fn expanding_home(command: Command) -> Command {
    command
        .mut_args(expand_if_path)
        .mut_subcommands(expanding_home)
}

fn expand_if_path(arg: Arg) -> Arg {
    if arg.get_value_parser().type_id() != TypeId::of::<PathBuf>() {
        return arg;
    }
    arg.value_parser(PathBufValueParser::new().map(|path| match home() {
        Ok(home) => expand_home(&path, home),
        Err(_) => path,
    }))
}

/// The folders that the user named, or else the current one.
pub fn folders(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let here = [PathBuf::from(".")];
    let paths = if paths.is_empty() { &here } else { paths };
    paths
        .iter()
        .map(|path| Checkout::existing_folder(path))
        .collect()
}

pub fn checkouts(paths: &[PathBuf]) -> Result<Vec<Checkout>> {
    Ok(folders(paths)?
        .iter()
        .map(|folder| Checkout::containing(folder))
        .collect())
}

/// A path that need not exist.
pub fn absolute(path: &Path) -> Result<PathBuf> {
    Ok(real(&std::path::absolute(path).cannot("open", path)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_leading_tilde_is_the_home_in_a_path_and_only_there() {
        let home = home().unwrap();
        for (line, id, expected) in [
            ("assign acme ~/api", "paths", home.join("api")),
            ("status ~", "path", home.to_owned()),
            ("status ./~", "path", "./~".into()),
            ("status ~other", "path", "~other".into()),
            (
                "init --remote a --key-file=~/key",
                "key_file",
                home.join("key"),
            ),
            ("notes allow ~/a.md", "note", home.join("a.md")),
        ] {
            let words = ["memroute"].into_iter().chain(line.split(' '));
            let all = crate::cli::command().try_get_matches_from(words).unwrap();
            let mut matches = &all;
            while let Some((_, inner)) = matches.subcommand() {
                matches = inner;
            }
            assert_eq!(matches.get_one(id), Some(&expected), "{line}");
        }
    }
}
