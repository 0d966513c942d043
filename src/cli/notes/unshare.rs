//! `memroute notes unshare`

use std::path::PathBuf;

use super::typed::TypedNote;
use crate::cli::changing::Changing;
use crate::cli::{Outcome, completions};
use crate::error::Result;
use crate::personal;
use crate::plan::Plan;
use crate::store::{ClientName, MemoryFolder, State, Store};

/// Move personal notes back to the client that they came from
///
/// From the next start of Claude Code, other clients do not get them.
#[derive(clap::Args)]
pub struct Args {
    /// A note's name, as `notes list --personal` shows it
    #[arg(value_name = "NOTE", required = true)]
    notes: Vec<PathBuf>,
    /// Give them to this client instead
    #[arg(long, value_name = "CLIENT", add = completions::clients())]
    to: Option<ClientName>,
    #[command(flatten)]
    changing: Changing,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let state = State::locate()?;
    args.changing.carry_out(&state, "notes unshare", || {
        let mut store = Store::open(&state)?;
        let to = match &args.to {
            Some(name) => Some(store.require(name)?),
            None => None,
        };
        let folder = MemoryFolder::list(&store.personal().folder)?;
        let mut plan = Plan::default();
        for typed in &args.notes {
            let typed = TypedNote {
                store: &store,
                typed,
                client: Some(ClientName::personal()),
                client_flag: "--personal",
            };
            let note = folder.note(&typed.find()?.1)?;
            personal::unshare(&mut plan, &mut store, &note.name, to.as_ref())?;
        }
        Ok((plan, ()))
    })?;
    Ok(Outcome::Fine)
}
