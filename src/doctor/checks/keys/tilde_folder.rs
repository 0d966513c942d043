//! The `tilde-folder` check.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::CheckoutFacts;
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;
use crate::fs::path::argument;
use crate::notes::INDEX_FILE;

pub static CHECK: Check = Check {
    id: "tilde-folder",
    severity: Severity::Warning,
    summary: "the checkout has a folder that is named `~`",
    explanation: "Such a folder appears when a program uses a path that starts with `~` without \
        expanding it. It may hold notes that were meant for your home folder, and git may commit \
        them.\n\n\
        Import any notes, then remove the folder by its full path. Never type `rm -r ~`, which \
        deletes your home folder.",
    detectors: &[Detector::Checkout(in_checkout)],
};

fn in_checkout(checkout: &CheckoutFacts) -> Result<Vec<Violation>> {
    let mut violations = Vec::new();
    for folder in checkout.tilde_folders {
        let violation = Violation::at(checkout.concern(), folder);
        violations.push(match memory_folder_in(folder) {
            Some(notes) => violation
                .advise("it holds notes: import them, then remove it by its full path")
                .suggest_command(format!("memroute notes import {} CLIENT", argument(&notes))),
            None => violation.advise("look inside, then remove it by its full path"),
        });
    }
    Ok(violations)
}

fn memory_folder_in(folder: &Path) -> Option<PathBuf> {
    let mut entries = WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .flatten();
    let index = entries.find(|entry| entry.file_name() == INDEX_FILE)?;
    index.path().parent().map(Path::to_owned)
}
