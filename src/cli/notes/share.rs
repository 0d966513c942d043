//! `memroute notes share`

use std::path::PathBuf;

use super::typed::{TypedNote, check_not_personal};
use crate::cli::changing::Changing;
use crate::cli::ui::{self, BOLD, Line};
use crate::cli::{Outcome, completions};
use crate::error::Result;
use crate::fs::Digest;
use crate::personal::{self, Shared};
use crate::plan::{Plan, Topic};
use crate::store::{ClientName, MemoryFolder, State, Store};
use crate::sync;
use crate::text::printable;

/// Make notes personal, so that they load for every client on all your laptops
///
/// It shows each note and asks first. A note that names a client or a repo, or that holds a secret,
/// is refused. `memroute notes unshare` takes a note back.
#[derive(clap::Args)]
pub struct Args {
    /// A note's name, as `notes list` shows it, or its path
    #[arg(value_name = "NOTE", required = true)]
    notes: Vec<PathBuf>,
    /// The client that has them now [default: the client of this checkout]
    #[arg(long, add = completions::clients())]
    client: Option<ClientName>,
    #[command(flatten)]
    changing: Changing,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let state = State::locate()?;
    let mut is_shown = false;
    let shared = args.changing.carry_out(&state, "notes share", || {
        let mut store = Store::open(&state)?;
        let (plan, shared) = plan(&mut store, args)?;
        if !std::mem::replace(&mut is_shown, true) {
            show(&store, &shared)?;
        }
        Ok((plan, shared))
    })?;
    if let Some(shared) = shared {
        personal::mark_seen(&state, shared.iter().map(|note| note.text.as_str()))?;
    }
    Ok(Outcome::Fine)
}

fn plan(store: &mut Store, args: &Args) -> Result<(Plan, Vec<Shared>)> {
    let mut plan = Plan::default();
    let mut shared = Vec::new();
    for typed in &args.notes {
        let typed = TypedNote {
            store,
            typed,
            client: args.client.clone(),
            client_flag: "--client",
        };
        let (client, name) = typed.find()?;
        check_not_personal(&client, &name)?;
        let note = MemoryFolder::list(&client.folder)?.note(&name)?;
        shared.push(personal::share(&mut plan, store, &client, &note.name)?);
    }
    // The answer holds only for the text that was shown.
    let digests = shared.iter().map(|note| Digest::of(&note.text).to_string());
    let question = Topic::Share
        .about(store.personal().folder)
        .and_each(digests);
    plan.ask(question, "Load this in the sessions of every client?");
    Ok((plan, shared))
}

fn show(store: &Store, shared: &[Shared]) -> Result<()> {
    for note in shared {
        ui::say(Line::styled(BOLD, &note.name));
        for line in note.text.lines() {
            ui::verbatim(format!("  {}", printable(line)).trim_end());
        }
        ui::say("");
    }
    match sync::store_remote(store)? {
        Some(remote) => ui::note(format!(
            "personal notes sync through {remote}, so whoever can read that remote can read them"
        )),
        None => ui::note(
            "personal notes sync through the store's remote once it has one, and whoever can \
             read that remote can then read them",
        ),
    }
    Ok(())
}
