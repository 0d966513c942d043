//! `memroute notes allow`

use std::path::PathBuf;

use super::whose::Whose;
use crate::cli::changing::Changing;
use crate::cli::{Outcome, ui};
use crate::error::Result;
use crate::store::{State, Store};
use crate::sync::notes::{allow, note_path};

/// Let a held note sync, because its secret or its mention of a client is a false alarm
///
/// It allows what the note holds now. Anything that is added later holds it back again.
#[derive(clap::Args)]
pub struct Args {
    /// The note's path in the client's folder
    note: PathBuf,
    #[command(flatten)]
    whose: Whose,
    #[command(flatten)]
    changing: Changing,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let store = Store::open(&State::locate()?)?;
    let client = args.whose.one(&store, |client| {
        note_path(client, &args.note).is_ok_and(|note| client.folder.join(note).exists())
    })?;
    let note = note_path(&client, &args.note)?;
    let applied = args.changing.carry_out(&store.state, "notes allow", || {
        Ok((allow(&store, &client, &note)?, ()))
    })?;
    if applied.is_some() {
        ui::hint("`memroute sync` sends it");
    }
    Ok(Outcome::Fine)
}
