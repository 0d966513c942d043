//! Paths from the command line.

use std::path::{Path, PathBuf};

use crate::error::{Context, Result};
use crate::fs::path::{expand_home, home, real};
use crate::owner::Checkout;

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

/// A path that need not exist. Shells leave the `~` of `--store=~/notes` as it is.
pub fn absolute(path: &Path) -> Result<PathBuf> {
    Ok(real(
        &std::path::absolute(expand_home(path, home()?)).cannot("open", path)?,
    ))
}
