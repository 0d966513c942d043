//! The `index-cut` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::NotesFacts;
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "index-cut",
    severity: Severity::Warning,
    summary: "the index is longer than Claude Code loads",
    explanation: "Claude Code loads the first 200 lines or 25,000 characters of `MEMORY.md`. It \
        cuts off the end, where the newest entries are. memroute's hooks give the model as many of \
        those lines as fit, which is about 12,000 characters beside a full repo index. The finding names the first entry \
        that is cut off. The index of each repo has the same limit.\n\n\
        Shorten lines, merge notes or delete old ones. `memroute notes list --older-than` shows \
        candidates.",
    detectors: &[Detector::Notes(in_notes)],
};

fn in_notes(notes: &NotesFacts) -> Result<Vec<Violation>> {
    let mut violations = Vec::new();
    for index in &notes.indexes {
        let Some(line) = index.parsed.load().first_cut_line else {
            continue;
        };
        let lost = match index
            .parsed
            .entries()
            .iter()
            .find(|entry| entry.line >= line)
        {
            Some(entry) => format!("everything from \"{}\" ({})", entry.title, entry.target),
            None => "its end".into(),
        };
        violations.push(
            Violation::at(notes.concern(), &index.file.path)
                .on_line(line)
                .message(format!(
                    "the index has {}, so Claude Code cuts off {lost}",
                    index.size()
                ))
                .advise("shorten lines, merge notes or delete old ones"),
        );
    }
    Ok(violations)
}
