//! `memroute notes restore`

use std::path::PathBuf;

use super::whose::Whose;
use crate::cli::Outcome;
use crate::cli::changing::Changing;
use crate::error::Result;
use crate::store::{Client, State, Store};
use crate::sync::notes::{note_path, restore, restore_deleted};

/// Bring back a deleted note or an earlier version, with its index line
#[derive(clap::Args)]
pub struct Args {
    /// The note's path in the client's folder
    #[arg(required_unless_present = "deleted")]
    note: Option<PathBuf>,
    /// A revision from `notes log`. By default, the newest version that is not the live one
    #[arg(long = "revision", value_name = "REVISION", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    from: Option<String>,
    /// Bring back all notes of the latest deletion: the one that has not synced, or else all that
    /// the last sync deleted. With --revision, all that this revision deleted
    #[arg(long, conflicts_with = "note")]
    deleted: bool,
    #[command(flatten)]
    whose: Whose,
    #[command(flatten)]
    changing: Changing,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let store = Store::open(&State::locate()?)?;
    let plan = |client: &Client| match &args.note {
        Some(note) => restore(
            &store,
            client,
            &note_path(client, note)?,
            args.from.as_deref(),
        ),
        None => restore_deleted(&store, client, args.from.as_deref()),
    };
    let client = args.whose.one(&store, |client| plan(client).is_ok())?;
    args.changing
        .carry_out(&store.state, "notes restore", || Ok((plan(&client)?, ())))?;
    Ok(Outcome::Fine)
}
