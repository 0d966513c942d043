//! The `note-unindexed` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::NotesFacts;
use crate::doctor::fix::{Edit, Fix, Offer};
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;
use crate::store::NoteFile;

pub static CHECK: Check = Check {
    id: "note-unindexed",
    severity: Severity::Notice,
    summary: "the index does not name this note, so Claude Code does not know of it",
    explanation: "Only the index is loaded at the start. Claude Code finds a note that has no line \
        there only by chance. A link counts, and so does the file name in a table or in backticks.\n\n\
        Add a line, or delete the note. On a terminal, `--fix` offers to add the lines.",
    detectors: &[Detector::Notes(in_notes)],
};

fn in_notes(notes: &NotesFacts) -> Result<Vec<Violation>> {
    let linked = notes.folder.listed_notes()?;
    let unindexed: Vec<NoteFile> = notes
        .folder
        .notes
        .iter()
        .filter(|note| note.is_markdown() && !linked.contains_key(&note.name))
        .cloned()
        .collect();
    let mut violations: Vec<Violation> = unindexed
        .iter()
        .map(|note| {
            Violation::at(notes.concern(), &note.path).advise("add a line for it, or delete it")
        })
        .collect();
    // One fix adds all the lines, so that the user is asked once.
    if let Some(first) = violations.first_mut() {
        let offer = Offer::AddToIndex {
            client: notes.client.name.clone(),
            notes: unindexed.len(),
        };
        first.remedy.fix = Some(Fix::offered(
            offer,
            Edit::AddToIndex(notes.client.clone(), unindexed),
        ));
    }
    Ok(violations)
}
