//! `memroute notes import`

use std::path::PathBuf;

use crate::cli::changing::Changing;
use crate::cli::{Outcome, completions, place};
use crate::client::import::{self, Destination};
use crate::error::Result;
use crate::owner::Checkout;
use crate::route::Planner;
use crate::store::{ClientName, State};

/// Move a folder of notes to a client, after you have checked that they are that client's
///
/// It lists the notes and asks first. No note is renamed or rewritten, files that git tracks are
/// copied and not moved, and `memroute undo` puts everything back.
#[derive(clap::Args)]
pub struct Args {
    /// The folder, as `memroute doctor` names it
    #[arg(value_hint = clap::ValueHint::DirPath)]
    folder: PathBuf,
    /// The client that the notes belong to
    #[arg(add = completions::clients())]
    client: ClientName,
    /// The repo that the notes are about: a checkout, or a name that `notes list` shows [default:
    /// the repo that saved them]
    #[arg(long, value_hint = clap::ValueHint::DirPath)]
    repo: Option<PathBuf>,
    /// Share the notes with all of the client's repos
    #[arg(long, conflicts_with = "repo")]
    all_repos: bool,
    #[command(flatten)]
    changing: Changing,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let state = State::locate()?;
    let named = Checkout::existing_folder(&place::absolute(&args.folder)?)?;
    let folder = import::memory_folder_at(named);
    args.changing.carry_out(&state, "notes import", || {
        let mut planner = Planner::new(&state)?;
        let Planner {
            store,
            plan,
            accounts,
            ..
        } = &mut planner;
        let client = store.find_or_add(&args.client, plan)?;
        let repo = match &args.repo {
            Some(repo) => Some(import::find_repo(store, &client, repo)?),
            None if args.all_repos => None,
            None => import::likely_repo(store, accounts, &folder, &client)?,
        };
        import::named_folder(
            plan,
            store,
            accounts,
            &folder,
            &Destination { client, repo },
        )?;
        Ok((planner.finish()?, ()))
    })?;
    Ok(Outcome::Fine)
}
