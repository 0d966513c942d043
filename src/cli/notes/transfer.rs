//! `memroute notes move`

use std::path::PathBuf;

use super::scope;
use crate::cli::changing::Changing;
use crate::cli::{Outcome, completions};
use crate::client::import::{self, Destination};
use crate::error::Result;
use crate::plan::Plan;
use crate::store::{ClientName, State, Store};

/// Move a note, with its index line, to another client or between a repo and its client
///
/// Without `--repo`, the note goes to the top of the client's folder, where all of the client's
/// repos load it.
#[derive(clap::Args)]
pub struct Args {
    /// The note's name, as `notes list` shows it, or its path
    note: PathBuf,
    /// The client that it belongs to [default: the client that has it]
    #[arg(add = completions::clients())]
    client: Option<ClientName>,
    /// The one repo that it is about: a checkout, or a name that `notes list` shows
    #[arg(long, value_hint = clap::ValueHint::DirPath)]
    repo: Option<PathBuf>,
    /// The client that has it now [default: the client of this checkout]
    #[arg(long, value_name = "CLIENT", add = completions::clients())]
    from: Option<ClientName>,
    #[command(flatten)]
    changing: Changing,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let state = State::locate()?;
    args.changing.carry_out(&state, "notes move", || {
        let store = Store::open(&state)?;
        let (from, name) = scope::note(&store, &args.note, args.from.as_ref())?;
        let client = match &args.client {
            Some(name) => store.require(name)?,
            None => from.clone(),
        };
        let repo = match &args.repo {
            Some(repo) => Some(import::find_repo(&store, &client, repo)?),
            None => None,
        };
        let mut plan = Plan::default();
        import::move_note(
            &mut plan,
            &store,
            &from,
            &name,
            &Destination { client, repo },
        )?;
        Ok((plan, ()))
    })?;
    Ok(Outcome::Fine)
}
