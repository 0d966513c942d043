//! `memroute init`.

use std::path::PathBuf;

use super::changing::Changing;
use super::join::Join;
use super::remote::RemoteFlags;
use super::{Outcome, place, ui};
use crate::error::Result;
use crate::fs::path::show;
use crate::route::Planner;
use crate::store::{State, Store};
use crate::sync;

/// Choose where the store is, and connect it to a remote
///
/// Without this command, `assign` makes a store in your data folder.
#[derive(Default, clap::Args)]
pub struct Args {
    /// Keep the store here. Each folder of notes already in it becomes a client, as it is
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    store: Option<PathBuf>,
    /// Sync with this git repo: an empty one on the first laptop, and the same one on the others
    #[arg(long, value_name = "URL")]
    remote: Option<String>,
    #[command(flatten)]
    remote_flags: RemoteFlags,
    #[command(flatten)]
    changing: Changing,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let state = State::locate()?;
    let chosen = match &args.store {
        Some(folder) => Some(place::absolute(folder)?),
        None => None,
    };
    let join = match &args.remote {
        Some(url) => Some(Join::probe(
            &state,
            chosen.as_deref(),
            url,
            &args.remote_flags,
            args.changing,
        )?),
        None => None,
    };
    let done = args.changing.carry_out(&state, "init", || {
        let mut planner = Planner::new(&state)?;
        let root = chosen.clone().unwrap_or_else(|| planner.store.root.clone());
        crate::relocate::use_store(&mut planner, &root)?;
        if let Some(join) = &join {
            join.plan(&mut planner)?;
        }
        let plan = planner.finish()?;
        let unchanged = plan.is_empty().then_some(root);
        Ok((plan, unchanged))
    })?;
    if let Some(root) = done.flatten() {
        ui::say(format!("The store is in {}", show(&root)));
    }
    let outcome = match join {
        Some(join) => join.sync(&state)?,
        None => Outcome::Fine,
    };
    super::hooks::offer(&state, args.changing)?;
    Ok(outcome)
}

/// Asks on a terminal for a remote, if the store has none, and connects it.
pub fn offer_remote(state: &State) -> Result<Outcome> {
    if !ui::is_interactive() || sync::status(&Store::open(state)?)?.remote.is_some() {
        return Ok(Outcome::Fine);
    }
    ui::aside("");
    ui::aside("To have these notes on your other laptops, give the URL of a private git repo.");
    loop {
        let url = ui::input("URL, or Enter to skip")?;
        if url.is_empty() {
            ui::hint("`memroute init --remote URL` connects one later");
            return Ok(Outcome::Fine);
        }
        let args = Args {
            remote: Some(url),
            ..Args::default()
        };
        match run(&args) {
            Ok(outcome) => return Ok(outcome),
            Err(error) => ui::error(&error),
        }
    }
}
