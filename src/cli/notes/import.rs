use std::path::PathBuf;

use crate::cli::changing::Changing;
use crate::cli::{Outcome, completions, place};
use crate::error::{Error, Result};
use crate::fs::path::show;
use crate::notes::INDEX_FILE;
use crate::plan::{Action, Step, Topic};
use crate::route::{Account, Checkout, Planner, is_pooled};
use crate::store::{ClientName, State};
use crate::text::count;

/// Move a folder of stranded notes to a client, once you have judged them to be that client's
///
/// It lists the notes and asks first. Their index lines come along, a name that is taken gets a
/// number, and `memroute undo` puts everything back.
#[derive(clap::Args)]
pub struct Args {
    /// The folder, as `memroute doctor` names it
    #[arg(value_hint = clap::ValueHint::DirPath)]
    folder: PathBuf,
    /// The client that the notes belong to
    #[arg(add = completions::clients())]
    client: ClientName,
    #[command(flatten)]
    changing: Changing,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let state = State::locate()?;
    let named = Checkout::existing_folder(&place::absolute(&args.folder)?)?;
    // One of Claude Code's project folders holds its transcripts beside the notes.
    let is_project = !named.join(INDEX_FILE).exists() && named.join("memory").is_dir();
    let path = if is_project {
        Checkout::existing_folder(&named.join("memory"))?
    } else {
        named
    };
    args.changing.carry_out(&state, "notes import", || {
        let mut planner = Planner::new(&state)?;
        let folder = planner.importable(&path)?;
        let client = planner.store.find_or_add(&args.client, &mut planner.plan)?;
        let terms = planner.store.client_terms();
        let mut listing = Vec::new();
        for note in &folder.notes {
            let named = terms
                .foreign_in(&client.id, &note.text()?)
                .first()
                .map(|mention| mention.term.to_owned());
            let warning = named
                .map(|term| format!(" (it names {term})"))
                .unwrap_or_default();
            listing.push(Step {
                action: Action::Add,
                subject: format!("{}{warning}", note.name),
            });
        }
        if !planner.import(&folder, &client)? {
            return Err(Error::new(format!("{} holds no notes", show(&path))));
        }
        planner.plan.steps.extend(listing);
        let doubt = if is_pooled(&path, &Account::all(&state)?) {
            ", where your settings pool every repo's"
        } else {
            ""
        };
        let notes = count(folder.notes.len(), "note");
        let files = folder.notes.iter().map(|note| &note.path);
        planner.plan.ask(
            Topic::Import.about(&client.id).and_each(files),
            format!(
                "Give {} the {notes} in {}{doubt}?",
                client.name,
                show(&path)
            ),
        );
        Ok((planner.finish()?, ()))
    })?;
    Ok(Outcome::Fine)
}
