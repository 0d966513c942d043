use serde_json::json;

use super::Outcome;
use super::changing::{Changing, words};
use super::ui::{self, BOLD, DIM, Line};
use crate::client::late_notes;
use crate::error::Result;
use crate::plan::journal::{Author, Journal};
use crate::store::State;
use crate::undo;

/// Reverse your last changing command
///
/// Run it again to go further back. Notes that were moved or imported go back to where they were,
/// and notes that were saved since stay. It refuses to overwrite a later edit of any other file.
/// Syncs and the work of hooks are not undone.
#[derive(clap::Args)]
pub struct Args {
    /// Show the journal, newest first, and undo nothing
    #[arg(long, conflicts_with = "dry_run")]
    list: bool,
    /// Print the journal as JSON
    #[arg(long, requires = "list")]
    json: bool,
    #[command(flatten)]
    changing: Changing,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let state = State::locate()?;
    if args.list {
        return list(&state, args.json);
    }
    let _no_sync = args.changing.hold_off_sync(&state)?;
    if !args.changing.dry_run {
        // If this fails, the undo may be what repairs the store.
        let _ = late_notes::collect(&state);
    }
    let is_undone = args.changing.carry_out_as(&state, None, || {
        let plan = undo::plan(&state)?;
        let is_undone = !plan.steps.is_empty();
        Ok((plan, is_undone))
    })?;
    Ok(Outcome::fine_if(is_undone != Some(false)))
}

fn list(state: &State, as_json: bool) -> Result<Outcome> {
    let mut entries = Vec::new();
    for file in state.journal().files()? {
        let entry = Journal::entry(&file)?;
        let (command, title) = match &entry.author {
            Author::Command(verb) => (Some(verb), format!("memroute {verb}")),
            Author::Hook => (None, "a hook, not undone".into()),
            Author::Purge => (None, "what a purge left of an entry, not undone".into()),
        };
        if !as_json {
            ui::say(Line::styled(DIM, entry.time.strftime("%F %R UTC  ")).with(BOLD, title));
            for step in &entry.steps {
                let (_, past_tense) = words(step.action);
                ui::paragraph(2, format!("{past_tense} {}", step.subject));
            }
        }
        entries.push(json!({ "time": entry.time, "command": command, "steps": entry.steps }));
    }
    if as_json {
        ui::json(&json!({ "entries": entries }))?;
    } else if entries.is_empty() {
        ui::say("The journal is empty.");
    }
    Ok(Outcome::Fine)
}
