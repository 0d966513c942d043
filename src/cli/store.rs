//! `memroute store`.

use std::path::PathBuf;

use super::changing::Changing;
use super::{Outcome, place, ui};
use crate::error::Result;
use crate::relocate;
use crate::route::Planner;
use crate::store::State;

/// Manage the folder that holds every client's notes
#[derive(clap::Subcommand)]
pub enum Verb {
    /// Move the store, and rewrite every route
    ///
    /// An open Claude Code goes on saving to the old place until you restart it. memroute moves
    /// those notes at the next start or sync.
    Move {
        /// A new or empty folder
        #[arg(value_hint = clap::ValueHint::DirPath)]
        dir: PathBuf,
        #[command(flatten)]
        changing: Changing,
    },
}

pub fn run(Verb::Move { dir, changing }: &Verb) -> Result<Outcome> {
    let state = State::locate()?;
    let root = place::absolute(dir)?;
    let _no_sync = changing.hold_off_sync(&state)?;
    let skipped = changing.carry_out(&state, "store move", || {
        let mut planner = Planner::new(&state)?;
        let skipped = relocate::move_store(&mut planner, &root)?;
        Ok((planner.finish()?, skipped))
    })?;
    let Some(skipped) = skipped else {
        return Ok(Outcome::Fine);
    };
    skipped.iter().for_each(ui::problem);
    ui::note(
        "restart each open Claude Code: until then it loads no notes and saves to the old place",
    );
    Ok(Outcome::fine_if(skipped.is_empty()))
}
