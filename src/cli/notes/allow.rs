//! `memroute notes allow`

use std::path::PathBuf;

use super::whose::Whose;
use crate::cli::changing::Changing;
use crate::cli::{Outcome, ui};
use crate::error::Result;
use crate::store::{State, Store};
use crate::sync::notes::allow;

/// Let a held note sync, because its secret or its mention of a client is a false alarm
///
/// It allows what the note holds now. Anything that is added later holds it back again.
#[derive(clap::Args)]
pub struct Args {
    /// A note's name, as `notes list` shows it, or its path
    note: PathBuf,
    #[command(flatten)]
    whose: Whose,
    #[command(flatten)]
    changing: Changing,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let store = Store::open(&State::locate()?)?;
    let (client, note) = args.whose.note(&store, &args.note).find()?;
    let applied = args.changing.carry_out(&store.state, "notes allow", || {
        Ok((allow(&store, &client, &note)?, ()))
    })?;
    if applied.is_some() {
        ui::hint("`memroute sync` sends it");
    }
    Ok(Outcome::Fine)
}
