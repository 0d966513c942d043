//! The `index-dead-link` check.

use std::collections::HashSet;

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::NotesFacts;
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;
use crate::notes::layout;

pub static CHECK: Check = Check {
    id: "index-dead-link",
    severity: Severity::Warning,
    summary: "the index links to a note that does not exist",
    explanation: "The note was deleted or renamed. Its line uses space in the index, and points \
        Claude Code to something that it cannot read.\n\n\
        Remove the line, or bring the note back with `memroute notes restore`.",
    detectors: &[Detector::Notes(in_notes)],
};

fn in_notes(notes: &NotesFacts) -> Result<Vec<Violation>> {
    let names: HashSet<&str> = notes
        .folder
        .notes
        .iter()
        .map(|note| note.name.as_str())
        .collect();
    let mut violations = Vec::new();
    for index in &notes.indexes {
        let (subfolder, _) = layout::split(&index.file.name);
        for entry in index.parsed.entries() {
            let target = format!("{subfolder}{}", entry.target);
            if !names.contains(target.as_str()) && !notes.client.folder.join(&target).exists() {
                violations.push(
                    Violation::at(notes.concern(), &index.file.path)
                        .on_line(entry.line)
                        .message(format!(
                            "the index links to {}, which does not exist",
                            entry.target
                        ))
                        .advise("remove the line, or run `memroute notes restore`"),
                );
            }
        }
    }
    Ok(violations)
}
