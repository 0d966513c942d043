//! `doctor --explain`.

use clap_complete::{ArgValueCandidates, CompletionCandidate};

use super::prose::wrap;
use super::report::style;
use crate::cli::ui::{self, BOLD, Line};
use crate::doctor::Check;
use crate::doctor::check::TOPICS;
use crate::error::Result;

pub fn ids() -> ArgValueCandidates {
    ArgValueCandidates::new(|| {
        Check::all()
            .map(|check| CompletionCandidate::new(check.id))
            .collect::<Vec<_>>()
    })
}

pub fn run(id: Option<&str>) -> Result<()> {
    let Some(check) = id.map(Check::named).transpose()? else {
        list();
        return Ok(());
    };
    ui::say(
        Line::styled(BOLD, check.id)
            .then(" ")
            .with(style(check.severity), format!("({})", check.severity)),
    );
    ui::paragraph(0, check.summary);
    for paragraph in check.explanation.split("\n\n") {
        ui::say("");
        ui::paragraph(0, paragraph);
    }
    Ok(())
}

fn list() {
    let width = Check::all().map(|check| check.id.len()).max().unwrap_or(0);
    for topic in TOPICS {
        ui::say(Line::styled(BOLD, topic.title));
        for check in topic.checks {
            for (at, line) in wrap(check.summary, width + 4).iter().enumerate() {
                let id = if at == 0 { check.id } else { "" };
                ui::say(
                    Line::styled(style(check.severity), format!("  {id:<width$}  ")).then(line),
                );
            }
        }
    }
}
