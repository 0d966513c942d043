use std::path::PathBuf;

use super::scope;
use crate::cli::changing::Changing;
use crate::cli::{Outcome, completions, place};
use crate::error::{Error, Result};
use crate::fs::path::{show, slashed};
use crate::route::Planner;
use crate::store::{Client, ClientName, MemoryFolder, State, Store};

/// Move a note that was saved under the wrong client, with its index line
#[derive(clap::Args)]
pub struct Args {
    /// The note's name, as `notes list` shows it, or its path
    note: PathBuf,
    /// The client that it belongs to
    #[arg(add = completions::clients())]
    client: ClientName,
    /// The client that has it now [default: the client of this checkout]
    #[arg(long, value_name = "CLIENT", add = completions::clients())]
    from: Option<ClientName>,
    #[command(flatten)]
    changing: Changing,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let state = State::locate()?;
    args.changing.carry_out(&state, "notes move", || {
        let mut planner = Planner::new(&state)?;
        let (to, (from, name)) = (
            planner.store.require(&args.client)?,
            locate(&planner.store, args)?,
        );
        if from == to {
            return Err(Error::new(format!("{name} is {}'s already", to.name)));
        }
        let folder = MemoryFolder::list(&from.folder)?;
        let named = |name: &str| folder.notes.iter().find(|note| note.name == name);
        let note = named(&name)
            .or_else(|| named(&format!("{name}.md")))
            .ok_or_else(|| {
                Error::new(format!(
                    "there is no note {}",
                    show(&from.folder.join(&name))
                ))
                .hint(format!(
                    "`memroute notes list {}` shows them",
                    from.name.argument()
                ))
            })?;
        planner.move_notes(&folder, std::slice::from_ref(note), &to, None)?;
        if planner.store.manifest.remote_of(&from.id).is_some() {
            planner.plan.remark(format!(
                "if it has synced, it stays in the history of {}'s own remote",
                from.name
            ));
        }
        Ok((planner.finish()?, ()))
    })?;
    Ok(Outcome::Fine)
}

/// The client that has the note, and its name there.
fn locate(store: &Store, args: &Args) -> Result<(Client, String)> {
    let paths = [place::absolute(&args.note)?, store.root.join(&args.note)];
    let in_store = |path: &PathBuf| {
        let client = store
            .client_at(path)
            .filter(|_| args.from.is_none() && path.is_file())?;
        let name = slashed(path.strip_prefix(&client.folder).ok()?);
        Some((client, name))
    };
    paths.iter().find_map(in_store).map_or_else(
        || Ok((scope::one(store, args.from.as_ref())?, slashed(&args.note))),
        Ok,
    )
}
