//! `memroute notes move`

use std::path::PathBuf;

use super::typed::{TypedNote, check_not_personal};
use crate::cli::changing::Changing;
use crate::cli::{Outcome, completions};
use crate::client::import::{self, Destination};
use crate::error::Result;
use crate::notes::layout::{self, REPOS_FOLDER};
use crate::plan::Plan;
use crate::store::{Client, ClientName, MemoryFolder, RepoFolder, State, Store};

/// Move a note, with its index line, to another client or between a repo and its client
///
/// Without `--repo`, the note goes to the top of the client's folder, where all of the client's
/// repos load it. A repo's folder, such as `repos/api`, moves with all of its notes, and stays that
/// repo's.
#[derive(clap::Args)]
pub struct Args {
    /// A note's name, as `notes list` shows it, its path, or a repo's folder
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
        let typed = TypedNote {
            store: &store,
            typed: &args.note,
            client: args.from.clone(),
            client_flag: "--from",
        };
        let (from, name) = typed.find_also_among(repo_folders)?;
        check_not_personal(&from, &name)?;
        let client = match &args.client {
            Some(name) => store.require(name)?,
            None => from.clone(),
        };
        let repo = match &args.repo {
            Some(repo) => Some(import::find_repo(&store, &client, repo)?),
            None => None,
        };
        let mut plan = Plan::default();
        match repo_at(&from, &name) {
            Some(whole) => {
                let repo = repo.or_else(|| Some(whole.clone()));
                let to = Destination { client, repo };
                import::move_repo_notes(&mut plan, &store, &from, &whole, &to)?;
            }
            None => {
                let to = Destination { client, repo };
                import::move_note(&mut plan, &store, &from, &name, &to)?;
            }
        }
        Ok((plan, ()))
    })?;
    Ok(Outcome::Fine)
}

/// The paths, such as `repos/api`, of the folders in which the client has notes about one repo.
fn repo_folders(client: &Client) -> Result<Vec<String>> {
    let mut folders = Vec::new();
    for file in MemoryFolder::list(&client.folder)?.files() {
        folders.extend(layout::repo_of(&file.name).map(|repo| format!("{REPOS_FOLDER}/{repo}")));
    }
    Ok(folders)
}

/// The repo whose folder is at `path` in the client's folder.
fn repo_at(client: &Client, path: &str) -> Option<RepoFolder> {
    let name = path.strip_prefix(REPOS_FOLDER)?.strip_prefix('/')?;
    let repo: RepoFolder = name.parse().ok()?;
    repo.path_in(client).is_dir().then_some(repo)
}
