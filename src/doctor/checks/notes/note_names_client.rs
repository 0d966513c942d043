//! The `note-names-client` check.

use std::path::Path;

use rayon::prelude::*;

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::NotesFacts;
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;
use crate::store::{Audience, NoteFile};
use crate::text::count;

pub static CHECK: Check = Check {
    id: "note-names-client",
    severity: Severity::Warning,
    summary: "a note names another client or one of its repos",
    explanation: "The note may have been saved under the wrong client, and it is sent with this \
        client's prompts. A distinctive name matches anywhere, also in `globexdeploy`. A name that is \
        an ordinary word, such as Signal, matches only where it is used as a name. One such as \
        `personal` never matches.\n\n\
        Edit the note, move it with `memroute notes move`, or accept the finding. `--fix` never \
        edits a note.",
    detectors: &[Detector::Notes(in_notes)],
};

fn in_notes(notes: &NotesFacts) -> Result<Vec<Violation>> {
    let in_note = |note: &NoteFile| match note.text() {
        Ok(text) => first_mention(notes, &note.path, &text),
        Err(error) => Some(Violation::unchecked(notes.concern(), &note.path, &error)),
    };
    let mut violations: Vec<Violation> = notes
        .folder
        .notes
        .par_iter()
        .filter(|note| note.is_markdown())
        .filter_map(in_note)
        .collect();
    for index in &notes.indexes {
        violations.extend(first_mention(notes, &index.file.path, &index.text));
    }
    Ok(violations)
}

/// Returns one violation for the file, at the first line that names another client.
fn first_mention(notes: &NotesFacts, file: &Path, text: &str) -> Option<Violation> {
    let mentions = notes.terms.foreign_in(&notes.client.id, text);
    let (first, others) = mentions.split_first()?;
    let violation = Violation::at(notes.concern(), file)
        .on_line(first.line)
        .advise("edit it, or run `memroute notes move` if it belongs to the other client");
    if notes.context.audience != Audience::Everyone {
        return Some(violation);
    }
    let client = notes.context.redactor.client_name(first.client);
    let mut message = if first.term.contains('/') {
        format!("it names {}, a repo of {client}", first.term)
    } else if first.term == client {
        format!("it names the client {client}")
    } else {
        format!("it names the client {client}, as {}", first.explained())
    };
    if !others.is_empty() {
        message += &format!(", and has {}", count(others.len(), "more such line"));
    }
    Some(violation.message(message))
}
