use serde_json::json;

use super::Outcome;
use super::changing::{Changing, words};
use super::ui::{self, BOLD, DIM, Line};
use crate::error::Result;
use crate::plan::journal::{Author, Journal};
use crate::store::{State, Store, undo};
use crate::sync::connect;

/// Reverse your last changing command
///
/// Run it again to go further back. It refuses to overwrite a later edit. Moved notes that have
/// synced since are copied back, and also stay with the client. Syncs and the work of hooks are not
/// undone.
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
    // Whether notes have synced must not change between planning and applying.
    let _no_sync = args.changing.hold_off_sync(&state)?;
    let undid = args.changing.carry_out_as(&state, None, || {
        let mut plan = undo::plan(&state)?;
        // A damaged store is no reason to refuse the undo that may mend it.
        if let Ok(store) = Store::open(&state) {
            connect::hold_redirected(&store, &mut plan)?;
        }
        let undoes = !plan.steps.is_empty();
        Ok((plan, undoes))
    })?;
    Ok(Outcome::fine_if(undid != Some(false)))
}

fn list(state: &State, as_json: bool) -> Result<Outcome> {
    let mut entries = Vec::new();
    for file in state.journal().files()? {
        let entry = Journal::entry(&file)?;
        let command = match &entry.author {
            Author::Command(verb) => Some(verb),
            Author::Hook => None,
        };
        if !as_json {
            let title = command.map_or("a hook, not undone".into(), |verb| {
                format!("memroute {verb}")
            });
            ui::say(Line::styled(DIM, entry.time.strftime("%F %R UTC  ")).with(BOLD, title));
            entry
                .steps
                .iter()
                .for_each(|step| ui::say(format!("  {} {}", words(step.action).1, step.subject)));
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
