//! `doctor --explain`: the list of checks, and the explanation of one.

use clap_complete::{ArgValueCandidates, CompletionCandidate};

use super::report::style;
use crate::cli::ui::{self, BOLD, Line};
use crate::doctor::{Check, checks};
use crate::error::Result;
use crate::text::wrap;

/// The completions for an argument that is a check's id.
pub fn ids() -> ArgValueCandidates {
    ArgValueCandidates::new(|| {
        checks::all()
            .map(|check| CompletionCandidate::new(check.id))
            .collect::<Vec<_>>()
    })
}

pub fn run(id: Option<&str>) -> Result<()> {
    match id {
        Some(id) => explain(checks::named(id)?),
        None => list(),
    }
    Ok(())
}

fn explain(check: &Check) {
    let severity = format!(" ({})", check.severity);
    ui::say(Line::styled(BOLD, check.id).with(style(check.severity), severity));
    ui::paragraph(0, check.summary);
    for paragraph in check.explanation.split("\n\n") {
        ui::say("");
        ui::paragraph(0, paragraph);
    }
}

fn list() {
    let width = checks::all().map(|check| check.id.len()).max().unwrap_or(0);
    let indent = width + 4;
    for group in checks::GROUPS {
        ui::say(Line::styled(BOLD, group.title));
        for check in group.checks {
            for (number, line) in wrap(check.summary, indent, indent).lines().enumerate() {
                let id = if number == 0 { check.id } else { "" };
                let label = Line::styled(style(check.severity), format!("  {id:<width$}  "));
                ui::verbatim(label.then(line.trim_start()));
            }
        }
    }
}
