//! The `index-nearly-full` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::NotesFacts;
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;

pub static CHECK: Check = Check {
    id: "index-nearly-full",
    severity: Severity::Notice,
    summary: "the index is almost as long as Claude Code loads",
    explanation: "`MEMORY.md` has reached 90% of 200 lines or of 25,000 characters. Past that \
        limit, the newest entries stop loading.\n\n\
        Shorten lines, merge notes or delete old ones.",
    detectors: &[Detector::Notes(in_notes)],
};

const NEARLY_FULL_PERCENT: usize = 90;

fn in_notes(notes: &NotesFacts) -> Result<Vec<Violation>> {
    let mut violations = Vec::new();
    for index in &notes.indexes {
        let load = index.parsed.load();
        if load.percent >= NEARLY_FULL_PERCENT && load.first_cut_line.is_none() {
            violations.push(
                Violation::at(notes.concern(), &index.file.path)
                    .message(format!("the index has {} that load", index.size()))
                    .advise("shorten lines, merge notes or delete old ones"),
            );
        }
    }
    Ok(violations)
}
